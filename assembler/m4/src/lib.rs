//! The m4 macro processor: POSIX, with the common GNU additions.
//!
//! All pending input is one buffer with room at its front, and an expansion is copied in just before
//! the unread part. Calls whose arguments are being collected wait on an explicit stack, so nothing recurses.

mod builtins;
mod eval;
mod input;
mod limits;
mod text;

use builtins::{BUILTINS, Builtin};
use input::Input;
use limits::{BYTES, CALLS, DEEPEST_CALL, LARGEST_EXPANSION};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;
use tilecc_diagnostics::Diagnostic;

/// The world outside. The defaults refuse, which suits macros in a description.
pub trait System {
    fn read(&mut self, _path: &[u8]) -> std::io::Result<Vec<u8>> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Where a file that is to be included lies.
    fn find(&mut self, path: &[u8]) -> Vec<u8> {
        path.into()
    }

    /// Runs a shell command, and gives its output and status.
    fn run(&mut self, _command: &[u8]) -> std::io::Result<(Vec<u8>, i32)> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Makes a new file, named by replacing the `X`s at the end of the template.
    fn temporary_file(&mut self, _template: &[u8]) -> std::io::Result<Vec<u8>> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    /// Text for standard error.
    fn message(&mut self, _text: &[u8]) {}
}

/// Reads a file for `include`.
pub type Reader = fn(&[u8]) -> std::io::Result<Vec<u8>>;

/// Runs no commands, and reads files only if it has a reader.
struct Closed(Option<Reader>);

impl System for Closed {
    fn read(&mut self, path: &[u8]) -> std::io::Result<Vec<u8>> {
        self.0.ok_or(std::io::ErrorKind::Unsupported)?(path)
    }
}

#[derive(Clone)]
enum Definition {
    Text(Arc<[u8]>),
    Builtin(Builtin),
}

/// Definitions and delimiters: what one file leaves for the next.
#[derive(Clone)]
pub struct Macros {
    /// The last definition of each name is the visible one.
    definitions: FxHashMap<Box<[u8]>, Vec<Definition>>,
    quotes: [Vec<u8>; 2],
    comment: [Vec<u8>; 2],
    pub reader: Option<Reader>,
}

/// Expanded text, and for each of its lines the line of the source that it came from.
pub struct Expansion {
    pub text: Vec<u8>,
    pub lines: Vec<u32>,
}

impl Default for Macros {
    fn default() -> Macros {
        let builtins = BUILTINS
            .iter()
            .map(|&(name, builtin, _)| (name.as_bytes().into(), vec![Definition::Builtin(builtin)]));
        let (quotes, comment) = ([b"`".into(), b"'".into()], [b"#".into(), b"\n".into()]);
        let mut macros = Macros { definitions: builtins.collect(), quotes, comment, reader: None };
        macros.define(b"__gnu__", b"");
        macros.define(b"__unix__", b"");
        macros
    }
}

impl Macros {
    /// The definitions that a file makes. Its output is dropped.
    pub fn load(file: &str, text: &str) -> Result<Macros, Diagnostic> {
        Macros::default().extended(file, text.as_bytes())
    }

    /// These definitions, and then a file's.
    pub fn extended(self, file: &str, text: &[u8]) -> Result<Macros, Diagnostic> {
        let mut system = Closed(self.reader);
        let mut processor = Processor::new(self, &mut system);
        processor.process(file, text)?;
        Ok(processor.macros)
    }

    pub fn define(&mut self, name: &[u8], text: &[u8]) {
        self.definitions.insert(name.into(), vec![Definition::Text(text.into())]);
    }

    pub fn undefine(&mut self, name: &[u8]) {
        self.definitions.remove(name);
    }

    /// Whether a file defined this name.
    pub fn is_macro(&self, name: &str) -> bool {
        matches!(self.definitions.get(name.as_bytes()).and_then(|all| all.last()), Some(Definition::Text(_)))
    }

    /// Makes comments run from `start` to the end of the line.
    pub fn set_comment(&mut self, start: &str) {
        self.comment = [start.into(), b"\n".into()];
    }

    /// Puts `m4_` before the name of every builtin.
    pub fn prefix_builtins(&mut self) {
        for (name, ..) in BUILTINS {
            if let Some(definition) = self.definitions.remove(name.as_bytes()) {
                self.definitions.insert(format!("m4_{name}").into_bytes().into(), definition);
            }
        }
    }

    pub fn expand(&self, text: &str) -> Result<String, Diagnostic> {
        Ok(String::from_utf8_lossy(&self.expand_file("", text.as_bytes())?.text).into_owned())
    }

    pub fn expand_file(&self, file: &str, text: &[u8]) -> Result<Expansion, Diagnostic> {
        let mut system = Closed(self.reader);
        let mut processor = Processor::new(self.clone(), &mut system);
        processor.lines = Some(Vec::new());
        processor.process(file, text)?;
        processor.finish()?;
        Ok(Expansion { text: processor.output, lines: processor.lines.unwrap_or_default() })
    }
}

/// A call whose arguments are being collected.
struct Call {
    definition: Definition,
    /// The index in `Processor::starts` of the macro's name.
    first: usize,
    line: u32,
    parentheses: usize,
    /// A builtin that `defn` gave as the second argument.
    passed: Option<Builtin>,
}

/// One run of m4 over any number of files.
pub struct Processor<'a> {
    pub macros: Macros,
    system: &'a mut dyn System,
    input: Input,
    calls: Vec<Call>,
    /// The names and arguments of all pending calls, end to end, and where each starts.
    collected: Vec<u8>,
    starts: Vec<usize>,
    /// What has been written so far.
    pub output: Vec<u8>,
    lines: Option<Vec<u32>>,
    diversion: i32,
    diversions: BTreeMap<i32, Vec<u8>>,
    wrapped: Vec<(u32, Vec<u8>)>,
    /// Whether a name is traced, where that differs from `traces_all`.
    traced: FxHashMap<Box<[u8]>, bool>,
    traces_all: bool,
    /// Write `#line` wherever the output does not follow the input.
    pub marks_lines: bool,
    /// The file and line that the output's next line passes for.
    marked: Option<(String, u32)>,
    /// Refuse a comment that the input ends in.
    pub needs_closed_comments: bool,
    /// Where the call that is being made began.
    call_line: u32,
    last_status: i32,
    exited: bool,
    /// What the run may still do.
    calls_left: usize,
    bytes_left: usize,
    /// The status that the run should end with.
    pub status: i32,
}

fn is_word_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[inline]
fn opens(text: &[u8], delimiter: &[u8]) -> bool {
    !delimiter.is_empty() && text[0] == delimiter[0] && (delimiter.len() == 1 || text.starts_with(delimiter))
}

impl<'a> Processor<'a> {
    pub fn new(macros: Macros, system: &'a mut dyn System) -> Processor<'a> {
        Processor {
            macros,
            system,
            input: Input::default(),
            calls: Vec::new(),
            collected: Vec::new(),
            starts: Vec::new(),
            output: Vec::new(),
            lines: None,
            diversion: 0,
            diversions: BTreeMap::new(),
            wrapped: Vec::new(),
            traced: FxHashMap::default(),
            traces_all: false,
            marks_lines: false,
            marked: None,
            needs_closed_comments: false,
            call_line: 0,
            last_status: 0,
            exited: false,
            calls_left: CALLS[0],
            bytes_left: BYTES[0],
            status: 0,
        }
    }

    pub fn process(&mut self, file: &str, text: &[u8]) -> Result<(), Diagnostic> {
        self.calls_left += CALLS[1] * text.len();
        self.bytes_left += BYTES[1] * text.len();
        self.input.push_file(file, text);
        self.run()
    }

    fn run(&mut self) -> Result<(), Diagnostic> {
        let mut expansion = Vec::new();
        while !self.exited && !self.input.rest().is_empty() {
            if let Some(call) = self.scan()? {
                expansion.clear();
                let line = call.line;
                self.call(call, &mut expansion)?;
                self.charge(1, expansion.len());
                self.check_limits(expansion.len())?;
                if !expansion.is_empty() {
                    self.input.push_from(line, &expansion);
                }
            }
        }
        match self.calls.first() {
            Some(_) if !self.exited => Err(self.input.error("the input ends among a macro's arguments")),
            _ => Ok(()),
        }
    }

    /// Reads what `m4wrap` saved, and writes out the diversions.
    pub fn finish(&mut self) -> Result<(), Diagnostic> {
        while !self.wrapped.is_empty() && !self.exited {
            for (line, text) in std::mem::take(&mut self.wrapped) {
                self.input.push_from(line, &text);
            }
            self.run()?;
        }
        if !self.exited {
            self.output.extend(std::mem::take(&mut self.diversions).into_values().flatten());
        }
        Ok(())
    }

    /// Passes on so much plain text.
    #[inline]
    fn copy_plain(&mut self, mut length: usize) {
        while length > 0 {
            let first_end = self.marks_lines.then(|| memchr::memchr(b'\n', &self.input.rest()[..length]));
            let part = first_end.flatten().map_or(length, |end| end + 1);
            self.copy(0..part, part);
            length -= part;
        }
    }

    /// Writes `#line` if this stretch starts a line that would pass for another.
    fn mark_line(&mut self, range: std::ops::Range<usize>) {
        let written =
            if self.diversion == 0 { Some(&self.output) } else { self.diversions.get(&self.diversion) };
        if written.and_then(|text| text.last()).is_none_or(|&last| last == b'\n') {
            let (line, file) = (self.input.next_line(), self.input.file_name().to_string());
            match &self.marked {
                Some(marked) if marked.0 == file && marked.1 == line => {}
                Some(marked) if marked.0 == file => self.write(format!("#line {line}\n").as_bytes()),
                _ => self.write(format!("#line {line} \"{file}\"\n").as_bytes()),
            }
            self.marked = Some((file, line));
        }
        if let Some(marked) = &mut self.marked {
            marked.1 += memchr::memchr_iter(b'\n', &self.input.rest()[range]).count() as u32;
        }
    }

    /// Passes on this stretch of the unread input, and steps to `end`.
    #[inline]
    fn copy(&mut self, range: std::ops::Range<usize>, end: usize) {
        if self.marks_lines && self.calls.is_empty() && !range.is_empty() {
            self.mark_line(range.clone());
        }
        if !self.calls.is_empty() {
            self.collected.extend_from_slice(&self.input.rest()[range]);
        } else if self.diversion == 0 {
            if let Some(lines) = &mut self.lines {
                let ends: Vec<_> = memchr::memchr_iter(b'\n', &self.input.rest()[range.clone()]).collect();
                lines.extend(ends.into_iter().map(|at| self.input.outer_line_ahead(range.start + at)));
            }
            self.output.extend_from_slice(&self.input.rest()[range]);
        } else if self.diversion > 0 {
            self.diversions.entry(self.diversion).or_default().extend_from_slice(&self.input.rest()[range]);
        }
        self.input.skip(end);
    }

    /// Writes text that is not scanned again.
    fn write(&mut self, text: &[u8]) {
        match self.diversion {
            0 => self.output.extend_from_slice(text),
            1.. => self.diversions.entry(self.diversion).or_default().extend_from_slice(text),
            _ => {}
        }
    }

    /// Copies plain text up to the next thing that means something, and deals with that. Returns a call
    /// that is ready.
    fn scan(&mut self) -> Result<Option<Call>, Diagnostic> {
        let (rest, macros) = (self.input.rest(), &self.macros);
        let collecting = !self.calls.is_empty();
        let mut at = 0;
        while at < rest.len() {
            let (text, byte) = (&rest[at..], rest[at]);
            if opens(text, &macros.comment[0]) {
                let [open, close] = &macros.comment;
                let length = memchr::memmem::find(&text[open.len()..], close);
                let end = length.map_or(text.len(), |length| open.len() + length + close.len());
                if length.is_none() && self.needs_closed_comments {
                    self.copy_plain(at);
                    return Err(self.input.error("the input ends in this comment"));
                } else if self.marks_lines {
                    self.copy_plain(at);
                    self.copy(0..end, end);
                    return Ok(None);
                }
                at += end;
            } else if byte.is_ascii_alphabetic() || byte == b'_' {
                let length = text.iter().position(|&byte| !is_word_letter(byte)).unwrap_or(text.len());
                let has_arguments = text.get(length) == Some(&b'(')
                    && !opens(&text[length..], &macros.comment[0])
                    && !opens(&text[length..], &macros.quotes[0]);
                match macros.definitions.get(&text[..length]).and_then(|all| all.last()) {
                    Some(Definition::Builtin(builtin)) if !has_arguments && builtin.needs_arguments() => {
                        at += length
                    }
                    None => at += length,
                    Some(definition) => {
                        let definition = definition.clone();
                        self.copy_plain(at);
                        return self.begin_call(definition, length, has_arguments);
                    }
                }
            } else if opens(text, &macros.quotes[0]) {
                let [open, close] = &macros.quotes;
                let (start, closing) = (open.len(), close.len());
                let end = closing_quote(text, open, close);
                self.copy_plain(at);
                let end = end.ok_or_else(|| self.input.error("this quote is never closed"))?;
                self.copy(start..end, end + closing);
                return Ok(None);
            } else if let (true, b'(' | b')' | b',', Some(call)) = (collecting, byte, self.calls.last_mut()) {
                if byte == b'(' || call.parentheses > 0 {
                    call.parentheses = call.parentheses + (byte == b'(') as usize - (byte == b')') as usize;
                    at += 1;
                    continue;
                }
                self.copy(0..at, at + 1);
                if byte == b')' {
                    return Ok(self.calls.pop());
                }
                self.begin_argument();
                return Ok(None);
            } else {
                at += 1;
            }
        }
        self.copy_plain(at);
        Ok(None)
    }

    fn begin_call(
        &mut self,
        definition: Definition,
        length: usize,
        has_arguments: bool,
    ) -> Result<Option<Call>, Diagnostic> {
        let line = self.input.line(length);
        let call = Call { definition, first: self.starts.len(), line, parentheses: 0, passed: None };
        self.starts.push(self.collected.len());
        self.collected.extend_from_slice(&self.input.rest()[..length]);
        self.input.skip(length + has_arguments as usize);
        if !has_arguments {
            return Ok(Some(call));
        }
        if self.calls.len() == DEEPEST_CALL {
            return Err(self
                .input
                .error(format!("macro calls are nested deeper than the limit of {DEEPEST_CALL}")));
        }
        self.calls.push(call);
        self.begin_argument();
        Ok(None)
    }

    fn begin_argument(&mut self) {
        self.starts.push(self.collected.len());
        let rest = self.input.rest();
        self.input.skip(rest.len() - rest.trim_ascii_start().len());
    }

    fn call(&mut self, call: Call, out: &mut Vec<u8>) -> Result<(), Diagnostic> {
        let (mut collected, mut starts) =
            (std::mem::take(&mut self.collected), std::mem::take(&mut self.starts));
        starts.push(collected.len());
        let arguments = Arguments { text: &collected, bounds: &starts[call.first..], passed: call.passed };
        let name = arguments.get(0);
        let is_traced = if self.traced.is_empty() { None } else { self.traced.get(name).copied() };
        if is_traced.unwrap_or(self.traces_all) {
            let depth = self.calls.len() + 1;
            self.system.message(&[format!("m4trace: -{depth}- ").as_bytes(), name, b"\n"].concat());
        }
        self.call_line = call.line;
        let passed = self.apply(call.definition, arguments, out)?;
        collected.truncate(starts[call.first]);
        starts.truncate(call.first);
        (self.collected, self.starts) = (collected, starts);
        if let Some(outer) = self.calls.last_mut() {
            outer.passed = passed.or(outer.passed);
        }
        Ok(())
    }

    fn substitute(&self, mut body: &[u8], arguments: Arguments, out: &mut Vec<u8>) {
        while let Some(at) = memchr::memchr(b'$', body).filter(|_| out.len() <= LARGEST_EXPANSION) {
            out.extend_from_slice(&body[..at]);
            body = &body[at + 1..];
            let mut used = 1;
            match body.first() {
                Some(b'0'..=b'9') => {
                    used = body.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    let add_digit = |sum: usize, digit: &u8| {
                        sum.saturating_mul(10).saturating_add((digit - b'0') as usize)
                    };
                    out.extend_from_slice(arguments.get(body[..used].iter().fold(0, add_digit)));
                }
                Some(b'#') => out.extend_from_slice(arguments.count().to_string().as_bytes()),
                Some(b'*') => self.join(arguments, b',', false, out),
                Some(b'@') => self.join(arguments, b',', true, out),
                _ => {
                    used = 0;
                    out.push(b'$');
                }
            }
            body = &body[used..];
        }
        out.extend_from_slice(body);
    }

    fn join(&self, arguments: Arguments, separator: u8, quoted: bool, out: &mut Vec<u8>) {
        for (index, argument) in arguments.iter().enumerate() {
            out.extend((index > 0).then_some(separator));
            if quoted { self.quote(argument, out) } else { out.extend_from_slice(argument) }
        }
    }

    fn quote(&self, text: &[u8], out: &mut Vec<u8>) {
        for part in [&self.macros.quotes[0], text, &self.macros.quotes[1]] {
            out.extend_from_slice(part);
        }
    }
}

/// Where the quote that `text` starts with is closed.
fn closing_quote(text: &[u8], open: &[u8], close: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (open.len(), 1);
    loop {
        at += text[at..].iter().position(|&byte| byte == open[0] || byte == close[0])?;
        if opens(&text[at..], close) {
            depth -= 1;
            if depth == 0 {
                return Some(at);
            }
            at += close.len();
        } else if opens(&text[at..], open) {
            depth += 1;
            at += open.len();
        } else {
            at += 1;
        }
    }
}

/// A macro's name, at index 0, and its arguments.
#[derive(Clone, Copy)]
struct Arguments<'a> {
    text: &'a [u8],
    bounds: &'a [usize],
    passed: Option<Builtin>,
}

impl<'a> Arguments<'a> {
    fn count(self) -> usize {
        self.bounds.len().saturating_sub(2)
    }

    fn get(self, index: usize) -> &'a [u8] {
        if index > self.count() { &[] } else { &self.text[self.bounds[index]..self.bounds[index + 1]] }
    }

    fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        (1..=self.count()).map(move |index| self.get(index))
    }

    /// The first argument becomes the name.
    fn shifted(self) -> Arguments<'a> {
        Arguments { bounds: &self.bounds[(self.count() > 0) as usize..], ..self }
    }
}
