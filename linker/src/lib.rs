//! Joins objects into executables and ROM images.
//!
//! `resolve` follows references from the entry point, and takes in a library member only when a chunk
//! that it has reached needs one. `layout` places those chunks, relaxes them and writes the bytes.

pub mod archive;
mod formats;
mod image;
mod layout;
mod map;
mod resolve;

pub use formats::{Format, read_rom};
pub use image::{Contribution, Image, Line, Part, Symbol};

use tilecc_assembler::Object;
use tilecc_diagnostics::Diagnostic;
use tilecc_machine::{Environment, Machine};

pub type Result<T> = std::result::Result<T, Vec<Diagnostic>>;

/// Given the symbols that nothing defines so far, returns the objects that define any of them. Their
/// definitions yield to those that the program already has.
pub type Library<'a> = dyn FnMut(&[&str]) -> Result<Vec<Object>> + 'a;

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
}

/// The last input's sections come last, after the library's, which suits `crtn`.
pub fn link(
    machine: &Machine,
    inputs: Vec<Input>,
    options: &Options,
    library: &mut Library,
) -> Result<Image> {
    let program = resolve::resolve(machine, inputs, options, library)?;
    layout::lay_out(machine, &program, options.environment)
}
