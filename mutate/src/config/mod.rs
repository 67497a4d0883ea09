//! Reads `mutants.toml`.

mod dismissal;
mod file;
mod harness;
mod keys;
mod mutant;
mod table;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use dismissal::Dismissal;
pub(crate) use file::{Config, FILE_NAME};
pub(crate) use harness::{Harness, Protocol};
pub(crate) use mutant::{Change, Edit, Mutant, Patch};
