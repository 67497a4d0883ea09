//! Everything that reads a git repository.

pub mod base;
pub mod changes;
