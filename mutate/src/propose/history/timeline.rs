//! A line of commits up to the working tree, read as far as it is needed.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::comparison::Comparison;
use super::place::Place;
use crate::error::Result;
use crate::format::plain_lines;
use crate::git::changes::{CommitId, History, Revision, Version};
use crate::language::syntaxes;
use crate::language::text::merge::merge;
use crate::mutation::SourcePath;
use crate::patch::Sources;
use crate::patch::parsed::ParsedFile;
use crate::syntax::{Module, Source};

/// Steps are numbered backwards: step 0 leads from the newest commit to the working tree.
pub(crate) struct Timeline<'a> {
    history: &'a History,
    root: &'a Path,
    sources: &'a Sources,
    /// Those of today's sources. No other file is read.
    extensions: HashSet<Option<OsString>>,
    /// The newest first.
    commits: Vec<CommitId>,
    steps: Vec<OnceCell<Step>>,
    texts: RefCell<HashMap<Version, Option<Arc<str>>>>,
    parsed: RefCell<HashMap<Version, Option<Arc<ParsedFile>>>>,
    modules: RefCell<HashMap<PathBuf, Option<Module>>>,
}

/// What one commit changed.
pub(crate) struct Step {
    /// None for the working tree.
    commit: Option<CommitId>,
    pub revisions: Vec<Revision>,
    /// Of the bodies, and of the declarations.
    comparisons: [OnceCell<Comparison>; 2],
}

impl Step {
    pub fn name(&self) -> String {
        self.commit.map_or("an uncommitted change".to_owned(), |commit| format!("commit {commit:.7}"))
    }

    fn revision_of(&self, path: &Path) -> Option<&Revision> {
        self.revisions.iter().find(|revision| revision.before.as_ref().is_some_and(|before| before.path == path))
    }
}

impl<'a> Timeline<'a> {
    pub fn new(history: &'a History, root: &'a Path, sources: &'a Sources, commits: Vec<CommitId>) -> Self {
        Self {
            history,
            root,
            sources,
            extensions: sources.paths().map(|path| path.relative().extension().map(OsString::from)).collect(),
            steps: commits.iter().map(|_| OnceCell::new()).collect(),
            commits,
            texts: RefCell::default(),
            parsed: RefCell::default(),
            modules: RefCell::default(),
        }
    }

    /// The same stretch of time as a single step.
    pub fn squashed(&self) -> Self {
        Self::new(self.history, self.root, self.sources, Vec::from_iter(self.commits.last().copied()))
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn step(&self, at: usize) -> Result<&Step> {
        if let Some(step) = self.steps[at].get() {
            return Ok(step);
        }
        let commit = at.checked_sub(1).map(|newer| self.commits[newer]);
        let mut revisions = self.history.revisions(self.commits[at], commit)?;
        let is_code = |version: &Version| self.extensions.contains(&version.path.extension().map(OsString::from));
        revisions.retain(|revision| revision.before.iter().chain(&revision.after).any(is_code));
        Ok(self.steps[at].get_or_init(|| Step { commit, revisions, comparisons: Default::default() }))
    }

    pub fn text(&self, version: &Version) -> Option<Arc<str>> {
        let read = || Some(plain_lines(&self.history.read(version)?).into());
        self.texts.borrow_mut().entry(version.clone()).or_insert_with(read).clone()
    }

    /// Whether the file at `path` had `text` in it before the step `at`.
    pub fn had(&self, at: usize, path: &Path, text: &str) -> bool {
        let texts = self.history.texts(&self.commits[at].to_string(), [path].into_iter());
        texts.is_ok_and(|texts| texts.iter().any(|(_, whole)| whole.contains(text)))
    }

    /// Whether `path` is among today's sources, or is gone.
    pub fn may_have_been_source(&self, path: &Path) -> bool {
        self.sources.contains(&SourcePath::Project(path.to_owned())) || !self.root.join(path).exists()
    }

    /// `version` as items, unless it has no syntax, does not parse or holds only tests.
    pub fn parse(&self, version: &Version) -> Option<Arc<ParsedFile>> {
        let parse = || {
            let module = self.module(&version.path).filter(|module| !module.is_test_only)?;
            ParsedFile::parse(SourcePath::Project(version.path.clone()), module.names, self.text(version)?)
                .map(Arc::new)
        };
        self.parsed.borrow_mut().entry(version.clone()).or_insert_with(parse).clone()
    }

    /// The module that a file at `path` is today, or would be.
    fn module(&self, path: &Path) -> Option<Module> {
        let find = || {
            if let Some(today) = self.sources.program().file(&SourcePath::Project(path.to_owned())) {
                return Some(Module { names: today.module.clone(), is_test_only: false, is_unused: false });
            }
            let source = Source { location: &self.root.join(path), top: self.root, text: "" };
            Some(syntaxes::of(path)?.modules(&[source]).pop()?.0)
        };
        self.modules.borrow_mut().entry(path.to_owned()).or_insert_with(find).clone()
    }

    /// What `step` did to bodies, or else to `declarations`.
    pub fn compare<'s>(&self, step: &'s Step, declarations: bool) -> &'s Comparison {
        step.comparisons[usize::from(declarations)].get_or_init(|| {
            let sides =
                |revision: &Revision| [&revision.before, &revision.after].map(|side| self.parse(side.as_ref()?));
            Comparison::new(step.revisions.iter().map(sides).collect(), declarations)
        })
    }

    /// Whether `step` changes the file of `place`, or may rename something in the `code` that is written for it.
    pub fn concerns(&self, step: &Step, place: &Place, code: &str) -> bool {
        let loses_all = |word| self.counts(step, word).any(|[before, after]| before > 0 && after == 0);
        step.revision_of(place.file.path.relative()).is_some() || words(code).any(loses_all)
    }

    /// Whether `step` renames anything that was called `name`.
    pub fn renames(&self, step: &Step, name: &str) -> bool {
        // Counting words is far quicker than parsing.
        self.counts(step, name).any(|[before, after]| after < before) && self.compare(step, false).renames(name)
    }

    /// How often each file that `step` changes has `word`, before and after.
    fn counts(&self, step: &Step, word: &str) -> impl Iterator<Item = [usize; 2]> {
        let count = move |side: &Option<Version>| {
            let text = side.as_ref().and_then(|version| self.text(version)).unwrap_or_default();
            let is_whole = |(at, _): &(usize, &str)| {
                !text[..*at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word)
            };
            text.match_indices(word).filter(is_whole).count()
        };
        step.revisions.iter().map(move |Revision { before, after }| [before, after].map(count))
    }

    /// Carries a change of text from the file at `path`, as it was before the step `from`, to the working tree.
    /// Returns today's path and the mutated text, or else the step that changed the same words.
    pub fn carry_text(
        &self,
        from: usize,
        path: &Path,
        mutated: String,
    ) -> Result<std::result::Result<(PathBuf, String), &Step>> {
        let (mut path, mut mutated) = (path.to_owned(), mutated);
        for at in (0..=from).rev() {
            let step = self.step(at)?;
            let Some(Revision { before: Some(before), after }) = step.revision_of(&path) else { continue };
            let merged = after.as_ref().and_then(|after| {
                Some((after.path.clone(), merge(&self.text(before)?, &mutated, &self.text(after)?)?))
            });
            let Some(merged) = merged else { return Ok(Err(step)) };
            (path, mutated) = merged;
        }
        Ok(Ok((path, mutated)))
    }

    /// Where the file at `path` before the step `from` is today, or was last.
    pub fn latest_path(&self, from: usize, path: &Path) -> Result<PathBuf> {
        (0..=from).rev().try_fold(path.to_owned(), |path, at| {
            let after = self.step(at)?.revision_of(&path).and_then(|revision| revision.after.as_ref());
            Ok(after.map_or(path, |after| after.path.clone()))
        })
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}
