//! Where a file's function bodies are, and whether each can be copied.

use std::ops::Range;

use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, Block, Meta, ReturnType, Signature, Type, TypeParamBound};

/// Attributes that leave a function's code as it is.
const INERT: &str = "allow automatically_derived cfg cold deny deprecated doc expect export_name forbid inline \
    link_section macro_use must_use no_mangle path skip target_feature track_caller unsafe warn";
/// Attribute macros that are known to put a body, as it is, inside code of their own.
const WRAPPING: [&str; 3] = ["async_trait", "instrument", "main"];

/// The traits that woven code implements for a choice of two iterators.
const ITERATORS: [&str; 3] = ["Iterator", "DoubleEndedIterator", "ExactSizeIterator"];

/// Stands for the name in [`Constness::signature`].
pub(super) const NAME_HOLE: &str = "__mutate_name";

/// A function with a body. One inside another counts as part of the outer one.
#[derive(Clone, Debug)]
pub(super) struct Function {
    /// Where its signature starts.
    pub start: usize,
    /// The body, with its braces.
    pub body: Range<usize>,
    /// Where its statements start: after the brace and any inner attributes.
    pub entry: usize,
    pub attributes: Attributes,
    pub returns: Returns,
    /// `#[async_trait]` renames its `self`, but not in a file that it includes.
    pub has_renamed_self: bool,
    pub constness: Option<Constness>,
    /// The inline modules around it.
    depth: usize,
}

/// What the attributes on a function, and on the items around it, do to its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Attributes {
    Inert,
    Wrap,
    /// A macro may rewrite it, and would not see into a copy.
    Unknown,
}

/// What a function's return type says of two copies of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Returns {
    /// They give the same type.
    Named,
    /// They give two iterators, which one type can hold.
    Iterator,
    /// They may give any two types.
    Opaque,
}

/// The parts of a `const fn`'s signature.
#[derive(Clone, Debug)]
pub(super) struct Constness {
    pub keyword: Range<usize>,
    pub name: String,
    /// With its `cfg` attributes, on one line, and with [`NAME_HOLE`] for its name.
    pub signature: String,
}

impl Function {
    /// The path from this function to a module at the top of its file.
    pub fn path_to(&self, module: &str) -> String {
        format!("self::{}{module}", "super::".repeat(self.depth))
    }
}

/// The functions of a Rust file, in order; none if it does not parse.
pub(super) fn functions(text: &str) -> Vec<Function> {
    let Ok(file) = syn::parse_file(text) else { return Vec::new() };
    // The parser's offsets start after a BOM and a shebang.
    let bom = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let skipped = bom + file.shebang.as_ref().map_or(0, String::len);
    let mut finder = Finder { skipped, depth: 0, outer: Vec::new(), found: Vec::new() };
    finder.visit_file(&file);
    finder.found
}

/// The last word of each attribute's path, and of those that a `cfg_attr` holds.
fn names(meta: &Meta) -> Vec<String> {
    if meta.path().is_ident("cfg_attr") {
        let parser = Punctuated::<Meta, syn::Token![,]>::parse_terminated;
        let inner = meta.require_list().and_then(|list| list.parse_args_with(parser));
        return inner.into_iter().flatten().skip(1).flat_map(|meta| names(&meta)).collect();
    }
    meta.path().segments.last().map(|segment| segment.ident.to_string()).into_iter().collect()
}

struct Finder {
    skipped: usize,
    depth: usize,
    /// The names of the attributes around the place that it has got to.
    outer: Vec<String>,
    found: Vec<Function>,
}

impl Finder {
    fn under(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let count = self.outer.len();
        self.outer.extend(attributes.iter().flat_map(|attribute| names(&attribute.meta)));
        visit(self);
        self.outer.truncate(count);
    }

    fn place(&self, range: Range<usize>) -> Range<usize> {
        range.start + self.skipped..range.end + self.skipped
    }

    fn add(&mut self, attributes: &[Attribute], signature: &Signature, block: &Block) {
        let inner: Vec<_> = attributes.iter().filter(|it| matches!(it.style, AttrStyle::Inner(_))).collect();
        // Code after a `//!` comment on the same line would be part of it.
        if inner.iter().any(|attribute| attribute.path().is_ident("doc")) {
            return;
        }
        let body = self.place(block.brace_token.span.join().byte_range());
        let entry =
            inner.iter().map(|attribute| self.place(attribute.bracket_token.span.join().byte_range()).end).max();

        let constness = signature.constness.map(|keyword| {
            let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            let renamed = Signature { ident: format_ident!("{NAME_HOLE}"), ..signature.clone() };
            let (keyword, name) =
                (self.place(keyword.span().byte_range()), signature.ident.to_token_stream().to_string());
            Constness { keyword, name, signature: quote!(#(#conditions)* #renamed).to_string() }
        });
        let effect = |name: &String| match name.as_str() {
            name if INERT.split(' ').any(|inert| inert == name) => Attributes::Inert,
            name if WRAPPING.contains(&name) => Attributes::Wrap,
            _ => Attributes::Unknown,
        };
        self.under(attributes, |finder| {
            finder.found.push(Function {
                start: finder.place(signature.fn_token.span.byte_range()).start,
                entry: entry.unwrap_or(body.start + 1),
                body,
                attributes: finder.outer.iter().map(effect).max().unwrap_or(Attributes::Inert),
                returns: returns(signature),
                has_renamed_self: signature.asyncness.is_some()
                    && finder.outer.iter().any(|name| name == "async_trait"),
                constness,
                depth: finder.depth,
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
        self.under(&block.attrs, |finder| visit::visit_item_impl(finder, block));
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

fn returns(signature: &Signature) -> Returns {
    struct ImplTraits(usize);
    impl Visit<'_> for ImplTraits {
        fn visit_type_impl_trait(&mut self, opaque: &syn::TypeImplTrait) {
            self.0 += 1;
            visit::visit_type_impl_trait(self, opaque);
        }
    }
    let mut opaque = ImplTraits(0);
    opaque.visit_return_type(&signature.output);
    let is_iterator = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return false };
        bound.path.segments.last().is_some_and(|last| ITERATORS.iter().any(|name| last.ident == name))
    };
    match (&signature.output, opaque.0) {
        (_, 0) => Returns::Named,
        (ReturnType::Type(_, output), 1)
            if let Type::ImplTrait(it) = &**output
                && it.bounds.iter().any(is_iterator) =>
        {
            Returns::Iterator
        }
        _ => Returns::Opaque,
    }
}
