//! The commands that `-v` prints. The driver does their work itself, and run by hand they give the same bytes.

use super::settings::{Goal, Input, Language, Settings};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use tilecc_machine::{Environment, Machine};

fn words<const N: usize>(words: [&dyn AsRef<OsStr>; N]) -> Vec<OsString> {
    words.iter().map(|word| word.as_ref().into()).collect()
}

/// One line for the shell.
pub fn line(parts: &[&[OsString]]) -> String {
    let quote = |word: &OsString| {
        let word = word.to_string_lossy();
        let is_plain = !word.is_empty()
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_=+./:,@%".contains(letter));
        if is_plain { word.into_owned() } else { shlex::try_quote(&word).map_or(String::new(), String::from) }
    };
    parts.concat().iter().map(quote).collect::<Vec<_>>().join(" ") + "\n"
}

pub fn commands(settings: &Settings, machine: &Machine) -> String {
    let given = &settings.words;
    let mut target = OsString::from(if settings.target.md.is_some() { "--md=" } else { "--target=" });
    target.push(settings.target.md.as_ref().map_or(machine.name.as_ref(), |path| path.as_os_str()));
    let bare = Vec::from_iter((settings.environment == Environment::Bare).then(|| "--bare".into()));
    let stage = |name: &str| words([&"tilecc", &name, &target]);
    let (mut text, mut linked) = (String::new(), Vec::new());
    let folder = settings.temporary_folder.clone().unwrap_or_else(std::env::temp_dir);
    let temporary = |number: usize, extension: &str| {
        folder.join(format!("tilecc{}-{number}.{extension}", std::process::id()))
    };
    let mut inputs = settings.inputs.clone();
    if settings.goal == Goal::Program && !settings.embedded.is_empty() {
        let (source, files) = (temporary(inputs.len(), "c"), settings.embedded.iter().map(OsString::from));
        text += &line(&[&words([&"tilecc", &"fsgen", &"-r", &"-o", &source, &"--"]), &Vec::from_iter(files)]);
        inputs.insert(settings.after_last_file(), Input::Source(source, Language::C));
    }
    for (number, input) in inputs.iter().enumerate() {
        let (source, language) = match input {
            Input::Source(path, language) => (path, *language),
            Input::Binary(path) => {
                linked.push(path.into());
                continue;
            }
            Input::Library(name) => {
                linked.push(format!("-l{name}").into());
                continue;
            }
            &Input::WholeArchives(are_whole) => {
                linked.push(if are_whole { "--whole-archive" } else { "--no-whole-archive" }.into());
                continue;
            }
        };
        let result = |goal: Goal, extension: &str| match goal == settings.goal {
            true if goal == Goal::Preprocessed => settings.output.clone().unwrap_or("-".into()),
            true => settings.output_for(source),
            false => temporary(number, extension),
        };
        let mut file: PathBuf = source.clone();
        let mut step = |goal: Goal, extension: &str, command: &[&[OsString]]| {
            if goal <= settings.goal {
                let output = result(goal, extension);
                text += &line(&[&command.concat(), &words([&"-o", &output, &file])]);
                file = output;
            }
        };
        match language {
            Language::C => step(Goal::Preprocessed, "i", &[&stage("cpp"), &bare, &given.cpp, &given.rcc]),
            Language::MacroAssembly => step(
                Goal::Preprocessed,
                "s",
                &[&stage("cpp"), &bare, &given.cpp, &words([&"-x", &"assembler-with-cpp"])],
            ),
            _ => {}
        }
        if let Language::C | Language::PreprocessedC | Language::Python = language {
            let ir = Vec::from_iter(
                (settings.keeps_ir() && settings.goal > Goal::Assembly).then(|| "--ir".into()),
            );
            step(Goal::Assembly, "s", &[&stage("rcc"), &bare, &given.rcc, &ir]);
        }
        let assembler = settings.assembler_for(source);
        let own = assembler
            .macros
            .as_ref()
            .filter(|_| matches!(language, Language::Assembly | Language::MacroAssembly));
        let file_name =
            own.map(|path| path.to_string_lossy()).or(machine.assembly.macros.map(|(name, _)| name.into()));
        let mut macros = Vec::from_iter(file_name.map(|name| format!("--macros={name}").into()));
        macros.extend(assembler.listing.iter().flat_map(|path| words([&"-l", path])));
        macros.extend(assembler.verbose.then(|| "-v".into()));
        step(Goal::Object, "o", &[&stage("as"), &macros]);
        linked.push(file.into());
    }
    if settings.goal == Goal::Program {
        let output = words([&"-o", &settings.output.clone().unwrap_or("a.out".into())]);
        let affects_link = |word: &&OsString| {
            word.to_str().is_some_and(|word| ["-O", "-f", "-g"].iter().any(|start| word.starts_with(start)))
        };
        let code_options: Vec<OsString> = given.rcc.iter().filter(affects_link).cloned().collect();
        text += &line(&[&stage("ld"), &bare, &code_options, &given.linker, &output, &linked]);
    }
    text
}
