//! The code that may be mutated, read once for all mutants.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::edit::{self, Rule};
use super::files::{self, RustFile, RustFiles, SourceFile};
use crate::build::{Dependency, locked_dependencies};
use crate::config::{Change, Config, Mutant, Patch};
use crate::diagnostic::{Diagnostic, line_at};
use crate::error::{Error, Result};
use crate::language::text::diff::{Diff, FileDiff};
use crate::mutation::{FileChange, Mutation, SourcePath, Stale};
use crate::syntax::with_deep_stack;

/// The files of a project's `sources` and `dependencies`.
#[derive(Debug)]
pub struct Sources {
    root: PathBuf,
    files: BTreeMap<SourcePath, SourceFile>,
    rust: RustFiles,
    dependencies: Vec<Dependency>,
    restored: BTreeMap<PathBuf, Arc<str>>,
}

impl Sources {
    /// Reads the sources, and refuses a config with a malformed mutant.
    pub fn load(config: &Config) -> Result<Self> {
        Self::load_restoring(config, BTreeMap::new())
    }

    /// Reads the sources as if the files in `restored` had the text given there.
    pub(crate) fn load_restoring(config: &Config, restored: BTreeMap<PathBuf, Arc<str>>) -> Result<Self> {
        let dependencies = locked_dependencies(config)?;
        let mut files = BTreeMap::new();
        for path in files::project_files(config)? {
            let file = SourceFile::new(&config.root, &path).with_text(restored.get(&path));
            files.insert(SourcePath::Project(path), file);
        }
        for Dependency { name, folder, .. } in &dependencies {
            let library = if folder.join("src").is_dir() { "src" } else { "" };
            for path in files::files_under(folder, Path::new(library)) {
                files.insert(
                    SourcePath::Dependency { name: name.clone(), path: path.clone() },
                    SourceFile::new(folder, &path),
                );
            }
        }
        let rust =
            with_deep_stack(|| match config.mutants.par_iter().find_map_first(|mutant| check_form(mutant).err()) {
                Some(fault) => Err(fault),
                None => Ok(RustFiles::read(&files)),
            })?;
        let sources = Self { root: config.root.clone(), files, rust, dependencies, restored };
        // A diff needs no parser, so it also serves code that ours cannot read.
        if config.mutants.iter().any(|mutant| !mutant.change.edits().is_empty()) {
            sources.rust_files()?;
        }
        Ok(sources)
    }

    /// Every file that may be mutated.
    pub fn paths(&self) -> impl Iterator<Item = &SourcePath> {
        self.files.keys()
    }

    /// Whether the file at `path` may be mutated.
    pub fn contains(&self, path: &SourcePath) -> bool {
        self.files.contains_key(path)
    }

    /// Whether a line, from 1, of the unmutated file at `path` is in the sources and is not test code.
    pub fn is_mutable(&self, path: &SourcePath, line: usize) -> bool {
        let is_test = |file: &RustFile| {
            file.tests
                .iter()
                .any(|test| (line_at(&file.text, test.start)..=line_at(&file.text, test.end)).contains(&line))
        };
        self.contains(path)
            && !self.is_test_file(path)
            && !self.rust.files.iter().any(|file| file.path == *path && is_test(file))
    }

    /// Whether only tests use the file at `path`.
    pub(crate) fn is_test_file(&self, path: &SourcePath) -> bool {
        self.rust.test_only.contains(path)
    }

    /// The unmutated text of the file at `path`, if it is a text file among the sources.
    pub(crate) fn text(&self, path: &SourcePath) -> Option<Arc<str>> {
        self.files.get(path)?.text().ok()
    }

    /// The locked packages that `dependencies` names.
    pub fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    /// The files whose unmutated text is not the one on disk, where the user has planted a defect to be added.
    pub fn restored(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.restored.iter().map(|(path, text)| (path.as_path(), &**text))
    }

    /// The Rust files that are not test code, unless one does not parse.
    pub(crate) fn rust_files(&self) -> Result<&[RustFile]> {
        match &self.rust.broken {
            Some(fault) => Err(Error::Baseline(fault.to_string())),
            None => Ok(&self.rust.files),
        }
    }

    /// Refuses a mutant that no sources could make right.
    pub(crate) fn check_form(mutant: &Mutant) -> Result<()> {
        Ok(with_deep_stack(|| check_form(mutant))?)
    }

    /// What `mutant` does to the sources.
    pub fn apply(&self, mutant: &Mutant) -> std::result::Result<Mutation, Stale> {
        match &mutant.change {
            Change::Edits(edits) => with_deep_stack(|| edit::apply(&self.rust.files, edits))
                .map_err(|(edit, miss)| Stale(miss.explain(mutant, edit).helps(&self.rust.skipped))),
            Change::Patch(patch) => self.apply_patch(patch).map_err(|label| {
                let verdict = if patch.place.is_some() { "no longer applies" } else { "does not apply" };
                let title = format!("mutant `{}` {verdict}", mutant.name);
                Stale(Diagnostic::new(title).at(patch.place.as_ref(), label))
            }),
        }
    }

    /// What each of `mutants` does to the sources, worked out in parallel.
    pub fn apply_all(&self, mutants: &[&Mutant]) -> Vec<std::result::Result<Mutation, Stale>> {
        with_deep_stack(|| mutants.par_iter().map(|mutant| self.apply(mutant)).collect())
    }

    fn apply_patch(&self, patch: &Patch) -> std::result::Result<Mutation, String> {
        let mut changes = BTreeMap::<&SourcePath, FileChange>::new();
        for diff in Diff::new(&patch.text).files()? {
            let (path, file) = self.patched_file(&diff)?;
            let original = file.text().map_err(|cause| format!("cannot read {path}: {cause}"))?;
            let splices = diff.splices(&original).map_err(|fault| format!("in {path}, {fault}"))?;
            let change =
                changes.entry(path).or_insert(FileChange { path: path.clone(), original, splices: Vec::new() });
            change.splices.extend(splices);
            change.splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
            if change.splices.array_windows().any(|[a, b]| a.range.end > b.range.start) {
                return Err(format!("in {path}, two hunks change the same lines"));
            }
        }
        let files: Vec<_> = changes.into_values().filter(FileChange::changes_something).collect();
        if files.is_empty() { Err("the diff changes nothing".to_owned()) } else { Ok(Mutation { files }) }
    }

    /// The source file that `diff` is about.
    fn patched_file(&self, diff: &FileDiff) -> std::result::Result<(&SourcePath, &SourceFile), String> {
        let name = diff.name();
        if diff.creates_or_deletes() {
            return Err(format!("the diff creates or deletes {name}, and a mutant can only change files"));
        }
        let find = |path: &PathBuf| {
            let in_dependency = |Dependency { name, .. }: &Dependency| SourcePath::Dependency {
                name: name.clone(),
                path: path.strip_prefix(name).unwrap_or(path).to_owned(),
            };
            let mut candidates =
                [SourcePath::Project(path.clone())].into_iter().chain(self.dependencies.iter().map(in_dependency));
            candidates.find_map(|candidate| self.files.get_key_value(&candidate))
        };
        for paths in diff.paths() {
            if let Some(found) = paths.iter().find_map(find) {
                return Ok(found);
            }
            // Stripping more folders could only lead to a namesake. Two names are two copies, which may be anywhere.
            if let [path] = &paths[..]
                && path.is_relative()
                && self.root.join(path).is_file()
            {
                return Err(format!("the diff changes {}, which is outside `sources`", path.display()));
            }
        }
        Err(format!("the diff changes {name}, which is no file of `sources`"))
    }
}

fn check_form(mutant: &Mutant) -> std::result::Result<(), Diagnostic> {
    match &mutant.change {
        Change::Edits(edits) => {
            edits.iter().try_for_each(|edit| Rule::new(edit).map(drop).map_err(|miss| miss.explain(mutant, edit)))
        }
        Change::Patch(patch) => Diff::new(&patch.text).files().map(drop).map_err(|cause| {
            let label = format!("{} is not a unified diff: {cause}", patch.path.display());
            Diagnostic::new(format!("mutant `{}` is malformed", mutant.name)).at(patch.place.as_ref(), label)
        }),
    }
}
