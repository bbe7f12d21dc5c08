//! Lists the runtime's files, and finds the public names that each C file defines.
//!
//! The scan reads declarations without preprocessing them, so it sees the definitions of every target
//! at once. A test compares its result with what the compiler finds.

use std::path::Path;
use std::{fs, io};

/// Rust source for the tables `FILES` and `SYMBOLS`.
pub fn tables() -> io::Result<String> {
    let mut paths = Vec::new();
    collect(Path::new("runtime"), &mut paths)?;
    paths.sort();
    let (mut files, mut symbols) = (String::new(), Vec::new());
    for (index, path) in paths.iter().enumerate() {
        let source = Path::new("runtime").join(path);
        files += &format!("({path:?}, include_bytes!({:?})),\n", fs::canonicalize(&source)?);
        if path.ends_with(".c") {
            symbols.extend(definitions(&fs::read_to_string(source)?).into_iter().map(|name| (name, index)));
        }
    }
    symbols.sort();
    symbols.dedup();
    Ok(format!(
        "static FILES: &[(&str, &[u8])] = &[{files}];\nstatic SYMBOLS: &[(&str, usize)] = &{symbols:?};\n"
    ))
}

fn collect(folder: &Path, paths: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, paths)?;
        } else {
            paths.push(path.iter().skip(1).map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"));
        }
    }
    Ok(())
}

/// The words and punctuation outside comments, directives, literals, braces and attributes. A body or
/// an initializer in braces leaves one `{`.
fn outline(mut text: &str) -> Vec<&str> {
    let (mut tokens, mut braces) = (Vec::new(), 0);
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    while let Some(first) = text.chars().next() {
        let unescaped = |end: char| {
            let mut escaped = false;
            text[1..]
                .find(|letter| {
                    let is_end = !escaped && letter == end;
                    escaped = !escaped && letter == '\\';
                    is_end
                })
                .map(|at| at + 2)
        };
        let skipped = match first {
            '#' => unescaped('\n'),
            '"' | '\'' => unescaped(first),
            '/' if text.starts_with("//") => text.find('\n'),
            '/' if text.starts_with("/*") => text.find("*/").map(|at| at + 2),
            _ => first.is_whitespace().then_some(1),
        };
        let length = skipped
            .unwrap_or(text.find(|letter| !is_word(letter)).unwrap_or(text.len()).max(first.len_utf8()));
        if skipped.is_none() {
            tokens.extend((braces == 0).then_some(&text[..length]));
            braces += i32::from(first == '{') - i32::from(first == '}');
        }
        text = &text[length..];
    }
    while let Some(start) = tokens.iter().position(|&token| token == "__attribute__") {
        tokens.drain(start..=start + 1 + closing(&tokens[start + 1..]));
    }
    tokens
}

/// The index of the bracket that closes the first token.
fn closing(tokens: &[&str]) -> usize {
    let mut depth = 0;
    let is_closed = |token: &&str| {
        depth += i32::from(matches!(*token, "(" | "[")) - i32::from(matches!(*token, ")" | "]"));
        depth == 0
    };
    tokens.iter().position(is_closed).unwrap_or(0)
}

fn definitions(source: &str) -> Vec<String> {
    let (tokens, mut names, mut start) = (outline(source), Vec::new(), 0);
    for (end, &token) in tokens.iter().enumerate() {
        let is_body = token == "{" && tokens[end - 1] == ")";
        if token == ";" || is_body {
            let declaration = &tokens[start..=end];
            if !declaration
                .iter()
                .any(|word| matches!(*word, "static" | "INLINE" | "extern" | "typedef" | "_Static_assert"))
            {
                declared(declaration, is_body, &mut names);
            }
            start = end + 1;
        }
    }
    names
}

/// Adds the variables of a declaration, or its function if it has a body.
fn declared(mut tokens: &[&str], has_body: bool, names: &mut Vec<String>) {
    let mut wants_name = true;
    while let [token, rest @ ..] = tokens {
        let is_word = token.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_');
        let skipped = match (*token, rest) {
            ("struct" | "union" | "enum", _) => 1,
            ("(" | "[", _) if !wants_name => closing(tokens),
            (",", _) => {
                wants_name = true;
                0
            }
            (_, ["(", "*", ..]) => 0,
            (_, [next @ ("(" | "[" | ")" | "=" | "," | ";"), ..]) if is_word && wants_name => {
                names.extend((*next != "(" || has_body).then(|| token.to_string()));
                wants_name = false;
                0
            }
            _ => 0,
        };
        tokens = &rest[skipped..];
    }
}
