//! The patch language, on code in memory.

mod declarations;
mod diffs;
pub(crate) mod fixture;
mod go;
mod matching;
mod properties;
mod substitution;
