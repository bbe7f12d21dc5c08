//! The pragmas that the preprocessor leaves: `pack`, `weak`, `message`, `on` and `off`, and `GCC diagnostic`.
//!
//! Each takes effect at the next start of a statement or declaration.

use super::Parser;
use crate::names::Name;
use crate::preprocess::Pragma;
use crate::source::Position;
use crate::warning::{Warning, Warnings};

pub struct Pragmas<'a> {
    waiting: &'a [Pragma],
    pub pack: Option<u32>,
    pushed_packs: Vec<Option<u32>>,
    pushed_warnings: Vec<Warnings>,
    weak: Vec<(Name, Option<Name>, Position)>,
}

impl Pragmas<'_> {
    pub fn new(waiting: &[Pragma]) -> Pragmas<'_> {
        Pragmas {
            waiting,
            pack: None,
            pushed_packs: Vec::new(),
            pushed_warnings: Vec::new(),
            weak: Vec::new(),
        }
    }

    fn set_pack(&mut self, arguments: &[&str]) -> Option<()> {
        if arguments.is_empty() {
            self.pack = None;
        }
        for &argument in arguments {
            match (argument, argument.parse::<u32>()) {
                ("push", _) => self.pushed_packs.push(self.pack),
                ("pop", _) => self.pack = self.pushed_packs.pop()?,
                (_, Ok(0)) => self.pack = None,
                (_, Ok(limit)) => self.pack = Some(limit.is_power_of_two().then_some(limit)?),
                (",", _) => {}
                _ => return None,
            }
        }
        Some(())
    }
}

impl Parser<'_> {
    #[inline]
    pub(super) fn apply_pragmas(&mut self) {
        while let [pragma, rest @ ..] = self.pragmas.waiting
            && pragma.before <= self.at
        {
            self.pragmas.waiting = rest;
            self.apply_pragma(pragma);
        }
    }

    fn apply_pragma(&mut self, pragma: &Pragma) {
        let (report, tokens) = (&mut *self.check.report, &pragma.tokens);
        let words: Vec<_> =
            tokens.iter().map(|token| String::from_utf8_lossy(token.spelling(self.check.names))).collect();
        match words.iter().map(|word| &**word).collect::<Vec<_>>()[..] {
            ["pack", "(", ref arguments @ .., ")"] if self.pragmas.set_pack(arguments).is_some() => {}
            ["pack", ..] => {
                report.warn(Warning::Pragmas, pragma.position, "this `#pragma pack` is not understood")
            }
            ["weak", _] | ["weak", _, "=", _] => self.pragmas.weak.push((
                tokens[1].name,
                tokens.get(3).map(|target| target.name),
                pragma.position,
            )),
            ["message", "(", text, ")"] | ["message", text] => {
                report.warn(Warning::Cpp, pragma.position, text)
            }
            [switch @ ("on" | "off"), "(", "dump_cg", ")"] => self.check.trace_builder(switch == "on"),
            ["GCC", "diagnostic", "push"] => self.pragmas.pushed_warnings.push(report.warnings),
            ["GCC", "diagnostic", "pop"] => {
                report.warnings = self.pragmas.pushed_warnings.pop().unwrap_or(self.check.options.warnings)
            }
            ["GCC", "diagnostic", action, option] => {
                let name = option.trim_matches('"').trim_start_matches("-W");
                let prefixes: &[&str] = match action {
                    "ignored" => &["no-"],
                    "error" => &["error="],
                    _ => &["", "no-error="],
                };
                prefixes.iter().for_each(|prefix| report.warnings.apply(&format!("{prefix}{name}")));
            }
            _ => {}
        }
    }

    pub(super) fn finish_pragmas(&mut self) {
        self.apply_pragmas();
        for &(name, target, position) in &self.pragmas.weak {
            self.check.make_weak(name, target, position);
        }
    }
}
