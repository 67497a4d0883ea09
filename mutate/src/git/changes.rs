//! What a commit, a branch or the working tree changed.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use git2::{Commit, Delta, Diff, DiffOptions, FileMode, Repository, Tree};

use super::repository::{from_project, open};
use crate::error::{Error, Result};
use crate::files::normalize;

/// The repository around a project. All paths are relative to the project's root.
pub(crate) struct History {
    repository: Repository,
    /// The project's root, relative to the repository's.
    prefix: PathBuf,
}

/// What one commit did.
pub(crate) struct Fix {
    pub id: String,
    /// The text files that it edited.
    pub files: Vec<Revision>,
}

/// One file on both sides of a commit.
pub(crate) struct Revision {
    /// Where the file is at `HEAD`, if it has been renamed since.
    pub path: PathBuf,
    pub before: String,
    pub after: String,
}

impl History {
    pub fn open(root: &Path) -> Result<Self> {
        let (repository, prefix) = open(root).map_err(|cause| {
            Error::usage(format_args!(
                "this needs the project's git history, which cannot be read: {}",
                cause.message()
            ))
        })?;
        Ok(Self { repository, prefix })
    }

    /// The text at `commit` of each of `paths` that is a text file there.
    pub fn texts<'p>(&self, commit: &str, paths: impl Iterator<Item = &'p Path>) -> Result<Vec<(&'p Path, String)>> {
        let tree = self.commit(commit)?.tree().map_err(failed)?;
        Ok(paths.filter_map(|path| Some((path, self.text(&tree, &normalize(self.prefix.join(path)))?))).collect())
    }

    /// What the commit `name` did to its first parent.
    pub fn fix(&self, name: &str) -> Result<Fix> {
        let commit = self.commit(name)?;
        let parent = commit.parent(0).map_err(|_| {
            Error::usage(format_args!("`{name}` has no parent to compare it with{}", self.shallow_help()))
        })?;
        let trees = [&parent, &commit, &self.commit("HEAD")?].map(Commit::tree);
        let [before, after, head] = trees.map(|tree| tree.map_err(failed));
        let (before, after) = (before?, after?);
        let since = self.renames(self.repository.diff_tree_to_tree(Some(&after), Some(&head?), None))?;
        let renamed = since.deltas().filter(|delta| delta.status() == Delta::Renamed);
        let renamed: BTreeMap<_, _> = renamed.map(|delta| (delta.old_file().path(), delta.new_file().path())).collect();
        let diff = self.renames(self.repository.diff_tree_to_tree(Some(&before), Some(&after), None))?;
        let revisions = diff.deltas().filter_map(|delta| {
            let path = delta.new_file().path();
            Some(Revision {
                path: from_project(&self.prefix, renamed.get(&path).copied().unwrap_or(path)?),
                before: self.text(&before, delta.old_file().path()?)?,
                after: self.text(&after, path?)?,
            })
        });
        Ok(Fix { id: commit.id().to_string(), files: revisions.collect() })
    }

    /// The lines of the working tree, from 1, that are new since it parted from `base`.
    pub fn lines_since(&self, base: &str) -> Result<BTreeMap<PathBuf, Vec<RangeInclusive<usize>>>> {
        let fork = self
            .repository
            .merge_base(self.commit(base)?.id(), self.commit("HEAD")?.id())
            .map_err(|_| Error::usage(format_args!("`{base}` shares no history with HEAD{}", self.shallow_help())))?;
        let tree = self.commit(&fork.to_string())?.tree().map_err(failed)?;
        let mut options = DiffOptions::new();
        options.context_lines(0).ignore_whitespace_eol(true).show_untracked_content(true).recurse_untracked_dirs(true);
        options.pathspec("*.rs");
        let diff = self.renames(self.repository.diff_tree_to_workdir_with_index(Some(&tree), Some(&mut options)))?;
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        let mut note = |delta: git2::DiffDelta, hunk: git2::DiffHunk| {
            let (start, count) = (hunk.new_start() as usize, hunk.new_lines() as usize);
            if let Some(path) = delta.new_file().path().filter(|_| count > 0) {
                lines.entry(from_project(&self.prefix, path)).or_default().push(start..=start + count - 1);
            }
            true
        };
        diff.foreach(&mut |_, _| true, None, Some(&mut note), None).map_err(failed)?;
        Ok(lines)
    }

    fn commit(&self, name: &str) -> Result<Commit<'_>> {
        let commit = self.repository.revparse_single(name).and_then(|object| object.peel_to_commit());
        commit.map_err(|cause| {
            Error::usage(format_args!("`{name}` is no commit: {}{}", cause.message(), self.shallow_help()))
        })
    }

    fn renames<'r>(&self, diff: std::result::Result<Diff<'r>, git2::Error>) -> Result<Diff<'r>> {
        let mut diff = diff.map_err(failed)?;
        diff.find_similar(Some(git2::DiffFindOptions::new().renames(true).for_untracked(true))).map_err(failed)?;
        Ok(diff)
    }

    fn text(&self, tree: &Tree, path: &Path) -> Option<String> {
        let entry = tree.get_path(path).ok().filter(|entry| entry.filemode() != i32::from(FileMode::Link))?;
        String::from_utf8(self.repository.find_blob(entry.id()).ok()?.content().to_vec()).ok()
    }

    fn shallow_help(&self) -> &'static str {
        if self.repository.is_shallow() { "\nhelp: this clone is shallow: run `git fetch --unshallow`" } else { "" }
    }
}

fn failed(cause: git2::Error) -> Error {
    Error::usage(format_args!("cannot read the git history: {}", cause.message()))
}
