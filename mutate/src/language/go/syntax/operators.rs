//! The mistakes that protocol code really suffers, with the slips that are Go's own.

use std::slice;

use super::errors::{checked_call, is_error_check};
use super::noise::is_noise;
use crate::syntax::{Body, Finder, Form, Invocation, Kind, Mistake, Node, Operator};

/// The functions of the language and its library that have a counterpart for the other end.
const STANDARD_ENDS: &[&str] = &["Front", "Back", "PushFront", "PushBack", "MoveToFront", "MoveToBack", "Min", "Max"];

pub(super) fn mistakes(body: Body) -> Vec<Mistake> {
    Finder::search(body, is_noise, |finder, node, _| match (node.form(), &node.children[..]) {
        (None, _) if node.kind == Kind::Block => block(finder, node),
        (Some(Form::Match), [keyword, cases]) if keyword.word() == Some("select") => finder.select(cases),
        (Some(Form::Binary), _) => finder.binary(node),
        (Some(Form::Call), _) => call(finder, node),
        _ => {}
    })
}

fn call<'t>(finder: &mut Finder<'t>, node: &'t Node) {
    let Some(call) = Invocation::of(node) else { return };
    match (call.word(), call.arguments) {
        ("min" | "max", sides @ [_, _]) => {
            sides.iter().for_each(|side| finder.keep_only(Operator::OneSide, node, side))
        }
        ("WithTimeout" | "WithDeadline" | "WithTimeoutCause" | "WithDeadlineCause", [parent, limit, ..])
            if call.receiver.is_some_and(|package| package.words() == ["context"]) =>
        {
            let new = format!("context.WithCancel({})", finder.code(parent));
            finder.add(Operator::DropTimeout, node, &new, format!("Leaves out the timeout {}.", finder.quote(limit)));
        }
        _ => finder.other_end(node, call.name, STANDARD_ENDS),
    }
}

fn block<'t>(finder: &mut Finder<'t>, block: &'t Node) {
    let effect = |statement: &'t Node| effect_of(statement).filter(|_| !is_noise(statement));
    for statement in &block.children {
        match (effect(statement), statement.form(), &statement.children[..]) {
            (Some((operator, code)), ..) => finder.leave_out_call(operator, slice::from_ref(statement), code),
            (_, Some(Form::If), _) if !is_noise(statement) => guard(finder, statement),
            (_, Some(Form::Jump | Form::Let | Form::Assign), [.., value]) if is_sync(value) => {
                let nil = if statement.is(Form::Let) { "error(nil)" } else { "nil" };
                finder.add(Operator::DropSync, value, nil, format!("Leaves out {}.", finder.quote(value)));
            }
            _ => {}
        }
    }
    for pair @ [first, second] in block.children.array_windows() {
        let movable = |statement: &'t Node| effect(statement).filter(|_| !statement.is(Form::Other));
        if let (Some((_, first)), Some((_, second))) = (movable(first), movable(second)) {
            // In `_ = call()`, only the call has an effect.
            let effects = [first, second].map(|code| discarded(code).unwrap_or(code));
            finder.swap(pair, effects, "");
        }
        kept_to_report(finder, first, second);
    }
}

/// `err := call()`, where the `next` statement only reports that error.
fn kept_to_report<'t>(finder: &mut Finder<'t>, binding: &'t Node, next: &Node) {
    let ([blanks @ .., error, _, _, call], [_, condition, ..]) = (&binding.children[..], &next.children[..]) else {
        return;
    };
    let gives_only_error = binding.is(Form::Let) && blanks.iter().all(|blank| blank.words() == ["_"]);
    let is_reported = only_reports(next) && is_error_check(condition) && condition.children[0].same(error);
    if gives_only_error && is_reported && call.is(Form::Call) && !is_noise(call) && !is_sync(call) {
        let new = format!("{} := error(nil)", finder.code(error));
        finder.add(Operator::DropCall, binding, &new, format!("Leaves out {}.", finder.quote(call)));
    }
}

/// Whether `statement` is an `if` whose branches are all empty or noise.
fn only_reports(statement: &Node) -> bool {
    let mut branches = statement.children.iter().filter(|part| part.kind == Kind::Block || part.is_block_like());
    statement.is(Form::If) && branches.all(|branch| branch.children.is_empty() || is_noise(branch))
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

/// The mistake of leaving out `statement`, if it calls, sends or updates something, and the code that does so.
fn effect_of(statement: &Node) -> Option<(Operator, &Node)> {
    let (call, code) = match (statement.form()?, &statement.children[..]) {
        (Form::Call, _) => (statement, statement),
        (Form::Assign, [target, ..]) if target.words() == ["_"] => (discarded(statement)?, statement),
        (Form::Assign, [.., value]) if is_sync(value) => return None,
        (Form::Assign, _) => return Some((Operator::DropUpdate, statement)),
        (Form::If, _) if only_reports(statement) => checked_call(statement).map(|call| (call, call))?,
        // `defer`, `go`, a send or a receive.
        (Form::Other, [.., last]) => (last, statement),
        _ => return None,
    };
    let operator = match Invocation::of(call).map(|call| call.word()) {
        Some("Unlock" | "RUnlock") => Operator::DropUnlock,
        _ if is_sync(call) => Operator::DropSync,
        _ => Operator::DropCall,
    };
    Some((operator, code))
}

/// The call of `_ = call()`.
fn discarded(statement: &Node) -> Option<&Node> {
    match (statement.form()?, &statement.children[..]) {
        (Form::Assign, [target, .., value]) if target.words() == ["_"] && value.is(Form::Call) => Some(value),
        _ => None,
    }
}

fn is_sync(call: &Node) -> bool {
    let name = Invocation::of(call).map(|call| call.word().to_lowercase()).unwrap_or_default();
    ["sync", "fsync", "fdatasync", "datasync", "syncdir"].contains(&name.as_str())
}
