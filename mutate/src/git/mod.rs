//! Everything that reads a git repository.

pub mod base;
pub mod changes;
pub(crate) mod working_tree;
