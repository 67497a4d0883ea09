//! Finds the call in a condition that is made for its effect, and whose outcome is only tested.

use crate::syntax::{Form, Invocation, Kind, Node};

/// The call that `condition` makes for its effect.
pub(super) fn tested_call(condition: &Node) -> Option<&Node> {
    match (condition.form()?, &condition.children[..]) {
        (Form::Let, [_, pattern, _, value]) if is_error(pattern) || is_bare_success(pattern) => {
            Some(value).filter(|value| is_call(value))
        }
        (Form::Let, [.., value]) => tested_call(value),
        (Form::Other, [not, value]) if not.kind == Kind::Punct('!') => tested_call(value),
        (Form::Binary, [left, .., right]) => tested_call(right).or_else(|| tested_call(left)),
        (Form::MethodCall, [value, _, name, _]) if matches!(name.word(), Some("is_err" | "is_ok")) => {
            Some(value).filter(|value| is_call(value))
        }
        _ => Some(condition).filter(|call| has_effect(call)),
    }
}

/// Whether `condition` holds when something has failed.
pub(super) fn is_failure(condition: &Node) -> bool {
    match (condition.form(), &condition.children[..]) {
        (Some(Form::Let), [_, pattern, ..]) => is_error(pattern),
        _ => Invocation::of(condition).is_some_and(|call| call.word() == "is_err"),
    }
}

/// Whether `pattern` matches a `Result`.
pub(super) fn is_outcome(pattern: &Node) -> bool {
    matches!(pattern.words().first(), Some(&("Ok" | "Err")))
}

/// `Ok(())` or `Ok(_)`. A call whose value is taken may only be a question.
fn is_bare_success(pattern: &Node) -> bool {
    matches!(pattern.words()[..], ["Ok"] | ["Ok", "_"])
}

pub(super) fn is_error(pattern: &Node) -> bool {
    pattern.words().first() == Some(&"Err")
}

pub(super) fn is_call(node: &Node) -> bool {
    matches!(node.form(), Some(Form::Call | Form::MethodCall | Form::Postfix))
}

/// Whether `node` waits for something, or has a name that says it changes something.
pub(super) fn has_effect(node: &Node) -> bool {
    match Invocation::of(node) {
        Some(call) => call.is_changing() || call.receiver.is_some_and(has_effect),
        None => node.is(Form::Postfix) && (node.operator() == "." || has_effect(&node.children[0])),
    }
}
