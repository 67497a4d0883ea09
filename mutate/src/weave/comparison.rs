//! Finds what the baseline must look at, to tell whether a mutant would have made a difference at a site.

use std::ops::Range;

use super::function::Scope;
use super::rules::Rules;
use super::site::{Shape, Site};
use crate::format::excerpt;
use crate::syntax::{Form, Kind, Node, same};

/// Stands in a test for the number of its probe.
pub(crate) const OWN_PROBE: &str = "__mutate_probe";

/// A way for the baseline to see a difference.
#[derive(Clone, Debug)]
pub(crate) enum Comparison {
    /// Code without any effect, which is false only if both versions would do the same.
    Test(String),
    /// An expression of the original. Both versions do the same unless it gives an error.
    Failure(Range<usize>),
    /// An expression that the mutant lacks, and the variable that it may change. It does nothing else if it `is_all`.
    Change { range: Range<usize>, target: String, is_call: bool, is_all: bool },
    /// The start of a branch that the mutant lacks.
    Entry(Shape, Range<usize>),
}

/// A comparison that explains a survivor. It may also show values, and say that it cannot tell.
#[derive(Clone, Debug)]
pub(crate) struct Contrast {
    pub(super) comparison: Comparison,
    /// What is so if it never finds a difference, and what is so when it does, as clauses.
    pub never: String,
    pub when: String,
}

/// The values that decide what two versions of some code do. If they are the same, and evaluating them has no effect,
/// so is all else.
#[derive(Clone, Copy)]
pub(crate) enum Outcomes<'t> {
    /// An expression of each version.
    Values { old: &'t Node, new: &'t Node },
    /// The condition of an `if` that the mutant lacks.
    DroppedGuard(&'t Node),
    /// The condition of an `if` that only the mutant has.
    AddedGuard(&'t Node),
    /// An assignment that the mutant lacks.
    DroppedUpdate { target: &'t Node, value: &'t Node },
}

/// `None` if only reaching the `site` can be told. `text` is that of the mutant's function.
pub(super) fn at(site: &Site, rules: &dyn Rules, scope: Scope, text: &str) -> Option<Comparison> {
    // A probe of a statement that the build leaves out would still be compiled.
    if site.old.iter().chain(site.new).any(|node| !node.attributes.is_empty()) {
        return None;
    }
    if let ([old], [new]) = (site.old, site.new)
        && let Some(fallible) = rules.fallible(old, new)
    {
        return Some(Comparison::Failure(fallible.outer.clone()));
    }
    rules.compare(scope, outcomes(site)?, text, false)
}

/// The same for an explanation.
pub(super) fn contrast(site: &Site, rules: &dyn Rules, scope: Scope, text: &str) -> Option<Contrast> {
    if site.old.iter().chain(site.new).any(|node| !node.attributes.is_empty()) {
        return None;
    }
    let quoted = |text: &str, node: &Node| format!("`{}`", excerpt(&text[node.outer.clone()]));
    let (original, mutated) = (|node| quoted(scope.source.text, node), |node| quoted(text, node));
    let worded = |comparison, subject: String, [never, when]: [&str; 2]| {
        Some(Contrast { comparison, never: format!("{subject} {never}"), when: format!("{subject} {when}") })
    };
    if let ([old], [new]) = (site.old, site.new)
        && let Some(fallible) = rules.fallible(old, new)
    {
        return worded(Comparison::Failure(fallible.outer.clone()), original(fallible), ["never fails", "fails"]);
    }
    if let ([old], []) = (site.old, site.new)
        && let Some((target, change)) = rules.change(scope, old.without_semicolon())
    {
        let name = original(target);
        let (never, when) = (format!("never changes {name}"), format!("changes {name}"));
        return worded(change, original(old.without_semicolon()), [&never, &when]);
    }
    if let ([old], [new]) = (site.old, site.new)
        && let Some(arm) = dropped_arm(old, new)
    {
        let body = arm.children.last()?;
        let head = scope.source.text[arm.range.start..body.outer.start].trim_end().trim_end_matches("=>");
        return worded(
            entry(body),
            format!("the branch `{}`", excerpt(head.trim_end())),
            ["is never taken", "is taken"],
        );
    }
    let outcomes = outcomes(site)?;
    let comparison = rules.compare(scope, outcomes, text, true)?;
    match outcomes {
        Outcomes::Values { old, new } if is_word(new, "false") => {
            worded(comparison, original(old), ["is never true there", "is true there"])
        }
        Outcomes::Values { old, new } if is_word(new, "true") => {
            worded(comparison, original(old), ["is never false there", "is false there"])
        }
        Outcomes::Values { old, new } | Outcomes::DroppedUpdate { target: old, value: new } => {
            let new = if matches!(outcomes, Outcomes::Values { .. }) { mutated(new) } else { original(new) };
            worded(comparison, format!("{} and {new}", original(old)), ["always have the same value", "differ"])
        }
        Outcomes::DroppedGuard(condition) => {
            worded(comparison, original(condition), ["is never true there", "is true there"])
        }
        Outcomes::AddedGuard(condition) => {
            worded(comparison, mutated(condition), ["is never true there", "is true there"])
        }
    }
}

fn is_word(node: &Node, word: &str) -> bool {
    matches!(&node.children[..], [only] if only.word() == Some(word))
}

/// The one branch of a `match`, a `switch` or a `select` that is in `old` and not in `new`.
fn dropped_arm<'t>(old: &'t Node, new: &Node) -> Option<&'t Node> {
    let (olds, news) = (&old.children, &new.children);
    let at = olds.iter().zip(news).take_while(|(old, new)| old.same(new)).count();
    let (first, rest) = olds[at..].split_first()?;
    if first.kind == Kind::Arm && same(rest, &news[at..]) {
        Some(first).filter(|arm| arm.attributes.is_empty())
    } else if same(rest, news.get(at + 1..)?) {
        dropped_arm(first, &news[at])
    } else {
        None
    }
}

fn entry(body: &Node) -> Comparison {
    let inside = body.range.start + 1;
    match body.kind {
        Kind::Block => Comparison::Entry(Shape::Statement, inside..inside),
        _ => Comparison::Entry(Shape::Branch, body.outer.clone()),
    }
}

fn outcomes<'t>(site: &Site<'t>) -> Option<Outcomes<'t>> {
    match (site.old, site.new) {
        ([old], [new]) if site.place.shape.is_expression() => Some(Outcomes::Values { old, new }),
        ([old], [new]) => values(old, new),
        ([], [new]) => guard(new).map(Outcomes::AddedGuard),
        ([old], []) => guard(old).map(Outcomes::DroppedGuard).or_else(|| update(old.without_semicolon())),
        _ => None,
    }
}

/// For two statements that assign or return different values, or are such values.
fn values<'t>(old: &'t Node, new: &'t Node) -> Option<Outcomes<'t>> {
    let hands_on = |node: &Node| node.is(Form::Assign) || node.is(Form::Jump) || node.is_compound_assignment();
    let (old_inner, new_inner) = (old.without_semicolon(), new.without_semicolon());
    if !hands_on(old_inner) {
        return (old.form().is_some() && new.form().is_some()).then_some(Outcomes::Values { old, new });
    }
    let (old, old_rest) = old_inner.children.split_last()?;
    let (new, new_rest) = new_inner.children.split_last()?;
    // A call before the value could change what the value is by then.
    let is_inert = old_rest.iter().all(|node| node.form().is_none() || node.is_variable());
    (same(old_rest, new_rest) && is_inert).then_some(Outcomes::Values { old, new })
}

/// The condition of an `if` that has nothing else but its block.
fn guard(statement: &Node) -> Option<&Node> {
    match &statement.children[..] {
        [_, condition, _] if statement.is(Form::If) => Some(condition),
        _ => None,
    }
}

fn update(statement: &Node) -> Option<Outcomes<'_>> {
    match &statement.children[..] {
        [target, sign, value]
            if statement.is(Form::Assign) && sign.kind == Kind::Punct('=') && target.is_variable() =>
        {
            Some(Outcomes::DroppedUpdate { target, value })
        }
        _ => None,
    }
}
