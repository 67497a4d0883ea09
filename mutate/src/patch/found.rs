//! A match, and what the code around it expects there.

use std::ops::Range;
use std::{ptr, slice};

use super::search::Bindings;
use crate::syntax::{Form, Grammar, Kind, Node};

/// One place where a pattern matches.
#[derive(Clone, Debug)]
pub(crate) struct Match<'t> {
    /// The bytes to replace.
    pub range: Range<usize>,
    /// What they hold; never empty.
    pub nodes: &'t [Node],
    pub slot: Slot,
    /// The code around `range`, and what it is: nothing outside it bears on how a replacement parses.
    pub context: (Range<usize>, Grammar),
    pub bindings: Bindings<'t>,
}

/// What the code around a match expects there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// Statements that cover `extent` with their attributes and last semicolon.
    Statements {
        extent: Range<usize>,
        ends_block: bool,
    },
    /// Arms that cover `extent` with their attributes and last comma.
    Arms {
        extent: Range<usize>,
    },
    /// Initialisers, fields, variants or an item, which cover `extent` with their attributes, but no last comma.
    Members {
        grammar: Grammar,
        extent: Range<usize>,
        /// Where the code before them ends.
        previous_end: usize,
    },
    FunctionBody,
    /// The body of an arm or a closure.
    Body,
    /// What follows `else`.
    Else,
    /// A field written without `name:`.
    Shorthand,
    Value,
}

impl<'t> Match<'t> {
    /// The match of an edit without `find`.
    pub fn whole(body: &'t Node, is_function: bool) -> Self {
        let slot = if is_function && body.is(Form::Block) { Slot::FunctionBody } else { Slot::Value };
        Self {
            range: body.outer.clone(),
            nodes: slice::from_ref(body),
            slot,
            context: context(body, &[], Grammar::Expression),
            bindings: Vec::new(),
        }
    }
}

/// What is expected in the place of the expression `node`.
pub(super) fn slot_of(node: &Node, above: &[&Node]) -> Slot {
    let Some(parent) = above.last() else { return Slot::Value };
    let is_node = |other: &Node| ptr::eq(other, node);
    if let Some((statement, block)) = enclosing_statement(node, above)
        && is_node(statement.without_semicolon())
    {
        let ends_block = block.children.last().is_some_and(|last| ptr::eq(last, statement));
        Slot::Statements { extent: statement.extent(), ends_block }
    } else if parent.head_and_body().is_some_and(|(_, body)| is_node(body)) {
        Slot::Body
    } else if matches!(&parent.children[..], [.., before, last] if before.word() == Some("else") && is_node(last)) {
        Slot::Else
    } else if parent.kind == Kind::Field && parent.range == node.range {
        Slot::Shorthand
    } else {
        Slot::Value
    }
}

/// The innermost statement that holds `node`, and its block.
fn enclosing_statement<'t>(node: &'t Node, above: &[&'t Node]) -> Option<(&'t Node, &'t Node)> {
    let block = above.iter().rposition(|parent| parent.kind == Kind::Block)?;
    Some((above.get(block + 1).copied().unwrap_or(node), above[block]))
}

/// The innermost code around `node` that parses alone. The outermost is of the grammar `root`.
pub(super) fn context(node: &Node, above: &[&Node], root: Grammar) -> (Range<usize>, Grammar) {
    match enclosing_statement(node, above) {
        Some((statement, _)) => (statement.extent(), Grammar::Statements),
        None => (above.first().unwrap_or(&node).extent(), root),
    }
}
