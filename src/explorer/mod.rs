//! `tilecc explore`: a local page that shows the compiler's work on a source while it is typed.
//!
//! `http` guards the port, and `site` answers. Each compilation or run is a `worker` process of its own, so that it
//! can be limited and stopped, and so that it reads the description afresh. The page itself is in `page/`.

mod confined;
mod http;
mod run;
mod site;
mod views;
mod worker;

use crate::failure::{Failure, Outcome};
use crate::target::TargetOptions;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

const USUAL_PORT: u16 = 7453;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// The port to listen on, at 127.0.0.1; 0 for any that is free
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Stop a run after so many instructions
    #[arg(long, value_name = "N", default_value_t = 5_000_000_000)]
    max_steps: u64,
    /// Answer one request from the standard input
    #[arg(long, hide = true)]
    worker: bool,
    /// A C or Mini-Python source to start with. It is never written to.
    file: Option<PathBuf>,
}

pub fn main(arguments: &Arguments) -> Outcome {
    if arguments.worker {
        return worker::main(arguments);
    }
    let site = site::Site::new(arguments)?;
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listening = arguments.port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind);
    let (address, listener) = listening
        .and_then(|listener| Ok((listener.local_addr()?, listener)))
        .map_err(|error| Failure::input(format!("cannot listen on 127.0.0.1: {error}")))?;
    crate::files::print(format!("The explorer is at http://{address}/ (Ctrl-C stops it)\n"))?;
    http::serve(&listener, &|request| site.answer(request));
    Ok(0)
}
