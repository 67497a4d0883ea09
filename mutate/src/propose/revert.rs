//! Turns a past fix into a mutant of today's code.

use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::infer::{Inference, Planner, Step, counterpart, differ_in_declarations, infer};
use super::proposal::{Proposal, patch};
use crate::config::{Change, Config, Edit};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::files::normalize;
use crate::git::changes::{History, Revision};
use crate::language::syntaxes;
use crate::mutation::SourcePath;
use crate::patch::Sources;
use crate::patch::parsed::{ParsedFile, Scope};
use crate::patch::program::Program;
use crate::patch::rule::Rule;
use crate::syntax::{ItemPath, with_deep_stack};

/// A mutant that undoes `commit`. An edit that today's code does not match is still there, and makes it stale.
pub(crate) fn revert(config: &Config, sources: &Sources, commit: &str, patch_path: PathBuf) -> Result<Proposal> {
    with_deep_stack(|| undo(config, sources, commit, patch_path))
}

fn undo(config: &Config, sources: &Sources, commit: &str, patch_path: PathBuf) -> Result<Proposal> {
    let history = History::open(&config.root)?;
    let fix = history.fix(commit)?;
    let (parsed, mut beyond_bodies): (Vec<_>, Vec<_>) = fix
        .files
        .iter()
        .filter(|file| is_source(config, sources, file))
        .partition(|file| syntaxes::of(&file.path).is_some());
    let today = if parsed.is_empty() { &Program::new(Vec::new()) } else { sources.program()? };
    let mut reverter =
        Reverter { history: &history, commit: &fix.id, today, planner: Planner::default(), notes: Vec::new() };
    let mut edits = Vec::new();
    for revision in parsed {
        let [fixed, broken] = [&revision.after, &revision.before].map(|text| reverter.version(&revision.path, text));
        let Some((fixed, broken)) = fixed.zip(broken) else {
            beyond_bodies.push(revision);
            continue;
        };
        for Inference { scope, steps } in infer(&fixed, &broken) {
            for step in steps.iter().filter(|step| !step.needs_declaration) {
                edits.push(reverter.carry(step, scope)?);
            }
        }
        if differ_in_declarations(&fixed, &broken) {
            beyond_bodies.push(revision);
        }
    }
    let mut notes = reverter.notes;
    notes.dedup();
    let change = if !edits.is_empty() {
        let kept =
            |file: &&Revision| format!("what the fix did to {} outside the bodies of items stays", file.path.display());
        notes.extend(beyond_bodies.iter().map(kept));
        Change::Edits(edits)
    } else if !beyond_bodies.is_empty() {
        notes.push("the fix changed the body of no item, so it is undone by a patch".to_owned());
        patch(patch_path, beyond_bodies.iter().map(|file| (file.path.as_path(), &*file.after, &*file.before)))
    } else {
        return Err(
            Diagnostic::new(format!("`{commit}` edits no code in `sources`, test code and layout aside")).into()
        );
    };
    Ok(Proposal { change, origin: Some(fix.id), notes })
}

/// Whether a file is among today's sources, or would be if it were still there.
fn is_source(config: &Config, sources: &Sources, file: &Revision) -> bool {
    let path = SourcePath::Project(file.path.clone());
    if config.root.join(&file.path).exists() {
        return sources.contains(&path) && !sources.is_test_file(&path);
    }
    let is_test = file.path.with_extension("").iter().any(|part| part == "tests" || part == "test");
    let had_neighbours = sources.paths().any(|source| source.relative().starts_with(file.path.with_extension("")));
    !is_test && (had_neighbours || config.sources.iter().any(|source| file.path.starts_with(normalize(source))))
}

/// Carries steps that were made at a commit forward to today's code.
struct Reverter<'c> {
    history: &'c History,
    commit: &'c str,
    today: &'c Program,
    planner: Planner,
    notes: Vec<String>,
}

impl<'c> Reverter<'c> {
    /// `text` as an earlier version of the file at `path`.
    fn version(&self, path: &Path, text: &str) -> Option<Arc<ParsedFile>> {
        let path = SourcePath::Project(path.to_owned());
        let module = self.today.file(&path).map_or(vec![], |file| file.module.clone());
        ParsedFile::parse(path, module, text.into()).map(Arc::new)
    }

    /// One of today's files as it was at the commit, if it was there.
    fn earlier(&self, file: &ParsedFile) -> Option<Arc<ParsedFile>> {
        let (path, text) = self.history.texts(self.commit, iter::once(file.path.relative())).ok()?.pop()?;
        self.version(path, &text)
    }

    /// The edit that takes `step`, which was made in the item `then`. If nothing matches, it says what was sought.
    fn carry(&mut self, step: &Step, then: Scope) -> Result<Edit> {
        let (today, successor) = (self.today, self.successor(then));
        // A whole body matches anything, and would undo all later work with the fix.
        if step.drafts[0].find.is_none() && successor.is_some_and(|successor| !successor.tree().same(then.tree())) {
            let title = format!("the fix replaced all of `{}`, which has changed since", then.item.path.name());
            return Err(Diagnostic::new(title)
                .help(format!("before the fix it was:\n{}", step.drafts[0].replace))
                .into());
        }
        if let Some(edit) = successor.and_then(|successor| self.planner.edit_for(step, successor, today)) {
            return Ok(edit);
        }
        if let Some(edit) = self.new_home(step, then).and_then(|home| self.planner.edit_for(step, home, today)) {
            self.notes.push(format!("code that was in `{}` is now in {}", then.item.path.name(), edit.scope()));
            return Ok(edit);
        }
        let address = successor.map_or_else(|| today.address(then), |successor| today.address(successor));
        Ok(step.drafts[0].at(address))
    }

    /// What the item `then` is today: the one at its path, or else the only namesake that has appeared since.
    fn successor(&self, then: Scope) -> Option<Scope<'c>> {
        let file = self.today.file(&then.file.path);
        file.and_then(|file| counterpart(then, file)).or_else(|| {
            let is_new =
                |scope: &Scope| self.earlier(scope.file).is_none_or(|file| counterpart(*scope, &file).is_none());
            let namesakes =
                self.today.bodies().scopes().filter(|scope| scope.item.path.name() == then.item.path.name());
            let namesakes: Vec<_> = namesakes.filter(is_new).collect();
            let spellings = then.item.path.spellings();
            let named =
                |path: &ItemPath| only(namesakes.iter().copied().filter(|scope| path.names(&scope.item.path.0)));
            spellings.iter().rev().find_map(named).or_else(|| only(namesakes))
        })
    }

    /// The only item that has gained the code of `step` since. One that had such code already is a mere lookalike.
    fn new_home(&self, step: &Step, then: Scope) -> Option<Scope<'c>> {
        step.drafts.iter().filter(|draft| draft.find.is_some()).find_map(|draft| {
            let edit = draft.at(Edit::default());
            let rule = Rule::new(&edit, then.file.syntax).ok()?;
            let home = only(rule.sites(self.today).ok()?)?.scope;
            let count_in = |file: &ParsedFile| rule.sites_in(file.bodies()).map_or(usize::MAX, |sites| sites.len());
            let had_it =
                home.file.path != then.file.path && self.earlier(home.file).is_some_and(|file| count_in(&file) > 0);
            (count_in(then.file) == 1 && !had_it).then_some(home)
        })
    }
}

fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}
