//! A change that `add` works out for the user.

use std::path::{Path, PathBuf};

use crate::config::{Change, Patch};
use crate::format::plain_lines;
use crate::mutation::unified_diff;

/// A change worked out from two versions of the code.
#[derive(Debug)]
pub(crate) struct Proposal {
    pub change: Change,
    /// The commit that it undoes.
    pub origin: Option<String>,
    /// What the user should know of it, such as what was left out.
    pub notes: Vec<String>,
}

impl From<Change> for Proposal {
    fn from(change: Change) -> Self {
        Self { change, origin: None, notes: Vec::new() }
    }
}

/// A patch, to be kept at `path`, that turns each file's first text into its second.
pub(super) fn patch<'a>(path: PathBuf, files: impl Iterator<Item = (&'a Path, &'a str, &'a str)>) -> Patch {
    let diffs = files.map(|(file, old, new)| unified_diff(file.display(), &plain_lines(old), &plain_lines(new)));
    Patch { path, text: diffs.collect::<String>().into(), place: None }
}
