//! Collects the diagnostics of one translation unit.

use crate::limits;
use crate::source::{Position, Sources};
use crate::warning::{Warning, Warnings};
use tilecc_diagnostics::Diagnostic;

/// Says that an error has been reported and the construct at hand is given up.
#[derive(Clone, Copy, Debug)]
pub struct Reported;

pub type Result<T> = std::result::Result<T, Reported>;

pub struct Report {
    pub sources: Sources,
    pub warnings: Warnings,
    pub diagnostics: Vec<Diagnostic>,
    /// For each traced function, its calls to the IR builder.
    pub traces: Vec<(Position, String)>,
    pub errors: usize,
    /// Set once there is no point in going on; nothing more is recorded.
    pub stopped: bool,
    last_was_recorded: bool,
}

impl Report {
    pub fn new(warnings: Warnings) -> Report {
        let sources = Sources::default();
        Report {
            sources,
            warnings,
            diagnostics: Vec::new(),
            traces: Vec::new(),
            errors: 0,
            stopped: false,
            last_was_recorded: false,
        }
    }

    #[cold]
    pub fn error(&mut self, position: Position, message: impl Into<String>) -> Reported {
        self.last_was_recorded = !self.stopped;
        if !self.stopped {
            self.diagnostics.push(Diagnostic::error(message).at(self.sources.place(position)));
            self.errors += 1;
            if self.errors == limits::ERRORS {
                self.diagnostics.push(Diagnostic::note(format!("stopping after {} errors", limits::ERRORS)));
                (self.stopped, self.last_was_recorded) = (true, false);
            }
        }
        Reported
    }

    #[cold]
    pub fn fatal(&mut self, position: Position, message: impl Into<String>) -> Reported {
        self.error(position, message);
        self.stopped = true;
        Reported
    }

    pub fn too_deep(&mut self, position: Position) -> Reported {
        self.fatal(position, format!("the code is nested deeper than the limit of {}", limits::NESTING))
    }

    #[cold]
    pub fn warn(&mut self, warning: Warning, position: Position, message: impl std::fmt::Display) {
        self.last_was_recorded = false;
        if self.stopped || !self.warnings.is_enabled(warning) || self.sources.location(position).system {
            return;
        }
        if self.warnings.is_error(warning) {
            self.error(position, format!("{message} [-Werror={}]", warning.name()));
        } else {
            let message = format!("{message} [-W{}]", warning.name());
            self.diagnostics.push(Diagnostic::warning(message).at(self.sources.place(position)));
            self.last_was_recorded = true;
        }
    }

    /// Adds to the error or warning just given.
    #[cold]
    pub fn note(&mut self, position: Position, message: impl Into<String>) {
        if self.last_was_recorded
            && let Some(last) = self.diagnostics.last_mut()
        {
            last.notes.push(Diagnostic::note(message).at(self.sources.place(position)));
        }
    }
}
