//! Any language, as plain text: a mutant is a diff, and gets a build of its own.

pub(crate) mod diff;
pub(crate) mod hunk;
mod python;
pub(crate) mod test_files;
mod tools;

pub(super) use tools::{Commands, Text};
