//! What attributes say of the code under them.

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Meta};

fn arguments(meta: &Meta) -> impl Iterator<Item = Meta> + use<> {
    let list =
        meta.require_list().and_then(|list| list.parse_args_with(Punctuated::<Meta, syn::Token![,]>::parse_terminated));
    list.into_iter().flatten()
}

/// The `#[path]`s of a module, of which `cfg_attr` may give several.
pub(super) fn declared_paths(meta: &Meta) -> Vec<String> {
    match meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(path), .. }) => vec![path.value()],
            _ => Vec::new(),
        },
        _ if meta.path().is_ident("cfg_attr") => {
            arguments(meta).skip(1).flat_map(|meta| declared_paths(&meta)).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the code under `attribute` exists only in a test build.
pub(super) fn is_test_only(attribute: &Attribute) -> bool {
    marks_tests(&attribute.meta)
}

pub(super) fn marks_tests(meta: &Meta) -> bool {
    fn needs_test(condition: Meta) -> bool {
        match condition.path() {
            path if path.is_ident("all") => arguments(&condition).any(needs_test),
            path if path.is_ident("any") => arguments(&condition).map(needs_test).min().unwrap_or(false),
            path => path.is_ident("test") || path.is_ident("doctest"),
        }
    }
    let name = meta.path().segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
    match name.as_str() {
        "cfg" => arguments(meta).any(needs_test),
        "test" | "bench" | "rstest" | "test_case" | "quickcheck" | "proptest" => true,
        name => name.ends_with("_test"),
    }
}
