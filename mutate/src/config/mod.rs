//! Reads `mutants.toml`.

mod file;
mod harness;
mod keys;
mod mutant;
mod table;
mod write;

pub use crate::diagnostic::Place;
pub use file::{Config, FILE_NAME};
pub(crate) use harness::HarnessOptions;
pub use harness::{Harness, Protocol};
pub use mutant::{Change, Edit, Mutant, Patch};
