//! Collects mistakes, and knows those that look alike in every language.

use std::ops::Range;
use std::slice;

use super::body::Body;
use super::continuous::is_continuous;
use super::footprint::order_matters;
use super::layout::indentation_at;
use super::mistake::{Mistake, Operator};
use super::node::{Form, Kind, Node, extent};
use super::noise::has_part;
use crate::format::excerpt;
use crate::mutation::{Splice, spliced};

/// Words that name opposite ends.
const ENDS: &[[&str; 2]] = &[["first", "last"], ["front", "back"], ["min", "max"], ["oldest", "newest"]];

/// Parts of the names by which a branch of a `select` waits for a time.
const TIMERS: &[&str] = &["after", "deadline", "sleep", "timeout"];

/// The mistakes that have been found in one body.
pub(crate) struct Finder<'t> {
    pub body: Body<'t>,
    is_noise: fn(&Node) -> bool,
    found: Vec<Mistake<'t>>,
}

impl<'t> Finder<'t> {
    /// Has `visit` look at each node of `body` that is outside all noise, with the nodes above it.
    pub fn search(
        body: Body<'t>,
        is_noise: fn(&Node) -> bool,
        mut visit: impl FnMut(&mut Self, &'t Node, &[&'t Node]),
    ) -> Vec<Mistake<'t>> {
        let (mut finder, mut quiet_until) = (Self { body, is_noise, found: Vec::new() }, 0);
        body.tree.walk(&mut |node, above| match node.range.start >= quiet_until {
            true if is_noise(node) => quiet_until = node.range.end,
            true => visit(&mut finder, node, above),
            false => {}
        });
        finder.found
    }

    pub fn code(&self, node: &Node) -> &'t str {
        &self.body.text[node.range.clone()]
    }

    /// `node` in backticks, for a sentence.
    pub fn quote(&self, node: &Node) -> String {
        format!("`{}`", excerpt(self.code(node.without_semicolon())))
    }

    pub fn add(&mut self, operator: Operator, node: &'t Node, new: &str, why: String) {
        self.add_at(operator, slice::from_ref(node), node.extent(), new.to_owned(), why);
    }

    /// Adds a mistake that writes `new` for `nodes`, and gets only the bytes `at` wrong.
    pub fn add_at(&mut self, operator: Operator, nodes: &'t [Node], at: Range<usize>, new: String, why: String) {
        self.found.push(Mistake { operator, nodes, at, new, why });
    }

    pub fn leave_out(&mut self, operator: Operator, statement: &'t Node) {
        self.leave_out_call(operator, slice::from_ref(statement), statement);
    }

    /// Leaves out `statements` that are there for one `call`.
    pub fn leave_out_call(&mut self, operator: Operator, statements: &'t [Node], call: &Node) {
        let why = format!("Leaves out {}.", self.quote(call));
        self.add_at(operator, statements, extent(statements).unwrap_or_default(), String::new(), why);
    }

    /// The code of `node`, with `new` for its tokens from `first` to `last`.
    pub fn respelled(&self, node: &Node, [first, last]: [&Node; 2], new: &str) -> String {
        let splice = Splice { range: first.outer.start..last.outer.end, text: new.to_owned() };
        spliced(self.body.text, node.range.clone(), &[splice])
    }

    /// Adds the mistake of writing `new` for the tokens from `first` to `last` of `node`.
    pub fn respell(&mut self, operator: Operator, node: &'t Node, [first, last]: [&Node; 2], new: &str) {
        // A comparison is as much in its operands as in its sign. A call is not in all the chain before it.
        let at = if node.is(Form::Binary) { node.range.clone() } else { first.range.start..last.range.end };
        let new = self.respelled(node, [first, last], new);
        let why = format!("Uses `{}` for {}.", excerpt(&new), self.quote(node));
        self.add_at(operator, slice::from_ref(node), at, new, why);
    }

    pub fn keep_only(&mut self, operator: Operator, node: &'t Node, part: &Node) {
        let start = match &node.children[..] {
            [first, next, ..] if first.range == part.range => next.range.start,
            _ => node.range.start,
        };
        let why = format!("Uses {} for {}.", self.quote(part), self.quote(node));
        self.add_at(operator, slice::from_ref(node), start..node.range.end, self.code(part).to_owned(), why);
    }

    /// Swaps two statements, if the order of their `effects` can matter. One that needs it is closed with `end`.
    pub fn swap(&mut self, pair: &'t [Node; 2], effects: [&'t Node; 2], end: &str) {
        if order_matters(effects, self.body, self.is_noise) {
            let [first, second] = pair.each_ref().map(|statement| {
                let code = statement.without_semicolon();
                [self.code(code), if code.is_block_like() { "" } else { end }].concat()
            });
            let new = format!("{second}\n{}{first}", indentation_at(self.body.text, pair[0].range.start));
            let why = format!("Does {} before {}.", self.quote(effects[1]), self.quote(effects[0]));
            self.add_at(Operator::SwapEffects, pair, pair[0].range.start..pair[1].range.end, new, why);
        }
    }

    /// Leaves out each branch of a `select`, as long as another is left.
    pub fn select(&mut self, arms: &'t Node) {
        let branches: Vec<_> = arms.children.iter().filter(|branch| branch.kind == Kind::Arm).collect();
        if branches.len() < 2 {
            return;
        }
        for branch in branches {
            let Some(head) = branch.children.iter().find(|part| part.word() != Some("case")) else { continue };
            let words = head.words();
            // Without these, the macro only panics.
            if matches!(words[..], ["else" | "complete"]) {
                continue;
            }
            let is_timer = words.iter().any(|word| has_part(word, TIMERS));
            let operator = if is_timer { Operator::DropTimeout } else { Operator::DropBranch };
            self.add(operator, branch, "", format!("Leaves out the branch {}.", self.quote(head)));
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
                        let (nodes, new) = (slice::from_ref(node), self.code(kept).to_owned());
                        self.add_at(Operator::DropClause, nodes, dropped.range.clone(), new, why);
                    }
                }
            }
            "<" | ">" | "<=" | ">=" if is_continuous(left, self.body) || is_continuous(right, self.body) => {}
            "<" | ">" | ".." => self.respell(Operator::OffByOne, node, tokens, &format!("{operator}=")),
            "<=" | ">=" | "..=" => self.respell(Operator::OffByOne, node, tokens, operator.trim_end_matches('=')),
            "+" | "-" if right.is_one() => self.keep_only(Operator::OffByOne, node, left),
            _ => {}
        }
    }

    /// Has `call` use the counterpart of its `name` for the other end, if the program has one or it is `standard`.
    pub fn other_end(&mut self, call: &'t Node, name: &Node, standard: &[&str]) {
        let own = name.word().unwrap_or_default();
        let starts =
            own.match_indices(|c: char| c == '_' || c.is_uppercase()).map(|(at, found)| at + usize::from(found == "_"));
        let bounds: Vec<_> = [0].into_iter().chain(starts).chain([own.len()]).collect();
        let other: String = bounds.array_windows().map(|&[start, end]| opposite(&own[start..end])).collect();
        if other != own && (standard.contains(&other.as_str()) || !self.body.functions(&other).is_empty()) {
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
