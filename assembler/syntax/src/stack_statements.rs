//! The syntax of the stack style: from text to statements. Line ends are only white space.

use crate::template::number;

const DEEPEST_EXPRESSION: usize = 200;

/// The language's operations, with the most operands that each takes.
#[rustfmt::skip]
pub const MNEMONICS: [(&str, usize); 59] = [
    ("push", usize::MAX), ("exit", 1), ("set_sp", 1), ("jump", 1), ("jump_zero", 2), ("jump_not_zero", 2), ("call", 1),
    ("return", 0), ("check_version", 0), ("load1", 1), ("load2", 1), ("load4", 1), ("load8", 1), ("store1", 2),
    ("store2", 2), ("store4", 2), ("store8", 2), ("sigx1", 1), ("sigx2", 1), ("sigx4", 1), ("sigx8", 1), ("add", 2),
    ("sub", 2), ("mult", 2), ("neg", 1), ("and", 2), ("or", 2), ("xor", 2), ("not", 1), ("pow2", 1), ("shift_l", 2),
    ("shift_ru", 2), ("shift_rs", 2), ("div_u", 2), ("div_s", 2), ("rem_u", 2), ("rem_s", 2), ("eq", 2), ("lt_u", 2),
    ("lt_s", 2), ("lte_u", 2), ("lte_s", 2), ("gt_u", 2), ("gt_s", 2), ("gte_u", 2), ("gte_s", 2), ("put_char", 1),
    ("put_byte", 1), ("read_char", 0), ("read_frame", 1), ("read_pixel", 2), ("add_sample", 2), ("new_frame", 3),
    ("set_pixel", 5), ("data1", 0), ("data2", 0), ("data4", 0), ("data8", 0), ("space", 0),
];

/// Each operator, the operation that does it, and its number of operands if that is fixed.
#[rustfmt::skip]
const OPERATORS: [(&str, &str, Option<usize>); 29] = [
    ("+", "add", None), ("*", "mult", None), ("&", "and", None), ("|", "or", None), ("^", "xor", None),
    ("=", "eq", Some(2)), ("<u", "lt_u", Some(2)), ("<s", "lt_s", Some(2)), ("<=u", "lte_u", Some(2)),
    ("<=s", "lte_s", Some(2)), (">u", "gt_u", Some(2)), (">s", "gt_s", Some(2)), (">=u", "gte_u", Some(2)),
    (">=s", "gte_s", Some(2)), ("<<", "shift_l", Some(2)), (">>u", "shift_ru", Some(2)), (">>s", "shift_rs", Some(2)),
    ("/u", "div_u", Some(2)), ("/s", "div_s", Some(2)), ("%u", "rem_u", Some(2)), ("%s", "rem_s", Some(2)),
    ("load1", "load1", Some(1)), ("load2", "load2", Some(1)), ("load4", "load4", Some(1)), ("load8", "load8", Some(1)),
    ("sigx1", "sigx1", Some(1)), ("sigx2", "sigx2", Some(1)), ("sigx4", "sigx4", Some(1)), ("sigx8", "sigx8", Some(1)),
];

pub enum Expr<'a> {
    Number(i64),
    Name(&'a str),
    /// The address of a stack slot.
    Slot(Box<Expr<'a>>),
    Apply(&'static str, Vec<Expr<'a>>),
}

pub enum Statement<'a> {
    Label(&'a str),
    Abbreviation(&'a str, Expr<'a>),
    Export(&'a str),
    Data {
        size: u8,
        values: Vec<Expr<'a>>,
        times: Expr<'a>,
    },
    Space(Expr<'a>),
    Operation(&'static str, Vec<Expr<'a>>),
    /// The text of a `#:` comment.
    Fact(&'a str),
}

type Result<T> = std::result::Result<T, String>;

pub struct Reader<'a> {
    pub rest: &'a str,
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

/// The paths after `IMPORT`, which stand at the top of a file.
pub fn imports(text: &str) -> Vec<&str> {
    let (mut reader, mut paths) = (Reader { rest: text.trim_start_matches('\u{feff}') }, Vec::new());
    while reader.name() == Ok("IMPORT") {
        paths.push(reader.path());
    }
    paths
}

impl<'a> Reader<'a> {
    fn path(&mut self) -> &'a str {
        self.skip(true);
        self.take_while(|letter| !letter.is_whitespace() && letter != '#')
    }

    /// Steps over blanks and comments, but not over a `#:` comment between statements.
    pub fn skip(&mut self, facts_too: bool) {
        loop {
            self.rest = self.rest.trim_start();
            if !self.rest.starts_with('#') || !facts_too && self.rest.starts_with("#:") {
                return;
            }
            self.take_while(|letter| letter != '\n');
        }
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|letter| !wanted(letter)).unwrap_or(self.rest.len()));
        taken
    }

    fn take(&mut self, mark: char) -> bool {
        self.skip(false);
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn name(&mut self) -> Result<&'a str> {
        self.skip(true);
        match self.rest.starts_with(|first: char| first.is_alphabetic() || first == '_' || first == '.') {
            true => Ok(self.take_while(is_name_letter)),
            false => Err("expected a name".into()),
        }
    }

    /// `None` for a statement that says nothing here.
    pub fn statement(&mut self) -> Result<Option<Statement<'a>>> {
        if self.rest.starts_with("#:") {
            return Ok(Some(Statement::Fact(&self.take_while(|letter| letter != '\n')[2..])));
        }
        let word = self.name().map_err(|_| "expected a statement")?;
        let after_word = self.rest;
        if self.take(':') {
            return Ok(Some(Statement::Label(word)));
        } else if self.take('=') {
            return Ok(Some(Statement::Abbreviation(word, self.expression(0)?)));
        } else if word == "EXPORT" {
            return Ok(Some(Statement::Export(self.name()?)));
        } else if word == "IMPORT" {
            // Any name that a file does not define is taken from the others.
            self.path();
            return Ok(None);
        }
        self.rest = after_word;
        let found = MNEMONICS.iter().find(|known| known.0 == word);
        let &(mnemonic, most) = found.ok_or_else(|| format!("there is no operation `{word}`"))?;
        if let Some(Ok(size)) = word.strip_prefix("data").map(str::parse) {
            let values = self.list()?;
            let times = if self.take('*') { self.expression(0)? } else { Expr::Number(1) };
            return Ok(Some(Statement::Data { size, values, times }));
        } else if word == "space" {
            return Ok(Some(Statement::Space(self.expression(0)?)));
        }
        let operands = match self.take('*') {
            true => self.list()?,
            false => self
                .take_while(|letter| letter == '!')
                .chars()
                .map(|_| self.expression(0))
                .collect::<Result<_>>()?,
        };
        if operands.len() > most {
            return Err(format!("`{word}` takes at most {most} operands"));
        }
        Ok(Some(Statement::Operation(mnemonic, operands)))
    }

    fn list(&mut self) -> Result<Vec<Expr<'a>>> {
        if self.take('[') { self.until(']', 0) } else { Err("expected `[`".into()) }
    }

    fn until(&mut self, close: char, depth: usize) -> Result<Vec<Expr<'a>>> {
        let mut values = Vec::new();
        loop {
            self.skip(true);
            if self.take(close) {
                return Ok(values);
            }
            values.push(self.expression(depth)?);
        }
    }

    fn expression(&mut self, depth: usize) -> Result<Expr<'a>> {
        if depth > DEEPEST_EXPRESSION {
            return Err(format!("expressions may nest {DEEPEST_EXPRESSION} deep"));
        }
        self.skip(true);
        let first = self.rest.chars().next().unwrap_or(' ');
        if first.is_ascii_digit() {
            let word = self.take_while(|letter| letter.is_ascii_alphanumeric());
            return number(word)
                .map(Expr::Number)
                .ok_or_else(|| format!("`{word}` is not a number of at most 64 bits"));
        } else if !"-~&$(".contains(first) {
            return self.name().map(Expr::Name).map_err(|_| "expected a value".into());
        }
        self.take(first);
        if first == '(' {
            self.skip(true);
            let &(mark, operation, count) = OPERATORS
                .iter()
                .find(|known| self.rest.starts_with(known.0))
                .ok_or("expected an operator")?;
            self.rest = &self.rest[mark.len()..];
            let operands = self.until(')', depth + 1)?;
            return match count {
                Some(count) if count != operands.len() => Err(format!("`{mark}` takes {count} operands")),
                _ => Ok(Expr::Apply(operation, operands)),
            };
        }
        let operand = self.expression(depth + 1)?;
        Ok(match first {
            '-' => Expr::Apply("neg", vec![operand]),
            '~' => Expr::Apply("not", vec![operand]),
            '&' => Expr::Slot(Box::new(operand)),
            _ => Expr::Apply("load8", vec![Expr::Slot(Box::new(operand))]),
        })
    }
}
