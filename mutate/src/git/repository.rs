//! Finds the repository around a project.

use std::path::{Path, PathBuf};

use git2::Repository;

/// The repository around `root`, and the path of `root` from the top of its working tree.
pub(super) fn open(root: &Path) -> Result<(Repository, PathBuf), git2::Error> {
    let repository = Repository::discover(root)?;
    let top = repository.workdir().and_then(|top| top.canonicalize().ok());
    let prefix = top.and_then(|top| Some(root.strip_prefix(top).ok()?.to_owned()));
    Ok((repository, prefix.ok_or_else(|| git2::Error::from_str("the project is not in its working tree"))?))
}

/// `path`, which starts at the top of the working tree, as seen from a project at `prefix`.
pub(super) fn from_project(prefix: &Path, path: &Path) -> PathBuf {
    let shared = prefix.iter().zip(path).take_while(|(a, b)| a == b).count();
    prefix.iter().skip(shared).map(|_| "..".as_ref()).chain(path.iter().skip(shared)).collect()
}
