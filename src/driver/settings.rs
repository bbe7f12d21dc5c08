//! What a command line asks of the driver or of one of its stages.

use crate::classic::text;
use crate::commands::assemble;
use crate::failure::Failure;
use crate::target::TargetOptions;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use tilecc_machine::Environment;

/// Where a build stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    Preprocessed,
    /// `-fsyntax-only`.
    Checked,
    Assembly,
    Object,
    #[default]
    Program,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    PreprocessedC,
    /// Assembly that goes through the C preprocessor first.
    MacroAssembly,
    Assembly,
    Python,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Source(PathBuf, Language),
    /// An object or an archive.
    Binary(PathBuf),
    /// What follows `-l`.
    Library(String),
    /// `--whole-archive`, or its end.
    WholeArchives(bool),
}

/// The rule for `make` that `-M` and its kin ask for.
#[derive(Clone, Debug, Default)]
pub struct DependencyRule {
    /// `-M` or `-MM`: the rule is the output.
    pub instead: bool,
    /// `-MD` or `-MMD`: the rule is written beside the output.
    pub beside: bool,
    pub system_headers: bool,
    pub phony_targets: bool,
    pub file: Option<PathBuf>,
    pub targets: Vec<String>,
}

/// The options of each stage, as the user spelled them, for `-v`.
#[derive(Clone, Debug, Default)]
pub struct StageWords {
    pub cpp: Vec<OsString>,
    pub rcc: Vec<OsString>,
    pub linker: Vec<OsString>,
}

#[derive(Clone, Debug, Default)]
pub struct Linking {
    pub folders: Vec<PathBuf>,
    pub entry: Option<String>,
    /// Symbols to treat as needed.
    pub undefined: Vec<String>,
    pub no_start_files: bool,
    pub no_default_libraries: bool,
    /// `Some(None)` puts the map beside the output.
    pub map: Option<Option<PathBuf>>,
    pub print_sizes: bool,
    pub strip: bool,
    pub format: Option<String>,
    /// `-mbin`.
    pub raw_copy: bool,
    pub keep_unused: bool,
    /// `-r`.
    pub is_partial: bool,
    /// `-mcrt0`.
    pub forces_start_up: bool,
    /// `-mtrace`.
    pub labels_instructions: bool,
    pub is_verbose: bool,
    /// From `--defsym`.
    pub symbols: Vec<(String, u64)>,
    pub placement: tilecc_linker::Placement,
    pub finish: tilecc_linker::Finish,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub target: TargetOptions,
    pub environment: Environment,
    pub goal: Goal,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub c: tilecc_c::Options,
    pub char_is_signed: Option<bool>,
    pub optimizer: tilecc_opt::Options,
    /// Whether objects carry the IR, and links use it.
    pub whole_program: bool,
    /// `rcc --ir`.
    pub append_ir: bool,
    pub debug: bool,
    pub views: super::views::Views,
    /// `-Wf-g,;`.
    pub source_comments: bool,
    pub assembler: assemble::Options,
    /// `-Wa-l`: a listing for each source, under its name.
    pub lists_each_source: bool,
    /// lcc's `-P`.
    pub prints_declarations: bool,
    /// Files for the program's own file system.
    pub embedded: Vec<PathBuf>,
    pub temporary_folder: Option<PathBuf>,
    pub line_markers: bool,
    /// `-dM`.
    pub list_macros: bool,
    pub rule: DependencyRule,
    pub linking: Linking,
    pub save_temps: bool,
    /// 1 prints each stage's command; 2 does nothing else.
    pub verbosity: u8,
    /// `--help` or another option that only asks a question.
    pub query: Option<String>,
    pub words: StageWords,
}

impl Settings {
    pub fn new(environment: Environment) -> Settings {
        Settings {
            target: TargetOptions::default(),
            environment,
            goal: Goal::Program,
            inputs: Vec::new(),
            output: None,
            c: tilecc_c::Options::default(),
            char_is_signed: None,
            optimizer: tilecc_opt::Options::default(),
            whole_program: true,
            append_ir: false,
            debug: false,
            views: Default::default(),
            source_comments: false,
            assembler: assemble::Options::default(),
            lists_each_source: false,
            prints_declarations: false,
            embedded: Vec::new(),
            temporary_folder: None,
            line_markers: true,
            list_macros: false,
            rule: DependencyRule::default(),
            linking: Linking::default(),
            save_temps: false,
            verbosity: 0,
            query: None,
            words: StageWords::default(),
        }
    }

    pub fn dumps(&self, stage: &str) -> bool {
        self.optimizer.dumps.iter().any(|dump| dump == stage)
    }

    /// What a link writes, if it is text.
    pub fn text_output(&self) -> Option<text::Kind> {
        let kind = text::Kind::for_output(self.output.as_ref().filter(|_| self.linking.format.is_none())?)?;
        Some(if self.linking.is_partial { text::Kind::Part } else { kind })
    }

    /// Where a file that the driver makes goes among the inputs.
    pub fn after_last_file(&self) -> usize {
        self.inputs.iter().rposition(|input| input.path().is_some()).map_or(0, |last| last + 1)
    }

    pub fn links_partly(&self) -> bool {
        self.linking.is_partial || self.text_output() == Some(text::Kind::Part)
    }

    /// Whether a source's IR goes on to the link.
    pub fn keeps_ir(&self) -> bool {
        self.whole_program && self.optimizer.level != tilecc_opt::Level::Zero
    }
}

impl Input {
    /// Tells a file's kind from its extension.
    pub fn of(path: PathBuf) -> Result<Input, Failure> {
        let language = match path.extension().and_then(|extension| extension.to_str()) {
            _ if path == Path::new("-") => Language::C,
            Some("c" | "h") => Language::C,
            Some("i") => Language::PreprocessedC,
            Some("S") if text::is_linked(&crate::files::opening(&path)) => Language::Assembly,
            Some("S" | "sx") => Language::MacroAssembly,
            Some("s" | "asm") => Language::Assembly,
            Some("cpp" | "cc" | "cxx" | "c++" | "C" | "ii") => {
                return Err(Failure::input(format!("{}: C++ is not compiled yet", path.display())));
            }
            Some("py") => Language::Python,
            _ => return Ok(Input::Binary(path)),
        };
        Ok(Input::Source(path, language))
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Input::Source(path, _) | Input::Binary(path) => Some(path),
            Input::Library(_) | Input::WholeArchives(_) => None,
        }
    }
}
