//! A program's text, and places in it.

use crate::limits::SOURCE_BYTES;
use tilecc_diagnostics::{Diagnostic, Place};

pub struct Source {
    pub name: String,
    /// Without a byte-order mark, and with `\n` alone at the ends of lines.
    pub text: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub length: u32,
    pub line: u32,
}

impl Source {
    pub fn new(name: &str, bytes: &[u8]) -> Result<Source, Diagnostic> {
        if bytes.len() > SOURCE_BYTES {
            let most = SOURCE_BYTES >> 20;
            return Err(Diagnostic::error(format!("{name} is longer than the limit of {most} MiB")));
        }
        Ok(Source { name: name.into(), text: tilecc_diagnostics::text(name, bytes)?.into() })
    }

    pub fn bytes(&self, span: Span) -> &[u8] {
        &self.text[span.start as usize..][..span.length as usize]
    }

    /// The text of a name or a symbol, which is ASCII.
    pub fn word(&self, span: Span) -> &str {
        str::from_utf8(self.bytes(span)).unwrap_or_default()
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        let place = Place::in_source(&self.name, &self.text, span.start as usize, span.length as usize);
        Diagnostic::error(message).at(place)
    }
}
