//! Infers the edits that turn one version of a file into another.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use super::difference::differences;
use super::draft::{Draft, overlap};
use super::history::MutatedFile;
use crate::config::Edit;
use crate::mutation::{SourcePath, spliced};
use crate::patch::edit;
use crate::patch::parsed::{ParsedFile, Scope};
use crate::patch::program::Program;
use crate::syntax::{self, Dialect, Grammar, TokenKind};

/// How one item's body changed.
pub(super) struct Inference<'f> {
    /// The item, in the old version.
    pub scope: Scope<'f>,
    /// Together they reproduce the new version.
    pub steps: Vec<Step>,
}

/// One change within a body.
pub(super) struct Step {
    /// The ways to word it, the best first; never empty.
    pub drafts: Vec<Draft>,
}

/// The changes to each body that both versions have, test code aside.
pub(super) fn infer<'f>(old: &'f Arc<ParsedFile>, new: &ParsedFile) -> Vec<Inference<'f>> {
    let program = Program::new(vec![old.clone()]);
    let whole = |new| vec![Step { drafts: vec![Draft::whole_body(new)] }];
    changed_bodies(old, new)
        .map(|(old, new)| Inference { scope: old, steps: steps(&program, old, new).unwrap_or_else(|| whole(new)) })
        .collect()
}

/// The outermost bodies that both versions have, with other code.
pub(super) fn changed_bodies<'o, 'n>(
    old: &'o ParsedFile,
    new: &'n ParsedFile,
) -> impl Iterator<Item = (Scope<'o>, Scope<'n>)> {
    let outermost = old.bodies().filter(|scope| !scope.item.is_nested);
    let pairs = outermost.filter_map(|scope| Some((scope, counterpart(scope, new)?)));
    pairs.filter(|(old, new)| old.body() != new.body() && !old.tree().same(new.tree()))
}

/// The edits of `program` that make `files`, whose originals are the program's own but for their layout.
pub(super) fn edits_for(program: &Program, files: &[MutatedFile]) -> Option<Vec<Edit>> {
    let (mut edits, mut planner) = (Vec::new(), Planner::default());
    for MutatedFile { original: old, mutated: new } in files {
        for Inference { scope, steps } in infer(old, new) {
            let scope = counterpart(scope, program.file(&old.path)?)?;
            for step in &steps {
                edits.push(planner.edit_for(step, scope, program)?);
            }
        }
    }
    edit::apply(program, &edits).is_ok().then_some(edits)
}

/// The same item in another version of its file. Items with the same path pair up in order.
pub(super) fn counterpart<'o>(scope: Scope, other: &'o ParsedFile) -> Option<Scope<'o>> {
    let is_namesake =
        |other: &Scope| other.item.path == scope.item.path && other.item.grammar() == scope.item.grammar();
    let namesakes = scope.file.scopes().filter(is_namesake);
    let rank = namesakes.take_while(|other| !other.is(scope)).count();
    other.scopes().filter(is_namesake).nth(rank)
}

/// The smallest steps from `old` to `new`, if making them gives exactly `new`.
fn steps(program: &Program, old: Scope, new: Scope) -> Option<Vec<Step>> {
    let differences = differences(old, new)?;
    let step = |at: usize| {
        let others = differences.iter().enumerate().filter(|(other, _)| *other != at);
        let drafts = differences[at].drafts(old, &others.filter_map(|(_, other)| other.range()).collect::<Vec<_>>());
        (!drafts.is_empty()).then_some(Step { drafts })
    };
    let steps: Vec<_> = (0..differences.len()).map(step).collect::<Option<_>>()?;
    let mut planner = Planner::default();
    let edits: Vec<_> = steps.iter().map(|step| planner.edit_for(step, old, program)).collect::<Option<_>>()?;
    let code =
        spliced(&old.file.text, old.item.body.clone(), &edit::apply(program, &edits).ok()?.files.first()?.splices);
    let made = old.file.syntax.parse_code(&code, Grammar::Expression).ok()?;
    syntax::same(&made, slice::from_ref(new.tree())).then_some(steps)
}

/// Turns steps into edits that keep out of each other's way.
#[derive(Default)]
pub(super) struct Planner {
    taken: Vec<(SourcePath, Range<usize>)>,
}

impl Planner {
    /// The best wording of `step` that matches in `scope`.
    pub fn edit_for(&mut self, step: &Step, scope: Scope, program: &Program) -> Option<Edit> {
        let is_free = |range: &Range<usize>| {
            self.taken.iter().all(|(path, taken)| *path != scope.file.path || !overlap(taken, range))
        };
        let (edit, range) =
            step.drafts.iter().filter_map(|draft| draft.edit_for(scope, program)).find(|(_, range)| is_free(range))?;
        self.taken.push((scope.file.path.clone(), range));
        Some(edit)
    }
}

/// Whether two versions differ in more than their bodies and test code: in a signature, a type or an import.
pub(super) fn differ_in_declarations(old: &ParsedFile, new: &ParsedFile) -> bool {
    fn declarations(file: &ParsedFile) -> Vec<TokenKind> {
        let mut skipped: Vec<_> = file.bodies().map(|scope| &scope.item.body).chain(&file.tests).collect();
        skipped.sort_by_key(|range| range.start);
        let mut skipped = skipped.into_iter().peekable();
        let tokens = file.syntax.tokens(&file.text, Dialect::Code).unwrap_or_default().into_iter().filter(|token| {
            while skipped.next_if(|range| range.end <= token.range.start).is_some() {}
            token.kind != TokenKind::Punct(',') && skipped.peek().is_none_or(|range| token.range.start < range.start)
        });
        tokens.map(|token| token.kind).collect()
    }
    declarations(old) != declarations(new)
}
