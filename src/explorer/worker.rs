//! The process that does one job for the page: a line of JSON in, and one out.

use super::confined::{self, Confined};
use super::{Arguments, run, views};
use crate::driver::Draft;
use crate::failure::{Failure, Outcome};
use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tilecc_diagnostics::{Diagnostic, crash};
use tilecc_ir::Module;

const MOST_MEMORY: u64 = 2 << 30;
/// A run is told to stop after the first, and the process ends after the second more.
const LONGEST_RUN: Duration = Duration::from_secs(60);
const LONGEST_COMPILATION: Duration = Duration::from_secs(20);

/// Set when the server closes the input, or the time is up.
pub static IS_STOPPED: AtomicBool = AtomicBool::new(false);

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Job {
    runs: bool,
    /// Only its extension counts, and only if no file was opened.
    name: String,
    pub source: String,
    target: String,
    options: String,
    pub view: String,
    pub function: String,
    /// Which of the changes to the function is shown.
    pub step: usize,
    pub input: String,
}

pub struct Work<'a> {
    pub job: &'a Job,
    pub draft: Draft,
    /// The source's name, as line records have it.
    pub path: PathBuf,
    files: Confined,
}

impl Work<'_> {
    pub fn lower(&mut self) -> Result<Module, Failure> {
        Ok(self.draft.lower(&self.path, self.job.source.as_bytes(), &|path| self.files.read(path))?)
    }

    /// A line of the page's source; 0 for one of another file.
    pub fn own_line(&self, file: &str, line: u32) -> u32 {
        if Path::new(file) == self.path { line } else { 0 }
    }
}

pub fn main(arguments: &Arguments) -> Outcome {
    // A lower limit that is already there stays.
    let _ = setrlimit(Resource::Data, Rlimit { current: Some(MOST_MEMORY), maximum: Some(MOST_MEMORY) });
    let mut line = String::new();
    let read = std::io::stdin().read_line(&mut line).map_err(|error| error.to_string());
    let job: Job = read
        .and_then(|_| serde_json::from_str(&line).map_err(|error| error.to_string()))
        .map_err(Failure::input)?;
    watch(job.runs);
    let example = if job.name.ends_with(".py") { "primes.py" } else { "primes.c" };
    let (path, mut warnings) = (arguments.file.clone().unwrap_or(example.into()), Vec::new());
    let attempt = || -> Result<Value, Failure> {
        let machine = match &job.target[..] {
            "md" if arguments.target.md.is_some() => arguments.target.or("")?,
            name => crate::target::built_in(name)?,
        };
        let options = [vec!["-g".into()], confined::options(&job.options)?].concat();
        let files = Confined::beside(arguments.file.as_deref());
        let mut work = Work { job: &job, draft: Draft::new(machine, &options)?, path: path.clone(), files };
        let result = if job.runs { run::run(&mut work, arguments.max_steps) } else { views::view(&mut work) };
        warnings = work.draft.log.warnings;
        result
    };
    let (result, errors) = match crash::catch(attempt) {
        Ok(Ok(result)) => (result, Vec::new()),
        Ok(Err(Failure::Input(errors))) => (Value::Null, errors),
        Ok(Err(Failure::Usage(message))) => (Value::Null, vec![Diagnostic::error(message)]),
        Ok(Err(Failure::Internal(error))) => (Value::Null, vec![error]),
        Err(crash) => (Value::Null, vec![crash.diagnostic(|_, _| None)]),
    };
    warnings.dedup();
    let problems: Vec<_> =
        errors.iter().chain(&warnings).map(|diagnostic| problem(diagnostic, &path)).collect();
    crate::files::print(json!({ "problems": problems, "result": result }).to_string())?;
    Ok(0)
}

fn watch(runs: bool) {
    if runs {
        std::thread::spawn(|| {
            let _ = std::io::stdin().read(&mut [0]);
            IS_STOPPED.store(true, Ordering::Relaxed);
        });
    }
    std::thread::spawn(move || {
        std::thread::sleep(if runs { LONGEST_RUN } else { Duration::ZERO });
        IS_STOPPED.store(true, Ordering::Relaxed);
        std::thread::sleep(LONGEST_COMPILATION);
        eprintln!("the compiler went past its limit of {} seconds", LONGEST_COMPILATION.as_secs());
        std::process::exit(1);
    });
}

/// With its place, if that is in the page's source.
pub fn problem(diagnostic: &Diagnostic, source: &Path) -> Value {
    let place = diagnostic.place.as_deref().filter(|place| Path::new(&place.file) == source);
    // The page counts UTF-16 units.
    let units = |bytes: u32| {
        place.map(|place| {
            String::from_utf8_lossy(&place.text[..place.text.len().min(bytes as usize)])
                .encode_utf16()
                .count()
        })
    };
    let range = place
        .filter(|place| place.column > 0)
        .map(|place| [place.column - 1, place.column - 1 + place.length.max(1)].map(units));
    json!({
        "isError": diagnostic.is_error(),
        "message": diagnostic.message,
        "text": diagnostic.render(false),
        "line": place.map_or(0, |place| place.line),
        "range": range,
    })
}
