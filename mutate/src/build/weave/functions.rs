//! Where a file's function bodies are.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, Block, Signature};

use super::constness::Constness;

/// A function with a body. One inside another counts as part of the outer one.
#[derive(Clone, Debug)]
pub(super) struct Function {
    /// The body, with its braces.
    pub(super) body: Range<usize>,
    /// Where its statements start: after the brace and any inner attributes.
    pub(super) entry: usize,
    /// Whether copies of the body can stand at `entry`.
    pub(super) takes_copies: bool,
    pub(super) constness: Option<Constness>,
    /// The inline modules around it.
    depth: usize,
}

impl Function {
    /// The path from this function to a module at the top of its file.
    pub(super) fn path_to(&self, module: &str) -> String {
        format!("self::{}{module}", "super::".repeat(self.depth))
    }
}

/// The functions of a Rust file, in order; none if it does not parse.
pub(super) fn functions(text: &str) -> Vec<Function> {
    let Ok(file) = syn::parse_file(text) else { return Vec::new() };
    // The parser's offsets start after a BOM and a shebang.
    let bom = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let skipped = bom + file.shebang.as_ref().map_or(0, String::len);
    let mut finder = Finder { skipped, depth: 0, found: Vec::new() };
    finder.visit_file(&file);
    finder.found
}

struct Finder {
    skipped: usize,
    depth: usize,
    found: Vec<Function>,
}

impl Finder {
    fn add(&mut self, attributes: &[Attribute], signature: &Signature, block: &Block) {
        let constness = Constness::of(attributes, signature, self.skipped);
        let body = block.brace_token.span.join().byte_range();
        let inner = attributes.iter().filter(|attribute| matches!(attribute.style, AttrStyle::Inner(_)));
        let entry = inner.map(|attribute| attribute.bracket_token.span.join().byte_range().end).max();
        // With `impl Trait`, two copies may return two different types.
        let mut output = ImplTrait(false);
        output.visit_return_type(&signature.output);
        // Code after a `//!` comment on the same line would be part of it.
        let has_inner_doc = attributes
            .iter()
            .any(|attribute| matches!(attribute.style, AttrStyle::Inner(_)) && attribute.path().is_ident("doc"));
        self.found.push(Function {
            body: body.start + self.skipped..body.end + self.skipped,
            entry: entry.unwrap_or(body.start + 1) + self.skipped,
            takes_copies: !output.0 && !has_inner_doc && constness.as_ref().is_none_or(|it| it.can_be_dropped),
            constness,
            depth: self.depth,
        });
    }
}

impl Visit<'_> for Finder {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.depth += 1;
        visit::visit_item_mod(self, module);
        self.depth -= 1;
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

struct ImplTrait(bool);

impl Visit<'_> for ImplTrait {
    fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
        self.0 = true;
    }
}
