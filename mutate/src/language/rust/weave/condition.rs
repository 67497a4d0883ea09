//! Finds the condition that a mutant changes, if both versions of it can be evaluated side by side.

use std::ops::Range;

use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr};

use super::context::Context;
use super::probe::Probe;
use crate::mutation::difference;

/// A probe for the `old` body that fires when its condition and that of the `new` one differ.
pub(super) fn comparison(old: &str, new: &str, context: &Context) -> Option<Probe> {
    let (body, change) = (syn::parse_str::<syn::ExprBlock>(old).ok()?.block, difference(old, new).0);
    // The space after a condition looks like the one before an operand that is added to its end, or taken from it.
    let space = change.start - old[..change.start].trim_end().len();
    let earlier = Some(change.start - space..change.end - space)
        .filter(|earlier| old.get(earlier.end..).is_some_and(|rest| new.ends_with(rest)));
    let place = [change].into_iter().chain(earlier).find_map(|change| {
        let mut finder = Finder { change, found: None };
        finder.visit_block(&body);
        finder.found
    })?;
    let versions = [&old[place.clone()], new.get(place.start..new.len().checked_sub(old.len() - place.end)?)?];
    let [old, new] = versions.map(|code| syn::parse_str(code).ok().filter(|code| is_pure(code, context)));
    old.and(new).map(|new| Probe::Compare(place, new.to_token_stream().to_string()))
}

/// Looks for the outermost condition around the change, within the innermost block.
struct Finder {
    change: Range<usize>,
    found: Option<Range<usize>>,
}

impl Finder {
    fn holds(&self, place: &Range<usize>) -> bool {
        place.start <= self.change.start && self.change.end <= place.end
    }

    fn consider(&mut self, condition: &Expr) {
        let place = condition.span().byte_range();
        if self.holds(&place) {
            self.found.get_or_insert(place);
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_block(&mut self, block: &Block) {
        if self.holds(&block.brace_token.span.join().byte_range()) {
            self.found = None;
            visit::visit_block(self, block);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        use BinOp::{And, Eq, Ge, Gt, Le, Lt, Ne, Or};
        match expression {
            Expr::If(branch) => self.consider(&branch.cond),
            Expr::While(repeat) => self.consider(&repeat.cond),
            Expr::Binary(it) if matches!(it.op, And(_) | Or(_) | Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_)) => {
                self.consider(expression)
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }
}

fn is_pure(expression: &Expr, context: &Context) -> bool {
    let is_pure = |inner: &Expr| is_pure(inner, context);
    match expression {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(it) => is_pure(&it.left) && is_pure(&it.right),
        Expr::Index(it) => is_pure(&it.expr) && is_pure(&it.index),
        Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, mutability: None, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. }) => is_pure(expr),
        Expr::Tuple(it) => it.elems.iter().all(is_pure),
        Expr::MethodCall(call) => {
            context.is_pure_method(&call.method.to_string()) && is_pure(&call.receiver) && call.args.iter().all(is_pure)
        }
        // `Some(term)` and the like.
        Expr::Call(call) => {
            let name = if let Expr::Path(it) = &*call.func { it.path.segments.last() } else { None };
            name.is_some_and(|name| name.ident.to_string().starts_with(char::is_uppercase))
                && call.args.iter().all(is_pure)
        }
        _ => false,
    }
}
