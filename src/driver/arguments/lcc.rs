//! The options that only lcc's driver has.

use super::{Outcome, Reader};
use crate::failure::{Failure, show};
use tilecc_c::Counting;
use tilecc_diagnostics::Diagnostic;

/// The warnings that the first `-A` turns on, and the second.
const STRICTER: [&[&str]; 2] = [
    &["strict-prototypes", "pointer-sign", "return-type"],
    &["unused-variable", "unused-function", "unused-parameter", "unused-label"],
];

impl Reader<'_> {
    pub(super) fn lcc_option(&mut self, option: &str) -> Outcome<bool> {
        let c = &mut self.settings.c;
        match option {
            "-A" => {
                STRICTER[usize::from(self.strictness.min(1))].iter().for_each(|name| c.warnings.apply(name));
                self.strictness = self.strictness.saturating_add(1);
                c.common &= self.strictness < 2;
            }
            "-n" => c.probes.checks_null = true,
            "-b" => c.probes.counting = Some(Counting::Expressions),
            "--count-calls" => c.probes.counting = c.probes.counting.or(Some(Counting::Calls)),
            // gcc's keeps comments, which nothing after the preprocessor reads.
            "-C" | "-CC" => {}
            "-p" | "-pg" => show(&[Diagnostic::warning(format!(
                "`{option}` does nothing; `tilecc run --profile` gives the cycles of any program"
            ))]),
            // The optimizer needs no counts, and chooses between tables and tests by their costs.
            "-a" => {}
            _ if option.strip_prefix("-d").is_some_and(|density| density.parse::<f32>().is_ok()) => {}
            "-target" => _ = self.value(option, "-target")?,
            "-traditional" | "-traditional-cpp" => {
                return Err(Failure::Usage(format!("`{option}` is not supported")));
            }
            _ => {
                let is_name =
                    |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
                let Some(name) = option.strip_prefix("-t").filter(is_name) else { return Ok(false) };
                c.probes.tracer = Some(if name.is_empty() { "printf" } else { name }.into());
            }
        }
        Ok(true)
    }
}
