//! The branches of `select!`, as tokio, futures and crossbeam write them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Pat, Token};

/// Whether a macro of this `name` takes branches.
pub(super) fn is_select(name: &Ident) -> bool {
    name == "select" || name == "select_biased"
}

/// What stands between the brackets.
pub(super) struct Select {
    /// `biased;`, or nothing.
    pub bias: TokenStream,
    pub branches: Vec<Branch>,
}

/// `head, if condition => body,`
pub(super) struct Branch {
    pub head: Head,
    pub condition: Option<Expr>,
    pub body: Expr,
    /// From its first token to its last, for its place.
    pub ends: TokenStream,
}

pub(super) enum Head {
    Else(Token![else]),
    /// `default` or `complete`, which read as the arm of a `match` does.
    Pattern(Pat),
    /// `pattern = future` where that reads as an assignment, so that an expression can match it. In crossbeam, an
    /// operation and the pattern after its `->`.
    Expression(Expr, Option<Pat>),
    /// Any other `pattern = future`.
    Future(Pat, Expr),
}

impl Parse for Select {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut bias = TokenStream::new();
        if input.peek(Ident) && input.peek2(Token![;]) {
            input.parse::<Ident>()?.to_tokens(&mut bias);
            input.parse::<Token![;]>()?.to_tokens(&mut bias);
        }
        let branches = std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse()));
        Ok(Self { bias, branches: branches.collect::<syn::Result<_>>()? })
    }
}

impl Parse for Branch {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let head: Head = input.parse()?;
        let mut condition = None;
        if input.parse::<Option<Token![,]>>()?.is_some() {
            input.parse::<Token![if]>()?;
            condition = Some(input.parse()?);
        }
        input.parse::<Token![=>]>()?;
        let body = Expr::parse_with_earlier_boundary_rule(input)?;
        let is_block_like = matches!(
            body,
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)
        );
        let comma: Option<Token![,]> =
            if is_block_like || input.is_empty() { input.parse()? } else { Some(input.parse()?) };
        Ok(Self { ends: quote!(#head #body #comma), head, condition, body })
    }
}

impl Parse for Head {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        if input.peek(Token![else]) {
            return input.parse().map(Self::Else);
        }
        let ahead = input.fork();
        if Pat::parse_multi_with_leading_vert(&ahead).is_ok() && ahead.peek(Token![=>]) {
            return Pat::parse_multi_with_leading_vert(input).map(Self::Pattern);
        }
        if input.fork().parse::<Expr>().is_ok() {
            let expression = input.parse()?;
            let arrow: Option<Token![->]> = input.parse()?;
            let pattern = arrow.map(|_| Pat::parse_multi_with_leading_vert(input)).transpose()?;
            return Ok(Self::Expression(expression, pattern));
        }
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        input.parse::<Token![=]>()?;
        Ok(Self::Future(pattern, input.parse()?))
    }
}

impl ToTokens for Head {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::Else(word) => quote!(#word),
            Self::Pattern(pattern) => quote!(#pattern),
            Self::Expression(expression, pattern) => quote!(#expression #pattern),
            Self::Future(pattern, future) => quote!(#pattern #future),
        });
    }
}
