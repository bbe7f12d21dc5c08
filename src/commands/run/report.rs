//! Says where a run has ended badly, and through which calls it got there.

use tilecc_debug::{Program, Site};
use tilecc_diagnostics::{Diagnostic, Place};
use tilecc_emulator::{Emulator, Stop};

/// The status that `abort` exits with.
const ABORT_STATUS: u8 = 134;
/// How many of a long backtrace's first and last lines are shown.
const SHOWN: (usize, usize) = (20, 6);

pub fn is_abort<'a>(stop: &Stop, mut sites: impl Iterator<Item = Site<'a>>) -> bool {
    *stop == Stop::Exit(ABORT_STATUS) && sites.any(|site| site.function == "abort")
}

/// Whether `report` may have something to say. Most runs end without the need to read any symbols.
pub fn may_be_bad(stop: &Stop) -> bool {
    matches!(stop, Stop::Fault { .. } | Stop::StepLimit | Stop::Exit(ABORT_STATUS))
}

/// `text` gives a line of a source file.
pub fn report(
    program: &Program,
    emulator: &mut Emulator,
    stop: &Stop,
    text: impl Fn(&str, u32) -> Option<Vec<u8>>,
) -> Option<Diagnostic> {
    let address = match *stop {
        Stop::Fault { address, .. } => address,
        Stop::Exit(_) => emulator.last_address(),
        _ => emulator.pc(),
    };
    let mut sites = tilecc_debug::backtrace(program, emulator, address);
    let function =
        Some(sites[0].function).filter(|name| !name.is_empty()).map(|name| format!(" in `{name}`"));
    let place = format!("at {address:#x}{}", function.unwrap_or_default());
    let mut error = Diagnostic::error(match stop {
        Stop::Fault { cause, .. } => format!("guest fault: {cause}, {place}"),
        Stop::StepLimit => format!("stopped after {} instructions, {place}", emulator.counts.instructions),
        _ if is_abort(stop, sites.iter().copied()) => {
            sites.drain(..sites.iter().position(|site| site.function == "abort")?);
            "the program aborted".into()
        }
        _ => return None,
    });
    if let Some(site) =
        sites.iter().find(|site| site.is_own()).or(sites.first().filter(|site| site.line != 0))
    {
        error = error.at(Place::line(site.file, site.line, &text(site.file, site.line).unwrap_or_default()));
    }
    Some(if sites.len() > 1 {
        error.with(Diagnostic::note(format!("backtrace:\n{}", list(&sites))))
    } else {
        error
    })
}

fn list(sites: &[Site]) -> String {
    let (mut lines, mut number) = (Vec::new(), 0);
    for run in sites.chunk_by(|x, y| x == y) {
        let again = if run.len() > 1 { format!(", {} times", run.len()) } else { String::new() };
        lines.push(format!(
            "#{number:<2} {}{}{again}",
            run[0],
            if run[0].scope == 0 { "" } else { " (inlined)" }
        ));
        number += run.len();
    }
    if lines.len() > SHOWN.0 + SHOWN.1 {
        lines.splice(SHOWN.0..lines.len() - SHOWN.1, ["...".into()]);
    }
    lines.join("\n")
}
