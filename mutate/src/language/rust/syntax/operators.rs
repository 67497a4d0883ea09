//! The mistakes that protocol code really suffers, as rewrites of its syntax.

use super::noise::is_noise;
use super::{effects, timeouts};
use crate::syntax::{Body, Finder, Form, Kind, Mistake, Node, Operator};

/// The methods of the standard library that have a counterpart for the other end.
const STANDARD_ENDS: &[&str] = &[
    "first",
    "last",
    "first_mut",
    "last_mut",
    "first_key_value",
    "last_key_value",
    "first_entry",
    "last_entry",
    "pop_first",
    "pop_last",
    "split_first",
    "split_last",
    "front",
    "back",
    "front_mut",
    "back_mut",
    "pop_front",
    "pop_back",
    "push_front",
    "push_back",
    "min",
    "max",
    "min_by",
    "max_by",
    "min_by_key",
    "max_by_key",
];

pub(super) fn mistakes(body: Body) -> Vec<Mistake> {
    Finder::search(body, is_noise, |finder, node, above| match (&node.kind, above.last()) {
        (Kind::Block, _) => effects::block(finder, node, above),
        (Kind::Arm, _) => effects::arm(finder, node, above),
        (Kind::Arms, Some(parent)) if parent.is(Form::Macro) => finder.select(node),
        (Kind::Expression(_), Some(parent)) => {
            timeouts::remove(finder, node, parent);
            expression(finder, node);
        }
        _ => {}
    })
}

fn expression<'t>(finder: &mut Finder<'t>, node: &'t Node) {
    match (node.form(), &node.children[..]) {
        (Some(Form::Binary | Form::Range), _) => finder.binary(node),
        (Some(Form::MethodCall), [receiver, _, name, arguments]) => match (name.word(), &arguments.children[..]) {
            (Some("min" | "max"), [other]) => {
                [receiver, other].into_iter().for_each(|side| finder.keep_only(Operator::OneSide, node, side))
            }
            (Some("saturating_sub" | "saturating_add"), [one]) if one.is_one() => {
                finder.keep_only(Operator::OffByOne, node, receiver)
            }
            (Some("next_back"), []) => finder.respell(Operator::OtherEnd, node, [name; 2], "next"),
            (Some("rev"), []) => finder.keep_only(Operator::OtherEnd, node, receiver),
            _ => finder.other_end(node, name, STANDARD_ENDS),
        },
        (Some(Form::Call), [function, arguments]) if matches!(function.words().last(), Some(&("min" | "max"))) => {
            arguments.children.iter().for_each(|side| finder.keep_only(Operator::OneSide, node, side));
        }
        _ => {}
    }
}
