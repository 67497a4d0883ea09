//! Everything that reads a git repository.

pub mod base;
pub mod changes;
mod repository;
pub(crate) mod working_tree;
