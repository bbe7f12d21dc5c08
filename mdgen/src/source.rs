//! From Markdown to the lines of its fenced blocks.
//!
//! Three things happen to a block, in this order: comments go and `\` joins lines; families and `let`
//! are expanded as text; and a line that ends in `{` takes in those up to the matching `}`.

use tilecc_diagnostics::{Diagnostic, Place};

/// Far more than any machine needs, and few enough to refuse a runaway family at once.
const MOST_LINES: usize = 200_000;
const LONGEST_LINE: usize = 1 << 16;
const DEEPEST_FAMILY: usize = 16;

/// A fenced block, as written.
pub struct Block<'a> {
    /// The words of the info string; the first is the block's kind.
    pub info: Vec<&'a str>,
    pub lines: Vec<&'a str>,
    /// The number of the line that opens the block.
    pub fence: u32,
}

/// One statement after expansion. It holds line ends only between braces.
#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    pub file: &'static str,
    pub number: u32,
}

impl Line {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        let first = self.text.lines().next().unwrap_or_default();
        Diagnostic::error(message).at(Place::line(self.file, self.number, first.as_bytes()))
    }

    /// An error about `length` bytes at `offset` in the text.
    pub fn error_at(&self, offset: usize, length: usize, message: impl Into<String>) -> Diagnostic {
        let mut place = Place::in_source(self.file, self.text.as_bytes(), offset, length);
        place.line += self.number - 1;
        Diagnostic::error(message).at(place)
    }
}

pub fn blocks<'a>(file: &'static str, text: &'a str) -> Result<Vec<Block<'a>>, Diagnostic> {
    let mut blocks = Vec::new();
    let mut lines = text.lines().zip(1..);
    while let Some((opening, fence)) = lines.next() {
        let Some(info) = opening.strip_prefix("```") else { continue };
        let mut block = Block { info: info.split_whitespace().collect(), lines: Vec::new(), fence };
        loop {
            match lines.next() {
                Some((line, _)) if line.trim_end() == "```" => break,
                Some((line, _)) => block.lines.push(line),
                None => {
                    let place = Place::line(file, fence, opening.as_bytes());
                    return Err(Diagnostic::error("this block is never closed").at(place));
                }
            }
        }
        blocks.push(block);
    }
    Ok(blocks)
}

/// Expands blocks in order; a `let` holds to the end of the description.
#[derive(Default)]
pub struct Expander {
    variables: Vec<(String, String)>,
    work: usize,
}

impl Expander {
    pub fn expand(&mut self, file: &'static str, block: &Block) -> Result<Vec<Line>, Diagnostic> {
        let mut written: Vec<Line> = Vec::new();
        let mut continued = false;
        for (text, number) in block.lines.iter().zip(block.fence + 1..) {
            let text =
                text[..find_unquoted(text, |rest| rest.starts_with("//")).unwrap_or(text.len())].trim_end();
            let body = text.strip_suffix('\\').unwrap_or(text).replace('\t', "    ");
            match written.last_mut() {
                Some(last) if continued => last.text += &format!(" {}", body.trim_start()),
                _ if body.is_empty() => continue,
                _ => written.push(Line { text: body, file, number }),
            }
            let is_open = |line: &Line| is_family(&line.text) && header_end(&line.text).is_none();
            let is_list = |line: &Line| definition(&line.text).is_some() && line.text.ends_with(',');
            continued =
                text.ends_with('\\') || written.last().is_some_and(|line| is_open(line) || is_list(line));
        }
        let mut expanded = Vec::new();
        self.expand_lines(&written, 0, &mut expanded)?;
        join_braces(expanded)
    }

    fn expand_lines(
        &mut self,
        mut lines: &[Line],
        depth: usize,
        out: &mut Vec<Line>,
    ) -> Result<(), Diagnostic> {
        while let Some((written, rest)) = lines.split_first() {
            lines = rest;
            let line = Line { text: self.substitute(written.text.trim()), ..*written };
            self.work += 1;
            if self.work > MOST_LINES || line.text.len() > LONGEST_LINE || depth > DEEPEST_FAMILY {
                return Err(written.error(format!(
                    "expansion is limited to {MOST_LINES} lines of {LONGEST_LINE} bytes, {DEEPEST_FAMILY} families deep"
                )));
            }
            if let Some((name, value)) = definition(&line.text) {
                self.variables.push((name.into(), value.into()));
            } else if is_family(&line.text) {
                let end =
                    header_end(&written.text).ok_or_else(|| line.error("expected `:` after the rows"))?;
                let header = Line { text: self.substitute(written.text[..end].trim()), ..*written };
                let inline = written.text[end + 1..].trim();
                let length = rest.iter().take_while(|inner| indent(inner) > indent(written)).count();
                let mut body = rest[..length].to_vec();
                lines = &rest[length..];
                if !inline.is_empty() {
                    body.insert(0, Line { text: inline.into(), ..*written });
                }
                self.expand_family(&header, &body, depth, out)?;
            } else {
                out.push(line);
            }
        }
        Ok(())
    }

    fn expand_family(
        &mut self,
        header: &Line,
        body: &[Line],
        depth: usize,
        out: &mut Vec<Line>,
    ) -> Result<(), Diagnostic> {
        let (names, rows) = (header.text.strip_prefix("for ").and_then(|rest| rest.split_once(" in ")))
            .ok_or_else(|| header.error("expected `for NAMES in ROWS:`"))?;
        let names: Vec<&str> = names.split_whitespace().collect();
        if names.is_empty() || !names.iter().all(|name| is_variable(name)) {
            return Err(header.error("the names in a `for` start with a capital letter"));
        }
        if body.is_empty() {
            return Err(header.error("expected the family's lines, indented, after this one"));
        }
        let mut rows = split_rows(rows);
        if names.len() == 1 {
            rows = rows.into_iter().flatten().map(|word| vec![word]).collect();
        }
        for row in rows {
            if row.len() != names.len() {
                let (row, count) = (row.join(" "), names.len());
                return Err(
                    header.error(format!("the row `{row}` should have {count} words, one for each name"))
                );
            }
            let outer = self.variables.len();
            self.variables.extend(names.iter().zip(row).map(|(&name, word)| (name.into(), word.into())));
            self.expand_lines(body, depth + 1, out)?;
            self.variables.truncate(outer);
        }
        Ok(())
    }

    /// Replaces each `$` and the longest variable name after it. Any other `$` stays.
    fn substitute(&self, mut text: &str) -> String {
        let mut out = String::with_capacity(text.len());
        while let Some((before, after)) = text.split_once('$').filter(|_| out.len() <= LONGEST_LINE) {
            out += before;
            let bound = self.variables.iter().filter(|(name, _)| after.starts_with(name.as_str()));
            let (name, value) =
                bound.max_by_key(|(name, _)| name.len()).map_or(("", "$"), |(name, value)| (name, value));
            out += value;
            text = &after[name.len()..];
        }
        out + text
    }
}

fn indent(line: &Line) -> usize {
    line.text.len() - line.text.trim_start().len()
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn is_family(text: &str) -> bool {
    text.trim_start().starts_with("for ")
}

/// The parts of `let NAME = TEXT`. A meaning's own `let` has a lower-case name.
fn definition(text: &str) -> Option<(&str, &str)> {
    let (name, value) = text.trim_start().strip_prefix("let ")?.split_once('=')?;
    is_variable(name.trim()).then(|| (name.trim(), value.trim()))
}

fn header_end(text: &str) -> Option<usize> {
    find_unquoted(text, |rest| rest == ":" || rest.starts_with(": "))
}

fn find_unquoted(text: &str, wanted: impl Fn(&str) -> bool) -> Option<usize> {
    let mut quoted = false;
    text.char_indices().map(|(at, _)| at).find(|&at| {
        quoted ^= text[at..].starts_with('"');
        !quoted && wanted(&text[at..])
    })
}

/// Commas part rows and blanks part words; quotes make one word of anything.
fn split_rows(mut text: &str) -> Vec<Vec<&str>> {
    let mut rows = vec![Vec::new()];
    loop {
        text = text.trim_start();
        let word;
        (word, text) = match text.chars().next() {
            None => break,
            Some(',') => {
                rows.push(Vec::new());
                text = &text[1..];
                continue;
            }
            Some('"') => text[1..].split_once('"').unwrap_or((&text[1..], "")),
            Some(_) => text
                .split_at(text.find(|mark: char| mark == ',' || mark.is_whitespace()).unwrap_or(text.len())),
        };
        if let Some(row) = rows.last_mut() {
            row.push(word);
        }
    }
    rows.retain(|row| !row.is_empty());
    rows
}

fn join_braces(lines: Vec<Line>) -> Result<Vec<Line>, Diagnostic> {
    let balance = |text: &str| text.matches('{').count() as isize - text.matches('}').count() as isize;
    let mut joined = Vec::new();
    let mut lines = lines.into_iter();
    while let Some(mut line) = lines.next() {
        let mut open = if line.text.ends_with('{') { balance(&line.text) } else { 0 };
        let mut last = line.number;
        while open > 0 {
            let next = lines.next().ok_or_else(|| line.error("this `{` is never closed"))?;
            open += balance(&next.text);
            // Blank lines stand in for those that went, so that errors name the right one.
            line.text += &"\n".repeat(next.number.saturating_sub(last).max(1) as usize);
            line.text += &next.text;
            last = last.max(next.number);
        }
        joined.push(line);
    }
    Ok(joined)
}
