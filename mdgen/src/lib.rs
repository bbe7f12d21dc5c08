//! Turns a machine description into the tables of a `Machine`.

pub mod source;
