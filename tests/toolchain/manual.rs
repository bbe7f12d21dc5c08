//! The examples in the manual, and in each command's help, work as they are written.

use crate::project::Project;
use rayon::prelude::*;
use std::fs;

/// These build tilecc or a project of the reader's, serve until they are stopped, or need a faulty port.
const NOT_RUN: [&str; 5] = ["cargo ", "make clean", "./make-release", "tilecc explore", "--md=port.md"];
/// These show addresses, times and choices that move with the optimizer, so only first lines are compared.
const MOVING: [&str; 2] = ["debugging.md", "inspecting.md"];
/// The tutorial edits a file between its commands, and has a test of its own.
const TUTORIAL: &str = "porting.md";

/// The files that the examples speak of.
fn readers_files() -> Project {
    let project = Project::new(&[
        (
            "odd.c",
            "int odd(int n) { return n % 2 ? 1 : 0; }\nint main(void) { for (int n = 0; n < 4; n++) odd(n); }\n",
        ),
        ("f.ir", "function @f() {\nb0:\n    return\n}\n"),
        ("next.c", "int next(int *p) { return *p + 1; }\n"),
        ("table.m4", "SIZE\n"),
    ]);
    let script = "cp \"$EXAMPLES\"/*.c .; cp -R \"$EXAMPLES\"/../md/m1* .
        ln -s \"$EXAMPLES\" \"$EXAMPLES\"/../benches .
        echo 'print(8)' >queens.py
        set -- \"$EXAMPLES\"/../tests/vectors/*.gz; gzip -dc $1 | head -n 5 | gzip >vectors.jsonl.gz
        cp hello.c main.c; mkdir data; echo a >data/a.txt; echo b >stdin
        clcc -S main.c; lcc -o rom.bin main.c; tilecc cc -E -o hello.i hello.c; tilecc cc -c hello.c
        tilecc cc -o hello hello.o; tilecc ar rc libhello.a hello.o";
    project.run(script, 0);
    project
}

#[track_caller]
fn try_command(project: &Project, command: &str) {
    if !NOT_RUN.iter().any(|part| command.contains(part)) {
        project.run(&format!("HOME=$PWD; exec </dev/null; {command}"), 0);
    }
}

/// Temporary files have the process's number in their names.
fn words(text: &str, with_figures: bool) -> Vec<&str> {
    let has_figure = |word: &str| word.contains(|letter: char| letter.is_ascii_digit());
    text.split_whitespace()
        .filter(|word| !word.starts_with('/') && (with_figures || !has_figure(word)))
        .collect()
}

/// Each command of a `console` block prints what follows it, with `...` for what is left out. `cat` shows a file
/// that the reader has written, and the debugger's prompt what is typed.
fn try_session(project: &Project, block: &str, is_exact: bool) {
    for exchange in format!("\n{block}").split("\n$ ").skip(1) {
        let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
        if let Some(name) = command.strip_prefix("cat ") {
            project.write(name, format!("{shown}\n"));
        } else if !NOT_RUN.iter().any(|part| command.contains(part)) {
            let typed: Vec<_> = shown.lines().filter_map(|line| line.strip_prefix("(tilecc) ")).collect();
            project.write("typed", typed.join("\n"));
            let output = project.shell(&format!("exec 2>&1 <typed; unset RUST_BACKTRACE; {command}"));
            let printed = String::from_utf8_lossy(&output.stdout);
            assert_eq!(output.status.success(), !shown.starts_with("error"), "{command}\n{printed}");
            let first = shown.lines().find(|line| *line != "..." && !line.starts_with("(tilecc) "));
            let (own, shown) = (
                words(&printed, is_exact),
                words(if is_exact { shown } else { first.unwrap_or("") }, is_exact),
            );
            let is_printed =
                |part: &[&str]| part.is_empty() || own.windows(part.len()).any(|own| own == part);
            assert!(shown.split(|word| *word == "...").all(is_printed), "{command}\n{printed}");
        }
    }
}

#[test]
fn the_manuals_commands_work() {
    let pages = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> = pages.chain(["README.md".into()]).filter(|page| !page.ends_with(TUTORIAL)).collect();
    pages.par_iter().filter(|page| page.extension().is_some_and(|own| own == "md")).for_each(|page| {
        let (text, project) = (fs::read_to_string(page).unwrap(), std::cell::LazyCell::new(readers_files));
        for (index, part) in text.split("```").enumerate() {
            match part.split_once('\n').filter(|_| index % 2 == 1) {
                Some(("sh", block)) => block.lines().for_each(|line| try_command(&project, line)),
                Some(("console", block)) => {
                    try_session(&project, block, !MOVING.iter().any(|name| page.ends_with(name)))
                }
                Some(("c", block)) if page.ends_with("inspecting.md") => project.write("sum.c", block),
                None if page.ends_with("README.md") => {
                    let indented = part.lines().filter_map(|line| line.strip_prefix("    "));
                    indented.for_each(|line| try_command(&project, line));
                }
                _ => {}
            }
        }
    });
}

#[test]
fn every_help_has_an_example_that_works() {
    let project = readers_files();
    project.run("tilecc links links; cp hello hello.ivm; mkdir frames; ivm64-as -o a.b hello", 0);
    let names = project.run("ls links", 0);
    let mut waiting: Vec<String> = names.lines().chain(["clcc", "lcc", "tilecc"]).map(String::from).collect();
    let mut tried = std::collections::BTreeSet::new();
    while let Some(command) = waiting.pop() {
        let help = project.run(&format!("{command} --help"), 0);
        let example = help.lines().find_map(|line| line.strip_prefix("Example: "));
        let example = example.unwrap_or_else(|| panic!("`{command} --help` has no example"));
        if tried.insert(example.to_string()) {
            project.run("cp hello.ivm a.out; cp hello.ivm hello", 0);
            try_command(&project, example);
        }
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let listed: Vec<_> =
            listed.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
        waiting.extend(listed.iter().rev().map(|name| format!("{command} {name}")));
    }
    assert!(tried.len() > 25);
}

#[test]
fn man_pages_and_completions_cover_the_commands() {
    let script = "tilecc manuals share; cd share
        grep -q -e '-Wl.-m' man/man1/clcc.1; grep -q 'max.-steps' man/man1/tilecc-run.1
        test -z \"$(grep -L '^.SH EXAMPLE' man/man1/*)\"; test -s man/man1/tilecc-md-verify.1
        test -s zsh/site-functions/_lcc; test -s fish/vendor_completions.d/tilecc.fish
        bash -c '. bash-completion/completions/tilecc
            COMP_WORDS=(tilecc cc --target m) COMP_CWORD=3; _tilecc tilecc m --target; echo $COMPREPLY'";
    assert_eq!(Project::new(&[]).run(script, 0), "m1\n");
}
