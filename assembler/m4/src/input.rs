//! The unread input, and the place in the files that it has reached.
//!
//! Positions count back from the end of the input, which pushing text does not move.

use tilecc_diagnostics::{Diagnostic, Place};

#[derive(Default)]
pub struct Input {
    buffer: Vec<u8>,
    position: usize,
    files: Vec<File>,
    /// Expansions of calls that began on an earlier line: the length of the input after each, and that line.
    /// A file that one of them includes has no line here.
    origins: Vec<(usize, Option<u32>)>,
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

    /// Pushes text that counts as being on this line.
    pub fn push_from(&mut self, line: u32, text: &[u8]) {
        if line != self.line(0) {
            self.set_origin(Some(line));
        }
        self.push(text);
    }

    fn set_origin(&mut self, line: Option<u32>) {
        let after = self.rest().len();
        self.origins.truncate(self.origins.partition_point(|origin| origin.0 < after));
        self.origins.push((after, line));
    }

    fn push(&mut self, text: &[u8]) {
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
        self.set_origin(None);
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

    /// The line that is reached this far ahead or, in an expansion, where the call began.
    #[inline]
    pub fn line(&mut self, ahead: usize) -> u32 {
        let left = self.rest().len() - ahead;
        while self.origins.pop_if(|origin| left < origin.0).is_some() {}
        self.origins.last().and_then(|origin| origin.1).unwrap_or_else(|| self.line_ahead(ahead))
    }

    /// The line of the next byte.
    pub fn next_line(&mut self) -> u32 {
        let is_past_origin = self.origins.last().is_some_and(|origin| self.rest().len() == origin.0);
        self.origins.truncate(self.origins.len() - usize::from(is_past_origin));
        let is_past_file =
            self.files.len() > 1 && self.files.last().is_some_and(|file| self.rest().len() == file.after);
        self.files.truncate(self.files.len() - usize::from(is_past_file));
        self.line(0)
    }

    /// The line of the byte this far ahead or, in an expansion, where the call ended.
    fn line_ahead(&mut self, ahead: usize) -> u32 {
        self.catch_up(ahead);
        self.files.last_mut().map_or(0, File::line)
    }

    /// The same, but in an included file the line of the `include`.
    pub fn outer_line_ahead(&mut self, ahead: usize) -> u32 {
        self.catch_up(ahead);
        self.files.first_mut().map_or(0, File::line)
    }

    pub fn depth(&self) -> usize {
        self.files.len()
    }

    pub fn file_name(&mut self) -> &str {
        self.catch_up(0);
        self.files.last().map_or("", |file| &file.name)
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
