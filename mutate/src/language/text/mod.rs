//! Any language, as plain text: a mutant is a diff, and gets a build of its own.

pub(crate) mod diff;
mod hunk;
pub(crate) mod merge;
mod python;
pub(crate) mod test_files;
mod tools;

pub(super) use tools::{Commands, Text};
