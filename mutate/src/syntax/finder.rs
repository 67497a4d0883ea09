//! Collects mistakes, and knows those that look alike in every language.

use std::slice;

use super::layout::indentation_at;
use super::mistake::{Mistake, Operator};
use super::node::{Form, Node};
use crate::format::excerpt;
use crate::mutation::{Splice, spliced};

/// Words that name opposite ends.
const ENDS: &[[&str; 2]] = &[["first", "last"], ["front", "back"], ["min", "max"], ["oldest", "newest"]];

/// The mistakes that have been found in one body of `text`.
pub(crate) struct Finder<'t> {
    text: &'t str,
    found: Vec<Mistake<'t>>,
}

impl<'t> Finder<'t> {
    /// Has `visit` look at each node of `body` that is outside all noise, with the nodes above it.
    pub fn search(
        body: &'t Node,
        text: &'t str,
        is_noise: fn(&Node) -> bool,
        mut visit: impl FnMut(&mut Self, &'t Node, &[&'t Node]),
    ) -> Vec<Mistake<'t>> {
        let (mut finder, mut quiet_until) = (Self { text, found: Vec::new() }, 0);
        body.walk(&mut |node, above| match node.range.start >= quiet_until {
            true if is_noise(node) => quiet_until = node.range.end,
            true => visit(&mut finder, node, above),
            false => {}
        });
        finder.found
    }

    pub fn code(&self, node: &Node) -> &'t str {
        &self.text[node.range.clone()]
    }

    /// `node` in backticks, for a sentence.
    pub fn quote(&self, node: &Node) -> String {
        format!("`{}`", excerpt(self.code(node.without_semicolon())))
    }

    pub fn add(&mut self, operator: Operator, node: &'t Node, new: &str, why: String) {
        self.found.push(Mistake { operator, nodes: slice::from_ref(node), new: new.to_owned(), why });
    }

    pub fn leave_out(&mut self, operator: Operator, statement: &'t Node) {
        self.add(operator, statement, "", format!("Leaves out {}.", self.quote(statement)));
    }

    /// Adds the mistake of writing `new` for the tokens from `first` to `last` of `node`.
    pub fn respell(&mut self, operator: Operator, node: &'t Node, [first, last]: [&Node; 2], new: &str) {
        let splice = Splice { range: first.range.start..last.range.end, text: new.to_owned() };
        let new = spliced(self.text, node.range.clone(), &[splice]);
        self.add(operator, node, &new, format!("Uses `{}` for {}.", excerpt(&new), self.quote(node)));
    }

    pub fn keep_only(&mut self, operator: Operator, node: &'t Node, part: &Node) {
        self.add(operator, node, self.code(part), format!("Uses {} for {}.", self.quote(part), self.quote(node)));
    }

    /// Swaps two statements, if one is a call or mentions what the other assigns to. Each is closed with `end`.
    pub fn swap(&mut self, pair: &'t [Node; 2], has_call: bool, end: &str) {
        let [first, second] = pair;
        if has_call || feeds(first, second) || feeds(second, first) {
            let [a, b] = [first, second].map(|statement| self.code(statement.without_semicolon()));
            let new = format!("{b}{end}\n{}{a}{end}", indentation_at(self.text, first.range.start));
            let why = format!("Does {} before {}.", self.quote(second), self.quote(first));
            self.found.push(Mistake { operator: Operator::SwapEffects, nodes: pair, new, why });
        }
    }

    /// The mistakes in a binary expression or a range.
    pub fn binary(&mut self, node: &'t Node) {
        let [left, first, .., right] = &node.children[..] else { return };
        if left.form().is_none() || right.form().is_none() {
            return;
        }
        let (operator, tokens) = (node.operator(), [first, &node.children[node.children.len() - 2]]);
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
            "+" | "-" if right.is_one() => self.keep_only(Operator::OffByOne, node, left),
            _ => {}
        }
    }

    /// Has `call` use the counterpart of its `name` for the other end, if that `exists`.
    pub fn other_end(&mut self, call: &'t Node, name: &Node, exists: impl Fn(&str) -> bool) {
        let own = name.word().unwrap_or_default();
        let starts =
            own.match_indices(|c: char| c == '_' || c.is_uppercase()).map(|(at, found)| at + usize::from(found == "_"));
        let bounds: Vec<_> = [0].into_iter().chain(starts).chain([own.len()]).collect();
        let other: String = bounds.array_windows().map(|&[start, end]| opposite(&own[start..end])).collect();
        if other != own && exists(&other) {
            self.respell(Operator::OtherEnd, call, [name; 2], &other);
        }
    }
}

/// One word of a name in snake or camel case, or the word for its other end.
fn opposite(part: &str) -> String {
    let word = part.trim_end_matches('_');
    let mut pairs = ENDS.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
    let Some((_, other)) = pairs.find(|(own, _)| own.eq_ignore_ascii_case(word)) else { return part.to_owned() };
    let initial = if word.starts_with(char::is_uppercase) { other[..1].to_uppercase() } else { other[..1].to_owned() };
    [&initial, &other[1..], &part[word.len()..]].concat()
}

/// Whether `other` mentions what the statement `update` assigns to.
fn feeds(update: &Node, other: &Node) -> bool {
    let (target, mut is_mentioned) = (&update.without_semicolon().children[0], false);
    other.walk(&mut |node, _| is_mentioned |= node.same(target));
    is_mentioned
}
