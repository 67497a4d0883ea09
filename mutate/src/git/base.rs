//! Files as committed at a merge base.

use std::path::{Path, PathBuf};

use git2::{ErrorClass, ErrorCode, Oid, Repository};

use super::repository::open;
use crate::error::{Error, Result};
use crate::files::normalize;

const FETCH_HISTORY: &str = "help: this clone is shallow; fetch its history with `git fetch --unshallow`, \
                             or under GitHub Actions check out with `fetch-depth: 0`";

/// The commit where `HEAD` and another ref parted.
pub struct MergeBase {
    repository: Repository,
    commit: Oid,
    /// The project's root within the repository.
    prefix: PathBuf,
}

impl MergeBase {
    /// Finds the merge base of `HEAD` and `reference` in the repository that holds `root`.
    pub fn find(root: &Path, reference: &str) -> Result<Self> {
        let (repository, prefix) = open(root).map_err(|cause| {
            Error::usage(format_args!(
                "cannot read `{reference}` from a git repository at {}: {}\n\
                 help: compare with a saved matrix instead, with `--base-results FILE`",
                root.display(),
                cause.message()
            ))
        })?;
        let refuse = |fault: String, help: &str| {
            let help = if repository.is_shallow() { FETCH_HISTORY } else { help };
            Error::usage(format_args!("{fault}\n{help}"))
        };
        let commit_at = |name| repository.revparse_single(name).and_then(|object| Ok(object.peel_to_commit()?.id()));
        let other = commit_at(reference).map_err(|cause| {
            let branch = reference.strip_prefix("origin/").unwrap_or(reference);
            let fault = format!(
                "unknown ref `{reference}`: {}\n\
                 help: a remote branch is `origin/{branch}`, after `git fetch origin {branch}:refs/remotes/origin/{branch}`",
                cause.message()
            );
            refuse(fault, "help: `git branch --all` lists the branches of this clone")
        })?;
        let head = commit_at("HEAD")
            .map_err(|cause| Error::usage(format_args!("HEAD is not a commit: {}", cause.message())))?;
        let commit = repository.merge_base(head, other).map_err(|_| {
            let fault = format!("HEAD and `{reference}` have no merge base in this clone");
            refuse(fault, "help: name a ref that shares history with HEAD")
        })?;
        Ok(Self { repository, commit, prefix })
    }

    /// The commit's abbreviated hash.
    pub fn short_id(&self) -> String {
        format!("{:.7}", self.commit.to_string())
    }

    /// The text of a file, named from the project's root; none if the commit has no such file.
    pub fn read(&self, path: &Path) -> Result<Option<String>> {
        let read = || {
            let tree = self.repository.find_commit(self.commit)?.tree()?;
            let blob = self.repository.find_blob(tree.get_path(&normalize(self.prefix.join(path)))?.id())?;
            Ok::<_, git2::Error>(String::from_utf8_lossy(blob.content()).into_owned())
        };
        match read() {
            Ok(text) => Ok(Some(text)),
            // An object that a partial clone left out is also "not found", but in another class.
            Err(cause) if (cause.code(), cause.class()) == (ErrorCode::NotFound, ErrorClass::Tree) => Ok(None),
            Err(cause) => Err(Error::usage(format_args!(
                "cannot read {} at {}: {}\nhelp: a partial clone fetches it with `git show {}:./{}`",
                path.display(),
                self.short_id(),
                cause.message(),
                self.short_id(),
                path.display()
            ))),
        }
    }
}

/// The path of `root` from the top of its working tree; empty outside a repository.
pub fn prefix(root: &Path) -> PathBuf {
    open(root).map(|(_, prefix)| prefix).unwrap_or_default()
}
