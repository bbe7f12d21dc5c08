//! Passes that remove memory accesses.

pub mod loads;
pub mod promote;
mod split;
pub mod stores;
