//! Turns a past fix into a mutant of today's code.

mod bodies;

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::history::Timeline;
use super::infer::{changed_bodies, differ_in_declarations};
use super::proposal::{Proposal, patch};
use crate::config::{Change, Config, Patch};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::git::changes::{History, Revision, Version};
use crate::language::syntaxes;
use crate::language::text::merge::merge;
use crate::language::text::test_files::{is_code_path, is_test_path};
use crate::mutation::{SourcePath, Splice, spliced};
use crate::patch::Sources;
use crate::patch::parsed::ParsedFile;
use crate::syntax::layout::with_its_lines;
use crate::syntax::with_deep_stack;

/// A mutant that undoes `commit`. An edit that today's code does not match is still there, and makes it stale.
pub(crate) fn revert(config: &Config, sources: &Sources, commit: &str, patch_path: PathBuf) -> Result<Proposal> {
    with_deep_stack(|| {
        let history = History::open(&config.root)?;
        let [parent, fix] = history.with_parent(commit)?;
        let timeline = Timeline::new(&history, &config.root, sources, history.ancestors_to(fix));
        let mut reverter = Reverter { config, sources, timeline: &timeline, notes: Vec::new() };
        let change = reverter.undo(history.revisions(parent, Some(fix))?, patch_path)?.ok_or_else(|| {
            Diagnostic::new(format!("`{commit}` edits no code in `sources`, test code and layout aside"))
        })?;
        reverter.notes.dedup();
        Ok(Proposal { change, origin: Some(fix.to_string()), notes: reverter.notes })
    })
}

struct Reverter<'a> {
    config: &'a Config,
    sources: &'a Sources,
    /// From the fix to today.
    timeline: &'a Timeline<'a>,
    notes: Vec<String>,
}

/// A file whose fix is undone as text.
struct TextFix {
    path: PathBuf,
    broken: String,
}

impl Reverter<'_> {
    fn undo(&mut self, revisions: Vec<Revision>, patch_path: PathBuf) -> Result<Option<Change>> {
        let (mut parts, mut texts, mut declarations) = (Vec::new(), Vec::new(), Vec::new());
        for Revision { before, after } in revisions {
            let Some((broken, fixed)) = before.zip(after) else { continue };
            if !self.is_source(&fixed)? {
                continue;
            }
            let broken = self.timeline.text(&broken).unwrap_or_default();
            let parsed = self.timeline.parse(&fixed).and_then(|fixed| Some((fixed.with_text(&broken)?, fixed)));
            match parsed {
                Some((broken, file)) => {
                    parts.extend(
                        changed_bodies(&file, &broken).flat_map(|(fixed, broken)| bodies::parts(&file, fixed, broken)),
                    );
                    if differ_in_declarations(&file, &broken) {
                        declarations
                            .extend(with_tests_of(&file, &broken).map(|broken| TextFix { path: fixed.path, broken }));
                    }
                }
                None if self.timeline.text(&fixed).is_some_and(|fixed| fixed != broken) => {
                    texts.push(TextFix { path: fixed.path, broken: broken.to_string() })
                }
                None => {}
            }
        }
        // Data that changes along with code is most likely what the fix's tests expect.
        if !parts.is_empty() || !declarations.is_empty() || texts.iter().any(|file| is_code_path(&file.path)) {
            let data = texts.extract_if(.., |file| !is_code_path(&file.path));
            self.notes.extend(
                data.map(|file| format!("what the fix did to {} stays, since it is not code", file.path.display())),
            );
        }
        if parts.is_empty() && texts.is_empty() {
            self.notes
                .extend((!declarations.is_empty()).then(|| "the fix changed no body, so a patch undoes it".to_owned()));
            texts.append(&mut declarations);
        }
        let kept =
            |file: &TextFix| format!("what the fix did to {} outside the bodies of items stays", file.path.display());
        self.notes.extend(declarations.iter().map(kept));
        let edits = if parts.is_empty() {
            Vec::new()
        } else {
            bodies::edits(self.timeline, self.sources.program(), &parts, &mut self.notes)?
        };
        Ok(Change::new(self.patch(texts, patch_path)?, edits))
    }

    /// Whether a file is among today's sources and is no test, or may have gone into one that is.
    fn is_source(&self, version: &Version) -> Result<bool> {
        let path = self.timeline.latest_path(self.timeline.len() - 1, &version.path)?;
        if self.config.root.join(&path).exists() {
            let path = SourcePath::Project(path);
            return Ok(self.sources.contains(&path) && !self.sources.is_test_file(&path));
        }
        Ok(!is_test_path(&path) && syntaxes::of(&path).is_some() && self.timeline.parse(version).is_some())
    }

    fn patch(&self, fixes: Vec<TextFix>, patch_path: PathBuf) -> Result<Option<Patch>> {
        let mut files = Vec::new();
        for TextFix { path, broken } in fixes {
            let carried = self.timeline.carry_text(self.timeline.len() - 1, &path, broken)?;
            let (path, mutated) = carried.map_err(|step| changed_since(&path, &step.name()))?;
            files.extend(self.sources.text(&SourcePath::Project(path.clone())).map(|text| (path, text, mutated)));
        }
        let patch =
            patch(patch_path, files.iter().map(|(path, text, mutated)| (path.as_path(), &**text, mutated.as_str())));
        Ok(Some(patch).filter(|patch| !patch.text.is_empty()))
    }
}

fn changed_since(path: &Path, commit: &str) -> Diagnostic {
    Diagnostic::new(format!("the fixed lines of {} have changed since, in {commit}", path.display()))
        .help("plant the bug in your editor, and add it with `--from-diff`")
}

/// The text of `broken`, with the test code of `fixed`.
fn with_tests_of(fixed: &ParsedFile, broken: &ParsedFile) -> Option<String> {
    let without_tests = |file: &ParsedFile| {
        let cut = |test: &Range<usize>| Splice { range: with_its_lines(&file.text, test.clone()), text: String::new() };
        spliced(&file.text, 0..file.text.len(), &file.tests.iter().map(cut).collect::<Vec<_>>())
    };
    merge(&without_tests(fixed), &without_tests(broken), &fixed.text)
}
