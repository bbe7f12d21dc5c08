//! How a command fails, and how that is shown.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use tilecc_diagnostics::Diagnostic;

/// What a command returns: its exit status, or why it could not do its work.
pub type Outcome = Result<u8, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// Exit status 1.
    Input(Vec<Diagnostic>),
    /// Exit status 2.
    Usage(String),
    /// A fault in tilecc itself. Exit status 70.
    Internal(Diagnostic),
}

impl Failure {
    pub fn input(message: impl Into<String>) -> Failure {
        Diagnostic::error(message).into()
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Input(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Failure {
        Failure::Input(diagnostics)
    }
}

pub fn show(diagnostics: &[Diagnostic]) {
    let mut errors = std::io::stderr().lock();
    let colour = errors.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    for diagnostic in diagnostics {
        // There is nowhere left to report a failure to report.
        let _ = writeln!(errors, "{}", diagnostic.render(colour));
    }
}

pub fn exit_code(outcome: Outcome) -> ExitCode {
    let (status, diagnostics) = match outcome {
        Ok(status) => (status, Vec::new()),
        Err(Failure::Input(diagnostics)) => (1, diagnostics),
        Err(Failure::Usage(message)) => (2, vec![Diagnostic::error(message)]),
        Err(Failure::Internal(report)) => (70, vec![report]),
    };
    show(&diagnostics);
    ExitCode::from(status)
}
