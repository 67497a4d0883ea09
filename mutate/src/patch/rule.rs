//! One edit, read and ready to be matched.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::miss::Miss;
use super::parsed::Scope;
use super::pattern::{Match, Pattern};
use super::program::Program;
use super::template::Template;
use crate::config::Edit;
use crate::diagnostic::did_you_mean;
use crate::mutation::Splice;
use crate::syntax::{Dialect, ItemPath, Syntax, TokenKind};

/// An edit whose code has been read in one syntax.
pub(crate) struct Rule<'e> {
    pub edit: &'e Edit,
    pub syntax: &'static dyn Syntax,
    pub item: Option<ItemPath>,
    pub pattern: Option<Pattern>,
    template: Template,
}

/// A match, and where it is.
pub(crate) struct Site<'s> {
    pub scope: Scope<'s>,
    pub found: Match<'s>,
}

impl<'e> Rule<'e> {
    /// Reads `edit` in the first syntax of `program` in which it matches, or else in the first in which it parses.
    pub fn read(edit: &'e Edit, program: &Program) -> Result<Self, Miss> {
        let matches = |rule: &Self| rule.sites(program).is_ok_and(|sites| !sites.is_empty());
        let readings = program.syntaxes().iter().map(|&syntax| Self::new(edit, syntax));
        let best = readings.reduce(|best, next| match (&best, &next) {
            (Err(_), Ok(_)) => next,
            (Ok(first), Ok(second)) if !matches(first) && matches(second) => next,
            _ => best,
        });
        best.expect("a program has a syntax")
    }

    /// Checks all that can be checked without the sources.
    pub fn new(edit: &'e Edit, syntax: &'static dyn Syntax) -> Result<Self, Miss> {
        let item = edit.item.as_deref().map(|path| syntax.parse_path(path)).transpose().map_err(|cause| {
            Miss::malformed("in", format!("not the path of an item: {cause}"))
                .help("write it like `on_append`, `Follower::on_append` or `<Log as Default>::default`")
        })?;
        let find = edit.find.as_deref().unwrap_or_default();
        let pattern = edit.find.as_deref().map(|find| Pattern::parse(syntax, find)).transpose().map_err(|error| {
            Miss::unreadable("find", find, &error).help("`find` is an expression, a run of statements, or a match arm")
        })?;
        let template = Template::parse(syntax, &edit.replace)
            .map_err(|error| Miss::unreadable("replace", &edit.replace, &error))?;
        let tokens = syntax.tokens(find, Dialect::Pattern).unwrap_or_default();
        let named =
            tokens.iter().filter(|token| matches!(token.kind, TokenKind::Hole(Some(_)) | TokenKind::Run(Some(_))));
        let bound: Vec<_> = named.map(|token| &find[token.range.clone()]).collect();
        if let Some(name) = template.holes().find(|name| !bound.contains(name)) {
            let help = did_you_mean(name, bound.iter().copied()).unwrap_or_else(|| {
                "`replace` can use only the names that `find` binds, and `$_` binds nothing".to_owned()
            });
            return Err(Miss::malformed("replace", format!("`{name}` is unbound: `find` does not bind it")).help(help));
        }
        Ok(Self { edit, syntax, item, pattern, template })
    }

    /// Tells whether an item is in a file that the edit searches.
    pub fn searches<'s>(&self, program: &'s Program) -> impl Fn(&Scope) -> bool + use<'s> {
        let files = self.edit.file.as_deref().map(|file| program.files_at(file));
        let paths = files.map(|files| files.into_iter().map(|file| &file.path).collect::<HashSet<_>>());
        let language = self.syntax.name();
        move |scope| {
            scope.file.syntax.name() == language && paths.as_ref().is_none_or(|paths| paths.contains(&scope.file.path))
        }
    }

    /// The items that `in` names, or else those in the module, type or trait that it names. Without `in`, those
    /// that have the words of `find`.
    pub fn scopes<'s>(&self, program: &'s Program) -> Vec<Scope<'s>> {
        let searches = self.searches(program);
        let Some(wanted) = &self.item else {
            let words = self.pattern.as_ref().map(Pattern::words).unwrap_or_default();
            return program.with_all(&words).into_iter().filter(searches).collect();
        };
        let named: Vec<_> = program.named(wanted).filter(&searches).collect();
        if named.is_empty() && self.pattern.is_some() {
            program.within(wanted).filter(searches).collect()
        } else {
            named
        }
    }

    /// Every match in `scopes`, in the order of the sources.
    pub fn sites_in<'s>(&self, scopes: impl IntoIterator<Item = Scope<'s>>) -> Result<Vec<Site<'s>>, Miss> {
        // A nested item is also part of the one around it; the later, inner scope wins.
        let mut sites = BTreeMap::new();
        for scope in scopes {
            let is_function = scope.item.is_function();
            let matches = match &self.pattern {
                None => vec![Match::whole(scope.tree(), is_function)],
                Some(pattern) => pattern.find(scope.tree(), is_function).map_err(|_| Miss::too_ambiguous(scope))?,
            };
            for found in matches {
                sites.insert((&scope.file.path, found.range.start, Reverse(found.range.end)), Site { scope, found });
            }
        }
        Ok(sites.into_values().collect())
    }

    pub fn sites<'s>(&self, program: &'s Program) -> Result<Vec<Site<'s>>, Miss> {
        self.sites_in(self.scopes(program))
    }

    pub fn splice(&self, site: &Site) -> Result<Splice, Miss> {
        let misfit = |misfit| Miss::misfit(misfit, site.scope, site.found.range.clone());
        self.template.substitute(&site.scope.file.text, &site.found).map_err(misfit)
    }
}
