//! The table of the debugger's commands, and those for breakpoints.

use super::{Debugger, Done, Refusal, say};
use tilecc_debug::{Access, Error, Motion, Site, Trigger};

struct Command {
    /// The full name, and then the short ones. Any other start of the name serves if no other name has it.
    names: &'static [&'static str],
    operands: &'static str,
    help: &'static str,
    run: fn(&mut Debugger, &str) -> Done,
}

const fn command(
    names: &'static [&'static str],
    operands: &'static str,
    help: &'static str,
    run: fn(&mut Debugger, &str) -> Done,
) -> Command {
    Command { names, operands, help, run }
}

#[rustfmt::skip]
const COMMANDS: &[Command] = &[
    command(&["run", "r"], "[ARGUMENTS] [< FILE]", "Run from the start", |this, rest| this.run(rest, false)),
    command(&["start"], "[ARGUMENTS] [< FILE]", "Run to main", |this, rest| this.run(rest, true)),
    command(&["continue", "c"], "[N]", "Go on", |this, rest| this.go(Motion::Continue, rest)),
    command(&["next", "n"], "[N]", "Run to the next line, over calls", |this, rest| this.go(Motion::Line { over_calls: true }, rest)),
    command(&["step", "s"], "[N]", "Run to the next line, into calls", |this, rest| this.go(Motion::Line { over_calls: false }, rest)),
    command(&["nexti", "ni"], "[N]", "Run one instruction, over calls", |this, rest| this.go(Motion::Instruction { over_calls: true }, rest)),
    command(&["stepi", "si"], "[N]", "Run one instruction", |this, rest| this.go(Motion::Instruction { over_calls: false }, rest)),
    command(&["finish"], "", "Run until the selected frame returns", |this, _| this.go(Motion::Finish, "")),
    command(&["break", "b", "br"], "[PLACE] [if EXPR]", "Stop at a FUNCTION, LINE, FILE:LINE or *ADDRESS", |this, rest| this.add_break(rest, false)),
    command(&["tbreak"], "[PLACE] [if EXPR]", "The same, once", |this, rest| this.add_break(rest, true)),
    command(&["watch"], "EXPR [if EXPR]", "Stop when a value in memory changes", |this, rest| this.add_watch(rest, Access::Change)),
    command(&["rwatch"], "EXPR [if EXPR]", "Stop when it is read", |this, rest| this.add_watch(rest, Access::Read)),
    command(&["awatch"], "EXPR [if EXPR]", "Stop when it is read or written", |this, rest| this.add_watch(rest, Access::Any)),
    command(&["delete", "d"], "[NUMBERS]", "Remove breakpoints and watchpoints", |this, rest| this.change(rest, None)),
    command(&["disable", "dis"], "[NUMBERS]", "Turn them off", |this, rest| this.change(rest, Some(false))),
    command(&["enable"], "[NUMBERS]", "Turn them on", |this, rest| this.change(rest, Some(true))),
    command(&["backtrace", "bt", "where"], "[N]", "List the calls", |this, rest| this.backtrace(rest)),
    command(&["frame", "f"], "[N]", "Select a frame, and show it", |this, rest| this.select(number(rest, this.session.selected)?)),
    command(&["up"], "[N]", "Select the caller", |this, rest| this.select(this.session.selected.saturating_add(number(rest, 1)?))),
    command(&["down"], "[N]", "Select the callee", |this, rest| this.select(this.session.selected.wrapping_sub(number(rest, 1)?))),
    command(&["print", "p"], "[/xotduc] EXPR", "Show a C expression; $NAME is a register, X@N an array", |this, rest| this.print(rest)),
    command(&["set"], "[var] EXPR = EXPR", "Change a variable, a register or memory", |this, rest| this.set(rest)),
    command(&["x"], "[/N xotducsi bhwg] ADDRESS", "Show memory as numbers, strings or instructions", |this, rest| this.examine(rest)),
    command(&["display"], "[EXPR]", "Print this at each stop", |this, rest| this.add_display(rest)),
    command(&["undisplay"], "[N]", "No longer print it", |this, rest| this.remove_display(rest)),
    command(&["whatis"], "EXPR", "Show a type", |this, rest| this.show_type(rest, false)),
    command(&["ptype"], "EXPR", "Show a type with its members", |this, rest| this.show_type(rest, true)),
    command(&["info", "i"], "WHAT", "Show the locals, args, registers, breakpoints or cycles", |this, rest| this.info(rest)),
    command(&["list", "l"], "[PLACE]", "Show the source", |this, rest| this.list(rest)),
    command(&["disassemble"], "[FUNCTION]", "Show a function's instructions among its lines", |this, rest| this.disassemble(rest)),
    command(&["help", "h"], "[COMMAND]", "Show this list", |_, rest| help(rest)),
    command(&["quit", "q", "exit"], "", "Leave", |this, _| { this.is_done = true; Ok(()) }),
];

fn split(line: &str) -> (&str, &str) {
    let line = line.trim();
    let (word, rest) = line.split_at(line.find(|letter: char| !letter.is_alphabetic()).unwrap_or(line.len()));
    (word, rest.trim_start())
}

fn find(word: &str) -> Result<&'static Command, Refusal> {
    let like: Vec<_> =
        COMMANDS.iter().filter(|command| !word.is_empty() && command.names[0].starts_with(word)).collect();
    match (COMMANDS.iter().find(|command| command.names.contains(&word)), &like[..]) {
        (Some(command), _) | (None, &[command]) => Ok(command),
        (None, []) => Err(Refusal(format!("there is no command `{word}`; try `help`"))),
        _ => Err(Refusal(format!(
            "`{word}` may be {}",
            like.iter().map(|command| command.names[0]).collect::<Vec<_>>().join(" or ")
        ))),
    }
}

pub fn run(debugger: &mut Debugger, line: &str) -> Done {
    match split(line) {
        ("", rest) if rest.is_empty() || rest.starts_with('#') => Ok(()),
        (word, rest) => (find(word)?.run)(debugger, rest),
    }
}

/// What an empty line does after this one.
pub fn repetition(line: &str) -> &str {
    match find(split(line).0).map_or("", |command| command.names[0]) {
        name @ ("list" | "x") => name,
        "continue" | "next" | "step" | "nexti" | "stepi" | "finish" | "up" | "down" => line,
        _ => "",
    }
}

pub fn number(text: &str, default: usize) -> Result<usize, Refusal> {
    if text.is_empty() { Ok(default) } else { Ok(text.parse().map_err(|_| Error::Expected("a number"))?) }
}

fn help(word: &str) -> Done {
    for command in if word.is_empty() { COMMANDS } else { std::slice::from_ref(find(word)?) } {
        say!(
            "{:38} {}",
            format!("{} {}", command.names[..command.names.len().min(2)].join(", "), command.operands),
            command.help
        );
    }
    Ok(())
}

fn with_condition(text: &str) -> (&str, Option<String>) {
    let parts = text.split_once(" if ").or(text.strip_prefix("if ").map(|condition| ("", condition)));
    parts.map_or((text, None), |(what, condition)| (what.trim(), Some(condition.trim().into())))
}

impl<'a> Debugger<'a> {
    /// The file that a bare line number is in.
    pub(super) fn current_file(&self) -> Result<&'a str, Refusal> {
        let own =
            self.session.frames().skip(self.session.selected).map(|frame| frame.site).find(Site::is_own);
        let site = own
            .or_else(|| Some(self.session.program.at_function("main").ok()?.0))
            .filter(|site| site.line != 0);
        Ok(site.ok_or(Refusal("there are no line records; compile with -g".into()))?.file)
    }

    /// The file and line that `LINE` or `FILE:LINE` names.
    pub(super) fn line_named(&self, place: &str) -> Result<Option<(&'a str, u32)>, Refusal> {
        let (file, line) = place.rsplit_once(':').map_or((None, place), |(file, line)| (Some(file), line));
        let Ok(line) = line.parse() else { return Ok(None) };
        let named = |name: &str| {
            self.session.program.file_named(name).ok_or_else(|| Error::NoCode(name.into()).into())
        };
        Ok(Some((file.map_or_else(|| self.current_file(), named)?, line)))
    }

    pub(super) fn place(&mut self, place: &str) -> Result<(Site<'a>, Trigger), Refusal> {
        let program = self.session.program;
        Ok(match place.strip_prefix('*') {
            Some(address) => program.at_address(
                self.session.evaluate_address(address)?.wrapping_sub(self.session.emulator.image_base()),
            ),
            None if place.is_empty() => program.at_address(self.session.frame().address),
            None if let Some((file, line)) = self.line_named(place)? => program.at_line(file, line)?,
            None => program.at_function(place)?,
        })
    }

    fn add_break(&mut self, rest: &str, is_temporary: bool) -> Done {
        let (place, condition) = with_condition(rest);
        let (site, trigger) = self.place(place)?;
        let number = self.session.add_breakpoint(site.to_string(), trigger, condition, is_temporary);
        say!("Breakpoint {number} in {site}");
        Ok(())
    }

    fn add_watch(&mut self, rest: &str, access: Access) -> Done {
        let (expression, condition) = with_condition(rest);
        let trigger = self.session.watching(expression, access)?;
        let number = self.session.add_breakpoint(expression.into(), trigger, condition, false);
        say!("Watchpoint {number}: {expression}");
        Ok(())
    }

    /// Enables or disables the breakpoints that are named, or all; with `None`, deletes them.
    fn change(&mut self, rest: &str, is_enabled: Option<bool>) -> Done {
        let numbers = rest.split_whitespace().map(|word| number(word, 0)).collect::<Result<Vec<_>, _>>()?;
        let points = &mut self.session.breakpoints;
        if let Some(absent) =
            numbers.iter().find(|&&number| points.iter().all(|point| point.number as usize != number))
        {
            return Err(Refusal(format!("there is no breakpoint {absent}")));
        }
        points.retain_mut(|point| {
            let is_meant = numbers.is_empty() || numbers.contains(&(point.number as usize));
            !is_meant || is_enabled.map(|is_enabled| point.is_enabled = is_enabled).is_some()
        });
        Ok(())
    }

    pub(super) fn list_breakpoints(&self) {
        for point in &self.session.breakpoints {
            let kind = if let Trigger::Code(_) = point.trigger { "breakpoint in" } else { "watchpoint on" };
            let condition = point.condition.as_ref().map(|text| format!(" if {text}")).unwrap_or_default();
            let state = if point.is_enabled { "" } else { ", disabled" };
            say!("{:<3} {kind} {}{condition}, hits: {}{state}", point.number, point.what, point.hits);
        }
        if self.session.breakpoints.is_empty() {
            say!("No breakpoints or watchpoints.");
        }
    }
}
