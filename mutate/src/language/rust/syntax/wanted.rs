//! What the code around an expression wants of it, as far as syntax tells. A call without a semicolon can be left out
//! only if something else can stand for its value.

use std::ptr;

use super::bindings::{is_function, result};
use crate::syntax::{Bracket, Form, Kind, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    /// `()`
    Nothing,
    /// A `Result<(), _>`.
    Success,
    Value,
}

/// What is wanted of `node`, which is below the nodes `above` in the body of `function`.
pub(super) fn wanted(node: &Node, above: &[&Node], function: &Node) -> Wanted {
    let Some((&parent, outer)) = above.split_last() else { return result_of(function) };
    let is_last = parent.children.last().is_some_and(|last| ptr::eq(last, node));
    let of_parent = || wanted(parent, outer, function);
    match (&parent.kind, parent.form()) {
        _ if is_function(parent) => result_of(parent),
        (Kind::Block, _) if !is_last || node.kind == Kind::Statement => Wanted::Nothing,
        (Kind::Statement, _) => Wanted::Nothing,
        (_, Some(Form::If)) if ptr::eq(node, &parent.children[1]) => Wanted::Value,
        // All branches have one type.
        (Kind::Arms, _) | (_, Some(Form::If)) if has_unit_branch(parent) => Wanted::Nothing,
        (_, Some(Form::OtherBlock)) if is_last && is_loop(parent) => Wanted::Nothing,
        (_, Some(Form::Jump)) if parent.children[0].word() == Some("return") => returned(above, function),
        (Kind::Arms, _) | (_, Some(Form::If | Form::Block)) => of_parent(),
        (Kind::Block | Kind::Arm, _) | (_, Some(Form::Match | Form::OtherBlock)) if is_last => of_parent(),
        (_, Some(Form::Macro)) if node.kind == Kind::Arms => of_parent(),
        _ => Wanted::Value,
    }
}

/// What a `return` or a `?` below the nodes `above` gives back.
pub(super) fn returned(above: &[&Node], function: &Node) -> Wanted {
    let is_async = |node: &Node| node.is(Form::Other) && node.children[0].word() == Some("async");
    match above.iter().rfind(|node| is_function(node) || node.is(Form::Closure) || is_async(node)) {
        Some(inner) if is_function(inner) => result_of(inner),
        Some(_) => Wanted::Value,
        None => result_of(function),
    }
}

fn result_of(function: &Node) -> Wanted {
    let Some(result) = result(function).filter(|result| !is_unit(result)) else { return Wanted::Nothing };
    let is_result = result.children.iter().rev().find_map(Node::word).is_some_and(|name| name.ends_with("Result"));
    let content = result.children.iter().find(|child| child.kind == Kind::Type);
    if is_result && content.is_some_and(is_unit) { Wanted::Success } else { Wanted::Value }
}

/// Whether one branch of an `if`, or of some arms, plainly has no value.
fn has_unit_branch(choice: &Node) -> bool {
    let is_valueless = |statements: &[Node]| match statements.last() {
        Some(last) if last.kind == Kind::Statement => !may_diverge(last.without_semicolon()),
        Some(last) => is_unit(last),
        None => true,
    };
    match &choice.children[..] {
        arms if choice.kind == Kind::Arms => {
            arms.iter().filter_map(Node::head_and_body).any(|(_, body)| is_valueless(body.statements()))
        }
        [_, _, then, _, otherwise] => is_valueless(&then.children) || is_valueless(otherwise.statements()),
        _ => true,
    }
}

/// A block that ends in such a statement can have any type.
fn may_diverge(statement: &Node) -> bool {
    const ENDING: [&str; 7] = ["abort", "bail", "exit", "panic", "todo", "unimplemented", "unreachable"];
    statement.is(Form::Jump) || statement.words().iter().any(|word| ENDING.contains(word))
}

/// Whether `node` is `()`, as a type or as a value.
pub(super) fn is_unit(node: &Node) -> bool {
    matches!(&node.children[..], [group] if group.kind == Kind::Group(Bracket::Round) && group.children.is_empty())
}

fn is_loop(node: &Node) -> bool {
    node.children.iter().any(|child| matches!(child.word(), Some("for" | "while" | "loop")))
}
