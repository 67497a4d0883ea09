//! Recognises floats and clocks. Two of them are hardly ever equal, so `<` for `<=` is no mistake there.

use super::body::Body;
use super::invocation::Invocation;
use super::node::{Form, Kind, Node};

const TYPES: &[&str] =
    &["f32", "f64", "float32", "float64", "Duration", "Instant", "SystemTime", "Time", "TimeDelta", "Utc"];

/// Well-known functions that give a float, or a time in any unit.
const READINGS: &[&str] = &[
    "Microseconds",
    "Milliseconds",
    "Nanoseconds",
    "Seconds",
    "Unix",
    "UnixMicro",
    "UnixMilli",
    "UnixNano",
    "Float32",
    "Float64",
    "as_micros",
    "as_millis",
    "as_nanos",
    "as_secs",
    "as_secs_f32",
    "as_secs_f64",
    "checked_duration_since",
    "duration_since",
    "elapsed",
    "saturating_duration_since",
    "timestamp_millis",
];

/// Methods that give the same kind of value as their receiver holds.
const PRESERVING: &[&str] = &[
    "Sub",
    "abs",
    "checked_add",
    "checked_sub",
    "clamp",
    "clone",
    "expect",
    "max",
    "min",
    "powf",
    "powi",
    "saturating_add",
    "saturating_sub",
    "sqrt",
    "unwrap",
    "unwrap_or",
    "unwrap_or_default",
];

/// How many names are followed to their declarations, one after another. Those may go in a circle.
const MAX_NAMES: usize = 5;

/// Whether the expression `node` of `body` is known to be a float, an instant or a duration.
pub(crate) fn is_continuous(node: &Node, body: Body) -> bool {
    Reader { body, is_in_body: true, followed: 0 }.is_continuous(node)
}

#[derive(Clone, Copy)]
struct Reader<'t> {
    body: Body<'t>,
    /// Whether the code that is read can see the variables of the body.
    is_in_body: bool,
    followed: usize,
}

impl Reader<'_> {
    /// `node` is an expression or a type. A collection counts as what it holds.
    fn is_continuous(self, node: &Node) -> bool {
        if self.followed > MAX_NAMES {
            return false;
        }
        if let Some(call) = Invocation::of(node) {
            return self.gives_continuous(call) || node.children.first().is_some_and(is_within_type);
        }
        let last_word = || node.words().pop().unwrap_or_default();
        match (node.form(), &node.children[..]) {
            (None, _) => node.kind == Kind::Type && self.is_declared_so(last_word()),
            (Some(Form::Literal), _) => is_float(last_word()),
            (Some(Form::Path), [_]) => self.is_variable_so(last_word(), node.range.start),
            (Some(Form::Path | Form::Field), _) => is_within_type(node) || self.is_declared_so(last_word()),
            // A clock is still one in whole units, but a float that is rounded counts things.
            (Some(Form::Other), [value, _as, target]) if target.kind == Kind::Type => {
                self.is_continuous(target) || Invocation::of(value).is_some() && self.is_continuous(value)
            }
            (Some(Form::Binary | Form::Postfix | Form::Other), parts) => {
                parts.iter().any(|part| self.is_continuous(part))
            }
            _ => false,
        }
    }

    fn gives_continuous(self, call: Invocation) -> bool {
        let name = call.word();
        if PRESERVING.contains(&name) {
            return call.receiver.into_iter().chain(call.arguments).any(|part| self.is_continuous(part));
        }
        let functions = self.body.functions(name);
        is_telling(name) || if functions.is_empty() { READINGS.contains(&name) } else { self.are_all_so(&functions) }
    }

    fn is_variable_so(self, name: &str, offset: usize) -> bool {
        let variable = if self.is_in_body { self.body.variable(name, offset) } else { None };
        match variable {
            Some(meaning) => is_telling(name) || Self { followed: self.followed + 1, ..self }.is_continuous(meaning),
            None => self.is_declared_so(name),
        }
    }

    fn is_declared_so(self, name: &str) -> bool {
        is_telling(name) || self.are_all_so(&self.body.declarations.named(name))
    }

    /// Namesakes cannot be told apart, so they must agree.
    fn are_all_so(self, declarations: &[&Node]) -> bool {
        let elsewhere = Self { is_in_body: false, followed: self.followed + 1, ..self };
        let bindings: Vec<_> = declarations.iter().filter_map(|node| self.body.syntax.binding(node)).collect();
        !bindings.is_empty() && bindings.iter().all(|binding| elsewhere.is_continuous(binding.meaning))
    }
}

fn is_telling(name: &str) -> bool {
    TYPES.contains(&name) || name.eq_ignore_ascii_case("now")
}

/// Whether `node` is a name such as `Duration::ZERO`, `f64::from` or Go's `time.Second`.
fn is_within_type(node: &Node) -> bool {
    match (node.form(), &node.children[..]) {
        (Some(Form::Path), [owners @ .., _]) => owners.iter().filter_map(Node::word).any(|it| TYPES.contains(&it)),
        (Some(Form::Field), [package, ..]) => package.words() == ["time"],
        _ => false,
    }
}

fn is_float(literal: &str) -> bool {
    let digits = literal.trim_end_matches("f32").trim_end_matches("f64");
    digits.parse::<f64>().is_ok() && literal.contains(['.', 'e', 'f'])
}
