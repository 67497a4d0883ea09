//! The mistake of waiting without a limit.

use std::slice;

use super::bindings::receiver;
use crate::syntax::{Finder, Form, Invocation, Node, Operator, is_continuous};

/// The runtimes that have a `timeout(limit, future)`, each with the error that it gives.
const RUNTIMES: [(&str, &str); 3] = [
    ("tokio", "tokio::time::error::Elapsed"),
    ("madsim", "madsim::time::error::Elapsed"),
    ("async_std", "async_std::future::TimeoutError"),
];

/// 34 years. `Duration::MAX` would overflow the deadline that is made of it.
const FOREVER: &str = "std::time::Duration::from_secs(1 << 30)";

/// Takes the limit from `node`, if that is a call with one.
pub(super) fn remove<'t>(finder: &mut Finder<'t>, node: &'t Node, parent: &'t Node) {
    let Some(call) = Invocation::of(node) else { return };
    let is_awaited = parent.is(Form::Postfix) && parent.operator() == ".";
    match (call.word(), call.receiver, call.arguments) {
        ("timeout" | "timeout_at", None, [limit, future])
            if is_awaited && let Some(error) = error_of(finder, node, call.word()) =>
        {
            let code = finder.code(future);
            let is_prefixed = future.is(Form::Other) && future.children[0].word() != Some("async");
            let awaited = if is_prefixed { format!("({code}).await") } else { format!("{code}.await") };
            let why = format!("Waits for {} without a timeout.", finder.quote(future));
            let new = format!("Ok::<_, {error}>({awaited})");
            finder.add_at(Operator::DropTimeout, slice::from_ref(parent), node.range.start..limit.range.end, new, why);
        }
        ("timeout", None, [limit, _]) | ("recv_timeout" | "send_timeout" | "wait_timeout", Some(_), [.., limit]) => {
            lengthen(finder, node, call.name, limit)
        }
        ("timeout", Some(_), [limit]) if is_continuous(limit, finder.body) => lengthen(finder, node, call.name, limit),
        _ => {}
    }
}

/// Where the type of the result cannot be spelled, a limit that never ends keeps that type.
fn lengthen<'t>(finder: &mut Finder<'t>, call: &'t Node, name: &Node, limit: &Node) {
    let new = finder.respelled(call, [limit; 2], FOREVER);
    let why = format!("Never times out in {}.", finder.quote(call));
    finder.add_at(Operator::DropTimeout, slice::from_ref(call), name.range.start..limit.range.end, new, why);
}

/// The error of the runtime that `call` names, or else of the one that its file uses.
fn error_of(finder: &Finder, call: &Node, name: &str) -> Option<&'static str> {
    let first = call.children[0].children[0].word();
    let is_own = finder.body.functions(name).into_iter().any(|function| receiver(function).is_none());
    let named = RUNTIMES.iter().find(|(runtime, _)| first == Some(runtime));
    let used = RUNTIMES.iter().find(|(runtime, _)| !is_own && finder.body.text.contains(&format!("{runtime}::")));
    named.or(used).map(|(_, error)| *error)
}
