//! The `ld` stage: finds libraries, optimizes what carries IR as a whole, links, and writes the results.

use super::compile::{Carried, Compiler, Log, Result};
use super::library::Library;
use super::program::Gathering;
use super::{read, write};
use crate::files;
use std::path::Path;
use tilecc_assembler::Object;
use tilecc_diagnostics::Diagnostic;
use tilecc_linker::{Format, Image, Input, archive};
use tilecc_machine::Environment;

/// The names under which the built-in library answers.
const BUILT_IN: [&str; 4] = ["c", "m", "gcc", "pthread"];

/// One input of a link.
pub enum Piece {
    /// A source that this command has compiled, and whose code is not generated yet.
    Module(Carried),
    Object(Object),
    Archive(Vec<Object>),
    /// What follows `-l`.
    Library(String),
}

fn error(message: String) -> Vec<Diagnostic> {
    vec![Diagnostic::error(message)]
}

impl Compiler<'_> {
    pub fn read_binary(&self, path: &Path) -> Result<Piece> {
        let (name, bytes) = (path.to_string_lossy(), read(path)?);
        let piece = match archive::is_archive(&bytes) {
            true => archive::read(self.machine, &name, &bytes).map(Piece::Archive),
            false => Object::read(self.machine, &name, &bytes).map(Piece::Object),
        };
        let mut piece = piece.map_err(|error| vec![error])?;
        if let Piece::Object(object) = &piece
            && let Some(carried) = self.settings.whole_program.then(|| self.carried_ir(object)).flatten()
        {
            piece = Piece::Module(carried);
        }
        Ok(piece)
    }

    /// `None` for a library that is wholly built in.
    fn find_library(&self, name: &str, library: &Library) -> Result<Option<Piece>> {
        let file = name.strip_prefix(':').map_or(format!("lib{name}.a"), String::from);
        if let Some(path) =
            self.settings.linking.folders.iter().map(|folder| folder.join(&file)).find(|path| path.is_file())
        {
            return self.read_binary(&path).map(Some);
        }
        match name.strip_prefix(':').and_then(|name| library.named(name)) {
            None if !BUILT_IN.contains(&name) => {
                Err(error(format!("cannot find the library `-l{name}`: no `-L` folder has {file}")))
            }
            member => Ok(member.map(Piece::Object)),
        }
    }

    pub fn link(&self, given: Vec<Piece>, log: &mut Log) -> Result<Image> {
        let (linking, prefix) = (&self.settings.linking, self.machine.assembly.symbol_prefix);
        let names = |wanted: &[&str]| {
            given.iter().any(|piece| matches!(piece, Piece::Library(name) if wanted.contains(&&**name)))
        };
        let (uses_library, has_start_up) = (names(&BUILT_IN), names(&[":crt0.o"]));
        // With start-up code, `-e` names the function that it calls; without, the first instruction.
        let library = Library::new(self, linking.entry.clone().filter(|_| has_start_up))?;
        let entry = linking.entry.as_ref().filter(|_| !has_start_up).map(|name| format!("{prefix}{name}"));
        let mut pieces = Vec::new();
        for piece in given {
            pieces.extend(if let Piece::Library(name) = piece {
                self.find_library(&name, &library)?
            } else {
                Some(piece)
            });
        }
        let library = Some(&library).filter(|_| uses_library);
        let inputs = if pieces.iter().any(|piece| matches!(piece, Piece::Module(_))) {
            let needed =
                entry.iter().cloned().chain(linking.undefined.iter().map(|name| format!("{prefix}{name}")));
            self.optimize_program(pieces, Gathering::new(self, needed), library, log)?
        } else {
            let input = |piece| match piece {
                Piece::Object(object) => Some(Input::Object(object)),
                Piece::Archive(members) => Some(Input::Archive(members)),
                _ => None,
            };
            pieces.into_iter().filter_map(input).collect()
        };
        let options = tilecc_linker::Options {
            environment: self.settings.environment,
            entry,
            keep_unused: linking.keep_unused,
        };
        let mut members =
            |symbols: &[&str]| library.map_or(Ok(Vec::new()), |library| library.objects_for(symbols));
        log.timed("link", |_| tilecc_linker::link(self.machine, inputs, &options, &mut members))
    }

    /// Puts one object in the place of the first module, for all of them.
    fn optimize_program(
        &self,
        pieces: Vec<Piece>,
        mut gathering: Gathering,
        library: Option<&Library>,
        log: &mut Log,
    ) -> Result<Vec<Input>> {
        let (mut inputs, mut place) = (Vec::new(), None);
        for piece in pieces {
            match piece {
                Piece::Module(carried) => {
                    place.get_or_insert(inputs.len());
                    gathering.add_module(carried)?;
                }
                Piece::Object(object) => {
                    gathering.add_outside(&object);
                    inputs.push(Input::Object(object));
                }
                Piece::Archive(members) => gathering.add_archive(members),
                Piece::Library(_) => {}
            }
        }
        let (program, place) = (log.timed("library", |_| gathering.finish(library))?, place.unwrap_or(0));
        // With no start-up code and no entry, the program starts wherever its first function does.
        let has_start = place > 0 || self.settings.linking.entry.is_some();
        let roots = Some(program.roots).filter(|_| has_start && !self.settings.linking.keep_unused);
        let unit = self.generate((program.module, program.manner), roots, log)?;
        if self.settings.save_temps {
            write(&self.output_path().with_added_extension("s"), &tilecc_syntax::print(self.machine, &unit))?;
        }
        let object = log.timed("assemble", |_| self.assemble("the program", &unit))?;
        inputs.splice(place..place, [Input::Object(object), Input::Archive(program.members)]);
        Ok(inputs)
    }

    pub fn output_path(&self) -> &Path {
        self.settings.output.as_deref().unwrap_or(Path::new("a.out"))
    }

    pub fn write_program(&self, mut image: Image, log: &mut Log) -> Result<()> {
        let (linking, output) = (&self.settings.linking, self.output_path());
        let format = match (&linking.format, self.settings.environment) {
            (Some(name), _) => {
                Format::named(name).ok_or_else(|| error(format!("there is no output format `{name}`")))?
            }
            (None, Environment::Hosted) => Format::Executable,
            (None, Environment::Bare) => output
                .extension()
                .and_then(|extension| Format::for_extension(extension.to_str()?))
                .unwrap_or(Format::Binary),
        };
        let encode = |image: &Image, format| image.write(self.machine, format).map_err(|error| vec![error]);
        let mut extras = Vec::new();
        if let Some(path) = &linking.map {
            extras.push((
                path.clone().unwrap_or(output.with_added_extension("map")),
                image.load_map(self.machine).into_bytes(),
            ));
        }
        if linking.raw_copy {
            extras.extend([
                (output.with_added_extension("b"), encode(&image, Format::Binary)?),
                (output.with_added_extension("sym"), image.symbol_file().into_bytes()),
            ]);
        }
        if linking.print_sizes {
            log.dumps += "   text   const    data     bss  object\n";
            for object in &image.contributions {
                let [code, constants, data, zeroed] = object.sizes;
                log.dumps += &format!("{code:7} {constants:7} {data:7} {zeroed:7}  {}\n", object.name);
            }
        }
        if linking.strip {
            image.strip();
        }
        let write_output = if format == Format::Executable { files::write_executable } else { files::write };
        write_output(output, &encode(&image, format)?).map_err(|error| vec![error])?;
        extras.iter().try_for_each(|(path, bytes)| write(path, bytes))
    }
}
