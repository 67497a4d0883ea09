//! Proposes declarations: from an edit, from a past fix, or from the code itself.
//!
//! `difference` finds where two versions of a body differ and `operators` where a mistake could be made. Either way
//! `draft` words the change as a `find` and a `replace`, which the matcher itself then has to confirm.

mod difference;
mod draft;
mod infer;
mod noise;
mod operators;
mod retarget;
mod revert;
mod suggestion;
#[cfg(test)]
mod tests;
mod uncommitted;

use std::path::{Path, PathBuf};

pub(crate) use draft::pin;
pub(crate) use retarget::retarget;
pub(crate) use revert::revert;
pub(crate) use suggestion::{Focus, Suggestion, suggestions};
pub(crate) use uncommitted::uncommitted;

use crate::config::{Change, Patch};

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
fn patch<'a>(path: PathBuf, files: impl Iterator<Item = (&'a Path, &'a str, &'a str)>) -> Change {
    let diffs = files.map(|(file, old, new)| {
        crate::mutation::unified_diff(file.display(), &old.replace("\r\n", "\n"), &new.replace("\r\n", "\n"))
    });
    Change::Patch(Patch { path, text: diffs.collect::<String>().into(), place: None })
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}
