//! `tilecc bprint`: the counts of a program that was compiled with `-b`, beside its source.
//!
//! Each run appends lines to `prof.out`. `@file NAME` and `@function NAME` say where the next counts belong, and
//! a count is `@KIND LINE COLUMN COUNT`, with the kind `entry`, `at`, or `call:NAME`. Other text is passed
//! over, as a machine with no files prints the counts after the program's output.

use crate::failure::{Failure, Outcome};
use crate::files;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// Add up the runs in the profile, and write it again
    #[arg(short = 'c')]
    compress: bool,
    /// Print the source, with each count in angle brackets. This is the default.
    #[arg(short = 'b')]
    listing: bool,
    /// Number the lines
    #[arg(short = 'n')]
    numbered: bool,
    /// Print how often each function was called, and by which; twice, from where
    #[arg(short = 'f', action = clap::ArgAction::Count)]
    functions: u8,
    /// Look for sources here too
    #[arg(short = 'I', value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// The counts
    #[arg(long, value_name = "FILE", default_value = "prof.out")]
    profile: PathBuf,
    /// Only these sources
    files: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Point<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    function: &'a str,
    kind: &'a str,
}

type Counts<'a> = BTreeMap<Point<'a>, u64>;

fn read(text: &str) -> Counts<'_> {
    let (mut counts, mut file, mut function) = (Counts::new(), None, "");
    for (kind, rest) in text.lines().filter_map(|line| line.strip_prefix('@')?.split_once(' ')) {
        let numbers: Option<Vec<u64>> = rest.split(' ').map(|word| word.parse().ok()).collect();
        match (kind, file, numbers.as_deref()) {
            ("file", ..) => file = Some(rest),
            ("function", ..) => function = rest,
            (_, Some(file), Some(&[line, column, count])) => {
                let total = counts
                    .entry(Point { file, line: line as usize, column: column as usize, function, kind })
                    .or_default();
                *total = total.saturating_add(count);
            }
            _ => {}
        }
    }
    counts
}

pub fn main(arguments: &Arguments) -> Outcome {
    let bytes = files::read(&arguments.profile)?;
    let text = String::from_utf8_lossy(&bytes);
    let counts = read(&text);
    if counts.is_empty() {
        return Err(Failure::input(format!(
            "{} has no counts; compile with -b",
            arguments.profile.display()
        )));
    }
    if arguments.compress {
        let (mut out, mut place) = (String::new(), None);
        for (&Point { file, line, column, function, kind }, count) in &counts {
            let is_new = place.replace((file, function)) != Some((file, function));
            out.extend(is_new.then(|| format!("@file {file}\n@function {function}\n")));
            out += &format!("@{kind} {line} {column} {count}\n");
        }
        files::rewrite(&arguments.profile, out.as_bytes())?;
    }
    let mut sources: Vec<&str> = counts.keys().map(|point| point.file).collect();
    sources.dedup();
    if let Some(name) = arguments.files.iter().find(|name| !sources.contains(&&name[..])) {
        return Err(Failure::input(format!("{} has no counts for {name}", arguments.profile.display())));
    } else if !arguments.files.is_empty() {
        sources = arguments.files.iter().map(String::as_str).collect();
    }
    for &source in &sources {
        if arguments.listing || arguments.numbered || !arguments.compress && arguments.functions == 0 {
            files::print(if sources.len() > 1 { format!("{source}:\n") } else { String::new() })?;
            files::print(listing(arguments, &counts, source)?)?;
        }
        if arguments.functions > 0 {
            files::print(calls(&counts, source, arguments.functions > 1))?;
        }
    }
    Ok(0)
}

fn listing(arguments: &Arguments, counts: &Counts, source: &str) -> Result<Vec<u8>, Failure> {
    let folders = std::iter::once(Path::new("")).chain(arguments.folders.iter().map(PathBuf::as_path));
    let path = folders.map(|folder| folder.join(source)).find(|path| path.is_file());
    let text = files::read(&path.unwrap_or(source.into()))?;
    let own = counts.iter().filter(|(point, _)| point.file == source && !point.kind.starts_with("call:"));
    let (mut points, mut out) = (own.peekable(), Vec::new());
    for (mut line, number) in text
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&text)
        .split_inclusive(|&byte| byte == b'\n')
        .zip(1..)
    {
        out.extend(if arguments.numbered { format!("{number}\t") } else { String::new() }.bytes());
        let mut done = 0;
        while let Some((point, count)) = points.next_if(|(point, _)| point.line <= number) {
            let length = point.column.saturating_sub(done + 1).min(line.trim_ascii_end().len());
            out.extend(line.split_off(..length).unwrap_or_default());
            out.extend(format!("<{count}>").bytes());
            done += length;
        }
        out.extend(line);
    }
    Ok(out)
}

fn calls(counts: &Counts, source: &str, by_site: bool) -> String {
    let mut callers: BTreeMap<&str, BTreeMap<String, u64>> = BTreeMap::new();
    for (point, &count) in counts.iter().filter(|entry| *entry.1 > 0) {
        let Some(callee) = point.kind.strip_prefix("call:") else { continue };
        let site = if by_site { format!(":{}.{}", point.line, point.column) } else { String::new() };
        *callers
            .entry(callee)
            .or_default()
            .entry(format!("{}\tin {}{site}", point.function, point.file))
            .or_default() += count;
    }
    let mut out = String::new();
    for (point, count) in counts.iter().filter(|(point, _)| point.file == source && point.kind == "entry") {
        out += &format!("{count} {}\n", point.function);
        out.extend(
            callers
                .get(point.function)
                .into_iter()
                .flatten()
                .map(|(caller, count)| format!("\t{count} from {caller}\n")),
        );
    }
    out
}
