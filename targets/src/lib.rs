//! The built-in machines, which `build.rs` bakes from the descriptions in `md/`.

pub mod runtime;

use tilecc_machine::Machine;

/// In the order of their names.
#[allow(clippy::all)]
pub static MACHINES: &[&Machine] = include!(concat!(env!("OUT_DIR"), "/machines.rs"));

pub fn find(name: &str) -> Option<&'static Machine> {
    MACHINES.iter().copied().find(|machine| machine.name == name)
}
