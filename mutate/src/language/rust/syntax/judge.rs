//! What code means to syn alone, for tests to hold the matcher against.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};

/// `code` as syn reads it, less its parentheses.
pub(crate) fn meaning(code: &str) -> syn::Expr {
    struct Unwrap;
    impl VisitMut for Unwrap {
        fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
            while let syn::Expr::Paren(inner) = expr {
                *expr = (*inner.expr).clone();
            }
            visit_mut::visit_expr_mut(self, expr);
        }

        fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
            arm.comma = None;
            visit_mut::visit_arm_mut(self, arm);
        }
    }
    let mut expr = syn::parse_str(code).unwrap_or_else(|error| panic!("{error}: {code}"));
    Unwrap.visit_expr_mut(&mut expr);
    expr
}

/// The expression `code`, with only the parentheses that syn's printer finds necessary.
pub(crate) fn printed(code: &str) -> String {
    meaning(code).to_token_stream().to_string()
}

pub(crate) fn is_file(text: &str) -> bool {
    syn::parse_file(text).is_ok()
}
