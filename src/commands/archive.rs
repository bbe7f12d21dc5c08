//! `tilecc ar` and `tilecc ranlib`. An archive is always written whole, with its index and without dates.

use crate::failure::{Failure, Outcome};
use crate::files;
use std::path::{Path, PathBuf};
use tilecc_linker::archive;

#[derive(clap::Args)]
pub struct Arguments {
    /// r (replace), q (append), d (delete), t (list), x (extract), p (print) or s (index), perhaps with
    /// any of c, s, u, v and D
    #[arg(allow_hyphen_values = true)]
    operation: String,
    archive: PathBuf,
    members: Vec<PathBuf>,
}

pub fn main(Arguments { operation, archive: path, members: named }: &Arguments) -> Outcome {
    let letters = operation.trim_start_matches('-');
    let operation = match letters.replace(['c', 's', 'u', 'v', 'D'], "").as_bytes() {
        [] if letters.contains('s') => b's',
        &[letter] if b"rqdtxp".contains(&letter) => letter,
        _ => {
            return Err(Failure::Usage(format!(
                "`{operation}` must have just one of r, q, d, t, x, p and s"
            )));
        }
    };
    let is_new = b"rq".contains(&operation) && !path.exists();
    let bytes = if is_new { Vec::new() } else { files::read(path)? };
    let mut members = if is_new { Vec::new() } else { archive::members(&path.to_string_lossy(), &bytes)? };
    let names: Vec<String> = named.iter().map(|member| base_name(member)).collect();
    let missing = names.iter().find(|name| members.iter().all(|member| member.0 != **name));
    if let Some(name) = missing.filter(|_| b"dtxp".contains(&operation)) {
        return Err(Failure::input(format!("{} has no member {name}", path.display())));
    }

    let added = named.iter().filter(|_| b"rq".contains(&operation)).map(|member| files::read(member));
    let added = added.collect::<Result<Vec<_>, _>>()?;
    // Two files of one name from different folders must both get in, so only old members are replaced.
    let mut replaceable = vec![operation == b'r'; members.len()];
    for (name, bytes) in names.iter().zip(&added) {
        match (0..replaceable.len()).find(|&index| replaceable[index] && members[index].0 == *name) {
            Some(index) => (members[index].1, replaceable[index]) = (bytes, false),
            None => members.push((name.clone(), bytes)),
        }
    }
    if b"txp".contains(&operation) {
        for (name, bytes) in members.iter().filter(|member| names.is_empty() || names.contains(&member.0)) {
            match operation {
                b't' => files::print(format!("{name}\n"))?,
                b'p' => files::print(bytes)?,
                _ => files::write(base_name(name.as_ref()).as_ref(), bytes)?,
            }
        }
        return Ok(0);
    }
    members.retain(|member| operation != b'd' || !names.contains(&member.0));
    let written = archive::write(&members)
        .map_err(|error| Failure::input(format!("cannot make {}: {error}", path.display())))?;
    files::write(path, &written)?;
    Ok(0)
}

pub fn ranlib(archives: &[PathBuf]) -> Outcome {
    let index = |archive: &PathBuf| {
        main(&Arguments { operation: "s".into(), archive: archive.clone(), members: Vec::new() })
    };
    archives.iter().try_fold(0, |_, archive| index(archive))
}

/// Members have no folders, so extracting one cannot write outside the current folder.
fn base_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
