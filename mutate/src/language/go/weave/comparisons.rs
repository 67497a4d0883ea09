//! Writes the tests by which the baseline tells whether a mutant would have made a difference.
//!
//! Go has no overloaded operators, so only a call or a receive can have an effect. A panic counts as a difference.

use super::Context;
use super::safety::is_boolean;
use crate::syntax::{Form, Kind, Node};
use crate::weave::{Comparison, Comparisons, Outcomes, Scope};

/// The predeclared functions and conversions that have no effect.
const PURE: &str = "len cap min max byte int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64";

impl Comparisons for Context {
    fn compare(&self, scope: Scope, outcomes: Outcomes, text: &str, _: bool) -> Option<Comparison> {
        let package = self.package(&scope.source.location);
        let is_predeclared = |name: &str| {
            let is_variable = |rest: &str| !rest.starts_with('(') && !rest.starts_with(char::is_alphanumeric);
            let may_be_hidden = ["len", "cap", "min", "max"].contains(&name)
                && [text, scope.code()].iter().any(|code| code.split(name).skip(1).any(is_variable));
            PURE.split(' ').any(|pure| pure == name) && !package.declares(name) && !may_be_hidden
        };
        let code = |node: &Node, text: &str| {
            is_pure(node, &is_predeclared).then(|| format!("({})", &text[node.outer.clone()]))
        };
        let original = |node| code(node, scope.source.text);
        let test = match outcomes {
            Outcomes::DroppedGuard(condition) => original(condition)?,
            Outcomes::AddedGuard(condition) => code(condition, text)?,
            Outcomes::Values { old, new } if is_boolean(old) || is_boolean(new) => {
                format!("{} != {}", original(old)?, code(new, text)?)
            }
            // This compiles only for integers, which are the same if they are equal.
            Outcomes::Values { old, new }
                if [old, new].into_iter().any(is_arithmetic) && !is_constant(old) && !is_constant(new) =>
            {
                format!("{} ^ {} != 0", original(old)?, code(new, text)?)
            }
            _ => return None,
        };
        Some(Comparison::Test(test))
    }

    fn fallible<'n>(&self, _: &'n Node, _: &Node) -> Option<&'n Node> {
        None
    }
}

fn is_pure(node: &Node, is_predeclared: &dyn Fn(&str) -> bool) -> bool {
    let is_own_pure = match node.form() {
        Some(Form::Call) => matches!(node.children[0].words()[..], [name] if is_predeclared(name)),
        Some(Form::Binary | Form::Field | Form::Literal | Form::Path) | None => !node.is_list(),
        // An index, a slice, a literal or a sign before an operand. An address could make its variable escape.
        Some(Form::Other) => !["<-", "&"].contains(&node.operator().as_str()) && node.children[0].word().is_none(),
        Some(_) => false,
    };
    is_own_pure && node.children.iter().all(|part| is_pure(part, is_predeclared))
}

fn is_arithmetic(node: &Node) -> bool {
    let has_text = node.words().iter().any(|word| word.starts_with(['"', '`']));
    !has_text && (node.is(Form::Binary) || node.is(Form::Call) && matches!(node.words()[0], "min" | "max"))
}

/// Whether `node` takes its type from where it goes, so that it may have another in a test.
fn is_constant(node: &Node) -> bool {
    match node.kind {
        Kind::Expression(Form::Binary) => is_constant(&node.children[0]) && node.operator().starts_with(['<', '>']),
        _ => node.is(Form::Literal),
    }
}
