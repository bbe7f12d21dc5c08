//! Errors and warnings as plain values.
//!
//! A diagnostic carries a copy of the line that it points to, so it can be shown after the stage
//! that made it, and that stage's sources, are gone.

pub mod crash;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use std::borrow::Cow;
use std::fmt;

pub const HOLDS_NUL: &str = "the file holds NUL bytes; if it is UTF-16, save it as UTF-8";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A stretch of one source line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Byte offset in `text`, counted from 1; 0 stands for the whole line.
    pub column: u32,
    pub length: u32,
    /// The line itself, without its end; empty if it is not at hand.
    pub text: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub place: Option<Box<Place>>,
    pub notes: Vec<Diagnostic>,
}

/// A text file's bytes, with plain line ends and no byte-order mark.
pub fn text<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, [u8]>, Diagnostic> {
    if bytes.contains(&0) {
        let line = bytes.iter().take_while(|&&byte| byte != 0).filter(|&&byte| byte == b'\n').count();
        return Err(Diagnostic::error(HOLDS_NUL).at(Place::line(file, line as u32 + 1, &[])));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if !bytes.contains(&b'\r') {
        return Ok(bytes.into());
    }
    let mut lines: Vec<&[u8]> = bytes.split(|&byte| byte == b'\r').collect();
    lines[1..].iter_mut().for_each(|line| *line = line.strip_prefix(b"\n").unwrap_or(line));
    Ok(lines.join(&b'\n').into())
}

impl Place {
    /// The whole of one line.
    pub fn line(file: &str, line: u32, text: &[u8]) -> Place {
        Place { file: file.into(), line, column: 0, length: 0, text: text.into() }
    }

    /// `length` bytes at `offset` in a whole source file.
    pub fn in_source(file: &str, source: &[u8], offset: usize, length: usize) -> Place {
        let (before, after) = source.split_at(offset.min(source.len()));
        let start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let end = before.len() + after.iter().take_while(|&&byte| byte != b'\n' && byte != b'\r').count();
        Place {
            file: file.into(),
            line: before.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1,
            column: (before.len() - start) as u32 + 1,
            length: length as u32,
            text: source[start..end].into(),
        }
    }

    /// The line as text, and the marked range within that text.
    fn marked(&self) -> (String, std::ops::Range<usize>) {
        let (start, end) = match self.column as usize {
            0 => (self.text.len() - self.text.trim_ascii_start().len(), self.text.len()),
            column => (column - 1, column - 1 + self.length.max(1) as usize),
        };
        let (start, end) = (start.min(self.text.len()), end.min(self.text.len()));
        let [before, inside, after] =
            [&self.text[..start], &self.text[start..end], &self.text[end..]].map(String::from_utf8_lossy);
        (format!("{before}{inside}{after}"), before.len()..before.len() + inside.len())
    }
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity, message: message.into(), place: None, notes: Vec::new() }
    }

    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, message)
    }

    pub fn note(message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Note, message)
    }

    pub fn at(mut self, place: Place) -> Diagnostic {
        self.place = Some(Box::new(place));
        self
    }

    pub fn with(mut self, note: Diagnostic) -> Diagnostic {
        self.notes.push(note);
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn render(&self, colour: bool) -> String {
        let groups: Vec<_> = std::iter::once(self).chain(&self.notes).map(Diagnostic::group).collect();
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&groups)
    }

    fn group(&self) -> Group<'_> {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let group = Group::with_title(level.primary_title(&self.message));
        match &self.place {
            None => group,
            Some(place) if place.text.is_empty() => {
                group.element(Origin::path(&place.file).line(place.line as usize))
            }
            Some(place) => {
                let (text, range) = place.marked();
                let snippet = Snippet::source(text).path(&place.file).line_start(place.line as usize);
                group.element(snippet.annotation(AnnotationKind::Primary.span(range)))
            }
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
