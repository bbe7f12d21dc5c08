//! Reads command lines in the style of gcc and lcc, which no general parser follows: the order of files
//! and libraries counts, values are glued to their options or not, and unknown `-f` and `-W` options pass.
//!
//! The stages `cpp`, `rcc` and `ld` take the driver's options too, so one reader serves all.

mod lcc;
mod linker;

use super::settings::{Goal, Input, Language, Settings};
use crate::failure::Failure;
use crate::target::TargetOptions;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use tilecc_c::{MacroOption, Standard};
use tilecc_machine::Environment;
use tilecc_opt::Level;

type Outcome<T> = Result<T, Failure>;

/// Response files that one command may read, which also ends a file that names itself.
const RESPONSE_FILES: usize = 1000;

/// Options that ask for what is always so, or that have no meaning for these machines.
const IGNORED: &str = "-pipe -static -static-libgcc -pthread -pie -no-pie -rdynamic -export-dynamic -pedantic \
    -pedantic-errors -no-canonical-prefixes -pass-exit-codes -Qn -Qy -Qunused-arguments";
/// The same, with a value.
const IGNORED_WITH_VALUE: [&str; 6] = ["--param", "--sysroot", "-isysroot", "-dumpbase", "-dumpdir", "-B"];

/// The `-f` options that would change what a program does, and so cannot be passed over.
const UNSUPPORTED_FEATURES: &str = "instrument-functions openmp pack-struct profile-arcs sanitize short-wchar \
    single-precision-constant sso-struct trapv unsigned-bitfields";

struct Reader<'a> {
    settings: &'a mut Settings,
    rest: VecDeque<OsString>,
    /// The words of the option being read.
    taken: Vec<OsString>,
    /// From `-x`.
    language: Option<Language>,
    gnu89_inline: Option<bool>,
    /// What `-Wl` and `-Xlinker` have passed. An option's value may come in a later one.
    linker_words: Vec<OsString>,
    /// How often `-A` was given.
    strictness: u8,
}

/// With `as_linker`, options that gcc would pass through `-Wl,` stand for themselves.
pub fn read(settings: &mut Settings, arguments: Vec<OsString>, as_linker: bool) -> Outcome<()> {
    let rest = expand_response_files(arguments)?;
    let mut reader = Reader {
        settings,
        rest,
        taken: Vec::new(),
        language: None,
        gnu89_inline: None,
        linker_words: Vec::new(),
        strictness: 0,
    };
    reader.read_all(as_linker)?;
    reader.rest = std::mem::take(&mut reader.linker_words).into();
    reader.read_all(true)?;
    let Reader { settings, gnu89_inline, .. } = reader;
    // gcc's `-P` is for the preprocessor's output, and lcc's is for a compilation.
    if !settings.line_markers && settings.goal != Goal::Preprocessed {
        settings.prints_declarations = true;
        settings.words.cpp.retain(|word| word != "-P");
        settings.words.rcc.push("-P".into());
    }
    settings.c.gnu89_inline = gnu89_inline.unwrap_or(settings.c.standard.year < 1999);
    settings.c.trigraphs |= !settings.c.standard.gnu && settings.c.standard.year < 2023;
    settings.c.optimize = settings.optimizer.level != Level::Zero;
    settings.c.optimize_size = settings.optimizer.level == Level::Size;
    settings.c.time = match std::env::var("SOURCE_DATE_EPOCH").map(|seconds| seconds.parse::<u32>()) {
        Ok(Ok(seconds)) => SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()),
        Ok(Err(_)) => return Err(Failure::Usage("SOURCE_DATE_EPOCH is not a number of seconds".into())),
        Err(_) => SystemTime::now(),
    };
    Ok(())
}

pub fn expand_response_files(arguments: Vec<OsString>) -> Outcome<VecDeque<OsString>> {
    let (mut waiting, mut expanded, mut files) = (VecDeque::from(arguments), VecDeque::new(), 0);
    while let Some(word) = waiting.pop_front() {
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            expanded.push_back(word);
            continue;
        };
        files += 1;
        if files > RESPONSE_FILES {
            return Err(Failure::Usage(format!(
                "{path}: more than {RESPONSE_FILES} response files are read"
            )));
        }
        let text = String::from_utf8_lossy(&crate::files::read(path.as_ref())?).into_owned();
        let words = shlex::split(&text.trim_start_matches('\u{feff}').replace('\r', ""))
            .ok_or(Failure::Usage(format!("{path}: a quote is never closed")))?;
        words.into_iter().rev().for_each(|word| waiting.push_front(word.into()));
    }
    Ok(expanded)
}

impl Reader<'_> {
    fn read_all(&mut self, as_linker: bool) -> Outcome<()> {
        while let Some(word) = self.rest.pop_front() {
            self.taken = vec![word.clone()];
            let Some(option) = word.to_str().filter(|word| word.len() > 1 && word.starts_with('-')) else {
                let input = self.language.map_or_else(
                    || Input::of(word.clone().into()),
                    |language| Ok(Input::Source(word.clone().into(), language)),
                )?;
                self.settings.inputs.push(input);
                continue;
            };
            let words = if as_linker && self.linker_option(option)? {
                &mut self.settings.words.linker
            } else if self.driver_option(option)? || self.common_option(option)? {
                continue;
            } else if self.preprocessor_option(option)? {
                &mut self.settings.words.cpp
            } else if self.link_option(option)? {
                &mut self.settings.words.linker
            } else if self.compiler_option(option)? || self.lcc_option(option)? {
                &mut self.settings.words.rcc
            } else if self.linker_option(option)? {
                &mut self.settings.words.linker
            } else {
                return Err(Failure::Usage(format!("unknown option `{option}`")));
            };
            words.append(&mut self.taken);
        }
        Ok(())
    }

    /// The value of the option `name`, if `option` is that one: the rest of the word, or the next word.
    fn value(&mut self, option: &str, name: &str) -> Outcome<Option<OsString>> {
        let is_long = ["--", "-Map", "-T"].iter().any(|start| name.starts_with(start));
        Ok(match option.strip_prefix(name) {
            None => None,
            Some("") => {
                let value = self.rest.pop_front().ok_or(Failure::Usage(format!("`{name}` needs a value")))?;
                self.taken.push(value.clone());
                Some(value)
            }
            Some(glued) if is_long => glued.strip_prefix('=').map(OsString::from),
            Some(glued) => Some(glued.into()),
        })
    }

    fn path(&mut self, option: &str, name: &str) -> Outcome<Option<PathBuf>> {
        Ok(self.value(option, name)?.map(PathBuf::from))
    }

    fn text(&mut self, option: &str, name: &str) -> Outcome<Option<String>> {
        Ok(self.value(option, name)?.map(|value| value.to_string_lossy().into()))
    }

    /// What only the driver looks at.
    fn driver_option(&mut self, option: &str) -> Outcome<bool> {
        let settings = &mut *self.settings;
        match option {
            "-E" => settings.goal = Goal::Preprocessed,
            "-fsyntax-only" => settings.goal = settings.goal.min(Goal::Checked),
            "-S" => settings.goal = settings.goal.min(Goal::Assembly),
            "-c" => settings.goal = settings.goal.min(Goal::Object),
            "-v" | "--verbose" => settings.verbosity += 1,
            "-###" => settings.verbosity = 2,
            "-save-temps" | "--save-temps" => settings.save_temps = true,
            "--ir" => settings.append_ir = true,
            "-nostdlib" => {
                (settings.linking.no_start_files, settings.linking.no_default_libraries) = (true, true)
            }
            "-nostartfiles" => settings.linking.no_start_files = true,
            "-nodefaultlibs" => settings.linking.no_default_libraries = true,
            "-h" | "--help" | "-help" | "-?" | "-usage" => settings.query = Some("--help".into()),
            "--version" | "-dumpversion" | "-dumpfullversion" | "-dumpmachine" => {
                settings.query = Some(option.into())
            }
            _ if option.trim_start_matches('-').starts_with("print-") => settings.query = Some(option.into()),
            "-shared" => {
                return Err(Failure::Usage(
                    "there are no shared libraries; make an archive with `tilecc ar`".into(),
                ));
            }
            _ if ["-march=", "-mcpu=", "-mtune="].iter().any(|start| option.starts_with(start)) => {}
            _ if IGNORED.split_whitespace().any(|ignored| ignored == option) => {}
            _ => return self.driver_option_with_value(option),
        }
        Ok(true)
    }

    fn driver_option_with_value(&mut self, option: &str) -> Outcome<bool> {
        if let Some(path) = self.path(option, "-o")? {
            self.settings.output = Some(path);
        } else if let Some(name) = self.text(option, "-l")? {
            self.settings.inputs.push(Input::Library(name));
        } else if let Some(name) = self.text(option, "-x")? {
            self.language = match &*name {
                "c" | "c-header" => Some(Language::C),
                "cpp-output" => Some(Language::PreprocessedC),
                "assembler-with-cpp" => Some(Language::MacroAssembly),
                "python" => Some(Language::Python),
                "assembler" => Some(Language::Assembly),
                "none" => None,
                _ => return Err(Failure::Usage(format!("the language `{name}` is not compiled"))),
            };
        } else if let Some(word) = self.value(option, "-Xlinker")? {
            self.pass_to_linker(word);
        } else if let Some(word) = self.value(option, "-Xassembler")? {
            self.assembler_option(word)?;
        } else if let Some(word) = self.value(option, "-Xpreprocessor")? {
            self.rest.push_front(word);
        } else if let Some(path) = self.path(option, "--embed")? {
            self.settings.embedded.push(path);
        } else if let Some(folder) = option.strip_prefix("-tempdir=") {
            self.settings.temporary_folder = Some(folder.into());
        } else if let Some(name) = IGNORED_WITH_VALUE.iter().find(|&name| option.starts_with(name)) {
            self.value(option, name)?;
        } else if let Some((stage, words)) = passed_on(option) {
            match stage {
                "l" => words.into_iter().for_each(|word| self.pass_to_linker(word)),
                "a" => words.into_iter().try_for_each(|word| self.assembler_option(word))?,
                _ => words.into_iter().rev().for_each(|word| self.rest.push_front(word)),
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn assembler_option(&mut self, word: OsString) -> Outcome<()> {
        let option = word.to_string_lossy();
        let assembler = &mut self.settings.assembler;
        match option.split_once('=').unwrap_or((&option, "")) {
            ("--macros", path) => assembler.macros = Some(path.into()),
            ("-l" | "--listing", "") => self.settings.lists_each_source = true,
            ("-l" | "--listing", path) => assembler.listing = Some(path.into()),
            ("-v" | "--verbose", "") => assembler.verbose = true,
            ("--noexecstack" | "--fatal-warnings", "") => {}
            _ => return Err(Failure::Usage(format!("the assembler has no option `{option}`"))),
        }
        Ok(())
    }

    /// What every stage needs.
    fn common_option(&mut self, option: &str) -> Outcome<bool> {
        // lcc names an operating system after the machine.
        let own = option.strip_prefix("-target=").and_then(|pair| pair.split('/').next());
        if let Some(name) = self.text(option, "--target")?.or(own.map(String::from)) {
            self.settings.target = TargetOptions { target: Some(name), md: None };
        } else if let Some(path) = self.path(option, "--md")? {
            self.settings.target.md = Some(path);
        } else if option == "--bare" {
            self.settings.environment = Environment::Bare;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn preprocessor_option(&mut self, option: &str) -> Outcome<bool> {
        let (rule, c) = (&mut self.settings.rule, &mut self.settings.c);
        match option {
            "-P" => self.settings.line_markers = false,
            "-dM" => self.settings.list_macros = true,
            "-trigraphs" => c.trigraphs = true,
            "-nostdinc" | "-N" => c.built_in_headers = false,
            "-M" | "-MM" => {
                (rule.instead, rule.system_headers, self.settings.goal) =
                    (true, option == "-M", Goal::Preprocessed)
            }
            "-MD" | "-MMD" => (rule.beside, rule.system_headers) = (true, option == "-MD"),
            "-MP" => rule.phony_targets = true,
            _ => return self.preprocessor_option_with_value(option),
        }
        Ok(true)
    }

    fn preprocessor_option_with_value(&mut self, option: &str) -> Outcome<bool> {
        if let Some(definition) = self.text(option, "-D")? {
            self.settings.c.macros.push(MacroOption::Define(definition));
        } else if let Some(name) = self.text(option, "-U")? {
            self.settings.c.macros.push(MacroOption::Undefine(name));
        } else if let Some(folder) = self.path(option, "-I")? {
            self.settings.c.include_folders.push(folder);
        } else if let Some(folder) = self.path(option, "-iquote")? {
            self.settings.c.quote_folders.push(folder);
        } else if let Some(folder) = self.path(option, "-isystem")? {
            self.settings.c.system_folders.push(folder);
        } else if let Some(folder) = self.path(option, "-idirafter")? {
            self.settings.c.last_folders.push(folder);
        } else if let Some(file) = self.path(option, "-include")?.or(self.path(option, "-imacros")?) {
            self.settings.c.forced_includes.push(file);
        } else if let Some(file) = self.path(option, "-MF")? {
            self.settings.rule.file = Some(file);
        } else if let Some(target) = self.text(option, "-MT")? {
            self.settings.rule.targets.push(target);
        } else if let Some(target) = self.text(option, "-MQ")? {
            self.settings.rule.targets.push(super::rule::escape(&target));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The compiler's options. The preprocessor gets them too, as some define macros.
    fn compiler_option(&mut self, option: &str) -> Outcome<bool> {
        let (settings, (head, tail)) = (&mut *self.settings, option.split_at_checked(2).unwrap_or_default());
        match (head, tail) {
            ("-O", "0") => settings.optimizer.level = Level::Zero,
            ("-O", "" | "1" | "g") => settings.optimizer.level = Level::One,
            ("-O", "2") => settings.optimizer.level = Level::Two,
            ("-O", "s" | "z") => settings.optimizer.level = Level::Size,
            ("-O", level) if level == "fast" || level.parse::<u8>().is_ok() => {
                settings.optimizer.level = Level::Three
            }
            ("-g", form) => {
                (settings.debug, settings.source_comments) =
                    (form != "0", settings.source_comments || form.contains(','))
            }
            ("-w", "") => settings.c.warnings.silent = true,
            ("-W", name) => settings.c.warnings.apply(name),
            ("-f", name)
                if UNSUPPORTED_FEATURES
                    .split_whitespace()
                    .any(|known| name.split('=').next() == Some(known)) =>
            {
                return Err(Failure::Usage(format!("`{option}` is not supported")));
            }
            ("-f", name) => self.feature(name),
            ("-a", "nsi") => settings.c.standard = Standard { year: 1989, gnu: false },
            ("-u", "nsigned_char=0" | "nsigned_char=1") => {
                settings.char_is_signed = Some(tail.ends_with('0'))
            }
            _ => {
                let Some(name) = option.strip_prefix("-std=") else { return Ok(false) };
                settings.c.standard =
                    Standard::named(name).ok_or(Failure::Usage(format!("unknown standard `{name}`")))?;
            }
        }
        Ok(true)
    }

    /// `-fname` or `-fno-name`. Those that only steer another compiler's optimizer do nothing.
    fn feature(&mut self, name: &str) {
        let (on, name) = name.strip_prefix("no-").map_or((true, name), |name| (false, name));
        let (settings, pass) = (&mut *self.settings, name.to_string());
        match name {
            "wrapv" => settings.c.wrap_signed = on,
            "strict-overflow" => settings.c.wrap_signed = !on,
            "strict-aliasing" => settings.c.strict_aliasing = on,
            "short-enums" => settings.c.short_enums = on,
            "common" => settings.c.common = on,
            "gnu89-inline" => self.gnu89_inline = Some(on),
            "builtin" => settings.c.library_builtins = on,
            "freestanding" | "hosted" => {
                (settings.c.hosted, settings.c.library_builtins) =
                    (on == (name == "hosted"), on == (name == "hosted"))
            }
            "signed-char" | "unsigned-char" => settings.char_is_signed = Some(on == (name == "signed-char")),
            "count-loads" => settings.views.count_loads = on,
            "lto" => settings.whole_program = on,
            _ if !on && tilecc_opt::pass_names().chain(tilecc_codegen::PASSES).any(|known| known == name) => {
                settings.optimizer.disabled.push(pass)
            }
            _ => {}
        }
    }

    fn inspection_option(&mut self, option: &str) -> Outcome<bool> {
        if let Some(stages) = self.text(option, "--dump")? {
            for stage in stages.split(',') {
                let front = ["tokens", "ast", "ir"].into_iter();
                let known: Vec<_> = front
                    .chain(tilecc_opt::pass_names())
                    .chain(tilecc_codegen::DUMPS)
                    .chain(["asm", "all"])
                    .collect();
                if !known.contains(&stage) {
                    return Err(Failure::Usage(format!(
                        "there is no stage `{stage}` to dump; there are {}",
                        known.join(", ")
                    )));
                }
                self.settings.optimizer.dumps.push(stage.into());
            }
        } else if let Some(name) = self.text(option, "--dump-function")? {
            self.settings.optimizer.dump_function = Some(name);
        } else if let Some(count) = self.text(option, "--opt-bisect")? {
            self.settings.optimizer.bisect =
                Some(count.parse().map_err(|_| Failure::Usage("`--opt-bisect` needs a number".into()))?);
        } else if let Some(names) = self.text(option, "--dot")? {
            self.settings.views.draw(&names, false)?;
        } else if let Some(names) = self.text(option, "--svg")? {
            self.settings.views.draw(&names, true)?;
        } else if let Some(pass) = self.text(option, "--crash-in")? {
            self.settings.optimizer.crash_in = Some(pass);
        } else if option == "--time-passes" {
            self.settings.optimizer.time_passes = true;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

/// For lcc's `-Wl-x` and gcc's `-Wl,x,y`: the stage's letter, and the words that go to it.
fn passed_on(option: &str) -> Option<(&str, Vec<OsString>)> {
    let (stage, rest) =
        option.strip_prefix("-W")?.split_at_checked(1).filter(|parts| "pfal".contains(parts.0))?;
    let words = match (stage, rest.strip_prefix(',')) {
        // lcc's linker lists sizes with the option that gcc's strips with.
        ("l", None) if rest == "-s" => vec!["--sizes"],
        ("f", None) if rest == "-C" => vec!["--count-calls"],
        (_, None) if rest.starts_with('-') => vec![rest],
        // The preprocessor's own `-MD` takes the file's name.
        ("p", Some(list)) if list.starts_with("-MD,") || list.starts_with("-MMD,") => {
            list.split_once(',').map(|(kind, file)| vec![kind, "-MF", file])?
        }
        (_, list) => list?.split(',').collect(),
    };
    Some((stage, words.into_iter().map(OsString::from).collect()))
}
