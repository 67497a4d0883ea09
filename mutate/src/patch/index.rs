//! Finds items by their names and words, so that the search for one edit does not grow with the sources.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::parsed::{ParsedFile, Scope};
use crate::syntax::{Dialect, Item, ItemPath, Segment, TokenKind};

/// Some of the items of some files.
#[derive(Debug)]
pub(crate) struct Index {
    files: Vec<Arc<ParsedFile>>,
    all: Vec<ItemId>,
    /// The items that have each name in their path.
    by_name: HashMap<String, Vec<ItemId>>,
    /// The items that have each word in their body.
    by_word: OnceLock<HashMap<Box<str>, Vec<ItemId>>>,
}

/// Ordered as the sources are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct ItemId {
    file: usize,
    item: usize,
}

impl Index {
    pub fn new(files: Vec<Arc<ParsedFile>>, takes: impl Fn(&Item) -> bool) -> Self {
        let (mut all, mut by_name) = (Vec::new(), HashMap::new());
        for (file, parsed) in files.iter().enumerate() {
            for (item, Item { path, .. }) in parsed.items.iter().enumerate().filter(|(_, item)| takes(item)) {
                let id = ItemId { file, item };
                all.push(id);
                path.0.iter().for_each(|segment| enter(by_name.entry(segment.name.clone()).or_default(), id));
            }
        }
        Self { files, all, by_name, by_word: OnceLock::new() }
    }

    fn scope(&self, id: ItemId) -> Scope<'_> {
        let file = &*self.files[id.file];
        Scope { file, item: &file.items[id.item] }
    }

    /// Every item, in the order of the sources.
    pub fn scopes(&self) -> impl Iterator<Item = Scope<'_>> {
        self.all.iter().map(|&id| self.scope(id))
    }

    /// The items that `path` names.
    pub fn named<'s>(&'s self, path: &ItemPath) -> impl Iterator<Item = Scope<'s>> {
        self.near(path).filter(|scope| path.names(&scope.item.path.0))
    }

    /// The items in the module, type, trait or function that `path` names.
    pub fn within<'s>(&'s self, path: &ItemPath) -> impl Iterator<Item = Scope<'s>> {
        self.near(path).filter(|scope| path.names_parent_of(&scope.item.path.0))
    }

    /// The items whose path has the rarest name of `path`.
    fn near<'s>(&'s self, path: &ItemPath) -> impl Iterator<Item = Scope<'s>> + use<'s> {
        let names = path.0.iter().map(|segment| segment.name.as_str());
        let names = names.filter(|name| ![Segment::ROOT, Segment::ANY].contains(name));
        let lists = names.map(|name| self.by_name.get(name).map_or(&[][..], Vec::as_slice));
        lists.min_by_key(|list| list.len()).unwrap_or(&self.all).iter().map(|&id| self.scope(id))
    }

    /// The items whose body has every one of `words`.
    pub fn with_all(&self, words: &[&str]) -> Vec<Scope<'_>> {
        let lists = self.lists_of(words);
        let has_all = |id: &&ItemId| lists.iter().all(|list| list.binary_search(id).is_ok());
        lists.first().copied().unwrap_or(&self.all).iter().filter(has_all).map(|&id| self.scope(id)).collect()
    }

    /// The items whose body has one of `words`, those with a rare one first. An item may come more than once.
    pub fn with_any(&self, words: &[&str]) -> impl Iterator<Item = Scope<'_>> {
        self.lists_of(words).into_iter().flatten().map(|&id| self.scope(id))
    }

    /// The items that have each of `words`, the shortest list first.
    fn lists_of(&self, words: &[&str]) -> Vec<&[ItemId]> {
        let by_word = self.by_word.get_or_init(|| {
            let mut by_word = HashMap::new();
            for &id in &self.all {
                let scope = self.scope(id);
                for token in scope.file.syntax.tokens(scope.body(), Dialect::Code).unwrap_or_default() {
                    if let TokenKind::Word(word) = token.kind {
                        enter(by_word.entry(word).or_default(), id);
                    }
                }
            }
            by_word
        });
        let mut lists: Vec<_> = words.iter().map(|&word| by_word.get(word).map_or(&[][..], Vec::as_slice)).collect();
        lists.sort_by_key(|list| list.len());
        lists
    }
}

/// Adds `entry` to a list that is being filled in order, unless it is there.
fn enter(list: &mut Vec<ItemId>, entry: ItemId) {
    if list.last() != Some(&entry) {
        list.push(entry);
    }
}
