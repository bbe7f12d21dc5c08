//! The built-in macros. A fault in one is reported, and the run goes on, as in other m4s.

use crate::{Arguments, Definition, LARGEST_EXPANSION, Processor, eval, text};
use tilecc_diagnostics::Diagnostic;

macro_rules! builtins {
    ($($name:literal $variant:ident $needs_arguments:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Builtin { $($variant,)* }

        /// Each with whether it is a macro only when arguments follow.
        pub const BUILTINS: &[(&str, Builtin, bool)] = &[$(($name, Builtin::$variant, $needs_arguments),)*];
    };
}

builtins! {
    "define" Define true, "undefine" Undefine true, "defn" Defn true, "pushdef" Pushdef true,
    "popdef" Popdef true, "indir" Indir true, "builtin" Direct true, "ifdef" Ifdef true,
    "ifelse" Ifelse true, "shift" Shift true, "dnl" Dnl false, "changequote" Changequote false,
    "changecom" Changecom false, "divert" Divert false, "undivert" Undivert false, "divnum" Divnum false,
    "include" Include true, "sinclude" Sinclude true, "len" Len true, "index" Index true,
    "substr" Substr true, "translit" Translit true, "regexp" Regexp true, "patsubst" Patsubst true,
    "format" Format true, "incr" Incr true, "decr" Decr true, "eval" Eval true, "syscmd" Syscmd true,
    "esyscmd" Esyscmd true, "sysval" Sysval false, "maketemp" Maketemp true, "mkstemp" Mkstemp true,
    "errprint" Errprint true, "dumpdef" Dumpdef false, "traceon" Traceon false, "traceoff" Traceoff false,
    "m4exit" Exit false, "m4wrap" Wrap true, "__file__" File false, "__line__" Line false,
}

impl Builtin {
    pub fn needs_arguments(self) -> bool {
        BUILTINS[self as usize].2
    }

    /// How many more calls one of these counts as, since it takes so much longer.
    fn surcharge(self) -> usize {
        use Builtin::*;
        match self {
            Syscmd | Esyscmd | Maketemp | Mkstemp => 5_000,
            Include | Sinclude | Regexp | Patsubst | Dumpdef => 100,
            Errprint | Traceon | Undivert | Wrap | Translit | Format | Pushdef => 10,
            _ => 0,
        }
    }
}

fn show(text: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(text)
}

fn put_number(out: &mut Vec<u8>, number: impl ToString) {
    out.extend_from_slice(number.to_string().as_bytes());
}

/// An empty argument counts as 0.
pub fn integer(text: &[u8]) -> Result<i32, String> {
    let parsed = if text.is_empty() { Ok(0) } else { show(text).trim_start().parse::<i64>() };
    parsed.map(|value| value as i32).map_err(|_| format!("`{}` is not a number", show(text)))
}

impl Processor<'_> {
    /// Appends a call's expansion. Returns the builtin that `defn` found, which has no text.
    pub(crate) fn apply(
        &mut self,
        mut definition: Definition,
        mut arguments: Arguments,
        out: &mut Vec<u8>,
    ) -> Result<Option<Builtin>, Diagnostic> {
        let outcome = loop {
            let name = arguments.get(1);
            let next = match definition {
                Definition::Text(body) => {
                    self.substitute(&body, arguments, out);
                    return Ok(None);
                }
                Definition::Builtin(Builtin::Indir) if arguments.count() > 0 => {
                    self.definition(name).cloned()
                }
                Definition::Builtin(Builtin::Direct) if arguments.count() > 0 => BUILTINS
                    .iter()
                    .find(|known| known.0.as_bytes() == name)
                    .map(|known| Definition::Builtin(known.1)),
                Definition::Builtin(Builtin::Defn) => return Ok(self.quote_definitions(arguments, out)),
                Definition::Builtin(builtin) => break self.builtin(builtin, arguments, out),
            };
            let Some(next) = next else { break Err(format!("there is no macro `{}`", show(name))) };
            (definition, arguments) = (next, arguments.shifted());
        };
        if let Err(message) = outcome {
            let error = self.input.error(format!("{}: {message}", show(arguments.get(0))));
            // Where the output feeds an assembler, going on would give wrong code.
            if self.lines.is_some() {
                return Err(error);
            }
            self.charge(5_000, error.place.as_ref().map_or(0, |place| place.text.len()));
            self.system.message(format!("{error}\n").as_bytes());
            self.status = 1;
        }
        Ok(None)
    }

    fn definition(&self, name: &[u8]) -> Option<&Definition> {
        self.macros.definitions.get(name)?.last()
    }

    fn quote_definitions(&self, arguments: Arguments, out: &mut Vec<u8>) -> Option<Builtin> {
        for name in arguments.iter() {
            match self.definition(name) {
                _ if out.len() > LARGEST_EXPANSION => break,
                Some(Definition::Text(body)) => self.quote(body, out),
                Some(&Definition::Builtin(builtin)) if arguments.count() == 1 => return Some(builtin),
                _ => {}
            }
        }
        None
    }

    fn builtin(&mut self, builtin: Builtin, arguments: Arguments, out: &mut Vec<u8>) -> Result<(), String> {
        use Builtin::*;
        let (count, first, second, third) =
            (arguments.count(), arguments.get(1), arguments.get(2), arguments.get(3));
        let or = |text: &[u8], default: &[u8]| (if text.is_empty() { default } else { text }).to_vec();
        self.charge(builtin.surcharge(), 0);
        match builtin {
            _ if count == 0 && builtin.needs_arguments() => {}
            Define | Pushdef => {
                let passed = arguments.passed.filter(|_| second.is_empty());
                let definition = passed.map_or_else(|| Definition::Text(second.into()), Definition::Builtin);
                match self.macros.definitions.get_mut(first) {
                    Some(all) => {
                        all.truncate(all.len().saturating_sub((builtin == Define) as usize));
                        all.push(definition);
                    }
                    None => drop(self.macros.definitions.insert(first.into(), vec![definition])),
                }
            }
            Undefine => arguments.iter().for_each(|name| self.macros.undefine(name)),
            Popdef => {
                arguments.iter().for_each(|name| drop(self.macros.definitions.get_mut(name).map(Vec::pop)))
            }
            Ifdef => out.extend_from_slice(if self.definition(first).is_some() { second } else { third }),
            Ifelse if count < 3 => {}
            Ifelse => {
                let mut at = 1;
                while at + 2 <= count && arguments.get(at) != arguments.get(at + 1) {
                    at += 3;
                }
                out.extend_from_slice(arguments.get(if at + 2 <= count { at + 2 } else { at }));
            }
            Shift => self.join(arguments.shifted(), b',', true, out),
            Dnl => {
                let rest = self.input.rest();
                self.input.skip(memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1));
            }
            Changequote if count == 0 => self.macros.quotes = [b"`".into(), b"'".into()],
            Changequote if first.is_empty() && count > 1 => self.macros.quotes = [Vec::new(), second.into()],
            Changequote => self.macros.quotes = [first.into(), or(second, b"'")],
            Changecom => self.macros.comment = [first.into(), or(second, b"\n")],
            Divert => (self.diversion, self.marked) = (integer(first)?, None),
            Divnum => put_number(out, self.diversion),
            Undivert => {
                self.marked = None;
                self.undivert(arguments)?
            }
            Include | Sinclude => match self.system.read(first) {
                Ok(text) => {
                    self.charge(0, text.len());
                    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
                    self.input.push_file(&show(&self.system.find(first)), text);
                }
                Err(error) if builtin == Include => {
                    return Err(format!("cannot read `{}`: {error}", show(first)));
                }
                Err(_) => {}
            },
            Len => put_number(out, first.len()),
            Index if count == 1 => out.push(b'0'),
            Index => put_number(out, memchr::memmem::find(first, second).map_or(-1, |at| at as i64)),
            Substr => {
                let length = if count > 2 { integer(third)? } else { i32::MAX };
                if let (Ok(start), Ok(length)) = (usize::try_from(integer(second)?), usize::try_from(length))
                {
                    out.extend(first.iter().skip(start).take(length));
                }
            }
            Translit => text::translate(first, second, third, out),
            Regexp => text::search(first, second, (count > 2).then_some(third), out)?,
            Patsubst => text::replace(first, second, third, out)?,
            Format => text::format(first, arguments.iter().skip(1), out)?,
            Incr => put_number(out, integer(first)?.wrapping_add(1)),
            Decr => put_number(out, integer(first)?.wrapping_sub(1)),
            Eval => eval::print(eval::evaluate(first)?, integer(&or(second, b"10"))?, integer(third)?, out)?,
            Syscmd | Esyscmd => {
                let (output, status) = self.system.run(first).map_err(|error| error.to_string())?;
                self.last_status = status;
                (if builtin == Syscmd { &mut self.output } else { out }).extend(output);
            }
            Sysval => put_number(out, self.last_status),
            Maketemp | Mkstemp => {
                let name = self.system.temporary_file(first).map_err(|error| error.to_string())?;
                self.quote(&name, out);
            }
            Errprint | Wrap => {
                let mut text = Vec::new();
                self.join(arguments, b' ', false, &mut text);
                if builtin == Wrap {
                    self.wrapped.push((self.call_line, text))
                } else {
                    self.system.message(&text)
                }
            }
            Dumpdef => self.dump_definitions(arguments),
            Exit => {
                self.exited = true;
                self.status = integer(first).map(|status| if status == 0 { self.status } else { status })?;
            }
            File => {
                let file = self.input.file_name().to_string();
                self.quote(file.as_bytes(), out);
            }
            Line => put_number(out, self.call_line),
            Traceon | Traceoff if count == 0 => {
                (self.traces_all, self.traced) = (builtin == Traceon, Default::default())
            }
            Traceon | Traceoff => {
                self.traced.extend(arguments.iter().map(|name| (name.into(), builtin == Traceon)))
            }
            Indir | Direct | Defn => {}
        }
        Ok(())
    }

    fn undivert(&mut self, arguments: Arguments) -> Result<(), String> {
        let take = |this: &mut Self, number: i32| {
            let text = (number != this.diversion).then(|| this.diversions.remove(&number)).flatten();
            this.write(&text.unwrap_or_default());
        };
        if arguments.count() == 0 {
            self.diversions
                .keys()
                .copied()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|number| take(self, number));
        }
        for argument in arguments.iter() {
            match integer(argument) {
                Ok(number) => take(self, number),
                Err(_) => {
                    let text = self
                        .system
                        .read(argument)
                        .map_err(|error| format!("cannot read `{}`: {error}", show(argument)))?;
                    self.charge(100, text.len());
                    self.write(&text);
                }
            }
        }
        Ok(())
    }

    fn dump_definitions(&mut self, arguments: Arguments) {
        let wanted =
            |name: &[u8]| arguments.count() == 0 || arguments.iter().any(|argument| argument == name);
        let visible = self.macros.definitions.iter().filter_map(|(name, all)| Some((name, all.last()?)));
        let mut lines: Vec<_> = (visible.filter(|(name, _)| wanted(name)))
            .map(|(name, definition)| match definition {
                Definition::Text(body) => format!("{}:\t{}\n", show(name), show(body)),
                Definition::Builtin(builtin) => {
                    format!("{}:\t<{}>\n", show(name), BUILTINS[*builtin as usize].0)
                }
            })
            .collect();
        lines.sort();
        self.system.message(lines.concat().as_bytes());
    }
}
