//! `tilecc ar` and `tilecc ranlib`. An archive is always written whole, with its index and without dates.

use crate::failure::{Failure, Outcome};
use crate::files;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use tilecc_linker::archive;

const OPERATIONS: &str = "rqdmtxp";
/// Those after `v` ask for what is always so, or for what an archive with no dates cannot tell.
const MODIFIERS: &str = "abivcsSuDUol";

#[derive(clap::Args)]
#[command(
    override_usage = "ar [-]OPERATION[MODIFIERS] [MEMBER] ARCHIVE [FILES]",
    after_help = "Operations: r (replace or add), q (append), d (delete), m (move), t (list), x (extract), p (print), \
                  s (index)\nModifiers: a (after MEMBER), b or i (before MEMBER), v (verbose); c s S u D U o l change nothing"
)]
pub struct Arguments {
    #[arg(required = true, allow_hyphen_values = true, hide = true)]
    words: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Indexing {
    /// Accepted: an archive has no dates
    #[arg(short = 'D', short_aliases = ['U', 't', 'c'], action = clap::ArgAction::Count)]
    undated: u8,
    #[arg(required = true)]
    archives: Vec<PathBuf>,
}

type Member<'a> = (String, &'a [u8]);

pub fn main(arguments: &Arguments) -> Outcome {
    let mut words = crate::driver::expand_response_files(arguments.words.clone())?;
    let mut letters = String::new();
    while let Some(word) =
        words.pop_front_if(|word| letters.is_empty() || word.as_encoded_bytes().starts_with(b"-"))
    {
        letters += word.to_string_lossy().trim_start_matches('-');
    }
    let operation = match letters.replace(|letter| MODIFIERS.contains(letter), "") {
        none if none.is_empty() && letters.contains('s') => 's',
        one => one.parse().ok().filter(|&letter: &char| OPERATIONS.contains(letter)).ok_or_else(|| {
            Failure::Usage(format!("`{letters}` must have just one of r, q, d, m, t, x, p and s, and modifiers from `{MODIFIERS}`"))
        })?,
    };
    let anchor =
        words.pop_front_if(|_| letters.contains(['a', 'b', 'i'])).map(|word| base_name(word.as_ref()));
    let path = PathBuf::from(words.pop_front().ok_or(Failure::Usage("expected the archive's name".into()))?);
    let names: Vec<String> = words.iter().map(|member| base_name(member.as_ref())).collect();

    let is_new = "rq".contains(operation) && path.metadata().ok().is_none_or(|file| file.len() == 0);
    let bytes = if is_new { Vec::new() } else { files::read(&path)? };
    let mut members = if is_new { Vec::new() } else { archive::members(&path.to_string_lossy(), &bytes)? };
    let expected = names.iter().filter(|_| "dmtxp".contains(operation)).chain(&anchor);
    if let Some(name) = expected.into_iter().find(|name| members.iter().all(|member| member.0 != **name)) {
        return Err(Failure::input(format!("{} has no member {name}", path.display())));
    }
    let is_verbose = letters.contains('v');
    if "txp".contains(operation) {
        members.retain(|member| names.is_empty() || names.contains(&member.0));
        return members.iter().try_fold(0, |_, member| show(operation, is_verbose, member));
    }

    let added = words.iter().filter(|_| "rq".contains(operation)).map(|member| files::read(member.as_ref()));
    let added = added.collect::<Result<Vec<_>, _>>()?;
    let mut moved: Vec<Member> =
        members.extract_if(.., |own| "dm".contains(operation) && names.contains(&own.0)).collect();
    let mut report: String = moved.iter().map(|member| format!("{operation} - {}\n", member.0)).collect();
    moved.retain(|_| operation == 'm');
    // Two files of one name from different folders must both get in, so only old members are replaced.
    let mut replaceable = vec![operation == 'r'; members.len()];
    for (name, bytes) in names.iter().zip(&added) {
        let old = (0..members.len()).find(|&index| replaceable[index] && members[index].0 == *name);
        match old {
            Some(index) => (members[index].1, replaceable[index]) = (bytes, false),
            None => moved.push((name.clone(), bytes)),
        }
        report += &format!("{} - {name}\n", if old.is_some() { 'r' } else { 'a' });
    }
    let place = members.iter().position(|member| Some(&member.0) == anchor.as_ref());
    let place = place.map_or(members.len(), |index| index + usize::from(letters.contains('a')));
    members.splice(place..place, moved);
    write(&path, &members)?;
    files::print(if is_verbose { &report } else { "" })?;
    Ok(0)
}

fn show(operation: char, is_verbose: bool, (name, bytes): &Member) -> Outcome {
    files::print(match (operation, is_verbose) {
        ('t', false) => format!("{name}\n"),
        ('t', true) => format!("rw-r--r-- 0/0 {:6} Jan  1 00:00 1970 {name}\n", bytes.len()),
        ('p', true) => format!("\n<{name}>\n\n"),
        (_, true) => format!("x - {name}\n"),
        (_, false) => String::new(),
    })?;
    match operation {
        'p' => files::print(bytes)?,
        'x' => files::write(&Path::new(".").join(base_name(name.as_ref())), bytes)?,
        _ => {}
    }
    Ok(0)
}

pub fn bytes(path: &Path, members: &[Member]) -> Result<Vec<u8>, Failure> {
    archive::write(members)
        .map_err(|error| Failure::input(format!("cannot make {}: {error}", path.display())))
}

fn write(path: &Path, members: &[Member]) -> Result<(), Failure> {
    Ok(files::rewrite(path, &bytes(path, members)?)?)
}

pub fn ranlib(indexing: &Indexing) -> Outcome {
    for path in &indexing.archives {
        write(path, &archive::members(&path.to_string_lossy(), &files::read(path)?)?)?;
    }
    Ok(0)
}

/// Members have no folders, so extracting one cannot write outside the current folder.
fn base_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
