//! All parsed files, indexed so that the search for one edit does not grow with the sources.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::parsed::{ParsedFile, Scope};
use crate::config::Edit;
use crate::files::normalize;
use crate::language::syntaxes;
use crate::mutation::SourcePath;
use crate::syntax::{Dialect, ItemPath, Segment, Syntax, TokenKind};

/// The code that edits search.
#[derive(Debug)]
pub(crate) struct Program {
    /// In order of path.
    files: Vec<Arc<ParsedFile>>,
    syntaxes: Vec<&'static dyn Syntax>,
    /// The files that have each name in their path.
    files_by_name: HashMap<OsString, Vec<usize>>,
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

impl Program {
    pub fn new(mut files: Vec<Arc<ParsedFile>>) -> Self {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let (mut files_by_name, mut by_name, mut all) = (HashMap::new(), HashMap::new(), Vec::new());
        for (at, file) in files.iter().enumerate() {
            file.path.shown().iter().for_each(|name| enter(files_by_name.entry(name.to_owned()).or_default(), at));
            for (item, declared) in file.items.iter().enumerate() {
                let id = ItemId { file: at, item };
                all.push(id);
                declared.path.0.iter().for_each(|segment| enter(by_name.entry(segment.name.clone()).or_default(), id));
            }
        }
        let languages: HashSet<_> = files.iter().map(|file| file.syntax.name()).collect();
        let syntaxes = syntaxes::all().filter(|syntax| files.is_empty() || languages.contains(syntax.name())).collect();
        Self { files, syntaxes, files_by_name, all, by_name, by_word: OnceLock::new() }
    }

    /// The syntaxes that an edit of this program may be written in; at least one.
    pub fn syntaxes(&self) -> &[&'static dyn Syntax] {
        &self.syntaxes
    }

    pub fn files(&self) -> &[Arc<ParsedFile>] {
        &self.files
    }

    pub fn file(&self, path: &SourcePath) -> Option<&Arc<ParsedFile>> {
        self.files.binary_search_by(|file| file.path.cmp(path)).ok().map(|at| &self.files[at])
    }

    /// The files that a `file` key means: the one at that path or those under it, or else those that end in it.
    pub fn files_at(&self, wanted: &str) -> Vec<&ParsedFile> {
        let wanted = normalize(wanted);
        let lists = wanted.iter().map(|name| self.files_by_name.get(name).map_or(&[][..], Vec::as_slice));
        let Some(rarest) = lists.min_by_key(|list| list.len()) else {
            return self.files.iter().map(Arc::as_ref).collect();
        };
        let those = |fits: &dyn Fn(&Path) -> bool| {
            rarest.iter().map(|&at| &*self.files[at]).filter(|file| fits(&file.path.shown())).collect::<Vec<_>>()
        };
        Some(those(&|path| path.starts_with(&wanted)))
            .filter(|files| !files.is_empty())
            .unwrap_or_else(|| those(&|path| path.ends_with(&wanted)))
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

    /// An edit with the plainest `in`, and a `file` if need be, that name the item of `scope` and no other.
    pub fn address(&self, scope: Scope) -> Edit {
        let (path, file) = match scope.spellings().find(|path| self.named(path).nth(1).is_none()) {
            Some(path) => (Some(path), None),
            // Items for different platforms share every name, and `nth` must tell them apart.
            None => {
                let here = |path: &ItemPath| scope.file.items.iter().filter(|item| path.names(&item.path.0)).count();
                let path = scope.spellings().min_by_key(here);
                let is_elsewhere = path.as_ref().is_none_or(|path| self.named(path).nth(here(path)).is_some());
                (path, is_elsewhere.then(|| scope.file.path.to_string()))
            }
        };
        Edit { item: path.map(|path| scope.file.syntax.write_path(&path)), file, ..Edit::default() }
    }
}

/// Adds `entry` to a list that is being filled in order, unless it is there.
fn enter<T: PartialEq>(list: &mut Vec<T>, entry: T) {
    if list.last() != Some(&entry) {
        list.push(entry);
    }
}
