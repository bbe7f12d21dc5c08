//! `tilecc manuals`: man pages and shell completions, made from the commands' own help.

use crate::driver::{OPTIONS, Role};
use crate::failure::{Failure, Outcome};
use crate::files;
use clap::{Arg, ArgAction, Command, CommandFactory, ValueHint};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use std::io;
use std::path::Path;

/// Each shell, and where it looks for a command's completions under a `share` folder.
const SHELLS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/{}"),
    (Shell::Zsh, "zsh/site-functions/_{}"),
    (Shell::Fish, "fish/vendor_completions.d/{}.fish"),
];

/// The subcommands whose words the driver reads itself.
const DRIVERS: [&str; 5] = ["cc", "cpp", "rcc", "ld", "minipython"];

pub fn main(folder: &Path) -> Outcome {
    let write = |name: &str, bytes: &[u8]| -> Result<(), Failure> {
        let path = folder.join(name);
        std::fs::create_dir_all(path.with_file_name("")).map_err(|error| {
            Failure::input(format!("cannot make the folder of {}: {error}", path.display()))
        })?;
        Ok(files::write(&path, bytes)?)
    };
    for mut command in commands() {
        let name = command.get_name().to_string();
        for (shell, place) in SHELLS {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command, &name, &mut script);
            write(&place.replace("{}", &name), &script)?;
        }
        let mut waiting = vec![command];
        while let Some(command) = waiting.pop() {
            let page = page(&command).map_err(|error| Failure::input(error.to_string()))?;
            write(&format!("man/man1/{}.1", command.get_display_name().unwrap_or(&name)), &page)?;
            waiting.extend(command.get_subcommands().cloned());
        }
    }
    Ok(0)
}

fn commands() -> [Command; 3] {
    let own =
        DRIVERS.iter().fold(super::CommandLine::command(), |all, name| all.mut_subcommand(name, as_driver));
    let alone = |name, role: Role| {
        let [about, example] = role.introduction();
        let files = Arg::new("words").num_args(1..).value_name("FILES");
        as_driver(Command::new(name).about(about).after_help(format!("Example: {example}")).arg(files))
    };
    [own, alone("clcc", Role::Clcc), alone("lcc", Role::Lcc)]
        .map(|command| with_targets(command.version(env!("CARGO_PKG_VERSION"))))
}

/// The spellings and the meaning of each of the driver's options.
fn driver_options() -> impl Iterator<Item = (&'static str, &'static str)> {
    OPTIONS.lines().filter_map(|line| line.strip_prefix("  ")?.split_at_checked(27))
}

/// Gives a command the driver's long options, for a shell to offer.
fn as_driver(command: Command) -> Command {
    let option = |word: &'static str, help: &'static str| {
        let word = word.strip_prefix("--")?;
        let name = word.split(['=', '[']).next()?;
        let action = if word[name.len()..].starts_with('=') { ArgAction::Set } else { ArgAction::SetTrue };
        Some(Arg::new(name).long(name).action(action).help(help))
    };
    let options = driver_options()
        .flat_map(|(words, help)| words.split([' ', ',']).filter_map(move |word| option(word, help)));
    command.args(options).mut_arg("words", |words| words.value_hint(ValueHint::FilePath))
}

fn with_targets(command: Command) -> Command {
    let names = || tilecc_targets::MACHINES.iter().map(|machine| machine.name).collect::<Vec<_>>();
    command
        .disable_help_subcommand(true)
        .mut_args(|option| if option.get_id() == "target" { option.value_parser(names()) } else { option })
        .mut_subcommands(with_targets)
}

fn page(command: &Command) -> io::Result<Vec<u8>> {
    let (man, mut out) =
        (Man::new(command.clone()).source(concat!("tilecc ", env!("CARGO_PKG_VERSION"))), Vec::new());
    let (name, mut own) = (command.get_bin_name().unwrap_or(command.get_name()), Roff::new());
    man.render_title(&mut out)?;
    man.render_name_section(&mut out)?;
    if [&DRIVERS[..], &["clcc", "lcc"]].concat().contains(&command.get_name()) {
        own.control("SH", ["SYNOPSIS"]).text([bold(name), roman(" [OPTIONS] FILES")]);
        own.control("SH", ["DESCRIPTION"]).text([roman(OPTIONS.lines().next().unwrap_or_default())]);
        own.control("SH", ["OPTIONS"]);
        for (words, help) in driver_options() {
            own.control("TP", []).text([bold(words.trim_end())]).text([roman(help)]);
        }
    } else {
        man.render_synopsis_section(&mut out)?;
        man.render_description_section(&mut out)?;
        man.render_options_section(&mut out)?;
        if command.has_subcommands() {
            man.render_subcommands_section(&mut out)?;
        }
    }
    let example = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    own.control("SH", ["EXAMPLE"])
        .control("nf", [])
        .text([roman(example.replace("Example: ", ""))])
        .control("fi", []);
    own.to_writer(&mut out).map(|()| out)
}
