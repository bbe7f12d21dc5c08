//! The unread input, and the place in the files that it has reached.
//!
//! Positions count back from the end of the input, which pushing text does not move.

use tilecc_diagnostics::{Diagnostic, Place};

#[derive(Default)]
pub struct Input {
    buffer: Vec<u8>,
    position: usize,
    files: Vec<File>,
}

struct File {
    name: String,
    text: Vec<u8>,
    /// The length of the input after this file.
    after: usize,
    /// How much of the file has been read.
    read: usize,
    /// An offset whose line is known, and that line.
    counted: (usize, u32),
}

impl File {
    fn line(&mut self) -> u32 {
        let (offset, line) = self.counted;
        self.counted =
            (self.read, line + memchr::memchr_iter(b'\n', &self.text[offset..self.read]).count() as u32);
        self.counted.1
    }
}

impl Input {
    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.position..]
    }

    #[inline]
    pub fn skip(&mut self, length: usize) {
        self.position += length;
    }

    pub fn push(&mut self, text: &[u8]) {
        self.catch_up(0);
        if text.len() > self.position {
            let room = text.len() + self.rest().len() / 2 + 4096;
            self.buffer.splice(..self.position, std::iter::repeat_n(0, room));
            self.position = room;
        }
        self.position -= text.len();
        self.buffer[self.position..][..text.len()].copy_from_slice(text);
    }

    pub fn push_file(&mut self, name: &str, text: &[u8]) {
        let after = self.rest().len();
        self.push(text);
        self.files.retain(|file| file.read < file.text.len() || after > 0);
        self.files.push(File { name: name.into(), text: text.into(), after, read: 0, counted: (0, 1) });
    }

    /// Notes how far the files have been read, as if `ahead` more bytes had been.
    #[inline]
    fn catch_up(&mut self, ahead: usize) {
        let left = self.rest().len() - ahead;
        while self.files.len() > 1 && self.files.last().is_some_and(|file| left < file.after) {
            self.files.pop();
        }
        if let Some(file) = self.files.last_mut() {
            file.read = file.read.max(file.text.len().saturating_sub(left.saturating_sub(file.after)));
        }
    }

    /// The line of the byte this far ahead or, in an expansion, of the call.
    pub fn line_ahead(&mut self, ahead: usize) -> u32 {
        self.catch_up(ahead);
        self.files.last_mut().map_or(0, File::line)
    }

    /// The same, but in an included file the line of the `include`.
    pub fn outer_line_ahead(&mut self, ahead: usize) -> u32 {
        self.catch_up(ahead);
        self.files.first_mut().map_or(0, File::line)
    }

    pub fn place(&mut self) -> Place {
        let line = self.line_ahead(0);
        let Some(file) = self.files.last() else { return Place::default() };
        let start = memchr::memrchr(b'\n', &file.text[..file.read]).map_or(0, |at| at + 1);
        let text = file.text[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        Place::line(&file.name, line, text)
    }

    pub fn error(&mut self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.place())
    }
}
