//! Bakes every description in `md/` into Rust statics, and indexes the runtime library.

#[path = "build/runtime.rs"]
mod runtime;

use std::path::{Path, PathBuf};
use std::{env, fs};
use tilecc_machine::bake::Bake;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../md");
    println!("cargo::rerun-if-changed=runtime");
    fs::write(Path::new(&env::var("OUT_DIR")?).join("runtime.rs"), runtime::tables()?)?;
    let mut paths: Vec<PathBuf> =
        fs::read_dir("../md")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.sort();
    // Messages and members name a description by its path from the top of the repository.
    let out = Path::new(&env::var("OUT_DIR")?).join("machines.rs");
    env::set_current_dir("..")?;
    let mut machines = Vec::new();
    for path in &paths {
        match tilecc_mdgen::load(path.strip_prefix("..")?) {
            Ok(machine) => {
                machines.push(&*Box::leak(Box::new(tilecc_machine::Machine { built_in: true, ..*machine })))
            }
            Err(error) => {
                eprintln!("{error}");
                std::process::exit(1);
            }
        }
    }
    let mut text = String::from("&");
    machines[..].bake(&mut text);
    Ok(fs::write(out, text)?)
}
