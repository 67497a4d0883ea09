//! Writes the tests by which the baseline tells whether a mutant would have made a difference.
//!
//! Go has no overloaded operators, so only a call or a receive can have an effect. A panic counts as a difference.

use super::Context;
use super::safety::is_boolean;
use crate::language::go::syntax::Go;
use crate::syntax::{Dialect, Form, Kind, Node, Syntax, TokenKind};
use crate::weave::{Comparison, Comparisons, OWN_PROBE, Outcomes, Scope};

/// The predeclared functions and conversions that have no effect.
const PURE: &str = "len cap min max byte int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64";
/// What these methods change is not what they are called for.
const LOCKING: [&str; 4] = ["Lock", "RLock", "RUnlock", "Unlock"];

impl Context {
    /// Whether `node`, in a function with this `text`, has no effect.
    fn is_pure(&self, scope: Scope, node: &Node, text: &str) -> bool {
        let package = self.package(&scope.source.location);
        let is_predeclared = |name: &str| {
            let is_variable = |rest: &str| !rest.starts_with('(') && !rest.starts_with(char::is_alphanumeric);
            let may_be_hidden = ["len", "cap", "min", "max"].contains(&name)
                && [text, scope.code()].iter().any(|code| code.split(name).skip(1).any(is_variable));
            PURE.split(' ').any(|pure| pure == name) && !package.declares(name) && !may_be_hidden
        };
        calls_only(node, &is_predeclared)
    }
}

impl Comparisons for Context {
    fn compare(&self, scope: Scope, outcomes: Outcomes, text: &str, explains: bool) -> Option<Comparison> {
        let code =
            |node: &Node, own: &str| self.is_pure(scope, node, text).then(|| format!("({})", &own[node.outer.clone()]));
        let original = |node| code(node, scope.source.text);
        let test = match outcomes {
            Outcomes::DroppedGuard(condition) => original(condition)?,
            Outcomes::AddedGuard(condition) => code(condition, text)?,
            Outcomes::Values { old, new } if explains => {
                let (support, values) = (&scope.source.support, [original(old)?, code(new, text)?]);
                let typed = &values[usize::from(is_constant(old) || old.words() == ["nil"])];
                let [old, new] = ["_mutate_old", "_mutate_new"];
                format!(
                    "func() bool {{ {old} := {typed}; {new} := {old}; {old}, {new} = {}; \
                     return {support}_contrast({OWN_PROBE}, {support}_look(&{old}, 0), {support}_look(&{new}, 0), true) }}()",
                    values.join(", ")
                )
            }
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

    fn change<'n>(&self, scope: Scope, statement: &'n Node) -> Option<(&'n Node, Comparison)> {
        let (first, last) = (statement.children.first()?, statement.children.last()?);
        let target = match (statement.form()?, first.form()?) {
            (Form::Call, Form::Path) if first.words() == ["delete"] => last.children.first()?,
            (Form::Call, Form::Field) if !LOCKING.contains(first.words().last()?) => &first.children[0],
            // An element of a map has no address.
            (Form::Assign, Form::Other) => first.children.first()?,
            (Form::Assign, _) => first,
            _ => return None,
        };
        // The name of a package stands only before a dot.
        let is_variable = |name: &str| {
            let tokens = Go.tokens(scope.code(), Dialect::Code).unwrap_or_default();
            tokens.array_windows().any(|[it, next]| it.word() == Some(name) && next.kind != TokenKind::Punct('.'))
                || self.package(&scope.source.location).declares(name)
        };
        let is_call = statement.is(Form::Call);
        let is_single = statement.children.iter().filter(|part| part.form().is_some()).count() <= 2;
        let is_all = !is_call && first.is_variable() && is_single && self.is_pure(scope, last, "");
        let text = scope.source.text[target.outer.clone()].to_owned();
        let change = Comparison::Change { range: statement.outer.clone(), target: text, is_call, is_all };
        (target.is_variable() && is_variable(target.words()[0])).then_some((target, change))
    }

    fn fallible<'n>(&self, _: &'n Node, _: &Node) -> Option<&'n Node> {
        None
    }
}

fn calls_only(node: &Node, is_predeclared: &dyn Fn(&str) -> bool) -> bool {
    let is_own_pure = match node.form() {
        Some(Form::Call) => matches!(node.children[0].words()[..], [name] if is_predeclared(name)),
        Some(Form::Binary | Form::Field | Form::Literal | Form::Path) | None => !node.is_list(),
        // An index, a slice, a literal or a sign before an operand. An address could make its variable escape.
        Some(Form::Other) => !["<-", "&"].contains(&node.operator().as_str()) && node.children[0].word().is_none(),
        Some(_) => false,
    };
    is_own_pure && node.children.iter().all(|part| calls_only(part, is_predeclared))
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
