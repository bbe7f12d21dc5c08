//! How much a run may do before it is refused. `docs/limits.md` lists the figures.

use crate::Processor;
use tilecc_diagnostics::Diagnostic;

pub const DEEPEST_CALL: usize = 65_536;
const DEEPEST_FILE: usize = 1_000;
/// The calls and the bytes of expansions that any run may have, and how many more each byte of a source earns.
pub const CALLS: [usize; 2] = [10_000_000 / HASTE, 16];
pub const BYTES: [usize; 2] = [LARGEST_EXPANSION, 256];
pub const LARGEST_EXPANSION: usize = (128 << 20) / HASTE;
/// A fuzzer makes endless macros all the time, and should not wait for each.
#[allow(unexpected_cfgs)]
const HASTE: usize = if cfg!(fuzzing) { 1_000 } else { 1 };

impl Processor<'_> {
    pub(crate) fn charge(&mut self, calls: usize, bytes: usize) {
        self.calls_left = self.calls_left.saturating_sub(calls);
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
    }

    pub(crate) fn check_limits(&mut self, expansion: usize) -> Result<(), Diagnostic> {
        let message = match () {
            _ if self.calls_left == 0 => format!("the macros make more calls than the limit of {}", CALLS[0]),
            _ if self.bytes_left == 0 || expansion > LARGEST_EXPANSION => {
                format!("the macros expand to more than the limit of {} MiB", BYTES[0] >> 20)
            }
            _ if self.input.depth() > DEEPEST_FILE => {
                format!("`include` is nested deeper than the limit of {DEEPEST_FILE}")
            }
            _ => return Ok(()),
        };
        Err(self.input.error(message))
    }
}
