//! Applies edits in the patch language to Rust files.

use std::collections::BTreeMap;
use std::path::Path;

use super::files::RustFile;
use super::miss::Miss;
use super::pattern::{Match, Pattern};
use super::template::Template;
use crate::config::Edit;
use crate::diagnostic::{did_you_mean, line_at};
use crate::files::normalize;
use crate::mutation::{FileChange, Mutation, Splice, spliced};
use crate::syntax::{self, Dialect, Grammar, Item, ItemPath, TokenKind};

/// An edit whose code has been read.
pub(crate) struct Rule<'e> {
    pub edit: &'e Edit,
    pub item: Option<ItemPath>,
    pub pattern: Option<Pattern>,
    template: Template,
}

/// An item, and the file it is in.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'s> {
    pub file: &'s RustFile,
    pub item: &'s Item,
}

/// A match, and where it is.
pub(crate) struct Site<'s> {
    pub scope: Scope<'s>,
    pub found: Match<'s>,
}

impl<'s> Scope<'s> {
    pub fn all(files: &'s [RustFile]) -> impl Iterator<Item = Self> {
        files.iter().flat_map(|file| file.items.iter().map(move |item| Self { file, item }))
    }

    pub fn body(&self) -> &'s str {
        &self.file.text[self.item.body.clone()]
    }

    pub fn tree(&self) -> &'s syntax::Node {
        self.item.tree(&self.file.text)
    }

    /// `path:line` of a byte of the file.
    pub fn locate(&self, offset: usize) -> String {
        format!("{}:{}", self.file.path, line_at(&self.file.text, offset))
    }

    /// An edit with the plainest `in`, and a `file` if need be, that name this item and no other of `files`.
    pub fn address(&self, files: &'s [RustFile]) -> Edit {
        let spellings = self.item.path.spellings();
        let namesakes =
            |path: &ItemPath, files| Self::all(files).filter(|scope| path.names(&scope.item.path.0)).count();
        let here = std::slice::from_ref(self.file);
        let (path, file) = match spellings.iter().find(|path| namesakes(path, files) <= 1) {
            Some(path) => (Some(path), None),
            // Twins under `cfg` share every name, and `nth` must tell them apart.
            None => {
                let path = spellings.iter().min_by_key(|path| namesakes(path, here));
                let is_elsewhere = path.is_none_or(|path| namesakes(path, files) > namesakes(path, here));
                (path, is_elsewhere.then(|| self.file.path.to_string()))
            }
        };
        Edit { item: path.map(ItemPath::to_string), file, ..Edit::default() }
    }
}

impl<'e> Rule<'e> {
    /// Checks all that can be checked without the sources.
    pub fn new(edit: &'e Edit) -> Result<Self, Miss> {
        let item = edit.item.as_deref().map(str::parse).transpose().map_err(|cause| {
            Miss::malformed("in", format!("not the path of an item: {cause}"))
                .help("write it like `on_append`, `Follower::on_append` or `<Log as Default>::default`")
        })?;
        let find = edit.find.as_deref().unwrap_or_default();
        let pattern = edit.find.as_deref().map(Pattern::parse).transpose().map_err(|error| {
            Miss::unreadable("find", find, &error).help("`find` is an expression, a run of statements, or a match arm")
        })?;
        let template =
            Template::parse(&edit.replace).map_err(|error| Miss::unreadable("replace", &edit.replace, &error))?;
        let tokens = syntax::tokens(find, Dialect::Pattern).unwrap_or_default();
        let named =
            tokens.iter().filter(|token| matches!(token.kind, TokenKind::Hole(Some(_)) | TokenKind::Run(Some(_))));
        let bound: Vec<_> = named.map(|token| &find[token.range.clone()]).collect();
        if let Some(name) = template.holes().find(|name| !bound.contains(name)) {
            let help = did_you_mean(name, bound.iter().copied()).unwrap_or_else(|| {
                "`replace` can use only the names that `find` binds, and `$_` binds nothing".to_owned()
            });
            return Err(Miss::malformed("replace", format!("`{name}` is unbound: `find` does not bind it")).help(help));
        }
        Ok(Self { edit, item, pattern, template })
    }

    /// The files that `file` leaves: the one at that path, or else those under it or ending in it.
    pub fn files<'s>(&self, files: &'s [RustFile]) -> Vec<&'s RustFile> {
        let Some(wanted) = self.edit.file.as_deref().map(normalize) else { return files.iter().collect() };
        let those = |fits: &dyn Fn(&Path) -> bool| files.iter().filter(|file| fits(&file.path.shown())).collect();
        Some(those(&|path| path.starts_with(&wanted)))
            .filter(|files: &Vec<_>| !files.is_empty())
            .unwrap_or_else(|| those(&|path| path.ends_with(&wanted)))
    }

    /// The items that `in` names, or else those in the module, type or trait that it names.
    pub fn scopes<'s>(&self, files: &'s [RustFile]) -> Vec<Scope<'s>> {
        let all = self.files(files).into_iter().flat_map(|file| Scope::all(std::slice::from_ref(file)));
        let Some(wanted) = &self.item else { return all.collect() };
        let (named, others): (Vec<_>, Vec<_>) = all.partition(|scope| wanted.names(&scope.item.path.0));
        if !named.is_empty() || self.pattern.is_none() {
            return named;
        }
        let is_within = |path: &[_]| (1..path.len()).any(|length| wanted.names(&path[..length]));
        others.into_iter().filter(|scope| is_within(&scope.item.path.0)).collect()
    }

    /// Every match in `scopes`, in the order of the sources.
    pub fn sites_in<'s>(&self, scopes: impl IntoIterator<Item = Scope<'s>>) -> Result<Vec<Site<'s>>, Miss> {
        // A nested item is also part of the one around it; the later, inner scope wins.
        let mut sites = BTreeMap::new();
        for scope in scopes {
            let is_function = scope.item.is_function();
            let matches = match &self.pattern {
                None => vec![Match::whole(scope.tree(), is_function)],
                Some(pattern) if pattern.may_be_in(scope.body()) => {
                    pattern.find(scope.tree(), is_function).map_err(|_| Miss::too_ambiguous(scope))?
                }
                Some(_) => continue,
            };
            for found in matches {
                sites.insert(
                    (&scope.file.path, found.range.start, std::cmp::Reverse(found.range.end)),
                    Site { scope, found },
                );
            }
        }
        Ok(sites.into_values().collect())
    }

    pub fn sites<'s>(&self, files: &'s [RustFile]) -> Result<Vec<Site<'s>>, Miss> {
        self.sites_in(self.scopes(files))
    }

    /// The one match that the edit means.
    pub fn site<'s>(&self, files: &'s [RustFile]) -> Result<Site<'s>, Miss> {
        let mut sites = self.sites(files)?;
        match (self.edit.nth, self.edit.of, sites.len()) {
            (_, _, 0) => Err(Miss::nothing(self, files)),
            (None, _, 1) => Ok(sites.remove(0)),
            (Some(nth), of, count) if (1..=count).contains(&nth) && of.is_none_or(|of| of == count) => {
                Ok(sites.remove(nth - 1))
            }
            _ => Err(Miss::wrong_count(self, &sites)),
        }
    }

    pub fn splice(&self, site: &Site) -> Result<Splice, Miss> {
        self.template.substitute(&site.scope.file.text, &site.found).map_err(|misfit| Miss::misfit(misfit, site))
    }
}

/// Makes `edits`, each matched against the unedited `files`. A failure comes with the edit at fault.
pub(crate) fn apply<'e>(files: &[RustFile], edits: &'e [Edit]) -> Result<Mutation, (&'e Edit, Miss)> {
    let mut changes = Vec::new();
    for edit in edits {
        let change = Rule::new(edit).and_then(|rule| {
            let site = rule.site(files)?;
            Ok((site.scope, rule.splice(&site)?, edit))
        });
        changes.push(change.map_err(|miss| (edit, miss))?);
    }
    changes.sort_by_key(|(scope, splice, _)| (&scope.file.path, splice.range.start));
    let mut mutation = Mutation { files: Vec::new() };
    for changes in changes.chunk_by(|a, b| a.0.file.path == b.0.file.path) {
        if let Some([_, (scope, splice, edit)]) = changes.array_windows().find(|[a, b]| a.1.range.end > b.1.range.start)
        {
            return Err((edit, Miss::overlap(*scope, splice)));
        }
        let file = changes[0].0.file;
        let splices: Vec<_> = changes.iter().map(|(_, splice, _)| splice.clone()).collect();
        mutation.files.push(FileChange { path: file.path.clone(), original: file.text.clone(), splices });
    }
    match (&changes[..], &mutation.files[..]) {
        ([(scope, _, edit), _, ..], [file]) if cancel_out(*scope, &file.splices) => Err((edit, Miss::cancelled())),
        _ => Ok(mutation),
    }
}

/// Whether `splices`, each of which changes something, all lie in one body and leave it as it was.
fn cancel_out(scope: Scope, splices: &[Splice]) -> bool {
    let body = &scope.item.body;
    splices.iter().all(|splice| body.start <= splice.range.start && splice.range.end <= body.end) && {
        let code = spliced(&scope.file.text, body.clone(), splices);
        let nodes = syntax::parse(&code, 0..code.len(), Dialect::Rust, Grammar::Expression);
        nodes.is_ok_and(|nodes| syntax::same(&nodes, std::slice::from_ref(scope.tree())))
    }
}
