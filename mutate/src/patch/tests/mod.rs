//! The patch language, on code in memory.

mod diffs;
pub(crate) mod fixture;
mod matching;
mod properties;
mod substitution;
