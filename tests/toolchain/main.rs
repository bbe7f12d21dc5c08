//! Tests of the whole toolchain, in one binary.

mod assembly;
mod descriptions;
