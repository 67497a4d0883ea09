//! Spells a pattern's `$names` as code that syn takes in their place.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::quote_spanned;

use super::select::is_select;
use crate::syntax::Grammar;

/// What a pair of brackets holds, as far as the keyword before them tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Statements,
    Arms,
    /// Fields or parameters, each with a type.
    Typed,
    Variants,
    Items,
    Other,
}

impl Content {
    pub fn of(grammar: Grammar) -> Self {
        match grammar {
            Grammar::Expression | Grammar::Statements => Self::Statements,
            Grammar::Arms => Self::Arms,
            Grammar::Initialisers => Self::Other,
            Grammar::Fields => Self::Typed,
            Grammar::Variants => Self::Variants,
            Grammar::Items => Self::Items,
        }
    }

    /// The brackets that the first keyword in `head` announces: the tokens since the last `;` or braces.
    pub fn within(self, head: &[TokenTree], delimiter: Delimiter) -> Self {
        if matches!(head, [.., TokenTree::Ident(name), bang] if is_select(name) && is_punct(bang, '!')) {
            return Self::Arms;
        }
        let words = head.iter().filter_map(|tree| if let TokenTree::Ident(word) = tree { Some(word) } else { None });
        let keywords = ["match", "struct", "union", "enum", "fn", "impl", "trait", "mod"];
        let keyword = { words }.find_map(|word| keywords.into_iter().find(|keyword| word == keyword));
        let is_method = keyword == Some("union") && head.iter().any(|tree| is_punct(tree, '.'));
        match (keyword, delimiter) {
            (Some("match"), Delimiter::Brace) => Self::Arms,
            (Some("struct" | "union"), Delimiter::Brace) if !is_method => Self::Typed,
            (Some("fn"), Delimiter::Parenthesis) => Self::Typed,
            (Some("enum"), Delimiter::Brace) => Self::Variants,
            (Some("impl" | "trait" | "mod"), Delimiter::Brace) => Self::Items,
            (_, Delimiter::Brace) if self == Self::Variants => Self::Typed,
            (_, Delimiter::Brace) => Self::Statements,
            _ => Self::Other,
        }
    }

    /// Code for the hole at `span`, which comes after `before` and before `after`.
    pub fn spell(self, is_run: bool, span: Span, before: Option<&TokenTree>, after: Option<&TokenTree>) -> TokenStream {
        let hole = Ident::new("hole", span);
        let is_before = |chars: &str| after.is_some_and(|next| chars.chars().any(|c| is_punct(next, c)));
        let is_last = after.is_none() || is_before(",");
        let is_first = before.is_none_or(|before| is_punct(before, ','));
        let comma = (!is_last).then(|| quote_spanned!(span=> ,));
        match self {
            Self::Typed if is_run && !is_before(">") || is_first && is_last => {
                quote_spanned!(span=> #hole: #hole #comma)
            }
            _ if !is_run || is_before("|;") => quote_spanned!(span=> #hole),
            Self::Arms => quote_spanned!(span=> #hole => {}),
            Self::Variants => quote_spanned!(span=> #hole #comma),
            Self::Items if !is_before(",>") => quote_spanned!(span=> #hole!{}),
            Self::Statements if !is_last && !is_before(">") => quote_spanned!(span=> #hole;),
            _ => quote_spanned!(span=> #hole),
        }
    }
}

pub(super) fn is_punct(tree: &TokenTree, c: char) -> bool {
    matches!(tree, TokenTree::Punct(punct) if punct.as_char() == c)
}
