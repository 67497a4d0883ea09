//! The mistakes in statements: effects that are left out or swapped, and exits that are not taken.

use std::ptr;

use super::bindings::sole_name;
use super::noise::is_noise;
use super::outcomes::{has_effect, is_call, is_error, is_failure, is_outcome, tested_call};
use super::wanted::{Wanted, is_unit, returned, wanted};
use crate::syntax::noise::has_part;
use crate::syntax::{Finder, Form, Node, Operator};

/// The mistakes in the statements of `block`, which is below the nodes `above`.
pub(super) fn block<'t>(finder: &mut Finder<'t>, block: &'t Node, above: &[&'t Node]) {
    let above = [above, &[block]].concat();
    let all = &block.children;
    let effects: Vec<_> = (0..all.len()).map(|at| statement(finder, &all[at], &all[at + 1..], &above)).collect();
    for (at, pair @ [first, second]) in all.array_windows().enumerate() {
        if !first.attributes.is_empty() || !second.attributes.is_empty() {
            continue;
        }
        if let [Some(first), Some(second)] = effects[at..at + 2]
            && !drops_part_of(second, first)
        {
            finder.swap(pair, [first, second], ";");
        }
        if let Some(call) = kept_to_report(pair, &all[at + 2..]) {
            finder.leave_out_call(Operator::DropCall, pair, call);
        }
    }
}

/// The mistakes in the body of `arm`, which is below the nodes `above`.
pub(super) fn arm<'t>(finder: &mut Finder<'t>, arm: &'t Node, above: &[&'t Node]) {
    let Some(([pattern, ..], body)) = arm.head_and_body() else { return };
    let above = [above, &[arm]].concat();
    statement(finder, body, &[], &above);
    if let Some(jump) = body.statements().last().filter(|last| last.canonical().is(Form::Jump))
        && is_error(pattern)
        && wanted(body, &above, finder.body.function) == Wanted::Nothing
    {
        finder.add(Operator::DropError, jump, "", format!("Carries on after {}.", finder.quote(pattern)));
    }
}

/// The mistakes in one statement that comes before those `later`. Returns its call or its update, if it is no more.
fn statement<'t>(finder: &mut Finder<'t>, node: &'t Node, later: &[Node], above: &[&'t Node]) -> Option<&'t Node> {
    if is_noise(node) || node.is_test_only() {
        return None;
    }
    let (code, wanted) = (node.without_semicolon(), wanted(node, above, finder.body.function));
    let ignored = discarded(code, later).or_else(|| reported(code));
    if let Some(call) = ignored.or((is_call(code) && wanted == Wanted::Nothing).then_some(code)) {
        if is_noise(call) {
            return None;
        }
        finder.leave_out_call(Operator::DropCall, std::slice::from_ref(node), call);
        swallow(finder, node, call);
        return Some(call);
    }
    if code.is(Form::Assign) || code.is_compound_assignment() {
        finder.leave_out(Operator::DropUpdate, node);
        return Some(code);
    }
    match (code.form()?, &code.children[..]) {
        (Form::If, [_, condition, block]) => guard(finder, node, condition, block),
        (Form::Let, [.., value]) if returned(above, finder.body.function) == Wanted::Success => give_up(finder, value),
        (Form::Jump, [keyword, value])
            if keyword.word() == Some("return") && returned(above, finder.body.function) == Wanted::Success =>
        {
            succeed(finder, value)
        }
        _ if wanted == Wanted::Success => succeed(finder, code),
        _ => {}
    }
    None
}

/// The call in `let _ = call`, `_ = call`, or `let _name = call` with a name that nothing `later` uses.
fn discarded<'t>(code: &'t Node, later: &[Node]) -> Option<&'t Node> {
    let ((Form::Let, [_, target, .., value]) | (Form::Assign, [target, _, value])) = (code.form()?, &code.children[..])
    else {
        return None;
    };
    let is_unused = match sole_name(target)? {
        "_" => true,
        name => {
            let is_span = value.words().iter().any(|word| has_part(word, &["span"]));
            code.is(Form::Let) && name.starts_with('_') && !is_span && !mentions(later, name)
        }
    };
    (is_unused && is_call(value)).then_some(value)
}

/// The call of an `if` or a `match` that does nothing with the outcome but report it.
fn reported(code: &Node) -> Option<&Node> {
    let tested = code.children.get(1).filter(|_| only_reports(code))?;
    if code.is(Form::If) {
        return tested_call(tested);
    }
    let is_on_outcome = code.children.last()?.children.iter().any(is_outcome);
    (is_call(tested) && is_on_outcome || has_effect(tested)).then_some(tested)
}

/// The call of `let name = call;`, if the next statement only reports `name` and nothing `later` uses it.
fn kept_to_report<'t>([binding, next]: &'t [Node; 2], later: &[Node]) -> Option<&'t Node> {
    let binding = Some(binding.without_semicolon()).filter(|binding| binding.is(Form::Let))?;
    let [_, pattern, .., call] = &binding.children[..] else { return None };
    let (name, report) = (sole_name(pattern)?, next.without_semicolon());
    let is_on_failure = report.words().iter().any(|word| matches!(*word, "Err" | "is_err"));
    let is_only_reported = mentions(std::slice::from_ref(next), name)
        && (is_noise(report) || only_reports(report) && reported(report).is_none())
        && !mentions(later, name);
    (is_only_reported && is_call(call) && !is_noise(call) && (is_on_failure || has_effect(call))).then_some(call)
}

/// Whether `code` is an `if` or a `match` whose branches are all empty or noise.
fn only_reports(code: &Node) -> bool {
    let is_quiet = |statements: &[Node]| statements.iter().all(|it| is_noise(it) || is_unit(it));
    match (code.form(), &code.children[..]) {
        (Some(Form::If), [_, _, then]) => is_quiet(&then.children),
        (Some(Form::If), [_, _, then, _, otherwise]) => is_quiet(&then.children) && is_quiet(otherwise.statements()),
        (Some(Form::Match), [.., arms]) => {
            arms.children.iter().filter_map(Node::head_and_body).all(|(_, body)| is_quiet(body.statements()))
        }
        _ => false,
    }
}

/// Whether `code` may use the variable `name`, be it within a format string.
fn mentions(code: &[Node], name: &str) -> bool {
    let placeholder = format!("{{{name}");
    code.iter().flat_map(Node::words).any(|word| word == name || word.contains(&placeholder))
}

/// Whether `call` is the `drop` of a variable that `earlier` uses, and so cannot come first.
fn drops_part_of(call: &Node, earlier: &Node) -> bool {
    matches!(call.words()[..], ["drop", name] if earlier.words().contains(&name))
}

/// The expression before the `?` that ends `node`.
fn tried(node: &Node) -> Option<&Node> {
    node.children.first().filter(|_| node.is(Form::Postfix) && node.operator() == "?")
}

/// Goes on after the error of a `call` whose value `statement` does not use.
fn swallow<'t>(finder: &mut Finder<'t>, statement: &'t Node, call: &'t Node) {
    let (Some(fallible), code) = (tried(call), statement.without_semicolon()) else { return };
    let (new, why) = (finder.code(fallible), format!("Ignores the error of {}.", finder.quote(fallible)));
    if ptr::eq(code, call) && statement.attributes.is_empty() {
        finder.add(Operator::DropError, statement, &format!("let _ = {new};"), why);
    } else if code.is(Form::Let) || code.is(Form::Assign) {
        finder.add(Operator::DropError, call, new, why);
    }
}

/// Reports success for the error of a `value` that the function cannot go on without.
fn give_up<'t>(finder: &mut Finder<'t>, value: &'t Node) {
    let Some(fallible) = tried(value).filter(|fallible| !is_noise(fallible)) else { return };
    let new = format!("match {} {{ Ok(value) => value, Err(_) => return Ok(()) }}", finder.code(fallible));
    finder.add(Operator::DropError, value, &new, format!("Returns `Ok` when {} fails.", finder.quote(fallible)));
}

/// Leaves out a call whose `Result<(), _>` the function returns.
fn succeed<'t>(finder: &mut Finder<'t>, value: &'t Node) {
    if is_call(value) && !is_outcome(value) && !is_noise(value) {
        finder.add(Operator::DropCall, value, "Ok(())", format!("Leaves out {}.", finder.quote(value)));
    }
}

/// `if condition { ...; return }`
fn guard<'t>(finder: &mut Finder<'t>, guard: &'t Node, condition: &'t Node, block: &'t Node) {
    let Some((jump, before)) = block.children.split_last().filter(|(last, _)| last.canonical().is(Form::Jump)) else {
        return;
    };
    if let Some(call) = tested_call(condition).filter(|_| is_failure(condition)) {
        finder.leave_out_call(Operator::DropCall, std::slice::from_ref(guard), call);
        return finder.add(Operator::DropError, jump, "", format!("Ignores the error of {}.", finder.quote(call)));
    }
    let condition = finder.quote(condition);
    finder.add(Operator::DropReturn, guard, "", format!("Has no early exit for {condition}."));
    if !before.iter().all(is_noise) {
        finder.add(Operator::DropReturn, jump, "", format!("Carries on after handling {condition}."));
    }
}
