//! Source text and positions in it.
//!
//! Each inclusion of a file takes its own stretch of one 32-bit range, so a position is one number.
//! Lines are counted only when somebody asks for one.

use std::cell::OnceCell;
use std::rc::Rc;
use tilecc_diagnostics::Place;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub u32);

/// An index into `Sources::file_names`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(pub u32);

/// The file and line that a position goes by, after any `#line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub system: bool,
}

/// A file's bytes with plain line ends, followed by `PADDING` so that the lexer may look ahead.
pub struct Text {
    pub bytes: Vec<u8>,
    line_starts: OnceCell<Vec<u32>>,
}

const PADDING: &[u8] = b"\n\n\0\0\0\0\0\0\0\0\0\0";

impl Text {
    pub fn new(mut bytes: Vec<u8>, trigraphs: bool) -> Rc<Text> {
        if bytes.starts_with(b"\xef\xbb\xbf") {
            bytes.drain(..3);
        }
        // DOS editors end a file with Control-Z.
        bytes.pop_if(|last| *last == 0x1a);
        if memchr::memchr(b'\r', &bytes).is_some() {
            bytes = rewrite(&bytes, |rest| match rest {
                [b'\r', b'\n', ..] => Some((b'\n', 2)),
                [b'\r', ..] => Some((b'\n', 1)),
                _ => None,
            });
        }
        if trigraphs {
            bytes = rewrite(&bytes, |rest| match rest {
                [b'?', b'?', last, ..] => {
                    memchr::memchr(*last, b"=(/)'<!>-").map(|at| (b"#[\\]^{|}~"[at], 3))
                }
                _ => None,
            });
        }
        bytes.extend_from_slice(PADDING);
        Rc::new(Text { bytes, line_starts: OnceCell::new() })
    }

    /// The offset of the NUL that ends the text.
    pub fn end(&self) -> usize {
        self.bytes.len() - PADDING.len() + 2
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(memchr::memchr_iter(b'\n', &self.bytes).map(|at| at as u32 + 1))
                .collect()
        })
    }

    /// Counted from 1.
    fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|&start| start <= offset) as u32
    }
}

/// Replaces each sequence that `replacement` recognises, given as its new byte and old length.
fn rewrite(mut rest: &[u8], replacement: impl Fn(&[u8]) -> Option<(u8, usize)>) -> Vec<u8> {
    let mut output = Vec::with_capacity(rest.len() + PADDING.len());
    while let [first, ..] = rest {
        let (byte, length) = replacement(rest).unwrap_or((*first, 1));
        output.push(byte);
        rest = &rest[length..];
    }
    output
}

struct Inclusion {
    start: u32,
    text: Rc<Text>,
    /// From each offset on, lines count from that location. The first is at offset 0.
    numberings: Vec<(u32, Location)>,
}

#[derive(Default)]
pub struct Sources {
    inclusions: Vec<Inclusion>,
    pub file_names: Vec<String>,
    file_ids: rustc_hash::FxHashMap<String, FileId>,
    pub size: usize,
}

impl Sources {
    pub fn file_id(&mut self, name: &str) -> FileId {
        if let Some(&id) = self.file_ids.get(name) {
            return id;
        }
        let id = FileId(self.file_names.len() as u32);
        self.file_names.push(name.into());
        self.file_ids.insert(name.into(), id);
        id
    }

    pub fn file_name(&self, file: FileId) -> &str {
        &self.file_names[file.0 as usize]
    }

    pub fn inclusion_count(&self) -> usize {
        self.inclusions.len()
    }

    /// Returns the position of the text's first byte.
    pub fn add(&mut self, name: &str, text: Rc<Text>, system: bool) -> Position {
        let start = self.size as u32;
        self.size += text.bytes.len();
        let location = Location { file: self.file_id(name), line: 1, system };
        self.inclusions.push(Inclusion { start, text, numberings: vec![(0, location)] });
        Position(start)
    }

    fn find(&self, position: Position) -> (usize, u32) {
        let index = self.inclusions.partition_point(|inclusion| inclusion.start <= position.0) - 1;
        (index, position.0 - self.inclusions[index].start)
    }

    /// Makes the line that starts at `position` go by `location`.
    pub fn renumber(&mut self, position: Position, location: Location) {
        let (index, offset) = self.find(position);
        self.inclusions[index].numberings.push((offset, location));
    }

    pub fn location(&self, position: Position) -> Location {
        let (index, offset) = self.find(position);
        let Inclusion { text, numberings, .. } = &self.inclusions[index];
        let (from, location) = numberings[numberings.partition_point(|entry| entry.0 <= offset) - 1];
        let first_line = if from == 0 { 1 } else { text.line_of(from) };
        Location { line: location.line.wrapping_add(text.line_of(offset) - first_line), ..location }
    }

    /// The line that holds `position`, and the position's offset in it.
    pub fn line(&self, position: Position) -> (&[u8], usize) {
        let (index, offset) = self.find(position);
        let text = &self.inclusions[index].text;
        let (starts, line) = (text.line_starts(), text.line_of(offset) as usize);
        let start = starts[line - 1];
        let end = starts.get(line).map_or(start, |next| next - 1);
        (&text.bytes[start as usize..end as usize], (offset - start) as usize)
    }

    /// Marks the word or the single character at `position`.
    pub fn place(&self, position: Position) -> Place {
        let location = self.location(position);
        let (line, column) = self.line(position);
        let word = line.iter().skip(column).take_while(|&&byte| crate::lexer::is_word_byte(byte)).count();
        // A generated line may run to megabytes, and every diagnostic on it would hold a copy.
        let shown = if column < 4000 { &line[..line.len().min(4200)] } else { &[] };
        Place {
            file: self.file_name(location.file).into(),
            line: location.line,
            column: column as u32 + 1,
            length: word.max(1) as u32,
            text: shown.into(),
        }
    }
}
