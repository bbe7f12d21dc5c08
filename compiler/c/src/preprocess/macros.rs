//! Macro definitions (C17 6.10.3).

use super::Preprocessor;
use crate::names::{Name, NameMap, Names};
use crate::options::Language;
use crate::report::Result;
use crate::source::Position;
use crate::token::{EXPANDED, Kind, PASTE, SPACE, STRINGIZE, Token};
use crate::warning::Warning;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A name that the preprocessor itself gives a meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Special {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Date,
    Time,
    Timestamp,
    Pragma,
    HasInclude,
    HasIncludeNext,
    HasEmbed,
    HasAttribute,
    HasBuiltin,
}

const SPECIALS: &[(&str, Special)] = &[
    ("__FILE__", Special::File),
    ("__FILE_NAME__", Special::FileName),
    ("__BASE_FILE__", Special::BaseFile),
    ("__LINE__", Special::Line),
    ("__COUNTER__", Special::Counter),
    ("__INCLUDE_LEVEL__", Special::IncludeLevel),
    ("__DATE__", Special::Date),
    ("__TIME__", Special::Time),
    ("__TIMESTAMP__", Special::Timestamp),
    ("_Pragma", Special::Pragma),
    ("__has_include", Special::HasInclude),
    ("__has_include_next", Special::HasIncludeNext),
    ("__has_embed", Special::HasEmbed),
    ("__has_attribute", Special::HasAttribute),
    ("__has_c_attribute", Special::HasAttribute),
    ("__has_builtin", Special::HasBuiltin),
];

#[derive(Clone, Default)]
pub struct Macro {
    pub name: Name,
    pub position: Position,
    pub special: Option<Special>,
    pub function_like: bool,
    pub variadic: bool,
    /// Whether the body has `##` or anything else that a plain copy does not settle.
    pub needs_substitution: bool,
    pub expanding: bool,
    /// Both are ranges of `Macros::tokens`.
    pub parameters: Range<usize>,
    pub body: Range<usize>,
}

pub struct Macros {
    /// Every definition ever made; one that is replaced may still be in use.
    pub list: Vec<Macro>,
    pub tokens: Vec<Token>,
    current: NameMap<Option<u32>>,
    pushed: FxHashMap<Name, Vec<Option<u32>>>,
    /// While a definition is read: the index of the parameter of each name.
    parameters: NameMap<Option<u32>>,
    pub defined: Name,
    pub line: Name,
    pub va_args: Name,
    va_opt: Name,
}

impl Macros {
    pub fn new(names: &mut Names, with_specials: bool) -> Macros {
        let mut macros = Macros {
            list: Vec::with_capacity(1024),
            tokens: Vec::with_capacity(4096),
            current: NameMap::default(),
            pushed: FxHashMap::default(),
            parameters: NameMap::default(),
            defined: names.intern(b"defined"),
            line: names.intern(b"__LINE__"),
            va_args: names.intern(b"__VA_ARGS__"),
            va_opt: names.intern(b"__VA_OPT__"),
        };
        for &(name, special) in SPECIALS.iter().filter(|_| with_specials) {
            macros.add(Macro {
                name: names.intern(name.as_bytes()),
                special: Some(special),
                ..Macro::default()
            });
        }
        macros
    }

    #[inline]
    pub fn find(&self, name: Name) -> Option<usize> {
        self.current.get(name).map(|index| index as usize)
    }

    fn add(&mut self, definition: Macro) {
        self.current.set(definition.name, Some(self.list.len() as u32));
        self.list.push(definition);
    }

    pub fn push(&mut self, name: Name) {
        self.pushed.entry(name).or_default().push(self.current.get(name));
    }

    pub fn pop(&mut self, name: Name) {
        if let Some(saved) = self.pushed.get_mut(&name).and_then(Vec::pop) {
            self.current.set(name, saved);
        }
    }

    fn same(&self, first: &Macro, second: &Macro) -> bool {
        let tokens = |range: &Range<usize>| {
            self.tokens[range.clone()].iter().map(|token| (token.kind, token.name, token.flags))
        };
        (first.special, first.function_like, first.variadic)
            == (second.special, second.function_like, second.variadic)
            && tokens(&first.parameters).eq(tokens(&second.parameters))
            && tokens(&first.body).eq(tokens(&second.body))
    }
}

impl Preprocessor<'_> {
    pub(super) fn macro_name(&mut self) -> Result<Token> {
        let token = self.lex();
        if token.kind != Kind::Identifier {
            return Err(self.report.error(token.position, "expected a macro name"));
        }
        Ok(token)
    }

    fn changeable_macro_name(&mut self) -> Result<Token> {
        let token = self.macro_name()?;
        if token.name == self.macros.defined {
            return Err(self.report.error(token.position, "`defined` cannot be a macro name"));
        }
        Ok(token)
    }

    pub(super) fn undefine(&mut self) -> Result<()> {
        let token = self.changeable_macro_name()?;
        if let Some(old) = self.macros.current.set(token.name, None)
            && (self.macros.list[old as usize].special.is_some()
                || self.names.bytes(token.name).starts_with(b"__STDC_"))
        {
            self.report.warn(Warning::MacroRedefined, token.position, "undefining a built-in macro");
        }
        self.end_directive();
        Ok(())
    }

    pub(super) fn define(&mut self) -> Result<()> {
        let name = self.changeable_macro_name()?;
        let start = self.macros.tokens.len();
        let mut definition =
            Macro { name: name.name, position: name.position, parameters: start..start, ..Macro::default() };
        let result = self.definition(&mut definition);
        for index in definition.parameters.clone() {
            self.macros.parameters.set(self.macros.tokens[index].name, None);
        }
        result?;
        if let Some(old) = self.macros.find(name.name).map(|index| &self.macros.list[index])
            && !self.macros.same(old, &definition)
        {
            let message = format_args!("`{}` is redefined", self.names.text(name.name));
            self.report.warn(Warning::MacroRedefined, name.position, message);
            if old.special.is_none() {
                self.report.note(old.position, "the earlier definition is here");
            }
        }
        self.macros.add(definition);
        Ok(())
    }

    fn definition(&mut self, definition: &mut Macro) -> Result<()> {
        let mut token = self.lex();
        if token.kind == Kind::LeftParen && !token.has(SPACE) {
            (definition.function_like, definition.needs_substitution) = (true, true);
            self.parameter_list(definition)?;
            token = self.lex();
        } else if token.kind != Kind::End && !token.has(SPACE) {
            self.report.warn(Warning::Nonstandard, token.position, "a space must follow the macro's name");
        }
        token.flags = 0;
        definition.body.start = self.macros.tokens.len();
        self.replacement_list(definition, token, false)?;
        definition.body.end = self.macros.tokens.len();
        Ok(())
    }

    fn parameter_list(&mut self, definition: &mut Macro) -> Result<()> {
        let mut token = self.lex();
        if token.kind == Kind::RightParen {
            return Ok(());
        }
        loop {
            let name = match token.kind {
                Kind::Identifier if token.name != self.macros.va_args => token.name,
                Kind::Ellipsis => self.macros.va_args,
                _ => return Err(self.report.error(token.position, "expected the name of a macro parameter")),
            };
            if self.macros.parameters.set(name, Some(definition.parameters.len() as u32)).is_some() {
                return Err(self.report.error(token.position, "the macro has two parameters of this name"));
            }
            self.macros.tokens.push(Token::new(Kind::Identifier, name, token.position));
            definition.parameters.end += 1;
            if token.kind == Kind::Identifier {
                token = self.lex();
            }
            if token.kind == Kind::Ellipsis {
                definition.variadic = true;
                token = self.lex();
            }
            match token.kind {
                Kind::RightParen => return Ok(()),
                Kind::Comma if !definition.variadic => token = self.lex(),
                _ => {
                    return Err(self
                        .report
                        .error(token.position, "expected `)` after the macro's parameters"));
                }
            }
        }
    }

    /// Reads to the end of the line, or of a `__VA_OPT__`. The operators `#` and `##` become flags.
    fn replacement_list(
        &mut self,
        definition: &mut Macro,
        mut token: Token,
        in_optional: bool,
    ) -> Result<()> {
        let (mut previous, mut open_paste, mut depth): (Option<usize>, _, _) = (None, None, 0);
        loop {
            if token.kind == Kind::Hash && definition.function_like {
                let operand = self.lex();
                let is_parameter = operand.kind == Kind::Identifier
                    && (self.macros.parameters.get(operand.name).is_some()
                        || definition.variadic && operand.name == self.macros.va_opt);
                if is_parameter {
                    token = Token { flags: token.flags | STRINGIZE, ..operand };
                } else if self.options.language == Language::Assembly {
                    self.macros.tokens.push(std::mem::replace(&mut token, operand));
                    continue;
                } else {
                    return Err(self.report.error(token.position, "a macro parameter must follow `#`"));
                }
            }
            token.flags |= EXPANDED;
            let index = self.macros.tokens.len();
            match token.kind {
                Kind::End if in_optional => {
                    return Err(self.report.error(token.position, "`__VA_OPT__` lacks its `)`"));
                }
                Kind::End => break,
                Kind::RightParen if in_optional && depth == 0 => break,
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::HashHash => {
                    open_paste = Some(token.position);
                    let Some(previous) = previous else { break };
                    self.macros.tokens[previous].flags |= PASTE;
                    definition.needs_substitution = true;
                    token = self.lex();
                    continue;
                }
                Kind::Identifier => {
                    if let Some(parameter) = self.macros.parameters.get(token.name) {
                        (token.kind, token.name) = (Kind::Parameter, Name(parameter));
                    } else if token.name == self.macros.va_opt && definition.variadic && !in_optional {
                        token.kind = Kind::Optional;
                    } else if token.name == self.macros.va_args {
                        self.report.warn(
                            Warning::Nonstandard,
                            token.position,
                            "this macro has no `...` parameter",
                        );
                    }
                }
                _ => {}
            }
            self.macros.tokens.push(token);
            if token.kind == Kind::Optional {
                if self.lex().kind != Kind::LeftParen {
                    return Err(self.report.error(token.position, "`(` must follow `__VA_OPT__`"));
                }
                let first = self.lex();
                self.replacement_list(definition, first, true)?;
                self.macros.tokens[index].name = Name((self.macros.tokens.len() - index - 1) as u32);
            }
            (previous, open_paste) = (Some(index), None);
            token = self.lex();
        }
        match open_paste {
            Some(position) => Err(self.report.error(position, "`##` needs a token on each side")),
            None => Ok(()),
        }
    }
}
