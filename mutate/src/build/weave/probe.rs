//! Decides where a changed body gets its probe, and whether the body can be copied.

use std::ops::Range;

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Item, Stmt};

use super::flatten::one_line;

/// A call that must run whenever the changed code does, and as seldom as possible otherwise.
#[derive(Clone, Debug)]
pub(super) enum Probe {
    /// A statement at this offset, under the `cfg` attributes of the one that it precedes.
    Before(usize, String),
    /// A block around this arm's or closure's expression.
    Around(Range<usize>),
}

impl Probe {
    pub(super) fn insert(&self, body: &str, call: &str) -> String {
        match self {
            Self::Before(at, conditions) => format!("{}{conditions} {call}; {}", &body[..*at], &body[*at..]),
            Self::Around(inner) => {
                format!("{}{{ {call}; {} }}{}", &body[..inner.start], &body[inner.clone()], &body[inner.end..])
            }
        }
    }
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
    /// A second copy of an item such as an `impl` or a `static` would clash with the first, or act beside it.
    declares_items: bool,
    /// A copy stands on the function's first line, and would get another answer.
    asks_for_its_place: bool,
}

impl Reading {
    /// `None` if `body` is not one block.
    pub(super) fn of(body: &str, change: Range<usize>) -> Option<Self> {
        // As an expression, a block may have inner attributes.
        let block: syn::ExprBlock = syn::parse_str(body).ok()?;
        let mut reading = Self {
            change,
            length: body.len(),
            holders: Vec::new(),
            is_static: false,
            declares_items: false,
            asks_for_its_place: ["line!", "column!", "Location::caller"].iter().any(|call| body.contains(call)),
        };
        reading.visit_block(&block.block);
        Some(reading)
    }

    /// The probe for this version, in the innermost place that holds the change in `old` too.
    pub(super) fn probe(&self, old: &Self) -> Option<Probe> {
        if self.is_static || old.is_static {
            return None;
        }
        self.holders.iter().rev().find_map(|(place, probe)| {
            let (_, counterpart) = old.holders.iter().find(|(other, _)| other == place)?;
            Some(match (probe, counterpart) {
                // The change took the end off a statement.
                (Probe::Before(at, _), Probe::Before(start, _)) if *start < self.change.start.min(*at) => {
                    counterpart.clone()
                }
                (Probe::Before(at, new), Probe::Before(_, old)) if new != old => Probe::Before(*at, String::new()),
                _ => probe.clone(),
            })
        })
    }

    pub(super) fn can_be_copied(&self) -> bool {
        !self.declares_items && !self.asks_for_its_place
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
            .map(|group| format!("#{}", one_line(&group.span().source_text().unwrap_or_default())))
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
        let is_harmless = matches!(item, Item::Use(_)) || matches!(item, Item::Const(item) if item.ident != "_");
        self.declares_items |= !is_harmless;
        match item {
            Item::Fn(inner) if inner.sig.constness.is_none() && self.is_inside(&inner.block) => {
                self.visit_block(&inner.block)
            }
            _ => self.is_static |= self.touches(item),
        }
    }

    fn visit_stmt_macro(&mut self, call: &syn::StmtMacro) {
        let is_item_keyword = |token: TokenTree| matches!(token, TokenTree::Ident(word) if ["static", "impl", "struct", "enum", "trait", "mod"].iter().any(|keyword| word == keyword));
        self.declares_items |= call.mac.tokens.clone().into_iter().any(is_item_keyword);
    }
}

#[cfg(test)]
mod tests {
    use super::super::plan::difference;
    use super::*;

    fn probed(old: &str, new: &str) -> Option<String> {
        let (before, after) = difference(old, new);
        let probe = Reading::of(new, after).unwrap().probe(&Reading::of(old, before).unwrap())?;
        Some(probe.insert(new, "P").split_whitespace().collect::<Vec<_>>().join(" "))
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
            ("{ f(); fn f() { a(1) } }", "{ f(); fn f() { a(2) } }", "{ f(); fn f() { P; a(2) } }"),
        ] {
            assert_eq!(probed(old, new).as_deref(), Some(expected));
        }
    }

    #[test]
    fn code_that_the_compiler_evaluates_gets_no_probe() {
        assert_eq!(probed("{ return N; const N: u8 = 1; }", "{ return N; const N: u8 = 2; }"), None);
        assert_eq!(probed("{ const { f(1) } }", "{ const { f(2) } }"), None);
    }
}
