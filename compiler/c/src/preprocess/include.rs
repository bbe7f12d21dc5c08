//! Finding and opening files: `#include`, `#include_next` and `#embed`.
//!
//! A header is read once. One that lies wholly inside `#ifndef X` is not opened again while `X` is defined.

use super::Preprocessor;
use crate::lexer::Lexer;
use crate::names::Name;
use crate::options::{Language, Options};
use crate::report::{Reported, Result};
use crate::source::{Position, Text};
use crate::token::{Kind, Token};
use crate::{limits, literal};
use rustc_hash::FxHashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// A file that the translation unit read, other than the built-in headers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub path: PathBuf,
    pub system: bool,
}

/// How much of the pattern of an include guard an open file has shown.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Guard {
    #[default]
    Start,
    Inside(Name),
    After(Name),
    None,
}

#[derive(Default)]
pub struct OpenFile {
    header: Option<usize>,
    /// Where `#include_next` goes on in `Headers::folders`.
    next_folder: Option<usize>,
    pub guard: Guard,
    /// How many conditionals were open when the file began.
    pub outer_conditionals: usize,
}

/// A file's name as a directive gives it.
pub struct HeaderName {
    name: String,
    quoted: bool,
    position: Position,
}

#[derive(Clone)]
enum Folder {
    Disk {
        path: PathBuf,
        system: bool,
    },
    /// With the path of a folder among the built-in files, which is empty or ends in a slash.
    BuiltIn(String),
}

struct Header {
    name: String,
    /// Where the names that it includes in quotes are looked for first.
    folder: Folder,
    text: Rc<Text>,
    guard: Option<Name>,
}

pub struct Headers {
    folders: Vec<Folder>,
    /// How many of `folders` only quoted names are looked for in.
    quote_only: usize,
    list: Vec<Header>,
    /// Every path tried so far.
    by_name: FxHashMap<String, Option<usize>>,
    /// The texts that said `#pragma once`. Comparing texts sees through other paths to the same file.
    once: Vec<Rc<Text>>,
    pub dependencies: Vec<Dependency>,
}

/// The tokens that `#embed` puts around its bytes, or in their stead.
#[derive(Default)]
pub struct EmbedTokens {
    prefix: Vec<Token>,
    suffix: Vec<Token>,
    if_empty: Vec<Token>,
}

impl Headers {
    pub fn new(options: &Options) -> Headers {
        let disk = |paths: &[PathBuf], system| {
            paths.iter().map(|path| Folder::Disk { path: path.clone(), system }).collect()
        };
        let folders: [Vec<Folder>; 5] = [
            disk(&options.quote_folders, false),
            disk(&options.include_folders, false),
            disk(&options.system_folders, true),
            Vec::from_iter(options.built_in_headers.then_some(Folder::BuiltIn(String::new()))),
            disk(&options.last_folders, true),
        ];
        Headers {
            folders: folders.concat(),
            quote_only: options.quote_folders.len(),
            list: Vec::new(),
            by_name: FxHashMap::default(),
            once: Vec::new(),
            dependencies: Vec::new(),
        }
    }

    fn add(&mut self, name: String, folder: Folder, text: Rc<Text>) -> usize {
        self.list.push(Header { name, folder, text, guard: None });
        self.list.len() - 1
    }
}

fn folder_of(path: &Path, system: bool) -> Folder {
    Folder::Disk { path: path.parent().unwrap_or(Path::new("")).into(), system }
}

fn built_in_folder_of(path: &str) -> Folder {
    Folder::BuiltIn(path.trim_end_matches(|letter| letter != '/').into())
}

fn built_in_path(folder: &str, name: &str) -> String {
    match (name.strip_prefix("../"), folder.strip_suffix('/')) {
        (Some(name), Some(folder)) => built_in_path(folder.trim_end_matches(|letter| letter != '/'), name),
        _ => format!("{folder}{name}"),
    }
}

impl Preprocessor<'_> {
    fn text(&self, bytes: Vec<u8>) -> Rc<Text> {
        Text::new(bytes, self.options.trigraphs && self.options.language == Language::C)
    }

    /// Opens the source, and above it the text that defines the predefined macros.
    pub(super) fn open_source(&mut self, path: &Path, source: Vec<u8>) {
        let (name, text) = (path.to_string_lossy(), self.text(source));
        let folder = name.strip_prefix("<tilecc/").map_or_else(|| folder_of(path, false), built_in_folder_of);
        self.lexer = Lexer::new(text.clone(), self.report.sources.add(&name, text.clone(), false));
        self.check_text(&text);
        self.file.header = Some(self.headers.add(name.into(), folder, text));
        if self.options.language != Language::Preprocessed {
            let text = Text::new(super::predefined::text(self.layout, self.options).into_bytes(), false);
            let header = self.headers.add("<command line>".into(), folder_of(Path::new(""), false), text);
            self.open(header, None);
        }
    }

    /// Checks the file that has just been opened, and makes room for it.
    fn check_text(&mut self, text: &Text) {
        let start = self.lexer.position();
        // Untouched room costs nothing, where growing would copy the tokens of a large table many times.
        self.output.reserve((text.end() * 2 / 3).min(limits::TOKENS));
        if self.report.sources.size > limits::SOURCE_BYTES {
            self.report
                .fatal(start, format!("the source exceeds the limit of {} bytes", limits::SOURCE_BYTES));
        } else if let Some(offset) = memchr::memchr(0, &text.bytes[..text.end()]) {
            self.report.fatal(Position(start.0 + offset as u32), tilecc_diagnostics::HOLDS_NUL);
        }
    }

    fn open(&mut self, header: usize, next_folder: Option<usize>) {
        let Header { name, folder, text, .. } = &self.headers.list[header];
        let system = !matches!(folder, Folder::Disk { system: false, .. });
        let text = text.clone();
        let lexer = Lexer::new(text.clone(), self.report.sources.add(name, text.clone(), system));
        let file = OpenFile {
            header: Some(header),
            next_folder,
            guard: Guard::Start,
            outer_conditionals: self.conditionals.len(),
        };
        self.includers
            .push((std::mem::replace(&mut self.lexer, lexer), std::mem::replace(&mut self.file, file)));
        self.check_text(&text);
    }

    /// Goes back to the including file. False at the end of the source.
    pub(super) fn close_file(&mut self) -> bool {
        for conditional in self.conditionals.drain(self.file.outer_conditionals..) {
            self.report.error(conditional.position, "this conditional has no `#endif`");
        }
        if let (Guard::After(name), Some(header)) = (self.file.guard, self.file.header) {
            self.headers.list[header].guard = Some(name);
        }
        self.includers.pop().map(|includer| (self.lexer, self.file) = includer).is_some()
    }

    pub(super) fn include_once(&mut self) {
        self.headers.once.extend(self.file.header.map(|header| self.headers.list[header].text.clone()));
    }

    pub(super) fn include(&mut self, next: bool, position: Position) -> Result<()> {
        let (name, rest) = self.header_name(position)?;
        self.extra_tokens(rest.first());
        let Some((header, next_folder)) = self.find_header(&name, next)? else {
            return Err(self.report.fatal(name.position, format!("cannot find the header `{}`", name.name)));
        };
        self.finish_line();
        let Header { text, guard, .. } = &self.headers.list[header];
        if guard.is_some_and(|guard| self.macros.find(guard).is_some())
            || self.headers.once.iter().any(|once| Rc::ptr_eq(once, text) || once.bytes == text.bytes)
        {
            return Ok(());
        }
        if self.includers.len() >= limits::INCLUDE_DEPTH {
            let limit = limits::INCLUDE_DEPTH;
            return Err(self
                .report
                .fatal(position, format!("`#include` is nested deeper than the limit of {limit}")));
        }
        if self.report.sources.inclusion_count() >= limits::INCLUSIONS {
            let limit = limits::INCLUSIONS;
            return Err(self
                .report
                .fatal(position, format!("the source exceeds the limit of {limit} included files")));
        }
        self.open(header, next_folder);
        Ok(())
    }

    /// Reads the rest of the directive: a file's name and the tokens after it.
    fn header_name(&mut self, position: Position) -> Result<(HeaderName, Vec<Token>)> {
        self.lexer.peek(self.report);
        let start = self.lexer.position();
        let direct = self.lexer.header_name(self.report);
        let line = self.rest_of_line();
        match direct {
            Some((name, quoted)) => Ok((
                HeaderName { name: String::from_utf8_lossy(&name).into(), quoted, position: start },
                line,
            )),
            None => self.header_from_tokens(line, position),
        }
    }

    pub(super) fn header_from_tokens(
        &mut self,
        mut tokens: Vec<Token>,
        position: Position,
    ) -> Result<(HeaderName, Vec<Token>)> {
        if self.lexer.in_directive && tokens.first().is_none_or(|first| first.kind == Kind::Identifier) {
            tokens = self.expand_all(&tokens, position);
        }
        let close = tokens.iter().position(|token| token.kind == Kind::Greater);
        let (name, quoted, length) = match (tokens.first(), close) {
            (Some(first @ Token { kind: Kind::String, .. }), _) => {
                (literal::inside_quotes(first.spelling(self.names)).to_vec(), true, 1)
            }
            (Some(Token { kind: Kind::Less, .. }), Some(close)) => {
                (super::print::join(&tokens[1..close], self.names), false, close + 1)
            }
            _ => return Err(self.report.error(position, "expected \"file\" or <file>")),
        };
        Ok((
            HeaderName { name: String::from_utf8_lossy(&name).into(), quoted, position },
            tokens.split_off(length),
        ))
    }

    /// The folders to look in, each with the place where `#include_next` would go on from it.
    fn search_path(&self, header: &HeaderName, next: bool) -> Vec<(Folder, Option<usize>)> {
        let resume = self.file.next_folder.filter(|_| next);
        let beside = self.file.header.filter(|_| header.quoted && resume.is_none());
        let beside = beside.map(|includer| (self.headers.list[includer].folder.clone(), Some(0)));
        let absolute = Path::new(&header.name).is_absolute().then(|| (folder_of(Path::new(""), false), None));
        let start = resume.unwrap_or(if header.quoted { 0 } else { self.headers.quote_only });
        let folders = self.headers.folders.iter().enumerate().skip(start);
        absolute
            .into_iter()
            .chain(beside)
            .chain(folders.map(|(index, folder)| (folder.clone(), Some(index + 1))))
            .collect()
    }

    fn read(&mut self, path: &Path, system: bool, position: Position) -> Result<Option<Vec<u8>>> {
        match self.files.read(path) {
            Ok(bytes) => {
                self.headers.dependencies.push(Dependency { path: path.into(), system });
                Ok(Some(bytes))
            }
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::IsADirectory | ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            Err(error) => {
                Err(self.report.fatal(position, format!("cannot read `{}`: {error}", path.display())))
            }
        }
    }

    pub(super) fn find_header(
        &mut self,
        header: &HeaderName,
        next: bool,
    ) -> Result<Option<(usize, Option<usize>)>> {
        for (folder, next_folder) in self.search_path(header, next) {
            let name = match &folder {
                Folder::Disk { path, .. } => path.join(&header.name).to_string_lossy().into_owned(),
                Folder::BuiltIn(folder) => format!("<tilecc/{}>", built_in_path(folder, &header.name)),
            };
            let found = match self.headers.by_name.get(&name) {
                Some(&known) => known,
                None => {
                    let (bytes, folder) = match folder {
                        Folder::Disk { system, .. } => (
                            self.read(Path::new(&name), system, header.position)?,
                            folder_of(Path::new(&name), system),
                        ),
                        Folder::BuiltIn(folder) => {
                            let path = built_in_path(&folder, &header.name);
                            (self.files.built_in(&path).map(<[u8]>::to_vec), built_in_folder_of(&path))
                        }
                    };
                    let found = bytes
                        .map(|bytes| self.text(bytes))
                        .map(|text| self.headers.add(name.clone(), folder, text));
                    self.headers.by_name.insert(name, found);
                    found
                }
            };
            if let Some(found) = found {
                return Ok(Some((found, next_folder)));
            }
        }
        Ok(None)
    }

    pub(super) fn embed(&mut self, position: Position) -> Result<()> {
        let (name, parameters) = self.header_name(position)?;
        let (bytes, around) = self.embedded_bytes(&name, &parameters, true)?;
        if bytes.len() > limits::TOKENS / 2 {
            return Err(self.report.fatal(
                position,
                format!("the file exceeds the limit of {} embedded bytes", limits::TOKENS / 2),
            ));
        }
        let [prefix, suffix] =
            if bytes.is_empty() { [around.if_empty, Vec::new()] } else { [around.prefix, around.suffix] };
        let [prefix, suffix] = [prefix, suffix].map(|tokens| self.expand_all(&tokens, position));
        let numbers: Vec<Token> = (0..=255)
            .map(|byte| self.make_token(Kind::Number, format!("{byte}").as_bytes(), position))
            .collect();
        let comma = Token::new(Kind::Comma, Name::EMPTY, position);
        self.pending.extend(suffix.iter().rev());
        self.pending.extend(bytes.iter().rev().flat_map(|&byte| [comma, numbers[usize::from(byte)]]).skip(1));
        self.pending.extend(prefix.iter().rev());
        Ok(())
    }

    /// Unless the file is `required`, neither its absence nor an unknown parameter is reported.
    pub(super) fn embedded_bytes(
        &mut self,
        header: &HeaderName,
        mut parameters: &[Token],
        required: bool,
    ) -> Result<(Vec<u8>, EmbedTokens)> {
        let (mut around, mut limit) = (EmbedTokens::default(), usize::MAX);
        while let [name, rest @ ..] = parameters {
            let mut depth = 0;
            let close = rest.iter().position(|token| {
                depth += i32::from(token.kind == Kind::LeftParen) - i32::from(token.kind == Kind::RightParen);
                depth <= 0
            });
            let close = close.unwrap_or(0);
            match (self.names.text(name.name).trim_matches('_'), rest.get(1..close)) {
                ("limit", Some(operand)) => limit = self.evaluate(operand, name.position)?.bits as usize,
                ("prefix", Some(operand)) => around.prefix = operand.into(),
                ("suffix", Some(operand)) => around.suffix = operand.into(),
                ("if_empty", Some(operand)) => around.if_empty = operand.into(),
                _ if required => {
                    return Err(self.report.error(
                        name.position,
                        "expected `limit`, `prefix`, `suffix` or `if_empty`, with an operand",
                    ));
                }
                _ => return Err(Reported),
            }
            parameters = &rest[close + 1..];
        }
        for (folder, _) in self.search_path(header, false) {
            if let Folder::Disk { path, system } = folder
                && let Some(mut bytes) = self.read(&path.join(&header.name), system, header.position)?
            {
                bytes.truncate(limit);
                return Ok((bytes, around));
            }
        }
        Err(if required {
            self.report.fatal(header.position, format!("cannot find the file `{}`", header.name))
        } else {
            Reported
        })
    }
}
