//! Keeps a switch from deciding a type. Both branches must have one type, so `0` beside `all.len()` is a `usize`, where
//! alone it might be an `i32`.

use super::is_among;
use super::position::{first_word, is_unary, macro_name, variable};
use crate::syntax::{Form, Kind, Node};
use crate::weave::{Pair, Site};

/// Functions and methods whose result may take its type from where it goes.
const OPEN_FUNCTIONS: &str = "default empty new with_capacity Err Ok";
const OPEN_METHODS: &str = "collect into parse product sum try_into";
/// Macros and functions that never return, and so fit any type.
const DIVERGING: &str = "abort bail exit panic todo unimplemented unreachable unreachable_unchecked";
/// Methods whose result is as open as their receiver.
const UNWRAPPING: &str = "expect ok unwrap unwrap_or_default";

/// Whether `node` may leave some of its type to the code around it.
pub(super) fn is_open(node: &Node) -> bool {
    let parts = || node.children.iter().filter(|part| part.word().is_none() && !matches!(part.kind, Kind::Punct(_)));
    match (node.form(), &node.children[..]) {
        (Some(Form::Literal), _) => literal_type(node).is_some_and(|name| name.starts_with('{')),
        (Some(Form::Path), _) => node.words() == ["None"],
        (Some(Form::Jump), _) => true,
        (Some(Form::Macro), [.., arguments]) => match macro_name(node) {
            Some("vec") => arguments.children.first().is_none_or(is_open),
            name => name.is_some_and(|name| is_among(name, DIVERGING)),
        },
        (Some(Form::Call), [function, arguments]) => match function.children.last().and_then(Node::word) {
            Some("Some") => is_open(arguments),
            name => name.is_some_and(|name| is_among(name, OPEN_FUNCTIONS) || is_among(name, DIVERGING)),
        },
        (Some(Form::MethodCall), [receiver, _, name, _]) => name
            .word()
            .is_some_and(|name| is_among(name, OPEN_METHODS) || is_among(name, UNWRAPPING) && is_open(receiver)),
        (Some(Form::Binary), [left, .., right]) => {
            is_open(left) && (is_open(right) || ["<<", ">>"].contains(&node.operator().as_str()))
        }
        (Some(Form::Other), [only]) => only.children.first().is_none_or(|_| is_open(only)) && only.range.len() > 2,
        (Some(Form::Other), _) => ['-', '!', '&'].iter().any(|sign| is_unary(node, *sign)) && parts().all(is_open),
        (Some(Form::If | Form::Match), _) => parts().skip(1).all(is_open),
        (Some(Form::Range | Form::Block | Form::Postfix), _) => parts().all(is_open),
        (None, [.., last]) => match node.kind {
            Kind::Group(_) => parts().any(is_open),
            Kind::Arms => parts().all(is_open),
            Kind::Block | Kind::Arm => is_open(last.canonical()),
            _ => false,
        },
        _ => false,
    }
}

/// The type of a literal, as the compiler would name it before inference.
fn literal_type(node: &Node) -> Option<&str> {
    let word = first_word(node).filter(|_| node.is(Form::Literal))?;
    if !word.starts_with(|c: char| c.is_ascii_digit()) {
        return Some("other");
    }
    let unsuffixed = if word.contains(['.', 'e']) { "{float}" } else { "{integer}" };
    Some(word.find(['i', 'u', 'f']).map_or(unsuffixed, |suffix| &word[suffix..]))
}

/// Whether each of two expressions has the type beside the other that it has alone, if they compile together at all.
pub(super) fn are_independent(old: &Node, new: &Node) -> bool {
    // Two references may meet in a third type, as an array and a slice do.
    let is_reference = is_unary(old, '&') || is_unary(new, '&');
    let are_like_literals = literal_type(old).is_some() && literal_type(old) == literal_type(new);
    are_like_literals || !is_reference && !is_open(old) && !is_open(new)
}

/// The first `let` of `block` that leaves its type open, where only the code at `sites` may be what settles it.
pub(super) fn first_inferred(block: Pair, sites: &[Site]) -> Option<usize> {
    let unsettling: Vec<_> = sites.iter().filter(|site| names(site.old) != names(site.new)).collect();
    let mentioned: Vec<_> = unsettling.iter().flat_map(|site| [names(site.old), names(site.new)]).flatten().collect();
    let changed: Vec<_> = unsettling.iter().flat_map(|site| site.old).collect();
    let is_inferred = |(old, new): (&Node, &Node)| {
        let name = open_variable(old.without_semicolon()).filter(|name| mentioned.contains(name));
        name.is_some_and(|name| old.same(new) && !settles(block.old, name, &changed))
    };
    block.old.children.iter().zip(&block.new.children).position(is_inferred)
}

/// The identifiers in some code, sorted.
fn names(code: &[Node]) -> Vec<&str> {
    let is_name = |word: &&str| word.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let mut names: Vec<_> = code.iter().flat_map(Node::words).filter(is_name).collect();
    names.sort_unstable();
    names
}

fn open_variable(binding: &Node) -> Option<&str> {
    let is_typed = binding.children.iter().any(|child| child.kind == Kind::Type);
    variable(binding).filter(|_| !is_typed && binding.children.get(3).is_none_or(is_open))
}

/// Whether `node`, apart from the `changed` code, uses the variable `name` in a way that tells its type.
fn settles(node: &Node, name: &str, changed: &[&Node]) -> bool {
    let is_changed = |node: &Node| changed.iter().any(|changed| std::ptr::eq(*changed, node));
    if is_changed(node) || node.is(Form::Macro) {
        return false;
    }
    let is_it = |node: &Node| !is_changed(node) && node.is(Form::Path) && node.words() == [name];
    let is_telling = |node: &Node| !is_changed(node) && !is_open(node) && !node.words().contains(&name);
    let does_here = match (node.form(), &node.children[..]) {
        (Some(Form::Binary | Form::Assign | Form::Range), [left, .., right]) => {
            is_it(left) && is_telling(right) || is_it(right) && is_telling(left)
        }
        (Some(Form::MethodCall), [receiver, .., arguments]) => {
            is_it(receiver) && arguments.children.iter().any(is_telling)
        }
        (Some(Form::Let), _) => false,
        // It is handed on: as an argument, an index, a field or a result.
        (Some(Form::Jump) | None, parts) => parts.iter().any(is_it),
        _ => false,
    };
    does_here || node.children.iter().any(|child| settles(child, name, changed))
}
