//! Recognises logging, metrics and assertions: code in which a mistake is no protocol bug.

use super::outcomes::tested_call;
use crate::syntax::noise::{NAMES, has_part};
use crate::syntax::{Form, Item, Kind, Node};

/// Parts of the names of macros that only report or check.
const MACROS: &[&str] = &[
    "assert",
    "counter",
    "dbg",
    "debug",
    "eprint",
    "eprintln",
    "error",
    "event",
    "gauge",
    "histogram",
    "info",
    "log",
    "panic",
    "print",
    "println",
    "span",
    "todo",
    "trace",
    "unimplemented",
    "unreachable",
    "warn",
];

/// The methods by which a logger is usually called.
const LEVELS: &[&str] = &["info", "warn", "log_info", "log_warn", "log_error"];

pub(super) fn is_noisy_item(item: &Item) -> bool {
    // The first segment is the crate, whose name says nothing of any one item.
    item.path.0.iter().skip(1).any(|segment| {
        has_part(&segment.name, NAMES)
            || segment.trait_name() == Some("Display")
            || segment.trait_name() == Some("Debug")
    })
}

/// Whether `node` does nothing but report or check.
pub(super) fn is_noise(node: &Node) -> bool {
    let node = node.without_semicolon();
    let blocks = || node.children.iter().filter(|child| child.kind == Kind::Block || child.is_block_like());
    match node.form() {
        Some(Form::Macro) => node.children.iter().filter_map(Node::word).any(|name| has_part(name, MACROS)),
        Some(Form::Call | Form::MethodCall | Form::Postfix | Form::Assign) => is_noisy_target(node),
        Some(Form::Binary) => node.is_compound_assignment() && is_noisy_target(node),
        Some(Form::If | Form::Block | Form::OtherBlock) => {
            let is_switch = node.is(Form::If) && node.children[1].words().contains(&"debug_assertions");
            let has_effect = || node.is(Form::If) && tested_call(&node.children[1]).is_some_and(|call| !is_noise(call));
            is_switch || blocks().next().is_some() && blocks().all(is_noise) && !has_effect()
        }
        _ => node.kind == Kind::Block && !node.children.is_empty() && node.children.iter().all(is_noise),
    }
}

/// Whether what is called or assigned has a telling name. Arguments and values do not count.
fn is_noisy_target(node: &Node) -> bool {
    let is_telling = |name: &str| has_part(name, NAMES) || node.is(Form::MethodCall) && LEVELS.contains(&name);
    node.children.iter().filter_map(Node::word).any(is_telling)
        || node.children.iter().find(|child| child.form().is_some()).is_some_and(is_noisy_target)
}
