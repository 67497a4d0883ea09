//! The smallest pieces of code in which two versions of a body differ.

use std::ops::Range;
use std::sync::Arc;
use std::{iter, slice};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::draft::{Draft, overlap};
use super::history::{Place, Rewrite};
use crate::mutation::{Splice, spliced};
use crate::patch::parsed::{ParsedFile, Scope};
use crate::syntax::layout::indentation_at;
use crate::syntax::{self, Form, Kind, Node};

/// A longer `find` is harder to read, and sooner stale, than an `nth`.
const LONG_FIND: usize = 400;
/// Code up to this long reads better as one edit than as several.
const SHORT_LINE: usize = 80;

/// Some neighbouring nodes of the old tree, and the text that takes their place.
#[derive(Clone)]
pub(super) struct Difference<'t> {
    /// From the root down to the parent of the nodes.
    above: Vec<&'t Node>,
    siblings: &'t [Node],
    /// Which of `siblings`; empty for an insertion.
    span: Range<usize>,
    new: String,
    /// Whether it only leaves out arguments or fields, which cannot build unless a declaration changes too.
    pub needs_declaration: bool,
}

/// Where the body of `new` differs from that of `old`; `None` if they have nothing in common.
pub(super) fn differences<'t>(old: Scope<'t>, new: Scope) -> Option<Vec<Difference<'t>>> {
    let mut comparison = Comparison { new_text: &new.file.text, above: Vec::new() };
    match old.item.is_function() {
        true => comparison.below(old.tree(), new.tree()),
        false => comparison.child(slice::from_ref(old.tree()), 0, new.tree()),
    }
}

struct Comparison<'t, 'n> {
    new_text: &'n str,
    above: Vec<&'t Node>,
}

impl<'t> Comparison<'t, '_> {
    fn difference(&self, siblings: &'t [Node], span: Range<usize>, new: &[Node]) -> Difference<'t> {
        let needs_declaration = matches!((&siblings[span.clone()], new), ([old], [new]) if only_drops_parts(old, new));
        let new = syntax::extent(new).map_or("", |range| &self.new_text[range]).to_owned();
        Difference { above: self.above.clone(), siblings, span, new, needs_declaration }
    }

    /// The differences within one child, or else the child as a whole if a pattern can name it.
    fn child(&mut self, siblings: &'t [Node], at: usize, new: &Node) -> Option<Vec<Difference<'t>>> {
        let old = &siblings[at];
        let is_nameable =
            old.form().is_some() && new.form().is_some() || self.above.last().is_some_and(|list| list.is_list());
        match self.below(old, new) {
            Some(inner) if inner.len() < 2 || old.range.len() > SHORT_LINE || !is_nameable => Some(inner),
            _ => is_nameable.then(|| vec![self.difference(siblings, at..at + 1, slice::from_ref(new))]),
        }
    }

    /// The differences strictly within `old`, if all of them can be named there.
    fn below(&mut self, old: &'t Node, new: &Node) -> Option<Vec<Difference<'t>>> {
        if old.same(new) {
            return Some(Vec::new());
        }
        if old.kind != new.kind || !syntax::same(&old.attributes, &new.attributes) {
            return None;
        }
        self.above.push(old);
        let found = if old.is_list() {
            self.list(&old.children, &new.children)
        } else if old.children.len() == new.children.len() {
            let each = new.children.iter().enumerate().map(|(at, new)| self.child(&old.children, at, new));
            each.collect::<Option<Vec<_>>>().map(|each| each.concat())
        } else {
            None
        };
        self.above.pop();
        found
    }

    fn list(&mut self, old: &'t [Node], new: &[Node]) -> Option<Vec<Difference<'t>>> {
        let mut found = Vec::new();
        for (gone, come) in hunks(old, new) {
            // An insertion is worded by way of a neighbour, so it needs one.
            old.first()?;
            if let ([_], [new]) = (&old[gone.clone()], &new[come.clone()]) {
                found.extend(self.child(old, gone.start, new)?);
            } else {
                found.push(self.difference(old, gone, &new[come]));
            }
        }
        Some(found)
    }
}

type Hunk = (Range<usize>, Range<usize>);

/// The runs of `old` that became other runs of `new`. A statement that was only edited is a run by itself.
fn hunks(old: &[Node], new: &[Node]) -> Vec<Hunk> {
    let keys = |nodes: &[Node]| nodes.iter().map(Node::key).collect::<Vec<_>>();
    let mut hunks: Vec<Hunk> = Vec::new();
    for op in capture_diff_slices(Algorithm::Myers, &keys(old), &keys(new))
        .into_iter()
        .filter(|op| op.tag() != DiffTag::Equal)
    {
        let (gone, come) = (op.old_range(), op.new_range());
        // An insertion takes a neighbour with it, which a change on its other side, as in a swap, may need too.
        let joins = |(earlier, _): &mut Hunk| {
            gone.start - earlier.end <= usize::from(earlier.start == earlier.end || gone.is_empty())
        };
        let (first, second) = hunks.pop_if(joins).unwrap_or((gone.clone(), come.clone()));
        hunks.push((first.start..gone.end, second.start..come.end));
    }
    let split = |(mut gone, mut come): Hunk| {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let can_spare = |gone: &Range<usize>, come: &Range<usize>| gone.len() > 1 && !come.is_empty();
        while can_spare(&gone, &come) && resembles(&old[gone.start], &new[come.start], &new[come.clone()]) {
            before.push((gone.start..gone.start + 1, come.start..come.start + 1));
            (gone.start, come.start) = (gone.start + 1, come.start + 1);
        }
        while can_spare(&gone, &come) && resembles(&old[gone.end - 1], &new[come.end - 1], &new[come.clone()]) {
            (gone.end, come.end) = (gone.end - 1, come.end - 1);
            after.push((gone.end..gone.end + 1, come.end..come.end + 1));
        }
        before.into_iter().chain([(gone, come)]).chain(after.into_iter().rev())
    };
    hunks.into_iter().flat_map(split).collect()
}

/// Whether `new` is likely to be `old` edited, and `old` has not just moved to elsewhere among `others`.
fn resembles(old: &Node, new: &Node, others: &[Node]) -> bool {
    let (old_words, new_words) = (old.words(), new.words());
    let ops = capture_diff_slices(Algorithm::Myers, &old_words, &new_words);
    old.kind == new.kind
        && similar::diff_ratio(&ops, old_words.len(), new_words.len()) >= 0.5
        && !others.iter().any(|other| other.same(old))
}

fn only_drops_parts(old: &Node, new: &Node) -> bool {
    let (Some((old_parts, old_head)), Some((new_parts, new_head))) =
        (old.children.split_last(), new.children.split_last())
    else {
        return false;
    };
    let is_struct = |node: &Node| node.children[0].kind == Kind::Path;
    let mut remaining = old_parts.children.iter();
    (old.is(Form::Call) || old.is(Form::MethodCall) || old.form().is_some() && is_struct(old))
        && syntax::same(old_head, new_head)
        && new_parts.children.len() < old_parts.children.len()
        && new_parts.children.iter().all(|part| part.kind != Kind::Punct('.') && remaining.any(|kept| kept.same(part)))
}

impl<'t> Difference<'t> {
    /// The old bytes that change; none for an insertion.
    pub fn range(&self) -> Option<Range<usize>> {
        syntax::extent(&self.siblings[self.span.clone()])
    }

    /// The difference in `scope` of `file` as changes of one node each, so that later code can come between them.
    pub fn rewrites(&self, file: &Arc<ParsedFile>, scope: Scope) -> Option<Vec<Rewrite>> {
        let rewrite = |node, insert_at, code: &str| {
            Some(Rewrite { place: Place::of(file, scope, node)?, insert_at, code: code.to_owned() })
        };
        match &self.siblings[self.span.clone()] {
            [only] => Some(vec![rewrite(only, None, &self.new)?]),
            nodes => {
                let insertion = self
                    .above
                    .last()
                    .filter(|_| !self.new.is_empty())
                    .map(|list| rewrite(list, Some(self.span.start), &self.new));
                insertion.into_iter().chain(nodes.iter().map(|node| rewrite(node, None, ""))).collect()
            }
        }
    }

    /// The ways to word this difference without touching `others`, the best first.
    pub fn drafts(&self, scope: Scope, others: &[Range<usize>]) -> Vec<Draft> {
        let wider = iter::successors(Some(self.clone()), |inner| inner.parent(scope)).take(4);
        let mut wordings: Vec<_> = wider.flat_map(|level| level.with_neighbours(scope)).collect();
        wordings
            .retain(|wording| wording.range().is_some_and(|range| others.iter().all(|other| !overlap(other, &range))));
        // A lone name or number says too little of what it is part of.
        if matches!(&self.siblings[self.span.clone()], [only] if only.is(Form::Path) || only.is(Form::Literal))
            && wordings.len() > 1
        {
            wordings.swap(0, 1);
        }
        let drafts = wordings
            .iter()
            .filter_map(|wording| Draft::new(scope, &wording.siblings[wording.span.clone()], &wording.new));
        let mut drafts: Vec<_> = drafts.collect();
        let limit = drafts.first().and_then(|first| first.find.as_ref()).map_or(0, String::len) + LONG_FIND;
        drafts.retain(|draft| draft.find.as_ref().is_some_and(|find| find.len() <= limit));
        drafts.sort_by_key(|draft| draft.count > 1);
        drafts
    }

    /// This difference, and in a list also the same with the statement or arm before it, after it, or both.
    fn with_neighbours(&self, scope: Scope) -> Vec<Self> {
        let (text, end) = (&scope.file.text, scope.file.syntax.arm_end());
        let Some(list) = self.above.last().filter(|parent| parent.is_list()) else { return vec![self.clone()] };
        let widen = |(before, after): (usize, usize)| {
            let span = self.span.start.checked_sub(before)?..self.span.end + after;
            let nodes = self.siblings.get(span.clone())?;
            let code = |nodes: &[Node]| syntax::extent(nodes).map_or("", |range| &text[range]);
            let parts = [code(&nodes[..before]), &self.new, code(&nodes[nodes.len() - after..])];
            let parts = parts.into_iter().filter(|part| !part.is_empty());
            let closed = |part: &str| {
                if list.kind == Kind::Arms && !part.ends_with(end) { format!("{part}{end}") } else { part.to_owned() }
            };
            let line_break = format!("\n{}", indentation_at(text, nodes.first()?.range.start));
            Some(Self { span, new: parts.map(closed).collect::<Vec<_>>().join(&line_break), ..self.clone() })
        };
        [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter().filter_map(widen).collect()
    }

    /// The same difference, as one in the nearest code around it that a pattern can name.
    fn parent(&self, scope: Scope<'t>) -> Option<Self> {
        let text = &scope.file.text;
        let inner = self.with_neighbours(scope).into_iter().next()?;
        let splice = Splice { range: inner.range()?, text: inner.new };
        let is_nameable = |at: &usize| self.above[*at].form().is_some() || self.above[*at - 1].is_list();
        let depth = (1..self.above.len()).rev().find(is_nameable)?;
        let (node, siblings) = (self.above[depth], &self.above[depth - 1].children[..]);
        let at = siblings.iter().position(|sibling| std::ptr::eq(sibling, node))?;
        let new = spliced(text, node.extent(), &[splice]);
        let is_shorthand = self
            .above
            .last()
            .is_some_and(|field| field.kind == Kind::Field && Some(field.range.clone()) == self.range());
        (!is_shorthand).then(|| Self {
            above: self.above[..depth].to_vec(),
            siblings,
            span: at..at + 1,
            new,
            ..self.clone()
        })
    }
}
