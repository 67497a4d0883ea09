//! Reads what declarations, parameters and `let`s say of their names.

use crate::syntax::{Binding, Bracket, Form, Kind, Node};

pub(super) fn binding(node: &Node) -> Option<Binding<'_>> {
    let written_type = || node.children.iter().find(|child| child.kind == Kind::Type);
    let (name, meaning) = match (&node.kind, &node.children[..]) {
        (Kind::Member | Kind::Pattern, [name, _colon, written]) if written.kind == Kind::Type => (name, written),
        (Kind::Expression(Form::Let), [_, pattern, rest @ ..]) => {
            (pattern, written_type().or_else(|| rest.iter().find(|value| value.form().is_some()))?)
        }
        (Kind::Statement, parts) if is_function(node) => {
            (parts.iter().skip_while(|part| part.word() != Some("fn")).nth(1)?, result(node)?)
        }
        (Kind::Statement, [keyword, name, ..]) if matches!(keyword.word(), Some("const" | "static" | "type")) => {
            (name, written_type()?)
        }
        _ => return None,
    };
    Some(Binding { names: name.words(), meaning })
}

pub(super) fn is_function(node: &Node) -> bool {
    node.kind == Kind::Statement && node.children.iter().any(|child| child.word() == Some("fn"))
}

/// The type after the arrow of a `function`.
pub(super) fn result(function: &Node) -> Option<&Node> {
    // A bound such as `F: Fn() -> u8` has an arrow too.
    let is_parameters = |[before, group]: &[Node; 2]| {
        group.kind == Kind::Group(Bracket::Round) && !matches!(before.word(), Some("Fn" | "FnMut" | "FnOnce"))
    };
    match &function.children[function.children.array_windows().position(is_parameters)? + 2..] {
        [arrow, _, result, ..] if arrow.kind == Kind::Punct('-') => Some(result),
        _ => None,
    }
}

/// `self`, if `function` is a method.
pub(super) fn receiver(function: &Node) -> Option<&str> {
    let groups = function.children.iter().filter(|child| child.kind == Kind::Group(Bracket::Round));
    groups.filter_map(|group| group.children.first()).flat_map(Node::words).find(|word| *word == "self")
}

/// The name that a `pattern` gives to all of a value.
pub(super) fn sole_name(pattern: &Node) -> Option<&str> {
    match &pattern.children[..] {
        [name] => name.word(),
        [inner, _colon, written] if written.kind == Kind::Type => sole_name(inner),
        _ => None,
    }
}
