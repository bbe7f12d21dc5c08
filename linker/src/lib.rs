//! Joins objects into executables and ROM images.
//!
//! `resolve` follows references from the entry point, and takes in a library member only when a chunk
//! that it has reached needs one. `layout` places those chunks, relaxes them and writes the bytes.

pub mod archive;
mod formats;
mod image;
mod layout;
mod map;
mod memory;
mod merge;
mod resolve;
mod rom;
mod stack;
pub mod text;

pub use formats::{Format, read_rom};
pub use image::{Contribution, Image, Line, Part, Symbol};
pub use memory::{Bounds, Placement};
pub use rom::{Checksum, Finish};

use tilecc_assembler::Object;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::{Environment, Machine};

pub type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

/// Given the symbols that nothing defines so far, returns the objects that define any of them. Their
/// definitions yield to those that the program already has.
pub type Library<'a> = dyn FnMut(&[&str]) -> Result<Vec<Object>> + 'a;

#[derive(Clone)]
pub enum Input {
    Object(Object),
    /// Members that are linked only if needed, wherever the archive stands among the inputs.
    Archive(Vec<Object>),
}

#[derive(Clone, Debug)]
pub struct Options {
    pub environment: Environment,
    /// The symbol where the program starts. By default it is the first code of the first object.
    pub entry: Option<String>,
    /// Keeps the functions and data that nothing refers to.
    pub keep_unused: bool,
    pub placement: Placement,
    /// Passes over what does not fit, for looking at an object on its own.
    pub lenient: bool,
    /// Works out each function's use of the stack, for the map.
    pub measures_stack: bool,
}

impl Options {
    pub fn new(environment: Environment) -> Options {
        let (entry, keep_unused, placement, lenient, measures_stack) = Default::default();
        Options { environment, entry, keep_unused, placement, lenient, measures_stack }
    }
}

/// The last input's sections come last, after the library's, which suits `crtn`.
pub fn link(
    machine: &Machine,
    inputs: Vec<Input>,
    options: &Options,
    library: &mut Library,
) -> Result<Image> {
    let program = resolve::resolve(machine, inputs, options, library, false)?;
    layout::lay_out(machine, &program, options)
}

/// What `link` would lay out, as one object with no two symbols of one name. With no library it is a partial
/// link, in which symbols may stay undefined.
pub fn merge(
    machine: &Machine,
    inputs: Vec<Input>,
    options: &Options,
    library: Option<&mut Library>,
) -> Result<Object> {
    let is_partial = library.is_none();
    let program = match library {
        Some(library) => resolve::resolve(machine, inputs, options, library, false)?,
        None => resolve::resolve(machine, inputs, options, &mut |_| Ok(Vec::new()), true)?,
    };
    Ok(merge::merge(&program, is_partial))
}

/// An object's instructions get their forms only in a link. Here all that it lacks is 0.
pub fn link_alone(machine: &Machine, object: Object) -> Result<Image> {
    let options = Options { keep_unused: true, lenient: true, ..Options::new(Environment::Hosted) };
    let program =
        resolve::resolve(machine, vec![Input::Object(object)], &options, &mut |_| Ok(Vec::new()), true)?;
    layout::lay_out(machine, &program, &options)
}
