//! Finds a file's functions, and what their attributes and signatures allow.

use std::ops::Range;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Meta, ReturnType, Signature, Type, TypeParamBound};

use super::is_among;
use crate::language::rust::syntax::file;
use crate::weave::{Function, Outline, Reason, Returns};

/// Attributes that leave a function's code as it is, or put it whole inside code of their own.
const HARMLESS: &str = "allow async_trait automatically_derived cfg cold deny deprecated doc expect export_name forbid \
    ignore inline instrument link_section macro_use main must_use no_mangle path should_panic skip target_feature test \
    track_caller unsafe warn";

/// The traits that woven code implements for a choice of two types.
const EITHER: &str = "Iterator DoubleEndedIterator ExactSizeIterator Future";

/// `None` if the file does not parse.
pub(super) fn outline(text: &str) -> Option<Outline> {
    let (file, skipped) = file(text).ok()?;
    let mut finder = Finder { skipped, depth: 0, owner: None, rewriters: Vec::new(), found: Vec::new() };
    finder.visit_file(&file);
    let start = file.attrs.last().map_or(skipped, |attribute| finder.place(attribute).end);
    Some(Outline { start, functions: finder.found })
}

/// Whether an attribute, or one that it holds as a `cfg_attr`, may be a macro that rewrites code.
fn may_rewrite(meta: &Meta) -> bool {
    match conditional(meta) {
        Some(parts) => parts.iter().skip(1).any(may_rewrite),
        None => !last_word(meta.path()).is_some_and(|name| is_among(&name, HARMLESS)),
    }
}

/// The condition of a `cfg_attr`, and then its attributes.
fn conditional(meta: &Meta) -> Option<Punctuated<Meta, syn::Token![,]>> {
    let list = meta.require_list().ok().filter(|list| list.path.is_ident("cfg_attr"))?;
    list.parse_args_with(Punctuated::parse_terminated).ok()
}

fn last_word(path: &syn::Path) -> Option<String> {
    path.segments.last().map(|segment| segment.ident.to_string())
}

struct Finder {
    /// The bytes before the parser's first.
    skipped: usize,
    /// What lies around the place that it has got to: how many modules, and the `impl` of which type.
    depth: usize,
    owner: Option<String>,
    /// The attributes around that place which may rewrite it, each with its condition if it has one.
    rewriters: Vec<Option<String>>,
    found: Vec<Function>,
}

impl Finder {
    fn under(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let count = self.rewriters.len();
        let condition = |meta| Some(conditional(meta)?.first()?.to_token_stream().to_string());
        self.rewriters.extend(attributes.iter().map(|it| &it.meta).filter(|meta| may_rewrite(meta)).map(condition));
        visit(self);
        self.rewriters.truncate(count);
    }

    fn place(&self, code: &impl Spanned) -> Range<usize> {
        let range = code.span().byte_range();
        range.start + self.skipped..range.end + self.skipped
    }

    fn add(&mut self, attributes: &[Attribute], signature: &Signature, block: &Block) {
        let body = self.place(&block.brace_token.span.join());
        self.under(attributes, |finder| {
            finder.found.push(Function {
                name: signature.ident.unraw().to_string(),
                owner: finder.owner.clone(),
                range: finder.place(signature).start..body.end,
                returns: returns(signature, block),
                body,
                depth: finder.depth,
                constness: signature.constness.map(|word| finder.place(&word)),
                refusal: finder.rewriters.contains(&None).then_some(Reason::UnknownAttribute),
                rewritten_if: finder.rewriters.iter().flatten().cloned().collect(),
                ..Function::default()
            });
        });
    }
}

impl Visit<'_> for Finder {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.depth += 1;
        self.under(&module.attrs, |finder| visit::visit_item_mod(finder, module));
        self.depth -= 1;
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        self.owner = if let Type::Path(owner) = &*block.self_ty { last_word(&owner.path) } else { None };
        self.under(&block.attrs, |finder| visit::visit_item_impl(finder, block));
        self.owner = None;
    }

    fn visit_item_trait(&mut self, block: &syn::ItemTrait) {
        self.under(&block.attrs, |finder| visit::visit_item_trait(finder, block));
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.add(&function.attrs, &function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.add(&function.attrs, &function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        if let Some(block) = &function.default {
            self.add(&function.attrs, &function.sig, block);
        }
    }
}

fn returns(signature: &Signature, body: &Block) -> Returns {
    struct ImplTraits(usize);
    impl Visit<'_> for ImplTraits {
        fn visit_type_impl_trait(&mut self, opaque: &syn::TypeImplTrait) {
            self.0 += 1;
            visit::visit_type_impl_trait(self, opaque);
        }
    }
    let mut opaque = ImplTraits(0);
    opaque.visit_return_type(&signature.output);
    let has_either = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(bound) if last_word(&bound.path).is_some_and(|it| is_among(&it, EITHER)));
    match (&signature.output, opaque.0) {
        (_, 0) => Returns::Named,
        // A `return` would go past the type that stands in for both.
        (ReturnType::Type(_, output), 1)
            if let Type::ImplTrait(output) = &**output
                && output.bounds.iter().any(has_either)
                && !may_return(body) =>
        {
            Returns::Either
        }
        _ => Returns::Opaque,
    }
}

/// Whether a `return` in `body` may leave its function, and not just a closure or an `async` block.
fn may_return(body: &Block) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr_return(&mut self, _: &syn::ExprReturn) {
            self.0 = true;
        }

        fn visit_macro(&mut self, call: &syn::Macro) {
            self.0 |= call.tokens.to_string().contains("return");
        }

        fn visit_expr_closure(&mut self, _: &syn::ExprClosure) {}

        fn visit_expr_async(&mut self, _: &syn::ExprAsync) {}

        fn visit_item_fn(&mut self, _: &syn::ItemFn) {}
    }
    let mut search = Search(false);
    search.visit_block(body);
    search.0
}
