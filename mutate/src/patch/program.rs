//! All parsed files.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::index::Index;
use super::parsed::{ParsedFile, Scope};
use crate::config::Edit;
use crate::files::normalize;
use crate::language::syntaxes;
use crate::mutation::SourcePath;
use crate::syntax::{Item, ItemPath, Syntax};

/// The code that edits search.
#[derive(Debug)]
pub(crate) struct Program {
    /// In order of path.
    files: Vec<Arc<ParsedFile>>,
    syntaxes: Vec<&'static dyn Syntax>,
    /// The files that have each name in their path.
    files_by_name: HashMap<OsString, Vec<usize>>,
    bodies: Index,
    declarations: OnceLock<Index>,
}

impl Program {
    pub fn new(mut files: Vec<Arc<ParsedFile>>) -> Self {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let mut files_by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (at, file) in files.iter().enumerate() {
            for name in HashSet::<OsString>::from_iter(file.path.shown().iter().map(OsString::from)) {
                files_by_name.entry(name).or_default().push(at);
            }
        }
        let bodies = Index::new(files.clone(), |item| !item.is_declaration());
        let languages: HashSet<_> = files.iter().map(|file| file.syntax.name()).collect();
        let syntaxes = syntaxes::all().filter(|syntax| files.is_empty() || languages.contains(syntax.name())).collect();
        Self { files, syntaxes, files_by_name, bodies, declarations: OnceLock::new() }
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

    /// The bodies of functions and constants.
    pub fn bodies(&self) -> &Index {
        &self.bodies
    }

    pub fn declarations(&self) -> &Index {
        self.declarations.get_or_init(|| Index::new(self.files.clone(), Item::is_declaration))
    }

    /// An edit with the plainest `in`, and a `file` if need be, that name the item of `scope` and no other.
    pub fn address(&self, scope: Scope) -> Edit {
        let index = if scope.item.is_declaration() { self.declarations() } else { self.bodies() };
        // A type shares its path with the blocks that implement it, which have no fields to confuse with its own.
        let is_rival = |other: &Scope| !scope.item.is_declaration() || other.item.kind == scope.item.kind;
        let has_more = |path: &ItemPath, count| index.named(path).filter(is_rival).nth(count).is_some();
        let (path, file) = match scope.spellings().find(|path| !has_more(path, 1)) {
            Some(path) => (Some(path), None),
            // Items for different platforms share every name, and `nth` must tell them apart.
            None => {
                let rivals = || {
                    scope.file.scopes().filter(|other| other.item.grammar() == scope.item.grammar()).filter(is_rival)
                };
                let here = |path: &ItemPath| rivals().filter(|other| path.names(&other.item.path.0)).count();
                let path = scope.spellings().min_by_key(here);
                let is_elsewhere = path.as_ref().is_none_or(|path| has_more(path, here(path)));
                (path, is_elsewhere.then(|| scope.file.path.to_string()))
            }
        };
        Edit { item: path.map(|path| scope.file.syntax.write_path(&path)), file, ..Edit::default() }
    }
}
