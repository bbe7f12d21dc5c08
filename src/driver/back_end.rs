//! The machine's back end, for speed and for size, each made when it is first needed.

use super::compile::Result;
use std::sync::OnceLock;
use tilecc_codegen::Backend;
use tilecc_machine::Machine;
use tilecc_opt::Level;

pub struct BackEnds {
    machine: &'static Machine,
    /// A description that is not built in may have gaps, which are reported before any code is made.
    is_checked: bool,
    made: [OnceLock<Result<Backend>>; 2],
}

impl BackEnds {
    pub fn new(machine: &'static Machine) -> BackEnds {
        let is_checked = tilecc_targets::MACHINES.iter().any(|built_in| built_in.digest == machine.digest);
        BackEnds { machine, is_checked, made: Default::default() }
    }

    pub fn for_level(&self, level: Level) -> Result<&Backend> {
        let for_size = level == Level::Size;
        let made = self.made[usize::from(for_size)].get_or_init(|| {
            let backend = Backend::new(self.machine, for_size);
            let gaps = if self.is_checked { Vec::new() } else { backend.gaps() };
            if gaps.is_empty() { Ok(backend) } else { Err(gaps) }
        });
        made.as_ref().map_err(Vec::clone)
    }
}
