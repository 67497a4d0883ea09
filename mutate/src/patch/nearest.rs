//! Finds the code that comes closest to a pattern that matches nothing.

use std::ops::Range;
use std::slice;

use super::parsed::Scope;
use super::pattern::Pattern;
use crate::syntax::{self, Grammar, Kind, Node};

/// The code in `scopes` that shares most with one of `patterns`, if any shares something.
pub(super) fn nearest_code<'s>(patterns: &[Pattern], scopes: &[Scope<'s>]) -> Option<(Scope<'s>, Range<usize>)> {
    let mut best = (0.0, None);
    let pairs = patterns.iter().flat_map(|pattern| scopes.iter().map(move |&scope| (pattern, scope)));
    for (pattern, scope) in pairs.filter(|(pattern, scope)| pattern.may_be_in(scope.item)) {
        let mut consider = |nodes: &[Node], score: f64| {
            if score > best.0 {
                best = (score, syntax::extent(nodes).map(|range| (scope, range)));
            }
        };
        scope.tree().walk(&mut |node, above| match pattern.grammar {
            Grammar::Expression | Grammar::Items if node.form().is_some() || above.is_empty() => {
                consider(slice::from_ref(node), likeness(&pattern.nodes[0], node))
            }
            _ if pattern.is_part_of(node, above) => {
                for window in node.children.windows(pattern.nodes.len().min(node.children.len()).max(1)) {
                    consider(window, alignment(&pattern.nodes, window));
                }
            }
            _ => {}
        });
    }
    best.1.or_else(|| shares_most_words(patterns.first()?, scopes))
}

/// About the number of tokens that the two have in the same place.
fn likeness(pattern: &Node, node: &Node) -> f64 {
    match (&pattern.kind, &node.kind) {
        (Kind::Word(a), Kind::Word(b)) => strsim::normalized_levenshtein(a, b),
        (Kind::Punct(a), Kind::Punct(b)) if a == b => 0.5,
        (Kind::Hole(_), _) => 0.25,
        (a, b) if a == b => 0.1 + alignment(&pattern.children, &node.children),
        _ => 0.0,
    }
}

/// The greatest total likeness of pairs taken in order.
fn alignment(patterns: &[Node], nodes: &[Node]) -> f64 {
    let mut best = vec![0.0_f64; nodes.len() + 1];
    for pattern in patterns {
        let mut diagonal = 0.0;
        for (at, node) in nodes.iter().enumerate() {
            let paired = diagonal + likeness(pattern, node);
            diagonal = best[at + 1];
            best[at + 1] = paired.max(diagonal).max(best[at]);
        }
    }
    best[nodes.len()]
}

/// For when no code has the pattern's shape: the smallest statement with most of its words.
fn shares_most_words<'s>(pattern: &Pattern, scopes: &[Scope<'s>]) -> Option<(Scope<'s>, Range<usize>)> {
    let wanted = pattern.words();
    let mut statements = Vec::new();
    for &scope in scopes.iter().filter(|scope| pattern.may_be_in(scope.item)) {
        scope.tree().walk(&mut |node, above| {
            if above.last().is_none_or(|parent| parent.kind == Kind::Block) {
                let words = node.words();
                statements.push((wanted.iter().filter(|word| words.contains(word)).count(), scope, node.range.clone()));
            }
        });
    }
    let (_, scope, range) =
        statements.into_iter().max_by_key(|(shared, _, range)| (*shared, std::cmp::Reverse(range.len())))?;
    Some((scope, range))
}
