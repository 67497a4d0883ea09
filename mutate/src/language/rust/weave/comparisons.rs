//! Writes the tests by which the baseline tells whether a mutant would have made a difference.
//!
//! A test may evaluate again what the original is about to, if that has no effect. It may evaluate anything else only
//! if that cannot panic either. Values count as the same only if they are equal integers, `bool`s or `char`s.

use super::context::Context;
use super::inference::is_open;
use super::is_among;
use super::position::{is_lazy, is_place};
use super::purity::{Functions, Purity};
use super::spelling::{on_one_line, support_path};
use crate::syntax::{Form, Kind, Node};
use crate::weave::{Comparison, Comparisons, OWN_PROBE, Outcomes, Scope};

/// Methods that give what is in a `Some` or an `Ok`, as `?` does.
const UNWRAPPING: &str = "expect unwrap unwrap_or_default";
/// Methods of the standard collections that change nothing but what they hold.
const UPDATING: &str = "clear dedup drain extend extend_from_slice insert pop pop_back pop_first pop_front pop_last push \
    push_back push_front push_str remove resize retain reverse sort sort_unstable swap take truncate";

impl Comparisons for Context {
    fn compare(&self, scope: Scope, outcomes: Outcomes, text: &str, explains: bool) -> Option<Comparison> {
        // There, even reading may not be safe.
        if scope.code().contains("unsafe") {
            return None;
        }
        let functions = self.package(&scope.source.location)?.functions();
        // In a recursive function, each test would start more tests.
        let is_pure = |node: &Node| {
            !node.binds()
                && !node.words().contains(&&*scope.function.name)
                && functions.purity(node) != Purity::Effectful
        };
        let original = |node: &Node| on_one_line(&scope.source.text[node.outer.clone()]);
        let support = support_path(scope.source, scope.function.depth);
        let differ = |old: &Node, other: String| {
            let differs = if explains {
                let seen = |value: &str| format!("{support}::Shown({value}).seen()");
                format!("{support}::contrast({OWN_PROBE}, {}, {}, true)", seen("__old"), seen(&format!("&({other})")))
            } else {
                format!("{support}::Both(__old, &({other})).differ()")
            };
            format!("{{ let __old = &({}); {differs} }}", original(old))
        };
        let give_up = if explains { format!("return {support}::unknown({OWN_PROBE})") } else { "return true".into() };
        let mutated = |old| Mutated { functions, text, old, give_up: &give_up };
        let test = match outcomes {
            Outcomes::DroppedGuard(condition) if is_pure(condition) => original(condition),
            Outcomes::AddedGuard(condition) if !condition.binds() => mutated(None).code(condition)?,
            Outcomes::DroppedUpdate { target, value } if is_direct(target) && is_pure(value) && may_be_plain(value) => {
                differ(value, original(target))
            }
            Outcomes::Values { old, new } if is_pure(old) && !new.binds() && (explains || are_comparable(old, new)) => {
                // A survivor's own code has been seen not to panic.
                let code = if explains && is_pure(new) { Some(on_one_line(&text[new.outer.clone()])) } else { None };
                differ(old, code.or_else(|| mutated(Some(old)).code(new))?)
            }
            _ => return None,
        };
        Some(Comparison::Test(test))
    }

    fn change<'n>(&self, scope: Scope, statement: &'n Node) -> Option<(&'n Node, Comparison)> {
        let is_call = statement.is(Form::MethodCall);
        let may_change = is_call || statement.is(Form::Assign) || statement.is_compound_assignment();
        let target = statement.children.first().filter(|target| may_change && target.is_variable())?;
        let functions = self.package(&scope.source.location).filter(|_| !scope.code().contains("unsafe"))?.functions();
        let is_standard = |name: &str| is_among(name, UPDATING) && !functions.has(name);
        let is_update = !is_call || statement.children[2].word().is_some_and(is_standard);
        let is_all = is_update && functions.purity(statement.children.last()?) != Purity::Effectful;
        let text = on_one_line(&scope.source.text[target.outer.clone()]);
        Some((target, Comparison::Change { range: statement.outer.clone(), target: text, is_call, is_all }))
    }

    fn fallible<'n>(&self, old: &'n Node, new: &Node) -> Option<&'n Node> {
        let inner = if old.kind == Kind::Statement && new.kind == Kind::Statement { discarded } else { unwrapped };
        let (fallible, other) = (inner(old)?, inner(new)?);
        (fallible.same(other) && !is_place(fallible)).then_some(fallible)
    }
}

/// The `Option` or the `Result` whose content `node` gives.
fn unwrapped(node: &Node) -> Option<&Node> {
    match (node.form()?, &node.children[..]) {
        (Form::Postfix, [inner, sign]) if sign.kind == Kind::Punct('?') => Some(inner),
        (Form::MethodCall, [inner, _, name, arguments]) if is_among(name.word()?, UNWRAPPING) => {
            arguments.children.iter().all(|argument| argument.is(Form::Literal)).then_some(inner)
        }
        _ => None,
    }
}

/// The expression whose value a `statement` drops, be it unwrapped first or not.
fn discarded(statement: &Node) -> Option<&Node> {
    let inner = statement.without_semicolon();
    match (inner.form()?, &inner.children[..]) {
        (Form::Let, [_, target, _, value]) | (Form::Assign, [target, _, value]) => {
            (target.words() == ["_"]).then_some(value)
        }
        (Form::MethodCall, [value, _, name, _]) if name.word() == Some("ok") => Some(value),
        _ => unwrapped(inner).or(Some(inner)),
    }
}

/// Whether assigning to `target` does nothing else. A longer path may go through a `DerefMut` that notes the change.
fn is_direct(target: &Node) -> bool {
    matches!(target.words()[..], [_] | ["self", _])
}

/// Whether `node` may be an integer, a `bool` or a `char` that has its type without the code around it.
fn may_be_plain(node: &Node) -> bool {
    match node.form() {
        Some(Form::Literal) => !node.words()[0].contains('"'),
        Some(Form::Call) => node.children[0].words().last().is_some_and(|name| name.starts_with(char::is_lowercase)),
        Some(Form::Other) => node.children.iter().all(|part| part.kind != Kind::Path) && !is_open(node),
        Some(Form::Binary | Form::Field | Form::Macro | Form::MethodCall | Form::Path) => !is_open(node),
        _ => false,
    }
}

/// Two literals differ for certain, which needs no test.
fn are_comparable(old: &Node, new: &Node) -> bool {
    may_be_plain(old) && may_be_plain(new) && !(old.is(Form::Literal) && new.is(Form::Literal))
}

/// Writes a mutant's expression for a test, in which `__old` is the value of the original's.
struct Mutated<'a> {
    functions: &'a Functions,
    text: &'a str,
    old: Option<&'a Node>,
    /// What ends a test that cannot tell.
    give_up: &'a str,
}

impl Mutated<'_> {
    /// A clause that is not safe to evaluate ends the test with a difference, if the others get that far.
    fn code(&self, node: &Node) -> Option<String> {
        let code = || on_one_line(&self.text[node.outer.clone()]);
        if self.is_safe(node) {
            return Some(code());
        }
        if let [left, .., right] = &node.children[..]
            && is_lazy(node)
        {
            let [left, right] = [left, right].map(|clause| self.code(clause).unwrap_or(self.give_up.into()));
            return Some(format!("({left}) {} ({right})", node.operator()));
        }
        // The original has evaluated all of its clauses if it is true under `&&`, or false under `||`.
        let chain = self.old.filter(|old| is_lazy(old) && has_clause(old, &old.operator(), node))?;
        let sign = if chain.operator() == "&&" { "" } else { "!" };
        Some(format!("if {sign}*__old {{ {} }} else {{ {} }}", code(), self.give_up))
    }

    fn is_safe(&self, node: &Node) -> bool {
        if self.old.is_some_and(|old| always_evaluates(old, node)) {
            true
        } else if has_own_scope(node) {
            self.functions.purity(node) == Purity::Total
        } else {
            self.functions.own_purity(node) == Purity::Total && node.children.iter().all(|part| self.is_safe(part))
        }
    }
}

/// Whether the parts of `node` may go unevaluated, or have variables of their own.
fn has_own_scope(node: &Node) -> bool {
    node.is_list() || matches!(node.form(), Some(Form::Closure | Form::Macro | Form::If | Form::OtherBlock))
}

fn always_evaluates(whole: &Node, part: &Node) -> bool {
    let always = if is_lazy(whole) { &whole.children[..1] } else { &whole.children[..] };
    whole.same(part) || !has_own_scope(whole) && always.iter().any(|child| always_evaluates(child, part))
}

fn has_clause(chain: &Node, operator: &str, clause: &Node) -> bool {
    let is_chain = is_lazy(chain) && chain.operator() == operator;
    always_evaluates(chain, clause) || is_chain && chain.children.iter().any(|part| has_clause(part, operator, clause))
}
