//! How a command fails, and how that is shown.

use std::io::IsTerminal;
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
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    for diagnostic in diagnostics {
        crate::files::remark(diagnostic.render(colour) + "\n");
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
