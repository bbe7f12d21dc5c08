//! What the compiler was doing when it panicked.
//!
//! Each stage runs inside [`during`], which costs nothing until a panic unwinds through it. The innermost
//! stage that knows a fact supplies it.

use crate::{Diagnostic, Place};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[derive(Clone, Debug, Default)]
pub struct Crash {
    pub message: String,
    pub pass: Option<&'static str>,
    pub function: Option<String>,
    /// A source file and a line of it.
    pub place: Option<(String, u32)>,
}

impl Crash {
    /// `text` gives a line of a source file.
    pub fn diagnostic(self, text: impl FnOnce(&str, u32) -> Option<Vec<u8>>) -> Diagnostic {
        let pass = self.pass.map(|pass| format!(" in the pass `{pass}`")).unwrap_or_default();
        let function = self.function.map(|name| format!(", on the function `{name}`")).unwrap_or_default();
        let error = Diagnostic::error(format!("internal error{pass}{function}: {}", self.message));
        match self.place {
            Some((file, line)) => error.at(Place::line(&file, line, &text(&file, line).unwrap_or_default())),
            None => error,
        }
    }
}

/// Does some work. If that panics, `describe` sees the state as it was left.
pub fn during<S: ?Sized, T>(
    state: &mut S,
    work: impl FnOnce(&mut S) -> T,
    describe: impl FnOnce(&mut S) -> Crash,
) -> T {
    catch(|| work(state)).unwrap_or_else(|inner| {
        let outer = describe(state);
        resume_unwind(Box::new(Crash {
            message: inner.message,
            pass: inner.pass.or(outer.pass),
            function: inner.function.or(outer.function),
            place: inner.place.or(outer.place),
        }))
    })
}

pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Crash> {
    catch_unwind(AssertUnwindSafe(work)).map_err(from_payload)
}

#[cold]
fn from_payload(payload: Box<dyn Any + Send>) -> Crash {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    let message = text.unwrap_or_default().into();
    payload.downcast().map_or(Crash { message, ..Crash::default() }, |crash| *crash)
}
