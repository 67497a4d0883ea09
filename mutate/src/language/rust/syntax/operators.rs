//! The mistakes that protocol code really suffers, as rewrites of its syntax.

use std::slice;

use super::noise::is_noise;
use crate::format::excerpt;
use crate::mutation::{Splice, spliced};
use crate::syntax::layout::indentation_at;
use crate::syntax::{Form, Kind, Mistake, Node, Operator};

/// Words that name opposite ends.
const ENDS: &[[&str; 2]] = &[["first", "last"], ["front", "back"], ["min", "max"], ["oldest", "newest"]];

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

/// The mistakes that could be made in `body`, which may call any function that `is_defined`.
pub(super) fn mistakes<'t>(body: &'t Node, text: &'t str, is_defined: &dyn Fn(&str) -> bool) -> Vec<Mistake<'t>> {
    let mut finder = Finder { text, is_defined, found: Vec::new() };
    let mut quiet_until = 0;
    body.walk(&mut |node, above| {
        if node.range.start < quiet_until {
            return;
        }
        if is_noise(node) {
            quiet_until = node.range.end;
        } else if node.kind == Kind::Block {
            finder.block(node, above);
        } else {
            finder.expression(node);
        }
    });
    finder.found
}

struct Finder<'t, 'd> {
    text: &'t str,
    is_defined: &'d dyn Fn(&str) -> bool,
    found: Vec<Mistake<'t>>,
}

impl<'t> Finder<'t, '_> {
    fn code(&self, node: &Node) -> &'t str {
        &self.text[node.range.clone()]
    }

    /// `node` in backticks, for a sentence.
    fn quote(&self, node: &Node) -> String {
        format!("`{}`", excerpt(self.code(node.without_semicolon())))
    }

    fn add(&mut self, operator: Operator, node: &'t Node, new: &str, why: String) {
        self.found.push(Mistake { operator, nodes: slice::from_ref(node), new: new.to_owned(), why });
    }

    /// Adds the mistake of writing `new` for the tokens from `first` to `last` of `node`.
    fn respell(&mut self, operator: Operator, node: &'t Node, [first, last]: [&Node; 2], new: &str) {
        let splice = Splice { range: first.range.start..last.range.end, text: new.to_owned() };
        let new = spliced(self.text, node.range.clone(), &[splice]);
        self.add(operator, node, &new, format!("Uses `{}` for {}.", excerpt(&new), self.quote(node)));
    }

    fn keep_only(&mut self, operator: Operator, node: &'t Node, part: &Node) {
        self.add(operator, node, self.code(part), format!("Uses {} for {}.", self.quote(part), self.quote(node)));
    }

    fn block(&mut self, block: &'t Node, above: &[&Node]) {
        // The last expression of an `if` without `else`, or of a loop, is there for its effect alone.
        let has_no_value = above.last().is_some_and(|parent| is_guard(parent) || is_loop(parent));
        let effect = |statement: &Node| {
            let is_statement = statement.kind == Kind::Statement || has_no_value;
            effect_of(statement.without_semicolon())
                .filter(|_| is_statement && !is_noise(statement) && !statement.is_test_only())
        };
        for statement in &block.children {
            match effect(statement) {
                Some(operator) => self.add(operator, statement, "", format!("Leaves out {}.", self.quote(statement))),
                None if is_guard(statement) && !statement.is_test_only() => self.guard(statement),
                None => {}
            }
        }
        for pair @ [first, second] in block.children.array_windows() {
            let effects =
                [first, second].map(|statement| effect(statement).filter(|_| statement.attributes.is_empty()));
            let may_not_commute =
                || effects.contains(&Some(Operator::DropCall)) || feeds(first, second) || feeds(second, first);
            if effects.iter().all(Option::is_some) && may_not_commute() {
                let [a, b] = [first, second].map(|statement| self.code(statement.without_semicolon()));
                let new = format!("{b};\n{}{a};", indentation_at(self.text, first.range.start));
                let why = format!("Does {} before {}.", self.quote(second), self.quote(first));
                self.found.push(Mistake { operator: Operator::SwapEffects, nodes: pair, new, why });
            }
        }
    }

    /// `if condition { ...; return }`
    fn guard(&mut self, guard: &'t Node) {
        let [_, condition, block] = &guard.children[..] else { return };
        let Some((jump, before)) = block.children.split_last().filter(|(last, _)| last.canonical().is(Form::Jump))
        else {
            return;
        };
        let condition = self.quote(condition);
        self.add(Operator::DropReturn, guard, "", format!("Has no early exit for {condition}."));
        if !before.iter().all(is_noise) {
            self.add(Operator::DropReturn, jump, "", format!("Carries on after handling {condition}."));
        }
    }

    fn expression(&mut self, node: &'t Node) {
        match (node.form(), &node.children[..]) {
            (Some(Form::Binary | Form::Range), [left, first, .., right])
                if left.form().is_some() && right.form().is_some() =>
            {
                self.binary(node, left, [first, &node.children[node.children.len() - 2]], right);
            }
            (Some(Form::MethodCall), [receiver, _, name, arguments]) => match (name.word(), &arguments.children[..]) {
                (Some("min" | "max"), [other]) => {
                    [receiver, other].into_iter().for_each(|side| self.keep_only(Operator::OneSide, node, side))
                }
                (Some("saturating_sub" | "saturating_add"), [one]) if is_one(one) => {
                    self.keep_only(Operator::OffByOne, node, receiver)
                }
                (Some("next_back"), []) => self.respell(Operator::OtherEnd, node, [name; 2], "next"),
                (Some("rev"), []) => self.keep_only(Operator::OtherEnd, node, receiver),
                _ => self.other_end(node, name),
            },
            (Some(Form::Call), [function, arguments]) if matches!(function.words().last(), Some(&("min" | "max"))) => {
                arguments.children.iter().for_each(|side| self.keep_only(Operator::OneSide, node, side));
            }
            _ => {}
        }
    }

    fn binary(&mut self, node: &'t Node, left: &Node, tokens: [&Node; 2], right: &Node) {
        let operator = node.operator();
        match operator.as_str() {
            "&&" | "||" => {
                // In a longer chain, the clauses on the left are dropped one by one further down.
                let is_chain = left.is(Form::Binary) && left.operator() == operator;
                for (kept, dropped) in [(left, right), (right, left)].into_iter().take(if is_chain { 1 } else { 2 }) {
                    if !dropped.binds() {
                        let why = format!("Leaves out the clause {}.", self.quote(dropped));
                        self.add(Operator::DropClause, node, self.code(kept), why);
                    }
                }
            }
            "<" | ">" | ".." => self.respell(Operator::OffByOne, node, tokens, &format!("{operator}=")),
            "<=" | ">=" | "..=" => self.respell(Operator::OffByOne, node, tokens, operator.trim_end_matches('=')),
            "+" | "-" if is_one(right) => self.keep_only(Operator::OffByOne, node, left),
            _ => {}
        }
    }

    fn other_end(&mut self, call: &'t Node, name: &Node) {
        let opposite = |part| {
            ENDS.iter()
                .find_map(|&[a, b]| [(a, b), (b, a)].into_iter().find(|(own, _)| *own == part))
                .map_or(part, |(_, other)| other)
        };
        let own = name.word().unwrap_or_default();
        let other = own.split('_').map(opposite).collect::<Vec<_>>().join("_");
        if other != own && (STANDARD_ENDS.contains(&other.as_str()) || (self.is_defined)(&other)) {
            self.respell(Operator::OtherEnd, call, [name; 2], &other);
        }
    }
}

/// The mistake of leaving out `expression`, if it calls or updates something.
fn effect_of(expression: &Node) -> Option<Operator> {
    match expression.form()? {
        Form::Call | Form::MethodCall | Form::Postfix => Some(Operator::DropCall),
        Form::Assign => Some(Operator::DropUpdate),
        _ => expression.is_compound_assignment().then_some(Operator::DropUpdate),
    }
}

/// Whether `other` mentions what the statement `update` assigns to.
fn feeds(update: &Node, other: &Node) -> bool {
    let (target, mut is_mentioned) = (&update.without_semicolon().children[0], false);
    other.walk(&mut |node, _| is_mentioned |= node.same(target));
    is_mentioned
}

/// Whether `node` is an `if` without `else`.
fn is_guard(node: &Node) -> bool {
    node.is(Form::If) && node.children.len() == 3
}

fn is_loop(node: &Node) -> bool {
    node.is(Form::OtherBlock)
        && node.children.iter().any(|child| matches!(child.word(), Some("for" | "while" | "loop")))
}

fn is_one(node: &Node) -> bool {
    node.is(Form::Literal) && node.words() == ["1"]
}
