//! The mistakes that protocol code really suffers, with the slips that are Go's own.

use super::noise::is_noise;
use crate::syntax::noise::has_part;
use crate::syntax::{Finder, Form, Kind, Mistake, Node, Operator};

/// The functions of the language and its library that have a counterpart for the other end.
const STANDARD_ENDS: &[&str] = &["Front", "Back", "PushFront", "PushBack", "MoveToFront", "MoveToBack", "Min", "Max"];

/// The mistakes that could be made in `body`, which may call any function that `is_defined`.
pub(super) fn mistakes<'t>(body: &'t Node, text: &'t str, is_defined: &dyn Fn(&str) -> bool) -> Vec<Mistake<'t>> {
    Finder::search(body, text, is_noise, |finder, node, _| match (node.form(), &node.children[..]) {
        (None, _) if node.kind == Kind::Block => block(finder, node),
        (Some(Form::Binary), _) => finder.binary(node),
        (Some(Form::Call), [_, arguments]) if let Some(name) = callee(node) => match name.word() {
            Some("min" | "max") if arguments.children.len() == 2 => {
                arguments.children.iter().for_each(|side| finder.keep_only(Operator::OneSide, node, side));
            }
            _ => finder.other_end(node, name, |other| STANDARD_ENDS.contains(&other) || is_defined(other)),
        },
        _ => {}
    })
}

fn block<'t>(finder: &mut Finder<'t>, block: &'t Node) {
    let effect = |statement: &Node| effect_of(statement).filter(|_| !is_noise(statement));
    for statement in &block.children {
        match (effect(statement), statement.form(), &statement.children[..]) {
            (Some(operator), ..) => finder.leave_out(operator, statement),
            (_, Some(Form::If), _) if !is_noise(statement) => guard(finder, statement),
            (_, Some(Form::Jump | Form::Let | Form::Assign), [.., value]) if is_sync(value) => {
                let nil = if statement.is(Form::Let) { "error(nil)" } else { "nil" };
                finder.add(Operator::DropSync, value, nil, format!("Leaves out {}.", finder.quote(value)));
            }
            _ => {}
        }
    }
    for pair @ [first, second] in block.children.array_windows() {
        let is_movable = |statement: &Node| effect(statement).is_some() && !statement.is(Form::Other);
        if is_movable(first) && is_movable(second) {
            finder.swap(pair, first.is(Form::Call) || second.is(Form::Call), "");
        }
    }
}

/// `if [start;] condition { ...; return }`
fn guard<'t>(finder: &mut Finder<'t>, guard: &'t Node) {
    let (start, condition, block) = match &guard.children[..] {
        [_, condition, block] => (None, condition, block),
        [_, start, semicolon, condition, block] if semicolon.kind == Kind::Punct(';') => {
            (Some(start), condition, block)
        }
        _ => return,
    };
    if let Some(call) = start.and_then(|start| start.children.last()).filter(|call| is_sync(call)) {
        finder.add(Operator::DropSync, guard, "", format!("Leaves out {}.", finder.quote(call)));
    }
    let Some((jump, before)) = block.children.split_last().filter(|(last, _)| last.is(Form::Jump)) else { return };
    let quoted = finder.quote(condition);
    let (operator, why) = match (is_error_check(condition), start.and_then(|start| start.children.last())) {
        (true, Some(call)) => (Operator::DropError, format!("Ignores the error of {}.", finder.quote(call))),
        (true, None) => (Operator::DropError, format!("Ignores {quoted}.")),
        (false, _) => (Operator::DropReturn, format!("Has no early exit for {quoted}.")),
    };
    // What stands before the condition must still run.
    if start.is_some() {
        finder.add(operator, condition, "false", why)
    } else {
        finder.add(operator, guard, "", why)
    }
    if !before.iter().all(is_noise) || is_error_check(condition) && !before.is_empty() {
        finder.add(Operator::DropReturn, jump, "", format!("Carries on after handling {quoted}."));
    }
    if let [_, .., error] = &jump.children[..]
        && is_error_check(condition)
        && error.words().contains(&finder.code(&condition.children[0]))
    {
        finder.respell(Operator::DropError, jump, [error; 2], "nil");
    }
}

/// The mistake of leaving out `statement`, if it calls, sends or updates something.
fn effect_of(statement: &Node) -> Option<Operator> {
    let call = match (statement.form()?, &statement.children[..]) {
        (Form::Call, _) => statement,
        (Form::Assign, [target, .., value]) if target.words() == ["_"] => Some(value).filter(|it| it.is(Form::Call))?,
        (Form::Assign, [.., value]) if is_sync(value) => return None,
        (Form::Assign, _) => return Some(Operator::DropUpdate),
        // `defer`, `go`, a send or a receive.
        (Form::Other, [.., last]) => last,
        _ => return None,
    };
    Some(match callee(call).and_then(Node::word) {
        Some("Unlock" | "RUnlock") => Operator::DropUnlock,
        _ if is_sync(call) => Operator::DropSync,
        _ => Operator::DropCall,
    })
}

/// The last name of what `call` calls.
fn callee(call: &Node) -> Option<&Node> {
    let function = call.children.first().filter(|it| call.is(Form::Call) && (it.is(Form::Path) || it.is(Form::Field)));
    function?.children.last()
}

fn is_sync(call: &Node) -> bool {
    let name = callee(call).and_then(Node::word).unwrap_or_default().to_lowercase();
    ["sync", "fsync", "fdatasync", "datasync", "syncdir"].contains(&name.as_str())
}

/// `err != nil`
fn is_error_check(condition: &Node) -> bool {
    let is_error = |name: &str| has_part(name, &["err", "error"]) || name.ends_with("err");
    condition.operator() == "!=" && matches!(condition.words()[..], [name, "nil"] if is_error(name))
}
