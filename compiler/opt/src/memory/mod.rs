//! Passes that remove memory accesses.

pub mod crowd;
pub mod loads;
pub mod merge;
pub mod promote;
mod split;
pub mod stores;
