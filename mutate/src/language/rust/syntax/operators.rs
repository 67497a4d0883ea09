//! The mistakes that protocol code really suffers, as rewrites of its syntax.

use super::noise::is_noise;
use crate::syntax::{Finder, Form, Kind, Mistake, Node, Operator};

/// The methods of the standard library that have a counterpart for the other end.
const STANDARD_ENDS: &[&str] = &[
    "first",
    "last",
    "first_mut",
    "last_mut",
    "first_key_value",
    "last_key_value",
    "first_entry",
    "last_entry",
    "pop_first",
    "pop_last",
    "split_first",
    "split_last",
    "front",
    "back",
    "front_mut",
    "back_mut",
    "pop_front",
    "pop_back",
    "push_front",
    "push_back",
    "min",
    "max",
    "min_by",
    "max_by",
    "min_by_key",
    "max_by_key",
];

/// The mistakes that could be made in `body`, which may call any function that `is_defined`.
pub(super) fn mistakes<'t>(body: &'t Node, text: &'t str, is_defined: &dyn Fn(&str) -> bool) -> Vec<Mistake<'t>> {
    Finder::search(body, text, is_noise, |finder, node, above| match node.kind {
        Kind::Block => block(finder, node, above),
        _ => expression(finder, node, is_defined),
    })
}

fn block<'t>(finder: &mut Finder<'t>, block: &'t Node, above: &[&Node]) {
    // The last expression of an `if` without `else`, or of a loop, is there for its effect alone.
    let has_no_value = above.last().is_some_and(|parent| is_guard(parent) || is_loop(parent));
    let effect = |statement: &Node| {
        let is_statement = statement.kind == Kind::Statement || has_no_value;
        effect_of(statement.without_semicolon())
            .filter(|_| is_statement && !is_noise(statement) && !statement.is_test_only())
    };
    for statement in &block.children {
        match effect(statement) {
            Some(operator) => finder.leave_out(operator, statement),
            None if is_guard(statement) && !statement.is_test_only() => guard(finder, statement),
            None => {}
        }
    }
    for pair in block.children.array_windows() {
        let effects = pair.each_ref().map(|statement| effect(statement).filter(|_| statement.attributes.is_empty()));
        if effects.iter().all(Option::is_some) {
            finder.swap(pair, effects.contains(&Some(Operator::DropCall)), ";");
        }
    }
}

/// `if condition { ...; return }`
fn guard<'t>(finder: &mut Finder<'t>, guard: &'t Node) {
    let [_, condition, block] = &guard.children[..] else { return };
    let Some((jump, before)) = block.children.split_last().filter(|(last, _)| last.canonical().is(Form::Jump)) else {
        return;
    };
    let condition = finder.quote(condition);
    finder.add(Operator::DropReturn, guard, "", format!("Has no early exit for {condition}."));
    if !before.iter().all(is_noise) {
        finder.add(Operator::DropReturn, jump, "", format!("Carries on after handling {condition}."));
    }
}

fn expression<'t>(finder: &mut Finder<'t>, node: &'t Node, is_defined: &dyn Fn(&str) -> bool) {
    match (node.form(), &node.children[..]) {
        (Some(Form::Binary | Form::Range), _) => finder.binary(node),
        (Some(Form::MethodCall), [receiver, _, name, arguments]) => match (name.word(), &arguments.children[..]) {
            (Some("min" | "max"), [other]) => {
                [receiver, other].into_iter().for_each(|side| finder.keep_only(Operator::OneSide, node, side))
            }
            (Some("saturating_sub" | "saturating_add"), [one]) if one.is_one() => {
                finder.keep_only(Operator::OffByOne, node, receiver)
            }
            (Some("next_back"), []) => finder.respell(Operator::OtherEnd, node, [name; 2], "next"),
            (Some("rev"), []) => finder.keep_only(Operator::OtherEnd, node, receiver),
            _ => finder.other_end(node, name, |other| STANDARD_ENDS.contains(&other) || is_defined(other)),
        },
        (Some(Form::Call), [function, arguments]) if matches!(function.words().last(), Some(&("min" | "max"))) => {
            arguments.children.iter().for_each(|side| finder.keep_only(Operator::OneSide, node, side));
        }
        _ => {}
    }
}

/// The mistake of leaving out `expression`, if it calls or updates something.
fn effect_of(expression: &Node) -> Option<Operator> {
    match expression.form()? {
        Form::Call | Form::MethodCall | Form::Postfix => Some(Operator::DropCall),
        Form::Assign => Some(Operator::DropUpdate),
        _ => expression.is_compound_assignment().then_some(Operator::DropUpdate),
    }
}

/// Whether `node` is an `if` without `else`.
fn is_guard(node: &Node) -> bool {
    node.is(Form::If) && node.children.len() == 3
}

fn is_loop(node: &Node) -> bool {
    node.is(Form::OtherBlock)
        && node.children.iter().any(|child| matches!(child.word(), Some("for" | "while" | "loop")))
}
