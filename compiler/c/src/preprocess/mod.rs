//! The preprocessor (C17 6.10): a translation unit's files to one vector of tokens.
//!
//! Tokens come from a stack of pending ones while it holds any, and otherwise from the innermost
//! open file. A macro's expansion is pushed on that stack, above a marker that enables the macro
//! again. Directives are read only from files, so only while the stack is empty.

mod condition;
mod directive;
mod expand;
mod include;
mod macros;
mod predefined;
mod print;

pub use include::Dependency;
pub use print::{print, print_macros};

use crate::lexer::Lexer;
use crate::limits;
use crate::names::{Name, NameMap, Names};
use crate::options::{Files, Language, Options};
use crate::report::Report;
use crate::source::Position;
use crate::token::{Kind, LINE_START, PAINTED, Token};
use include::{Guard, Headers, OpenFile};
use macros::Macros;
use std::path::Path;
use tilecc_machine::DataLayout;

/// A pragma that the parser has to see.
pub struct Pragma {
    /// The index of the token that follows it.
    pub before: usize,
    pub position: Position,
    pub tokens: Vec<Token>,
}

pub struct Preprocessed {
    /// The last one is `Kind::End`.
    pub tokens: Vec<Token>,
    pub pragmas: Vec<Pragma>,
    pub dependencies: Vec<Dependency>,
    pub macros: Macros,
}

/// An `#if` whose `#endif` has not come yet.
struct Conditional {
    position: Position,
    taken: bool,
    seen_else: bool,
}

struct Preprocessor<'a> {
    options: &'a Options,
    layout: &'a DataLayout,
    files: &'a dyn Files,
    names: &'a mut Names,
    report: &'a mut Report,
    lexer: Lexer,
    file: OpenFile,
    includers: Vec<(Lexer, OpenFile)>,
    headers: Headers,
    conditionals: Vec<Conditional>,
    macros: Macros,
    /// Tokens to read before the file's, the next one last.
    pending: Vec<Token>,
    spare_buffers: Vec<Vec<Token>>,
    argument_depth: u32,
    /// What the current outermost macro call has cost, in tokens.
    expansion_cost: usize,
    counter: u32,
    output: Vec<Token>,
    pragmas: Vec<Pragma>,
}

pub fn preprocess(
    path: &Path,
    source: Vec<u8>,
    layout: &DataLayout,
    options: &Options,
    files: &dyn Files,
    names: &mut Names,
    report: &mut Report,
) -> Preprocessed {
    let mut keywords = NameMap::default();
    for (spelling, kind) in crate::token::keywords(options.standard) {
        keywords.set(names.intern(spelling.as_bytes()), kind);
    }
    let mut preprocessor = Preprocessor {
        options,
        layout,
        files,
        lexer: Lexer::new(crate::source::Text::new(Vec::new(), false), Position(0)),
        file: OpenFile::default(),
        includers: Vec::new(),
        headers: Headers::new(options),
        conditionals: Vec::new(),
        macros: Macros::new(names, options.language != Language::Preprocessed),
        pending: Vec::new(),
        spare_buffers: Vec::new(),
        argument_depth: 0,
        expansion_cost: 0,
        counter: 0,
        output: Vec::with_capacity(8000),
        pragmas: Vec::new(),
        names,
        report,
    };
    preprocessor.open_source(path, source);
    preprocessor.run(&keywords);
    let Preprocessor { output, pragmas, headers, macros, .. } = preprocessor;
    Preprocessed { tokens: output, pragmas, dependencies: headers.dependencies, macros }
}

impl Preprocessor<'_> {
    fn run(&mut self, keywords: &NameMap<Kind>) {
        loop {
            if self.pending.is_empty() {
                self.expansion_cost = 0;
            }
            let mut token = self.next_expanded();
            if self.output.len() == limits::TOKENS {
                self.report.fatal(
                    token.position,
                    format!("the source exceeds the limit of {} tokens", limits::TOKENS),
                );
            }
            if self.report.stopped || token.kind == Kind::End && !self.close_file() {
                let position = self.output.last().unwrap_or(&token).position;
                return self.output.push(Token::new(Kind::End, Name::EMPTY, position));
            }
            match token.kind {
                Kind::End => continue,
                Kind::Identifier => token.kind = keywords.get(token.name),
                _ => {}
            }
            self.output.push(token);
        }
    }

    /// The next token, not expanded. An identifier whose macro is being expanded comes back painted.
    #[inline]
    fn next_raw(&mut self) -> Token {
        let mut carried = 0;
        let mut token = loop {
            match self.pending.pop() {
                Some(marker) if marker.kind == Kind::EndOfMacro => {
                    self.macros.list[marker.name.0 as usize].expanding = false;
                    carried |= marker.flags;
                }
                Some(token) => break token,
                None => break self.next_from_file(),
            }
        };
        token.flags |= carried;
        if token.kind == Kind::Identifier
            && let Some(index) = self.macros.find(token.name)
            && self.macros.list[index].expanding
        {
            token.flags |= PAINTED;
        }
        token
    }

    #[inline]
    fn next_from_file(&mut self) -> Token {
        loop {
            let token = self.lex();
            if token.kind == Kind::Hash && token.has(LINE_START) && !self.report.stopped {
                self.directive(token);
                if let Some(passed_through) = self.pending.pop() {
                    return passed_through;
                }
                continue;
            }
            if token.kind != Kind::End && !matches!(self.file.guard, Guard::Inside(_)) {
                self.file.guard = Guard::None;
            }
            return token;
        }
    }

    #[inline]
    fn lex(&mut self) -> Token {
        self.lexer.next(self.names, self.report)
    }

    #[inline]
    fn next_expanded(&mut self) -> Token {
        loop {
            let token = self.next_raw();
            if token.kind != Kind::Identifier || token.has(PAINTED) {
                return token;
            }
            match self.macros.find(token.name) {
                Some(index) if self.expand(index, token) => {}
                _ => return token,
            }
        }
    }

    /// Makes `tokens`, and then an end, the next tokens to read.
    fn push_bounded(&mut self, tokens: &[Token], position: Position) {
        self.pending.push(Token::new(Kind::End, Name::EMPTY, position));
        self.pending.extend(tokens.iter().rev());
    }

    fn buffer(&mut self) -> Vec<Token> {
        self.spare_buffers.pop().unwrap_or_default()
    }

    fn recycle(&mut self, mut buffer: Vec<Token>) {
        buffer.clear();
        self.spare_buffers.push(buffer);
    }

    fn make_token(&mut self, kind: Kind, text: &[u8], position: Position) -> Token {
        Token::new(kind, self.names.intern(text), position)
    }
}
