//! The commands that show the source, the frames, values and memory.

use super::commands::number;
use super::{Debugger, Done, Refusal, State, say};
use tilecc_debug::{Error, Frame, Trigger};

const LISTED_LINES: u32 = 10;
const USUAL_FRAMES: usize = 200;
const MOST_EXAMINED: usize = 1 << 16;

/// The last `x` command, and where it ended.
#[derive(Clone, Copy)]
pub struct Examination {
    count: usize,
    format: char,
    size: Option<u8>,
    address: u64,
}

impl Default for Examination {
    fn default() -> Examination {
        Examination { count: 1, format: 'x', size: None, address: 0 }
    }
}

/// Takes `/letters` off the front.
fn with_format(text: &str) -> (&str, &str) {
    text.strip_prefix('/').map_or(("", text), |text| text.split_once(' ').unwrap_or((text, "")))
}

impl<'a> Debugger<'a> {
    fn source_line(&mut self, file: &str, line: u32) -> Option<String> {
        let lines =
            self.sources.entry(file.into()).or_insert_with(|| crate::sources::lines(file)).as_ref()?;
        Some(format!("{line}\t{}", String::from_utf8_lossy(lines.get((line as usize).checked_sub(1)?)?)))
    }

    fn need_frames(&self) -> Done {
        match self.state {
            State::Running | State::Faulted => Ok(()),
            _ => Err(Refusal("the program is not running; `start` runs it to main".into())),
        }
    }

    pub(super) fn describe(&mut self, frame: &Frame<'a>) -> String {
        let (site, arguments) = (frame.site, self.session.variables(frame, true));
        let mut argument =
            |(name, value): &(&str, _)| format!("{name}={}", self.session.format_briefly(value));
        let arguments: Vec<_> = arguments.iter().map(&mut argument).collect();
        let place = match site.line {
            0 => format!("{:#x}", frame.address.wrapping_add(self.session.emulator.image_base())),
            line => format!("{}:{line}", site.file),
        };
        let name = if site.function.is_empty() { "??" } else { site.function };
        format!(
            "{name} ({}) at {place}{}",
            arguments.join(", "),
            if site.scope == 0 { "" } else { " (inlined)" }
        )
    }

    /// The selected frame's line, or for want of one its instruction.
    pub(super) fn show_place(&mut self, with_instruction: bool) {
        let site = self.session.frame().site;
        let line = self.source_line(site.file, site.line);
        line.iter().for_each(|line| say!("{line}"));
        if with_instruction || line.is_none() {
            self.show_instruction();
        }
    }

    pub(super) fn show_instruction(&mut self) {
        self.instruction(self.session.frame().address.wrapping_add(self.session.emulator.image_base()));
    }

    /// Prints one, and returns the address of the next.
    fn instruction(&mut self, address: u64) -> u64 {
        let (program, base) = (self.session.program, self.session.emulator.image_base());
        let found = self.session.emulator.text_at(address, |target| program.label(target.wrapping_sub(base)));
        let (text, size) = found.unwrap_or(("(no instruction)".into(), 1));
        let mark = if self.session.frame().address.wrapping_add(base) == address { "=>" } else { "  " };
        say!("{mark} {}:\t{}", self.session.code_address(address), text.replace('\t', " "));
        address.wrapping_add(size.into())
    }

    pub(super) fn backtrace(&mut self, count: &str) -> Done {
        self.need_frames()?;
        let most = number(count, USUAL_FRAMES)?;
        let frames: Vec<_> = self.session.frames().take(most.saturating_add(1)).collect();
        for (number, frame) in frames.iter().enumerate().take(most) {
            say!("#{number:<2} {}", self.describe(frame));
        }
        if frames.len() > most {
            say!("(more frames follow)");
        }
        Ok(())
    }

    pub(super) fn select(&mut self, number: usize) -> Done {
        self.need_frames()?;
        let frame = self.session.frames().nth(number).ok_or(Refusal("there is no such frame".into()))?;
        (self.session.selected, self.listed) = (number, None);
        say!("#{number:<2} {}", self.describe(&frame));
        self.show_place(false);
        Ok(())
    }

    pub(super) fn print(&mut self, rest: &str) -> Done {
        let (letters, expression) = with_format(rest);
        if letters.len() > 1 || !"xotduc".contains(letters) {
            return Err(Error::Expected("one of the formats x, o, t, d, u and c").into());
        }
        let value = self.session.evaluate(expression)?;
        say!("{} = {}", expression.trim(), self.session.format(&value, letters.chars().next()));
        Ok(())
    }

    pub(super) fn set(&mut self, rest: &str) -> Done {
        let assignment = rest.strip_prefix("variable ").or(rest.strip_prefix("var ")).unwrap_or(rest);
        Ok(self.session.evaluate(assignment).map(drop)?)
    }

    pub(super) fn show_type(&mut self, expression: &str, with_members: bool) -> Done {
        let value = self.session.evaluate(expression)?;
        say!(
            "type = {}",
            if with_members {
                self.session.type_definition(&value)
            } else {
                self.session.type_name(&value).into()
            }
        );
        Ok(())
    }

    pub(super) fn add_display(&mut self, rest: &str) -> Done {
        if rest.is_empty() {
            self.show_displays();
            return Ok(());
        }
        self.show_display(rest).map(|()| self.displays.push(rest.into()))
    }

    pub(super) fn remove_display(&mut self, rest: &str) -> Done {
        match number(rest, 0)?.checked_sub(1) {
            None => self.displays.clear(),
            Some(index) if index < self.displays.len() => _ = self.displays.remove(index),
            _ => return Err(Refusal(format!("there is no display {rest}"))),
        }
        Ok(())
    }

    fn show_display(&mut self, text: &str) -> Done {
        if with_format(text).0.ends_with(['i', 's']) { self.examine(text) } else { self.print(text) }
    }

    /// Those whose variables are out of scope are left out.
    pub(super) fn show_displays(&mut self) {
        self.displays.clone().iter().for_each(|text| _ = self.show_display(text));
    }

    pub(super) fn examine(&mut self, rest: &str) -> Done {
        let ((letters, expression), mut how) = (with_format(rest), self.examined);
        let digits = letters.trim_end_matches(char::is_alphabetic);
        how.count = number(digits, if rest.is_empty() { how.count } else { 1 })?.min(MOST_EXAMINED);
        for letter in letters[digits.len()..].chars() {
            match "bhwg".find(letter) {
                Some(power) => how.size = Some(1 << power),
                None if "xotducsi".contains(letter) => how.format = letter,
                None => {
                    return Err(Error::Expected(
                        "a count, one of the formats xotducsi, and one of the sizes bhwg",
                    )
                    .into());
                }
            }
        }
        if !expression.trim().is_empty() {
            how.address = self.session.evaluate_address(expression)?;
        }
        let size = if how.format == 'c' {
            1
        } else {
            how.size.unwrap_or(self.session.program.machine.layout.pointer.size)
        };
        let in_row = if "si".contains(how.format) { 1 } else { usize::from(16 / size).min(8) };
        for first in (0..how.count).step_by(in_row) {
            let start = how.address;
            how.address = match how.format {
                'i' => self.instruction(start),
                's' => {
                    let (text, length) = self.session.string(start, u64::MAX);
                    say!("{start:#x}:\t{text}");
                    start.wrapping_add(length)
                }
                format => {
                    let bytes =
                        self.session.read(start, u64::from(size) * in_row.min(how.count - first) as u64)?;
                    let cells: Vec<_> =
                        bytes.chunks(size.into()).map(|cell| self.cell(cell, format)).collect();
                    say!("{start:#x}:\t{}", cells.join("\t"));
                    start.wrapping_add(bytes.len() as u64)
                }
            };
        }
        self.examined = how;
        Ok(())
    }

    fn cell(&self, bytes: &[u8], format: char) -> String {
        let (number, bits) =
            (tilecc_emulator::number(bytes, self.session.program.machine.layout.big_endian), 8 * bytes.len());
        match format {
            'o' => format!("0{number:o}"),
            't' => format!("{number:0bits$b}"),
            'd' => ((number as i64) << (64 - bits) >> (64 - bits)).to_string(),
            'u' => number.to_string(),
            'c' => format!("'{}'", bytes.escape_ascii()),
            _ => format!("0x{number:0digits$x}", digits = bits / 4),
        }
    }

    pub(super) fn info(&mut self, rest: &str) -> Done {
        let (word, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let topics = ["locals", "args", "registers", "breakpoints", "watchpoints", "frame", "cycles"];
        match topics.into_iter().find(|topic| !word.is_empty() && topic.starts_with(word)) {
            Some(topic @ ("locals" | "args")) => {
                self.need_frames()?;
                let variables = self.session.variables(&self.session.frame(), topic == "args");
                variables
                    .iter()
                    .for_each(|(name, value)| say!("{name} = {}", self.session.format(value, None)));
                variables.is_empty().then(|| say!("No {topic}."));
            }
            Some("registers") => self.registers(rest)?,
            Some("breakpoints" | "watchpoints") => self.list_breakpoints(),
            Some("frame") => self.select(self.session.selected)?,
            Some(_) => {
                let counts = self.session.emulator.counts;
                say!("{} cycles, {} instructions", counts.cycles, counts.instructions);
            }
            None => return Err(Refusal(format!("`info` shows {}", topics.join(", ")))),
        }
        Ok(())
    }

    fn registers(&mut self, names: &str) -> Done {
        let isa = &self.session.program.machine.isa;
        for name in names.split_whitespace() {
            self.print(&format!("/x ${}", name.trim_start_matches('$')))?;
        }
        if !names.trim().is_empty() {
            return Ok(());
        }
        let mut flags = String::new();
        for register in isa.registers {
            let (name, value) =
                (register.name, self.session.evaluate_address(&format!("${}", register.name))?);
            match register.bits {
                1 => flags += &format!(" {name}={value}"),
                _ if name == isa.register(isa.pc).name => {
                    say!("{name:12} {}", self.session.code_address(value))
                }
                _ => say!("{:12} {value:<#18x} {value}", [&[name], register.aliases].concat().join(" ")),
            }
        }
        (!flags.is_empty()).then(|| say!("{:11} {flags}", "flags"));
        let slots: String =
            self.session.emulator.operand_stack(6).iter().map(|slot| format!(" {slot:#x}")).collect();
        (!slots.is_empty()).then(|| say!("{:11} {slots}", "stack"));
        Ok(())
    }

    pub(super) fn list(&mut self, place: &str) -> Done {
        let around = |file: &str, line: u32| (file.to_string(), line.saturating_sub(LISTED_LINES / 2).max(1));
        let (here, mut last) = (self.session.frame().site, None);
        let (file, first) = match (place.split_once(','), self.listed.take()) {
            (Some((from, to)), _) => {
                last = Some(number(to.trim(), 0)? as u32);
                self.line_named(from)?
                    .map(|(file, line)| (file.into(), line))
                    .ok_or(Error::Expected("a line before the comma"))?
            }
            (None, Some(next)) if place.is_empty() => next,
            _ if place.is_empty() && self.need_frames().is_ok() && here.line != 0 => {
                around(here.file, here.line)
            }
            _ if let Some((file, line)) = self.line_named(place)? => around(file, line),
            _ => {
                self.current_file()?;
                let site = self.place(if place.is_empty() { "main" } else { place })?.0;
                around(site.file, site.line)
            }
        };
        let lines = first..=last.unwrap_or(first.saturating_add(LISTED_LINES - 1));
        let lines: Vec<_> = lines.map_while(|line| self.source_line(&file, line)).collect();
        self.listed = Some((file.clone(), first + lines.len() as u32));
        lines.iter().for_each(|line| say!("{line}"));
        if lines.is_empty() { Err(Refusal(format!("cannot read line {first} of {file}"))) } else { Ok(()) }
    }

    pub(super) fn disassemble(&mut self, place: &str) -> Done {
        let (program, base) = (self.session.program, self.session.emulator.image_base());
        let is_before_start = place.is_empty() && self.need_frames().is_err();
        let Trigger::Code(places) = self.place(if is_before_start { "main" } else { place })?.1 else {
            return Ok(());
        };
        let function = places.keys().min().and_then(|&address| program.image.function_at(address));
        let function = function.ok_or(Refusal("no function is known here; use `x/20i ADDRESS`".into()))?;
        let (mut address, mut shown) = (function.address, None);
        while address < function.address + function.size {
            let source = program.image.line_at(address);
            if let Some((file, line)) = source.filter(|_| std::mem::replace(&mut shown, source) != source) {
                say!("{}", self.source_line(file, line).unwrap_or(format!("{file}:{line}")));
            }
            address = self.instruction(address + base) - base;
        }
        Ok(())
    }
}
