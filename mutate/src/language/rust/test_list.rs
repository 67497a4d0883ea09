//! Lists the tests of a crate from its source, and tells which of them take a seed.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item};

use super::syntax::file;
use crate::syntax::with_deep_stack;

/// The words of a `cfg` that hold in the build that `init` writes.
const ENABLED: [&str; 5] = ["cfg", "all", "test", "unix", "madsim"];

/// The tests that certainly run, by the names that libtest gives them.
#[derive(Debug, Default)]
pub(super) struct TestList {
    pub seeded: Vec<String>,
    pub plain: Vec<String>,
}

impl TestList {
    /// Reads the crates with these `roots`. A test is seeded if it, or a helper beside it, has one of the words `signs`.
    pub fn read<'p>(roots: impl Iterator<Item = &'p Path>, signs: &[&str]) -> Self {
        let (roots, mut list) = (Vec::from_iter(roots), Self::default());
        with_deep_stack(|| {
            for root in &roots {
                list.read_file(root, &root.with_file_name(""), "", signs);
            }
        });
        list
    }

    /// Filters that pick every seeded test. A module without plain tests is picked whole, and so with its later tests.
    pub fn filters(&self) -> BTreeSet<&str> {
        let is_all_seeded = |module: &&str| self.plain.iter().all(|plain| !plain.contains(module));
        let filters = self.seeded.iter().map(|name| {
            let mut modules = name.match_indices("::").map(|(at, colons)| &name[..at + colons.len()]);
            modules.find(is_all_seeded).unwrap_or(name)
        });
        filters.collect()
    }

    /// Reads the module at `path`, whose own modules are in `folder` and whose tests' names start with `prefix`.
    fn read_file(&mut self, path: &Path, folder: &Path, prefix: &str, signs: &[&str]) {
        if let Ok(text) = fs::read_to_string(path)
            && let Ok((module, _)) = file(&text)
            && runs(&module.attrs)
        {
            self.read_items(&module.items, folder, prefix, signs);
        }
    }

    fn read_items(&mut self, items: &[Item], folder: &Path, prefix: &str, signs: &[&str]) {
        let mentions = |item: &Item, names: &[&str]| {
            let words = words(item.to_token_stream());
            names.iter().any(|name| words.contains(*name))
        };
        let helper = |item: &Item| match item {
            Item::Fn(function) if !is_test(&function.attrs) && mentions(item, signs) => {
                Some(function.sig.ident.to_string())
            }
            _ => None,
        };
        let helpers: Vec<_> = items.iter().filter_map(helper).collect();
        let own_signs: Vec<_> = helpers.iter().map(String::as_str).chain(signs.iter().copied()).collect();
        for item in items {
            match item {
                Item::Mod(module) if runs(&module.attrs) => {
                    let (folder, prefix) =
                        (folder.join(module.ident.to_string()), format!("{prefix}{}::", module.ident));
                    match &module.content {
                        Some((_, items)) => self.read_items(items, &folder, &prefix, signs),
                        None => [folder.with_extension("rs"), folder.join("mod.rs")]
                            .iter()
                            .for_each(|path| self.read_file(path, &folder, &prefix, signs)),
                    }
                }
                Item::Fn(function) if is_test(&function.attrs) && runs(&function.attrs) => {
                    let kind = if mentions(item, &own_signs) { &mut self.seeded } else { &mut self.plain };
                    kind.push(format!("{prefix}{}", function.sig.ident));
                }
                Item::Macro(call) if call.ident.is_none() && runs(&call.attrs) => {
                    let kind = if mentions(item, signs) { &mut self.seeded } else { &mut self.plain };
                    kind.extend(tests_in(call.mac.tokens.clone()).iter().map(|name| format!("{prefix}{name}")));
                }
                _ => {}
            }
        }
    }
}

/// The tests in a macro such as `proptest!`, whose parameters are not Rust.
fn tests_in(tokens: TokenStream) -> Vec<String> {
    let (trees, mut names, mut attributes) = (Vec::from_iter(tokens), Vec::new(), Vec::new());
    for pair in trees.array_windows() {
        match pair {
            [TokenTree::Punct(hash), TokenTree::Group(_)] if hash.as_char() == '#' => {
                let parsed = syn::parse::Parser::parse2(Attribute::parse_outer, pair.iter().cloned().collect());
                attributes.extend(parsed.unwrap_or_default());
            }
            [TokenTree::Ident(keyword), TokenTree::Ident(name)] if keyword == "fn" => {
                if is_test(&attributes) && runs(&attributes) {
                    names.push(name.to_string());
                }
                attributes.clear();
            }
            _ => {}
        }
    }
    names
}

/// `#[test]`, `#[tokio::test]`, `#[proptest]` and the like.
fn is_test(attributes: &[Attribute]) -> bool {
    let mut names = attributes.iter().filter_map(|attribute| attribute.path().segments.last());
    names.any(|name| name.ident.to_string().ends_with("test"))
}

/// Whether the code under `attributes` is certain to be built, and not ignored.
fn runs(attributes: &[Attribute]) -> bool {
    let is_enabled =
        |cfg: &Attribute| words(cfg.meta.to_token_stream()).iter().all(|it| ENABLED.contains(&it.as_str()));
    attributes.iter().all(|it| !it.path().is_ident("ignore") && (!it.path().is_ident("cfg") || is_enabled(it)))
}

fn words(tokens: TokenStream) -> HashSet<String> {
    let each = tokens.into_iter().flat_map(|tree| match tree {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Ident(word) => HashSet::from([word.to_string()]),
        _ => HashSet::new(),
    });
    each.collect()
}
