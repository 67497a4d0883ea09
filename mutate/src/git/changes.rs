//! What a commit, a branch or the working tree changed.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use git2::{Commit, Diff, DiffFile, DiffOptions, FileMode, Oid, Repository, Tree};

use super::repository::{from_project, open};
use crate::error::{Error, Result};
use crate::files::normalize;

/// The repository around a project. All paths are relative to the project's root.
pub(crate) struct History {
    repository: Repository,
    /// The project's root, relative to the repository's.
    prefix: PathBuf,
    root: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct CommitId(Oid);

impl Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_string())
    }
}

/// One file on both sides of a change. It is missing on one side if the change creates or deletes it.
pub(crate) struct Revision {
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// A file as it was at some time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Version {
    pub path: PathBuf,
    /// None in the working tree.
    content: Option<Oid>,
}

impl History {
    pub fn open(root: &Path) -> Result<Self> {
        let (repository, prefix) = open(root).map_err(|cause| {
            Error::usage(format_args!(
                "this needs the project's git history, which cannot be read: {}",
                cause.message()
            ))
        })?;
        Ok(Self { repository, prefix, root: root.to_owned() })
    }

    /// The text at `commit` of each of `paths` that is a text file there.
    pub fn texts<'p>(&self, commit: &str, paths: impl Iterator<Item = &'p Path>) -> Result<Vec<(&'p Path, String)>> {
        let tree = self.commit(commit)?.tree().map_err(failed)?;
        Ok(paths.filter_map(|path| Some((path, self.text(&tree, &normalize(self.prefix.join(path)))?))).collect())
    }

    /// Whether `HEAD` has any of `paths`.
    pub fn tracks<'p>(&self, mut paths: impl Iterator<Item = &'p Path>) -> bool {
        let tree = self.commit("HEAD").ok().and_then(|head| head.tree().ok());
        tree.is_some_and(|tree| paths.any(|path| tree.get_path(&normalize(self.prefix.join(path))).is_ok()))
    }

    /// The first parent of the commit `name`, and that commit.
    pub fn with_parent(&self, name: &str) -> Result<[CommitId; 2]> {
        let commit = self.commit(name)?;
        let parent = commit.parent(0).map_err(|_| {
            Error::usage(format_args!("`{name}` has no parent to compare it with{}", self.shallow_help()))
        })?;
        Ok([parent.id(), commit.id()].map(CommitId))
    }

    /// `HEAD` and its line of first parents.
    pub fn ancestors(&self) -> impl Iterator<Item = CommitId> {
        iter::successors(self.commit("HEAD").ok(), |commit| commit.parent(0).ok()).map(|commit| CommitId(commit.id()))
    }

    /// A line of commits from `HEAD` back to `oldest`; just `oldest` if it is on another branch.
    pub fn ancestors_to(&self, oldest: CommitId) -> Vec<CommitId> {
        let leads_there = |commit: &Commit| self.repository.graph_descendant_of(commit.id(), oldest.0).unwrap_or(false);
        let parent = |commit: &Commit<'_>| {
            let parents = commit.parent_ids().filter_map(|id| self.repository.find_commit(id).ok());
            let mut parents = parents.take_while(|parent| parent.id() != oldest.0);
            // Only at a merge is there a way to choose, and asking is slow.
            if commit.parent_count() == 1 { parents.next() } else { parents.find(leads_there) }
        };
        let newer = iter::successors(self.commit("HEAD").ok().filter(leads_there), parent);
        newer.map(|commit| CommitId(commit.id())).chain([oldest]).collect()
    }

    /// The plain files that differ between `from` and `to`, or else the working tree.
    pub fn revisions(&self, from: CommitId, to: Option<CommitId>) -> Result<Vec<Revision>> {
        let tree =
            |commit: CommitId| self.repository.find_commit(commit.0).and_then(|commit| commit.tree()).map_err(failed);
        let (before, mut options) = (tree(from)?, DiffOptions::new());
        options.include_untracked(true).recurse_untracked_dirs(true).ignore_submodules(true);
        let diff = self.renames(match to {
            Some(to) => self.repository.diff_tree_to_tree(Some(&before), Some(&tree(to)?), None),
            None => self.repository.diff_tree_to_workdir_with_index(Some(&before), Some(&mut options)),
        })?;
        let version = |file: DiffFile, is_committed: bool| {
            let is_plain = file.exists() && !matches!(file.mode(), FileMode::Link | FileMode::Commit);
            let path = from_project(&self.prefix, file.path().filter(|_| is_plain)?);
            Some(Version { path, content: is_committed.then(|| file.id()) })
        };
        let revision = |delta: git2::DiffDelta| Revision {
            before: version(delta.old_file(), true),
            after: version(delta.new_file(), to.is_some()),
        };
        Ok(diff.deltas().map(revision).collect())
    }

    /// The text of `version`, if it is text.
    pub fn read(&self, version: &Version) -> Option<String> {
        match version.content {
            Some(id) => String::from_utf8(self.repository.find_blob(id).ok()?.content().to_vec()).ok(),
            None => fs::read_to_string(self.root.join(&version.path)).ok(),
        }
    }

    /// The lines of the working tree, from 1, that are new since it parted from `base`.
    pub fn lines_since(&self, base: &str) -> Result<BTreeMap<PathBuf, Vec<RangeInclusive<usize>>>> {
        let fork = self
            .repository
            .merge_base(self.commit(base)?.id(), self.commit("HEAD")?.id())
            .map_err(|_| Error::usage(format_args!("`{base}` shares no history with HEAD{}", self.shallow_help())))?;
        let tree = self.commit(&fork.to_string())?.tree().map_err(failed)?;
        let mut options = DiffOptions::new();
        options
            .ignore_submodules(true)
            .context_lines(0)
            .ignore_whitespace_eol(true)
            .show_untracked_content(true)
            .recurse_untracked_dirs(true);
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
