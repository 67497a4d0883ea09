//! The items and modules that one file declares.

use std::path::PathBuf;
use std::sync::OnceLock;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Ident};

use super::attributes::{declared_paths, is_test_only, marks_tests};
use super::lex::{Lexer, span_of};
use super::path::segment_of_impl;
use crate::syntax::{Dialect, Item, ItemKind, ItemPath, Outline, Segment, SyntaxError};

/// The largest Rust file, in bytes. Parsing takes about a hundred times a file's size in memory.
const MAX_FILE: usize = 8 << 20;

/// `mod name;`
#[derive(Debug)]
pub(super) struct ModuleDeclaration {
    /// The inline modules around it, and then itself.
    pub names: Vec<String>,
    /// The folders that those inline modules stand for.
    pub folder: PathBuf,
    /// Its `#[path]`s, of which `cfg_attr` may give several.
    pub paths: Vec<String>,
    pub is_test_only: bool,
}

pub(super) fn read(text: &str) -> Result<(Outline, Vec<ModuleDeclaration>), SyntaxError> {
    if text.len() > MAX_FILE {
        return Err(SyntaxError { message: format!("larger than the limit of {} MiB", MAX_FILE >> 20), range: 0..0 });
    }
    let is_shebang = |line: &str| line.starts_with("#!") && !line[2..].trim_start().starts_with(['[', '\n']);
    let start = if is_shebang(text.trim_start_matches('\u{feff}')) { text.find('\n').unwrap_or(text.len()) } else { 0 };
    let lexer = Lexer::new(text, start..text.len(), Dialect::Code);
    let file: syn::File = syn::parse2(lexer.stream()?).map_err(|error| lexer.error(error.span(), &error))?;
    let mut reader =
        Reader { lexer: &lexer, outline: Outline::default(), modules: Vec::new(), scope: Scope::default() };
    reader.within(&file.attrs, &file, |reader| reader.visit_file(&file));
    Ok((reader.outline, reader.modules))
}

#[derive(Clone, Default)]
struct Scope {
    path: ItemPath,
    folder: PathBuf,
    is_test_only: bool,
    is_in_body: bool,
}

struct Reader<'a> {
    lexer: &'a Lexer<'a>,
    outline: Outline,
    modules: Vec<ModuleDeclaration>,
    scope: Scope,
}

impl Reader<'_> {
    /// Reads `code`, which has `attributes`, in a scope of its own.
    fn within(&mut self, attributes: &[Attribute], code: &impl ToTokens, read: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        if !outer.is_test_only && attributes.iter().any(is_test_only) {
            self.scope.is_test_only = true;
            self.outline.tests.extend(span_of(code.to_token_stream()).map(|span| self.lexer.range(span)));
        }
        read(self);
        self.scope = outer;
    }

    fn enter_item(&mut self, name: &Ident, kind: ItemKind, body: Option<Span>) {
        self.scope.path.0.push(Segment::named(name.unraw().to_string()));
        if let Some(body) = body.filter(|_| !self.scope.is_test_only) {
            let (path, body, is_nested) = (self.scope.path.clone(), self.lexer.range(body), self.scope.is_in_body);
            self.outline.items.push(Item { path, kind, body, is_nested, tree: OnceLock::new() });
        }
        self.scope.is_in_body = true;
    }

    fn function(&mut self, signature: &syn::Signature, block: &syn::Block) {
        let is_unwoven = signature.constness.is_some() || has_word(signature.output.to_token_stream(), "impl");
        let kind = if is_unwoven { ItemKind::UnwovenFunction } else { ItemKind::Function };
        self.enter_item(&signature.ident, kind, Some(block.brace_token.span.join()));
        self.visit_block(block);
    }

    fn constant(&mut self, name: &Ident, value: &Expr) {
        self.enter_item(name, ItemKind::Constant, span_of(value.to_token_stream()));
        self.visit_expr(value);
    }

    /// Reads the items in a macro call, such as `thread_local!` or the branches of `cfg_if!`.
    fn items_in(&mut self, stream: TokenStream) {
        if let Ok(file) = syn::parse2(stream.clone()) {
            return self.visit_file(&file);
        }
        let mut is_for_tests = false;
        for tree in stream {
            let TokenTree::Group(group) = tree else { continue };
            if group.delimiter() == proc_macro2::Delimiter::Bracket {
                is_for_tests |= syn::parse2(group.stream()).is_ok_and(|meta| marks_tests(&meta));
            } else if group.delimiter() == proc_macro2::Delimiter::Brace && !std::mem::take(&mut is_for_tests) {
                self.items_in(group.stream());
            }
        }
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.within(&module.attrs, module, |reader| {
            let (name, scope) = (module.ident.unraw().to_string(), &mut reader.scope);
            let paths: Vec<_> = module.attrs.iter().flat_map(|attribute| declared_paths(&attribute.meta)).collect();
            scope.path.0.push(Segment::named(&name));
            if module.content.is_some() {
                scope.folder.push(paths.first().unwrap_or(&name));
                visit::visit_item_mod(reader, module);
            } else {
                let names = scope.path.0.iter().map(|segment| segment.name.clone()).collect();
                let (folder, is_test_only) = (scope.folder.clone(), scope.is_test_only);
                reader.modules.push(ModuleDeclaration { names, folder, paths, is_test_only });
            }
        });
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        self.within(&block.attrs, block, |reader| {
            reader.scope.path.0.push(segment_of_impl(&block.self_ty, block.trait_.as_ref().map(|(path, _)| path)));
            visit::visit_item_impl(reader, block);
        });
    }

    fn visit_item_trait(&mut self, block: &syn::ItemTrait) {
        self.within(&block.attrs, block, |reader| {
            reader.scope.path.0.push(Segment::named(block.ident.unraw().to_string()));
            visit::visit_item_trait(reader, block);
        });
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.within(&item.attrs, item, |reader| reader.function(&item.sig, &item.block));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.within(&item.attrs, item, |reader| reader.function(&item.sig, &item.block));
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        self.within(&item.attrs, item, |reader| {
            item.default.iter().for_each(|block| reader.function(&item.sig, block))
        });
    }

    fn visit_item_const(&mut self, item: &syn::ItemConst) {
        self.within(&item.attrs, item, |reader| reader.constant(&item.ident, &item.expr));
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        self.within(&item.attrs, item, |reader| reader.constant(&item.ident, &item.expr));
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        self.within(&item.attrs, item, |reader| reader.constant(&item.ident, &item.expr));
    }

    fn visit_trait_item_const(&mut self, item: &syn::TraitItemConst) {
        self.within(&item.attrs, item, |reader| {
            item.default.iter().for_each(|(_, value)| reader.constant(&item.ident, value))
        });
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.within(&item.attrs, item, |_| ());
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        if item.ident.is_none() {
            self.within(&item.attrs, item, |reader| reader.items_in(item.mac.tokens.clone()));
        }
    }

    fn visit_impl_item_macro(&mut self, item: &syn::ImplItemMacro) {
        self.within(&item.attrs, item, |reader| reader.items_in(item.mac.tokens.clone()));
    }
}

fn has_word(stream: TokenStream, word: &str) -> bool {
    stream.into_iter().any(|tree| match tree {
        TokenTree::Group(group) => has_word(group.stream(), word),
        TokenTree::Ident(ident) => ident == word,
        _ => false,
    })
}
