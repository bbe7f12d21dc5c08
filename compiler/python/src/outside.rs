//! Recognizes Python that Mini-Python lacks, so that an error can say so.
//!
//! Nothing here makes a program wrong: `while` is an ordinary name until a line with it fails to parse.

use crate::lexer::Token::{self, *};

const KEYWORDS: &str = "as assert async await break class continue del elif except finally from global \
    import is lambda nonlocal pass raise try while with yield";
const BUILT_INS: &str = "abs all any bin bool bytes chr dict divmod enumerate exit filter float format hex \
    id input int isinstance iter map max min next open ord pow repr reversed round set sorted str sum tuple \
    type zip __name__";

pub fn message(what: &str) -> String {
    format!("{what} is Python, but outside the Mini-Python subset")
}

pub fn is_keyword(name: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword == name)
}

pub fn is_built_in(name: &str) -> bool {
    BUILT_INS.split(' ').any(|built_in| built_in == name)
}

/// What the punctuation at the start of the text would be, and its length.
pub fn symbol(text: &[u8]) -> Option<(&'static str, usize)> {
    Some(match text {
        [b'/', b'/', b'=', ..] => ("augmented assignment", 3),
        [b'/', b'/', ..] => return None,
        [b'+' | b'-' | b'*' | b'/' | b'%', b'=', ..] => ("augmented assignment", 2),
        [b'/', ..] => ("division with `/` instead of `//`", 1),
        [b'*', b'*', ..] => ("`**`", 2),
        [b'<', b'<', ..] | [b'>', b'>', ..] => ("a shift", 2),
        [b'&', b'&', ..] | [b'|', b'|', ..] => return None,
        [b'&' | b'|' | b'^' | b'~', ..] => ("a bitwise operator", 1),
        [b'-', b'>', ..] => ("a type annotation", 2),
        [b':', b'=', ..] => ("`:=`", 2),
        [b'"', b'"', b'"', ..] => ("a string in triple quotes", 3),
        [b'\'', ..] => ("a string in single quotes", 1),
        [b'.', b'0'..=b'9', ..] => ("a floating-point number", 2),
        [b'.', ..] => ("an attribute or a method", 1),
        [b'{', ..] => ("a dictionary or a set", 1),
        [b';', ..] => ("`;` between statements", 1),
        [b'@', ..] => ("a decorator", 1),
        [b'\\', b'\n', ..] => ("continuing a line with `\\`", 1),
        _ => return None,
    })
}

/// What a line that cannot go on with `next` is trying to be.
pub fn construct(line: &[Token], next: Token) -> Option<&'static str> {
    let mut open = Vec::new();
    for (index, &token) in line.iter().enumerate() {
        match token {
            Word("(" | "[") => open.push(index),
            Word(")" | "]") => _ = open.pop(),
            _ => {}
        }
    }
    let innermost = open.last().map(|&index| &line[..=index]);
    let follows_value =
        matches!(line, [.., Name | Integer(_) | Text | Word(")" | "]" | "True" | "False" | "None")]);
    Some(match (line, next, innermost) {
        (_, Outside(what), _) => what,
        (_, Newline, Some(_)) => "a line break inside brackets",
        ([], Word("def"), _) => "a `def` after or inside other statements",
        ([.., Word("return")], Newline, _) => "`return` without a value",
        ([.., Word(",")], Word(")" | "]"), _) => "a trailing comma",
        (_, Word("," | ")"), Some([.., Word("print"), _]))
            if follows_value || line.ends_with(&[Word("(")]) =>
        {
            "`print` with other than one argument"
        }
        ([.., Word("(")], Word(")"), _) => "a tuple",
        (_, Word(","), _) if follows_value => "a tuple",
        ([Word("def"), ..], Word(":"), Some(_)) | ([Name], Word(":"), _) => "a type annotation",
        (_, Word(":"), Some([.., Word("[")])) => "a slice",
        ([.., Name], Word("="), Some([.., Word("(")])) => "a keyword or default argument",
        (_, Word("="), None) if follows_value && line.contains(&Word("=")) => "a chain of assignments",
        ([Word("for"), ..], _, _) if line.len() < 3 => return None,
        (_, Word("in" | "not"), _) if follows_value => "a test with `in`",
        (_, Word("if"), _) if follows_value => "a conditional expression",
        (_, Word("for"), Some(_)) if follows_value => "a comprehension",
        ([.., Text], Text, _) => "joining strings without `+`",
        ([.., Name], Text, _) => "a string with a prefix",
        ([_, ..], Word("+"), _) if !follows_value => "unary `+`",
        _ => return None,
    })
}
