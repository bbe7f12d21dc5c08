//! `tilecc as`, and its listings.

use crate::classic::text;
use crate::failure::Outcome;
use crate::files;
use crate::target::{DEFAULT_TARGET, TargetOptions};
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use tilecc_assembler::elf::SECTIONS;
use tilecc_diagnostics::Diagnostic;
use tilecc_linker::link_alone;
use tilecc_m4::Macros;
use tilecc_machine::Machine;
use tilecc_syntax::Unit;

const BYTES_IN_ROW: usize = 6;
/// A listing shows this many rows for one line, and then how many bytes are left.
const MOST_ROWS: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: TargetOptions,
    /// The object to write [default: the input's name, with `.o`]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// The assembly file, or `-`
    #[arg(default_value = "-")]
    input: PathBuf,
}

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Options {
    /// The m4 file to read first: a path, or the name of the machine's own
    #[arg(short, long, value_name = "FILE")]
    pub macros: Option<PathBuf>,
    /// Write a listing, with each line's address and bytes
    #[arg(short, long, value_name = "FILE")]
    pub listing: Option<PathBuf>,
    /// Show the passes of relaxation
    #[arg(short, long)]
    pub verbose: bool,
}

impl Options {
    /// The macros in the named file, or else the machine's own, which go by their file's name too.
    fn macros(&self, machine: &Machine) -> Result<Option<Macros>, Diagnostic> {
        let own = machine.assembly.macros;
        let is_own = |path: &Path| own.is_some_and(|(own, _)| path == own && !path.exists());
        let mut macros = Macros::default();
        macros.reader = Some(|path| files::contents(OsStr::from_bytes(path).as_ref()));
        match self.macros.as_deref().filter(|path| !is_own(path)) {
            Some(path) => {
                let name = path.to_string_lossy();
                macros.extended(&name, &tilecc_diagnostics::text(&name, &files::read(path)?)?).map(Some)
            }
            None => own.map(|(name, text)| macros.extended(name, text.as_bytes())).transpose(),
        }
    }

    pub fn parse(&self, machine: &Machine, name: &str, source: &[u8]) -> Result<Unit, Vec<Diagnostic>> {
        if text::is_gcc(source) {
            return text::gcc_unit(machine, name, source);
        }
        tilecc_syntax::parse_with(
            machine,
            self.macros(machine).map_err(|error| vec![error])?,
            name,
            1,
            source,
        )
    }

    pub fn wants_report(&self) -> bool {
        self.verbose || self.listing.is_some()
    }

    /// Writes the listing and shows the passes, both for a link of this file alone.
    pub fn report(&self, machine: &Machine, name: &str, source: &[u8]) -> Result<(), Vec<Diagnostic>> {
        let macros = self.macros(machine).map_err(|error| vec![error])?;
        let (unit, spans) = tilecc_syntax::parse_for_listing(machine, macros, name, source)?;
        let mut object = tilecc_assembler::assemble(machine, name, &unit)?;
        for label in spans.iter().flat_map(|span| span.labels) {
            object.symbols[label.0 as usize].name = format!(" {}", label.0);
        }
        let imports: Vec<String> = object.imports().map(String::from).collect();
        let image = link_alone(machine, object)?;
        for (pass, (bytes, grown)) in image.facts.passes.iter().enumerate().filter(|_| self.verbose) {
            files::remark(format!(
                "{name}: relaxation pass {}: {bytes} bytes of code, {grown} instructions grow\n",
                pass + 1
            ));
        }
        let Some(path) = &self.listing else { return Ok(()) };

        let (marks, symbols): (Vec<_>, Vec<_>) =
            image.symbols.iter().partition(|symbol| symbol.name.starts_with(' '));
        let marks: FxHashMap<&str, _> = marks.into_iter().map(|mark| (&mark.name[1..], mark)).collect();
        let mut lines: FxHashMap<usize, (Option<u64>, Vec<u8>)> = FxHashMap::default();
        for span in &spans {
            let [Some(start), Some(end)] = span.labels.map(|label| marks.get(&label.0.to_string()[..]))
            else {
                continue;
            };
            let (part, (address, bytes)) = (image.part(start.section), lines.entry(span.line).or_default());
            let range = (start.address - part.address) as usize..(end.address - part.address) as usize;
            *address = address.or((!range.is_empty()).then_some(start.address));
            bytes.extend(part.bytes.get(range).unwrap_or_default());
        }
        let digits = machine.isa.word_bits.min(32).div_ceil(4) as usize;
        let mut out = Vec::new();
        for (index, line) in source.split_inclusive(|&byte| byte == b'\n').enumerate() {
            let (address, bytes) = lines.remove(&index).unwrap_or_default();
            let row = |number: usize| {
                let own = bytes.iter().skip(number * BYTES_IN_ROW).take(BYTES_IN_ROW);
                let hex: String = own.map(|byte| format!(" {byte:02x}")).collect();
                let address =
                    address.map(|address| format!("{:0digits$x}", address + (number * BYTES_IN_ROW) as u64));
                format!("{:digits$} {hex:width$}", address.unwrap_or_default(), width = 3 * BYTES_IN_ROW)
            };
            let first = [format!("{:5}  {}  ", index + 1, row(0)).as_bytes(), line].concat();
            out.extend([first.trim_ascii_end(), b"\n"].concat());
            for number in 1..bytes.len().div_ceil(BYTES_IN_ROW).min(MOST_ROWS) {
                out.extend(format!("       {}\n", row(number).trim_end()).bytes());
            }
            if let Some(left @ 1..) = bytes.len().checked_sub(MOST_ROWS * BYTES_IN_ROW) {
                out.extend(format!("       and {left} more bytes\n").bytes());
            }
        }
        out.extend(b"\nSymbols\n");
        for symbol in symbols {
            let section = SECTIONS[symbol.section as usize].1;
            out.extend(
                format!("       {:0digits$x}  {section:9}  {}\n", symbol.address, symbol.name).bytes(),
            );
        }
        imports
            .iter()
            .for_each(|name| out.extend(format!("       {:digits$}  undefined  {name}\n", "").bytes()));
        files::write(path, &out).map_err(|error| vec![error])
    }
}

pub fn main(Arguments { target, output, options, input }: &Arguments) -> Outcome {
    let (machine, name, source) = (target.or(DEFAULT_TARGET)?, input.to_string_lossy(), files::read(input)?);
    let beside =
        Path::new(input.file_name().filter(|name| *name != "-").unwrap_or("a".as_ref())).with_extension("o");
    let output = output.as_ref().unwrap_or(&beside);
    files::check_output(output)?;
    let object = tilecc_assembler::assemble(machine, &name, &options.parse(machine, &name, &source)?)?;
    if options.wants_report() {
        options.report(machine, &name, &source)?;
    }
    files::write(output, &object.write(machine))?;
    Ok(0)
}
