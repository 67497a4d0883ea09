//! Infers the edits that turn one version of a file into another.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use super::difference::differences;
use super::draft::{Draft, overlap};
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
    /// Whether it cannot build unless a signature or a struct changes with it.
    pub needs_declaration: bool,
}

/// The changes to each body that both versions have, test code aside.
pub(super) fn infer<'f>(old: &'f Arc<ParsedFile>, new: &ParsedFile) -> Vec<Inference<'f>> {
    let program = Program::new(vec![old.clone()]);
    let outermost = old.bodies().filter(|scope| !scope.item.is_nested);
    let pairs = outermost.filter_map(|scope| Some((scope, counterpart(scope, new)?)));
    let changed = pairs.filter(|(old, new)| old.body() != new.body() && !old.tree().same(new.tree()));
    let whole = |new| vec![Step { drafts: vec![Draft::whole_body(new)], needs_declaration: false }];
    changed
        .map(|(old, new)| Inference { scope: old, steps: steps(&program, old, new).unwrap_or_else(|| whole(new)) })
        .collect()
}

/// The same item in another version of its file. Items with the same path pair up in order.
pub(super) fn counterpart<'o>(scope: Scope, other: &'o ParsedFile) -> Option<Scope<'o>> {
    let namesakes = scope.file.bodies().filter(|other| other.item.path == scope.item.path);
    let rank = namesakes.take_while(|other| !other.is(scope)).count();
    other.bodies().filter(|other| other.item.path == scope.item.path).nth(rank)
}

/// The smallest steps from `old` to `new`, if making them gives exactly `new`.
fn steps(program: &Program, old: Scope, new: Scope) -> Option<Vec<Step>> {
    let differences = differences(old, new)?;
    let step = |at: usize| {
        let others = differences.iter().enumerate().filter(|(other, _)| *other != at);
        let drafts = differences[at].drafts(old, &others.filter_map(|(_, other)| other.range()).collect::<Vec<_>>());
        (!drafts.is_empty()).then_some(Step { drafts, needs_declaration: differences[at].needs_declaration })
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
