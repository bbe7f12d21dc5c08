//! The commands that run the program, and what is said when it stops.

use super::commands::number;
use super::{Debugger, Done, Refusal, State, load, say};
use crate::commands::run::is_abort;
use crate::failure::Failure;
use std::ffi::OsString;
use std::path::Path;
use std::sync::atomic::Ordering;
use tilecc_debug::{Event, Motion};
use tilecc_emulator::Stop;

impl Debugger<'_> {
    pub(super) fn run(&mut self, rest: &str, stops_in_main: bool) -> Done {
        let mut words = shlex::split(rest).ok_or(Refusal("a quote is never closed".into()))?;
        let input =
            words.iter().position(|word| word.starts_with('<')).map(|at| words.split_off(at).concat());
        if !words.is_empty() {
            self.command.splice(1.., words.into_iter().map(OsString::from));
        }
        let input = input.as_ref().map(|word| Path::new(&word[1..]));
        let emulator = load(self.session.program, &self.options, &self.command, input).map_err(
            |failure| match failure {
                Failure::Input(errors) => Refusal(errors.into_iter().map(|error| error.message).collect()),
                other => Refusal(format!("{other:?}")),
            },
        )?;
        self.session.restart(emulator);
        self.state = State::Running;
        if stops_in_main {
            let Ok((site, trigger)) = self.session.program.at_function("main") else {
                self.show_instruction();
                return Ok(());
            };
            self.session.add_breakpoint(site.to_string(), trigger, None, true);
        }
        self.go(Motion::Continue, "")
    }

    pub(super) fn go(&mut self, motion: Motion, count: &str) -> Done {
        match (self.state, motion) {
            (State::Loaded, Motion::Line { .. }) => return self.run("", true),
            (State::Loaded | State::Running, _) => self.state = State::Running,
            _ => return Err(Refusal("the program has ended; `run` starts it again".into())),
        }
        let (count, from, calls) = (number(count, 1)?, self.session.frame(), self.session.depth());
        self.interrupt.store(false, Ordering::Relaxed);
        let mut event = self.session.resume(motion, &self.interrupt);
        for _ in 1..count {
            match (&event, motion) {
                (Event::Arrived, _) | (Event::Breakpoint(_), Motion::Continue) => {
                    event = self.session.resume(motion, &self.interrupt)
                }
                _ => break,
            }
        }
        self.listed = None;
        self.session.emulator.world.flush()?;
        let is_arrival = matches!(event, Event::Arrived);
        let Some(heading) = self.announce(event) else { return Ok(()) };
        let frame = self.session.frame();
        if !is_arrival || (frame.site.function, self.session.depth()) != (from.site.function, calls) {
            say!("{heading}{}", self.describe(&frame));
        }
        self.show_place(matches!(motion, Motion::Instruction { .. }));
        if let Some(value) =
            (is_arrival && motion == Motion::Finish).then(|| self.session.returned(&from).ok()).flatten()
        {
            say!("It returned {}", self.session.format(&value, None));
        }
        self.show_displays();
        Ok(())
    }

    /// Returns what goes before the frame, unless there is none any more.
    fn announce(&mut self, event: Event) -> Option<String> {
        let what = |number: u32| {
            self.session
                .breakpoints
                .iter()
                .find(|point| point.number == number)
                .map_or("", |point| &point.what)
        };
        let last = self.session.emulator.last_address().wrapping_sub(self.session.emulator.image_base());
        let by = format!(", after {}", self.session.program.sites(last)[0]);
        match event {
            Event::Arrived => return Some(String::new()),
            Event::Breakpoint(number) => return Some(format!("Breakpoint {number}, ")),
            Event::Watchpoint(number, Some(old), new) => {
                say!("Watchpoint {number}: {} was {old}, and is {new}{by}", what(number))
            }
            Event::Watchpoint(number, None, value) => {
                say!("Watchpoint {number}: {} is {value}{by}", what(number))
            }
            Event::WatchpointGone(number) => {
                say!("Watchpoint {number} is deleted, as its function has returned.")
            }
            Event::NullAccess { address, is_write } => {
                say!(
                    "A {} {address:#x}, through a null pointer. This machine does not fault there.",
                    if is_write { "write to" } else { "read of" }
                )
            }
            Event::Interrupted => say!("Interrupted."),
            Event::Ended(stop) => {
                self.state = State::Faulted;
                match stop {
                    _ if is_abort(&stop, self.session.frames().map(|frame| frame.site)) => {
                        say!("The program aborted.")
                    }
                    Stop::Exit(status) => {
                        self.state = State::Exited;
                        say!("The program exited with status {status}.");
                        return None;
                    }
                    Stop::Fault { cause, .. } | Stop::HostError(cause) => say!("Fault: {cause}."),
                    Stop::StepLimit => {}
                }
            }
        }
        self.session.select_own_frame();
        Some(if self.session.selected == 0 {
            String::new()
        } else {
            format!("#{:<2} ", self.session.selected)
        })
    }
}
