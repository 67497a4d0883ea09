//! The items and modules that one file declares.

use std::path::PathBuf;
use std::sync::OnceLock;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, Ident};

use super::attributes::{declared_paths, is_test_only, marks_tests};
use super::edition::in_any_edition;
use super::lex::{Lexer, span_of};
use super::path::segment_of_impl;
use crate::syntax::{Dialect, Item, ItemKind, ItemPath, Outline, Segment, SyntaxError, check_size};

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

fn parse(text: &str) -> Result<(syn::File, Lexer<'_>), SyntaxError> {
    check_size(text)?;
    let is_shebang = |line: &str| line.starts_with("#!") && !line[2..].trim_start().starts_with(['[', '\n']);
    let start = if is_shebang(text.trim_start_matches('\u{feff}')) { text.find('\n').unwrap_or(text.len()) } else { 0 };
    let lexer = Lexer::new(text, start..text.len(), Dialect::Code);
    let file = in_any_edition(lexer.stream()?, syn::parse2).map_err(|error| lexer.error(error.span(), &error))?;
    Ok((file, lexer))
}

/// A file as syn reads it, and the offset from which its spans count.
pub(in crate::language::rust) fn file(text: &str) -> Result<(syn::File, usize), SyntaxError> {
    parse(text).map(|(file, lexer)| (file, lexer.part.start))
}

pub(super) fn read(text: &str) -> Result<(Outline, Vec<ModuleDeclaration>), SyntaxError> {
    let (file, lexer) = parse(text)?;
    let mut reader =
        Reader { lexer: &lexer, outline: Outline::default(), modules: Vec::new(), scope: Scope::default() };
    reader.within(&file.attrs, &file, |reader| reader.visit_file(&file));
    reader.outline.names.sort_by_key(|name| name.start);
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

    /// Records `code` as the declaration of what the scope's path names.
    fn declare(&mut self, kind: ItemKind, code: &impl ToTokens) {
        if !self.scope.is_test_only {
            self.record(kind, span_of(code.to_token_stream()));
        }
    }

    /// Reads the declaration `code` of `name`, which has `attributes`.
    fn named(
        &mut self,
        kind: ItemKind,
        name: &Ident,
        attributes: &[Attribute],
        code: &impl ToTokens,
        read: impl FnOnce(&mut Self),
    ) {
        self.within(attributes, code, |reader| {
            reader.name(name);
            reader.scope.path.0.push(Segment::named(name.unraw().to_string()));
            reader.declare(kind, code);
            read(reader);
        });
    }

    fn name(&mut self, name: &Ident) {
        self.outline.names.extend((!self.scope.is_test_only).then(|| self.lexer.range(name.span())));
    }

    fn record(&mut self, kind: ItemKind, body: Option<Span>) {
        if let Some(body) = body.filter(|_| !self.scope.is_test_only) {
            let (path, body, is_nested) = (self.scope.path.clone(), self.lexer.range(body), self.scope.is_in_body);
            self.outline.items.push(Item { path, kind, body, is_nested, tree: OnceLock::new() });
        }
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        code: &impl ToTokens,
        signature: &syn::Signature,
        block: Option<&syn::Block>,
    ) {
        self.named(ItemKind::Declaration, &signature.ident, attributes, code, |reader| {
            reader.record(ItemKind::Function, block.map(|block| block.brace_token.span.join()));
            reader.scope.is_in_body = true;
            signature.inputs.iter().for_each(|parameter| reader.visit_fn_arg(parameter));
            block.into_iter().for_each(|block| reader.visit_block(block));
        });
    }

    fn constant(&mut self, attributes: &[Attribute], code: &impl ToTokens, name: &Ident, value: Option<&Expr>) {
        self.named(ItemKind::Declaration, name, attributes, code, |reader| {
            reader.record(ItemKind::Constant, value.and_then(|value| span_of(value.to_token_stream())));
            reader.scope.is_in_body = true;
            value.into_iter().for_each(|value| reader.visit_expr(value));
        });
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
        self.named(ItemKind::Declaration, &module.ident, &module.attrs, module, |reader| {
            let (name, scope) = (module.ident.unraw().to_string(), &mut reader.scope);
            let paths: Vec<_> = module.attrs.iter().flat_map(|attribute| declared_paths(&attribute.meta)).collect();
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
            reader.declare(ItemKind::Declaration, block);
            visit::visit_item_impl(reader, block);
        });
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.named(ItemKind::Declaration, &item.ident, &item.attrs, item, |reader| {
            visit::visit_item_trait(reader, item)
        });
    }

    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.named(ItemKind::Type, &item.ident, &item.attrs, item, |reader| reader.visit_fields(&item.fields));
    }

    fn visit_item_union(&mut self, item: &syn::ItemUnion) {
        self.named(ItemKind::Type, &item.ident, &item.attrs, item, |reader| reader.visit_fields_named(&item.fields));
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        self.named(ItemKind::Type, &item.ident, &item.attrs, item, |reader| visit::visit_item_enum(reader, item));
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        self.named(ItemKind::Variant, &variant.ident, &variant.attrs, variant, |reader| {
            reader.visit_fields(&variant.fields)
        });
    }

    fn visit_field(&mut self, field: &syn::Field) {
        field.ident.iter().for_each(|name| self.name(name));
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        // `None` reads as a variable too.
        if !pattern.ident.to_string().starts_with(char::is_uppercase) {
            self.name(&pattern.ident);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_item_type(&mut self, item: &syn::ItemType) {
        self.named(ItemKind::Declaration, &item.ident, &item.attrs, item, |_| ());
    }

    fn visit_impl_item_type(&mut self, item: &syn::ImplItemType) {
        self.named(ItemKind::Declaration, &item.ident, &item.attrs, item, |_| ());
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(&item.attrs, item, &item.sig, Some(&item.block));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function(&item.attrs, item, &item.sig, Some(&item.block));
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        self.function(&item.attrs, item, &item.sig, item.default.as_ref());
    }

    fn visit_item_const(&mut self, item: &syn::ItemConst) {
        self.constant(&item.attrs, item, &item.ident, Some(&item.expr));
    }

    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        self.constant(&item.attrs, item, &item.ident, Some(&item.expr));
    }

    fn visit_impl_item_const(&mut self, item: &syn::ImplItemConst) {
        self.constant(&item.attrs, item, &item.ident, Some(&item.expr));
    }

    fn visit_trait_item_const(&mut self, item: &syn::TraitItemConst) {
        self.constant(&item.attrs, item, &item.ident, item.default.as_ref().map(|(_, value)| value));
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.within(&item.attrs, item, |reader| {
            reader.scope.path.0.push(Segment::named("use"));
            reader.declare(ItemKind::Declaration, item);
        });
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        match &item.ident {
            Some(name) => self.named(ItemKind::Declaration, name, &item.attrs, item, |_| ()),
            None => self.within(&item.attrs, item, |reader| reader.items_in(item.mac.tokens.clone())),
        }
    }

    fn visit_impl_item_macro(&mut self, item: &syn::ImplItemMacro) {
        self.within(&item.attrs, item, |reader| reader.items_in(item.mac.tokens.clone()));
    }
}
