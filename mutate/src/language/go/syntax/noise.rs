//! Recognises logging, metrics, assertions and generated code: code in which a mistake is no protocol bug.

use super::errors::checked_call;
use crate::syntax::noise::{NAMES, has_part};
use crate::syntax::{Form, Invocation, Item, Kind, Node};

/// The functions by which a program reports or gives up, without the `f` or `ln` that their names may end in.
const REPORTS: &[&str] =
    &["Debug", "Fatal", "Fprint", "Info", "Msg", "Panic", "Print", "Warn", "Warning", "panic", "print"];

/// The methods that put a value into words.
const FORMATTERS: &[&str] = &["Error", "Format", "GoString", "String"];

/// `text` is that of the file. `go help generate` gives the line that marks it as generated.
pub(super) fn is_noisy_item(item: &Item, text: &str) -> bool {
    let mut header = text.lines().take_while(|line| !line.starts_with("package "));
    header.any(|line| line.starts_with("// Code generated ") && line.ends_with(" DO NOT EDIT."))
        || FORMATTERS.contains(&item.path.name())
        || item.path.0.iter().skip(1).any(|segment| has_part(&segment.name, NAMES))
}

/// Whether `node` does nothing but report or check.
pub(super) fn is_noise(node: &Node) -> bool {
    let blocks = || node.children.iter().filter(|child| child.kind == Kind::Block || child.is_block_like());
    match (node.form(), &node.children[..]) {
        (Some(Form::Call), [function, _]) => is_report(function) || logs_error(node) || is_noisy_target(function),
        (Some(Form::Assign), [target, ..]) => is_noisy_target(target),
        (Some(Form::Other), [keyword, call]) if keyword.word() == Some("defer") => is_noise(call),
        (Some(Form::If | Form::Block | Form::OtherBlock), _) => {
            blocks().next().is_some() && blocks().all(is_noise) && checked_call(node).is_none_or(is_noise)
        }
        _ => node.kind == Kind::Block && !node.children.is_empty() && node.children.iter().all(is_noise),
    }
}

fn is_report(function: &Node) -> bool {
    let name = function.children.last().and_then(Node::word).unwrap_or_default();
    REPORTS.iter().any(|report| name.strip_prefix(report).is_some_and(|rest| ["", "f", "ln"].contains(&rest)))
}

/// `log.Error(...)`. Neither `err.Error()` nor the answer that `http.Error` sends is one.
fn logs_error(node: &Node) -> bool {
    Invocation::of(node).is_some_and(|call| {
        let is_answer = call.receiver.is_some_and(|package| package.words() == ["http"]);
        matches!(call.word(), "Error" | "Errorf" | "Errorln") && !call.arguments.is_empty() && !is_answer
    })
}

/// Whether what is called or assigned has a telling name. Arguments and indices do not count.
fn is_noisy_target(node: &Node) -> bool {
    node.children.iter().filter_map(Node::word).any(|name| has_part(name, NAMES) || name == "slog")
        || node.children.first().is_some_and(is_noisy_target)
}
