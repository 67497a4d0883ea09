//! Recognises the checks of errors.

use crate::syntax::noise::has_part;
use crate::syntax::{Form, Kind, Node};

/// `err != nil`
pub(super) fn is_error_check(condition: &Node) -> bool {
    let is_error = |name: &str| has_part(name, &["err", "error"]) || name.ends_with("err");
    condition.operator() == "!=" && matches!(condition.words()[..], [name, "nil"] if is_error(name))
}

/// The call in the header of `if err := call(); err != nil`, or of `if call() != nil`.
pub(super) fn checked_call(statement: &Node) -> Option<&Node> {
    let call = match (statement.form()?, &statement.children[..]) {
        (Form::If, [_, start, semicolon, condition, ..]) if semicolon.kind == Kind::Punct(';') => {
            start.children.last().filter(|_| is_error_check(condition))
        }
        (Form::If, [_, condition, ..]) if condition.operator() == "!=" => {
            condition.children.first().filter(|_| condition.words().last() == Some(&"nil"))
        }
        _ => None,
    };
    call.filter(|call| call.is(Form::Call))
}
