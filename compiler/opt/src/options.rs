//! What the caller chooses, and what it gets back.

use std::sync::Arc;
use std::time::Duration;
use tilecc_ir::{Function, Module, Symbol};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    /// Only what the language asks for: `always_inline`, and dropping what nothing refers to.
    Zero,
    One,
    #[default]
    Two,
    Three,
    Size,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    /// Set for a whole program: the names that code outside the module refers to. Every other
    /// definition becomes internal, unless it is retained.
    pub roots: Option<Vec<String>>,
    /// Passes not to run.
    pub disabled: Vec<String>,
    /// Stop once this many passes have changed something. The work then runs on one thread.
    pub bisect: Option<u64>,
    /// Passes after which to show what they changed. `all` names each one.
    pub dumps: Vec<String>,
    /// Show only this function.
    pub dump_function: Option<String>,
    pub time_passes: bool,
    /// A pass that is to panic, to show what the report of an internal error is like.
    pub crash_in: Option<String>,
    pub observer: Option<Observer>,
}

/// Is given a pass's name and each function that it has changed, on the thread that did it.
#[derive(Clone)]
pub struct Observer(pub Arc<Observe>);

type Observe = dyn Fn(&str, &Module, &Symbol, &Function) + Send + Sync;

impl std::fmt::Debug for Observer {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Observer")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The dumps; under `bisect`, also a line that names the last change.
    pub text: String,
    /// The time in each pass, summed over the threads, if it was asked for.
    pub times: Vec<(&'static str, Duration)>,
}
