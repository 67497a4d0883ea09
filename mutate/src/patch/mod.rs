//! Turns a declaration into edited file text.

mod mutation;

pub use mutation::{FileChange, Mutation, SourcePath, Splice, Stale};
