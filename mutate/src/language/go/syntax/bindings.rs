//! Reads what declarations, parameters and `:=` say of their names.

use crate::syntax::{Binding, Form, Kind, Node};

pub(super) fn binding(node: &Node) -> Option<Binding<'_>> {
    let keyword = node.children.first()?.word();
    let (names, meaning) = match (&node.kind, &node.children[..]) {
        (Kind::Statement, [_, signature @ .., result, _body]) if keyword == Some("func") => {
            let name = signature.iter().position(|part| !matches!(part.kind, Kind::Group(_)))?;
            (&signature[name..=name], result)
        }
        (Kind::Member, parts) => {
            let written = parts.iter().position(|part| part.form().is_some())?;
            (&parts[..written], &parts[written])
        }
        (Kind::Pattern, [names @ .., written]) => (names, written),
        (Kind::Statement | Kind::Variant | Kind::Expression(Form::Let), parts) => {
            spec(&parts[usize::from(keyword.is_some())..])?
        }
        _ => return None,
    };
    meaning.form().map(|_| Binding { names: names.iter().flat_map(Node::words).collect(), meaning })
}

/// The names of `a, b T`, `a T = value`, `a = value` or `a, b := value`, and their type or else their first value.
fn spec(parts: &[Node]) -> Option<(&[Node], &Node)> {
    let (before, rest) = parts.split_at(parts.iter().take_while(|part| !matches!(part.kind, Kind::Punct(_))).count());
    let is_short = rest.first().is_some_and(|sign| sign.kind == Kind::Punct(':'));
    if is_short || before.len() == 1 {
        Some((before, rest.iter().find(|value| value.form().is_some())?))
    } else {
        before.split_last().map(|(written, names)| (names, written))
    }
}

/// The name of the receiver, if `function` is a method.
pub(super) fn receiver(function: &Node) -> Option<&str> {
    let list = function.children.get(1).filter(|list| matches!(list.kind, Kind::Group(_)))?;
    match &list.children.first()?.children[..] {
        [name, _type] => name.words().pop(),
        _ => None,
    }
}
