//! Decides where a changed body gets its probe.

use std::ops::Range;

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Stmt};

use crate::mutation::{Splice, spliced};

/// A call that must run whenever the changed code does, and as seldom as possible otherwise.
#[derive(Clone, Debug)]
pub(super) enum Probe {
    /// A statement at this offset, under the `cfg` attributes of the one that it precedes.
    Before(usize, String),
    /// A block around this arm's or closure's expression.
    Around(Range<usize>),
    /// A block around this condition, which makes the call if this other one has another value.
    Compare(Range<usize>, String),
}

impl Probe {
    pub(super) fn start(&self) -> usize {
        match self {
            Self::Before(start, _) | Self::Around(Range { start, .. }) | Self::Compare(Range { start, .. }, _) => {
                *start
            }
        }
    }
}

/// `body` with each probe's call. No line is added.
pub(super) fn with_probes<'a>(body: &str, probes: impl IntoIterator<Item = (&'a Probe, String)>) -> String {
    // At one offset, the inner blocks close first, then come the statements, and then the outer blocks open first.
    let mut insertions = Vec::new();
    for (nth, (probe, call)) in (0_isize..).zip(probes) {
        let (inner, open, close) = match probe {
            Probe::Before(at, conditions) => {
                insertions.push(((*at, 0, 0), format!("{conditions} {call}; ")));
                continue;
            }
            Probe::Around(inner) => (inner, format!("{{ {call}; "), " }".to_owned()),
            Probe::Compare(inner, other) => {
                let close = format!("; if __mutate_old != ({other}) {{ {call}; }} __mutate_old }})");
                (inner, "({ let __mutate_old: bool = ".to_owned(), close)
            }
        };
        let depth = isize::MAX - inner.len().cast_signed();
        insertions.extend([((inner.start, depth, nth), open), ((inner.end, -depth, -nth), close)]);
    }
    insertions.sort();
    let splices: Vec<_> = insertions.into_iter().map(|((at, ..), text)| Splice { range: at..at, text }).collect();
    spliced(body, 0..body.len(), &splices)
}

/// What one version of a body says about the bytes in which it differs from the other.
pub(super) struct Reading {
    change: Range<usize>,
    length: usize,
    /// The blocks and arms that hold the whole change, outermost first, each with the probe that it would take. They
    /// are known by their distances from the two ends of the body, which the versions share.
    holders: Vec<((usize, usize), Probe)>,
    /// The change is in code that the compiler evaluates, or in an item: no probe runs before that.
    is_static: bool,
}

impl Reading {
    /// `None` if `body` is not one block.
    pub(super) fn of(body: &str, change: Range<usize>) -> Option<Self> {
        // As an expression, a block may have inner attributes.
        let block: syn::ExprBlock = syn::parse_str(body).ok()?;
        let mut reading = Self { change, length: body.len(), holders: Vec::new(), is_static: false };
        reading.visit_block(&block.block);
        Some(reading)
    }

    /// The probes for this version, in each place that holds the change in the `other` too, the innermost first.
    pub(super) fn probes(&self, other: &Self) -> Vec<Probe> {
        let probe = |(place, probe): &(_, Probe)| {
            let (_, counterpart) = other.holders.iter().find(|(other, _)| other == place)?;
            Some(match (probe, counterpart) {
                // The change took the end off a statement, or put one on.
                (Probe::Before(at, _), Probe::Before(start, _)) if *start < self.change.start.min(*at) => {
                    counterpart.clone()
                }
                (Probe::Before(at, own), Probe::Before(_, other)) if own != other => Probe::Before(*at, String::new()),
                _ => probe.clone(),
            })
        };
        self.holders.iter().rev().filter(|_| !self.is_static && !other.is_static).filter_map(probe).collect()
    }

    fn hold(&mut self, place: Range<usize>, probe: Probe) {
        self.holders.push(((place.start, self.length - place.end), probe));
    }

    fn is_within(&self, place: &Range<usize>) -> bool {
        place.start <= self.change.start && self.change.end <= place.end
    }

    fn is_inside(&self, block: &Block) -> bool {
        let braces = block.brace_token.span.join().byte_range();
        self.is_within(&(braces.start + 1..braces.end - 1))
    }

    fn touches(&self, code: &impl Spanned) -> bool {
        let place = code.span().byte_range();
        place.start < self.change.end && self.change.start < place.end
    }

    /// Whether the change is to an item that only gives a name to something else, and has nothing to evaluate.
    fn changes_name(&self, item: &Item) -> bool {
        let is_literal = matches!(item, Item::Const(constant) if matches!(*constant.expr, Expr::Lit(_)));
        (is_literal || matches!(item, Item::Use(_))) && self.touches(item)
    }

    fn visit_length(&mut self, length: &Expr) {
        self.is_static |= !matches!(length, Expr::Lit(_) | Expr::Path(_)) && self.touches(length);
    }

    fn hold_expression(&mut self, expression: &Expr) {
        let place = expression.span().byte_range();
        if self.is_within(&place) {
            self.hold(place.clone(), Probe::Around(place));
        }
    }

    fn probe_in(&self, block: &Block) -> Probe {
        // An item is in scope in the whole of its block.
        if block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(item) if self.changes_name(item))) {
            return Probe::Before(block.stmts[0].span().byte_range().start, String::new());
        }
        let closing = block.brace_token.span.close().byte_range().start;
        for (at, statement) in block.stmts.iter().enumerate() {
            let place = statement.span().byte_range();
            // Nothing may follow the expression that gives a block its value.
            let is_value = at + 1 == block.stmts.len() && gives_value(statement);
            if self.change.start < place.end || is_value {
                return Probe::Before(place.start, self.conditions(statement, place.end));
            }
        }
        Probe::Before(closing, String::new())
    }

    /// The `cfg` attributes of a statement, if the change lies wholly under them.
    fn conditions(&self, statement: &Stmt, end: usize) -> String {
        let tokens: Vec<_> = statement.to_token_stream().into_iter().collect();
        let attributes = tokens.chunks(2).map_while(|pair| match pair {
            [TokenTree::Punct(hash), TokenTree::Group(group)] if hash.as_char() == '#' => Some(group),
            _ => None,
        });
        attributes
            .filter(|group| group.stream().into_iter().next().is_some_and(|name| name.to_string() == "cfg"))
            .filter(|group| self.is_within(&(group.span().byte_range().end..end)))
            .map(|group| format!("#{group}"))
            .collect()
    }
}

/// Whether a last statement may be its block's value. A change after one that ends in a brace took away what
/// followed it, so it was written as a statement.
fn gives_value(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(expression, None) => !matches!(
            expression,
            Expr::If(_) | Expr::Match(_) | Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) | Expr::Block(_)
        ),
        Stmt::Macro(call) => call.semi_token.is_none(),
        _ => false,
    }
}

impl Visit<'_> for Reading {
    fn visit_block(&mut self, block: &Block) {
        if self.is_inside(block) {
            self.hold(block.brace_token.span.join().byte_range(), self.probe_in(block));
        }
        visit::visit_block(self, block);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.hold_expression(&arm.body);
        visit::visit_arm(self, arm);
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.hold_expression(&closure.body);
        visit::visit_expr_closure(self, closure);
    }

    fn visit_expr_const(&mut self, block: &syn::ExprConst) {
        self.is_static |= self.touches(block);
    }

    fn visit_expr_repeat(&mut self, array: &syn::ExprRepeat) {
        self.visit_length(&array.len);
        self.visit_expr(&array.expr);
    }

    fn visit_type_array(&mut self, array: &syn::TypeArray) {
        self.visit_length(&array.len);
    }

    fn visit_generic_argument(&mut self, argument: &syn::GenericArgument) {
        self.is_static |= matches!(argument, syn::GenericArgument::Const(_)) && self.touches(argument);
    }

    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Fn(inner) if inner.sig.constness.is_none() && self.is_inside(&inner.block) => {
                self.visit_block(&inner.block)
            }
            _ => self.is_static |= self.touches(item) && !self.changes_name(item),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mutation::difference;

    fn probed(old: &str, new: &str) -> Option<String> {
        let (before, after) = difference(old, new);
        let probes = Reading::of(new, after).unwrap().probes(&Reading::of(old, before).unwrap());
        let text = with_probes(new, [(probes.first()?, "P".to_owned())]);
        Some(text.split_whitespace().collect::<Vec<_>>().join(" ").replace("cfg (", "cfg("))
    }

    #[test]
    fn a_probe_stands_just_before_the_first_changed_statement() {
        for (old, new, expected) in [
            ("{ a(); if c { b(1); } }", "{ a(); if c { b(2); } }", "{ a(); if c { P; b(2); } }"),
            ("{ if c { a(); b(); } }", "{ if c { a(); } }", "{ if c { a(); P; } }"),
            ("{ if c { return; } b(); }", "{ if c { return; } }", "{ if c { return; } P; }"),
            ("{ if c { a(); } else { b(); } }", "{ if c { a(); } }", "{ P; if c { a(); } }"),
            ("{ if c { a(); } if c { b(); } }", "{ if c { b(); } }", "{ P; if c { b(); } }"),
            ("{ match a { _ => 1 }.min(b) }", "{ match a { _ => 1 } }", "{ P; match a { _ => 1 } }"),
            ("{ a .min(b) }", "{ a }", "{ P; a }"),
            (
                "{ match x { 1 => a, _ => b } }",
                "{ match x { 1 => c, _ => b } }",
                "{ match x { 1 => { P; c }, _ => b } }",
            ),
            ("{ f(|x| x + 1) }", "{ f(|x| x - 1) }", "{ f(|x| { P; x - 1 }) }"),
            ("{ #[cfg(x)] a(1); }", "{ #[cfg(x)] a(2); }", "{ #[cfg(x)] P; #[cfg(x)] a(2); }"),
            ("{ #[cfg(x)] a(); b(); }", "{ #[cfg(y)] a(); b(); }", "{ P; #[cfg(y)] a(); b(); }"),
            ("{ #[cfg(x)] a(); #[cfg(x)] b(); }", "{ #[cfg(x)] b(); }", "{ P; #[cfg(x)] b(); }"),
            ("{ return N; const N: u8 = 1; }", "{ return N; const N: u8 = 2; }", "{ P; return N; const N: u8 = 2; }"),
            ("{ return f(); use a::f; }", "{ return f(); }", "{ P; return f(); }"),
            ("{ return f(); }", "{ return f(); use a::f; }", "{ P; return f(); use a::f; }"),
            ("{ use a::f; f(); g(1) }", "{ use a::f; f(); g(2) }", "{ use a::f; f(); P; g(2) }"),
            ("{ f(); fn f() { a(1) } }", "{ f(); fn f() { a(2) } }", "{ f(); fn f() { P; a(2) } }"),
        ] {
            assert_eq!(probed(old, new).as_deref(), Some(expected));
        }
    }

    #[test]
    fn the_original_gets_its_probe_before_all_that_a_mutant_could_skip_or_add() {
        for (old, new, expected) in [
            ("{ if c { a(); b(); } }", "{ if c { a(); } }", "{ if c { a(); P; b(); } }"),
            ("{ if c { a(); } }", "{ if c { a(); } else { b(); } }", "{ P; if c { a(); } }"),
            ("{ if c { return; } b(); }", "{ if d { x(); } if c { return; } b(); }", "{ P; if c { return; } b(); }"),
            ("{ a(); return; }", "{ a(); b(); return; }", "{ a(); P; return; }"),
        ] {
            assert_eq!(probed(new, old).as_deref(), Some(expected));
        }
    }

    #[test]
    fn probes_that_share_an_edge_nest() {
        let (inner, outer, before) = (Probe::Around(8..9), Probe::Around(4..9), Probe::Before(2, String::new()));
        let calls = [(&inner, "I".to_owned()), (&outer, "O".to_owned()), (&before, "B".to_owned())];
        assert_eq!(with_probes("{ ||y|x|z }", calls), "{  B; ||{ O; y|x|{ I; z } } }");
    }

    #[test]
    fn code_that_the_compiler_evaluates_gets_no_probe() {
        assert_eq!(probed("{ return N; const N: u8 = f(1); }", "{ return N; const N: u8 = f(2); }"), None);
        assert_eq!(probed("{ const { f(1) } }", "{ const { f(2) } }"), None);
    }
}
