//! Tells whether the code that a mutant removes is still what it was.

use std::collections::HashSet;

use super::forest::Forest;
use super::matching::Sides;
use crate::syntax::{Form, Kind};

/// Whether `new` does what `old` did, and has in order each of its words that is in no part with a `quoted` hash.
pub(super) fn keeps_removed_words(sides: Sides, old: usize, new: usize, quoted: &HashSet<u64>) -> bool {
    let forest = sides.old;
    let is_quoted = |leaf: usize| {
        forest.ancestors(leaf).take_while(|&at| at >= old).any(|at| quoted.contains(&forest.nodes[at].hash))
    };
    let removed = forest.leaves(old).filter(|&leaf| !is_quoted(leaf) && !is_qualifier(forest, leaf));
    let mut remaining = sides.new.words(new).into_iter();
    shape(sides.old, old) == shape(sides.new, new) && { removed }
        .all(|leaf| remaining.any(|word| word == forest.nodes[leaf].hash))
}

/// Whether `leaf` is a module in a path, which comes and goes with an import.
fn is_qualifier(forest: &Forest, leaf: usize) -> bool {
    let path = forest.nodes[leaf].parent.map(|parent| &forest.nodes[parent]);
    path.is_some_and(|path| path.kind == Kind::Expression(Form::Path) && leaf + 1 < path.end)
}

/// The operator of an expression or a statement, and whether it declares a variable.
fn shape(forest: &Forest, at: usize) -> (Vec<u64>, bool) {
    let at = at + usize::from(forest.nodes[at].kind == Kind::Statement);
    let children = forest.children(at).into_iter().map(|child| &forest.nodes[child]);
    let signs = children.filter(|child| matches!(child.kind, Kind::Punct(sign) if sign != ':'));
    (signs.map(|sign| sign.hash).collect(), forest.nodes[at].kind == Kind::Expression(Form::Let))
}
