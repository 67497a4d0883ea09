//! One edit, read and ready to be matched.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::found::Match;
use super::index::Index;
use super::miss::Miss;
use super::parsed::Scope;
use super::pattern::Pattern;
use super::program::Program;
use super::template::{Misfit, Substitution, Template};
use crate::config::Edit;
use crate::diagnostic::did_you_mean;
use crate::mutation::Splice;
use crate::syntax::{Dialect, ItemPath, Syntax, TokenKind};

/// An edit whose code has been read in one syntax.
pub(crate) struct Rule<'e> {
    pub edit: &'e Edit,
    pub syntax: &'static dyn Syntax,
    pub item: Option<ItemPath>,
    /// The ways to read `find`; none without one.
    pub patterns: Vec<Pattern>,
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
            Miss::malformed("in", format!("not the path of an item: {cause}")).help(syntax.help().item)
        })?;
        let find = edit.find.as_deref().unwrap_or_default();
        let patterns = edit
            .find
            .as_deref()
            .map(|find| Pattern::readings(syntax, find))
            .transpose()
            .map_err(|error| Miss::unreadable("find", find, &error).help(syntax.help().find))?;
        let template = Template::parse(syntax, &edit.replace)
            .map_err(|error| Miss::unreadable("replace", &edit.replace, &error))?;
        let tokens = syntax.tokens(find, Dialect::Pattern).unwrap_or_default();
        if tokens.iter().any(|token| token.kind.is_whole_match()) {
            return Err(Miss::malformed("find", "`$0` stands for the whole match, so only `replace` can use it"));
        }
        let named =
            tokens.iter().filter(|token| matches!(token.kind, TokenKind::Hole(Some(_)) | TokenKind::Run(Some(_))));
        let bound: Vec<_> = named.map(|token| &find[token.range.clone()]).collect();
        if let Some(name) = template.holes().find(|name| *name != "$0" && !bound.contains(name)) {
            let help = did_you_mean(name, bound.iter().copied()).unwrap_or_else(|| {
                "`replace` can use only the names that `find` binds, and `$_` binds nothing".to_owned()
            });
            return Err(Miss::malformed("replace", format!("`{name}` is unbound: `find` does not bind it")).help(help));
        }
        Ok(Self { edit, syntax, item, patterns: patterns.unwrap_or_default(), template })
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

    /// The words that any match has, however `find` is read.
    pub fn words(&self) -> Vec<&str> {
        self.patterns.first().map(Pattern::words).unwrap_or_default()
    }

    /// The items of `index` that `in` names, and those in what it names. Without `in`, those with the words of `find`.
    fn candidates<'s>(&self, program: &'s Program, index: &'s Index) -> [Vec<Scope<'s>>; 2] {
        let searches = self.searches(program);
        match &self.item {
            Some(path) => {
                [index.named(path).filter(&searches).collect(), index.within(path).filter(&searches).collect()]
            }
            None => [Vec::new(), index.with_all(&self.words()).into_iter().filter(searches).collect()],
        }
    }

    /// The bodies to search: those that `in` names, or else those in the module, type or trait that it names.
    pub fn bodies<'s>(&self, program: &'s Program) -> Vec<Scope<'s>> {
        let [named, within] = self.candidates(program, program.bodies());
        if named.is_empty() && !self.patterns.is_empty() { within } else { named }
    }

    /// The declarations to search: those that `in` names, and those in them.
    pub fn declarations<'s>(&self, program: &'s Program) -> [Vec<Scope<'s>>; 2] {
        self.candidates(program, program.declarations())
    }

    /// Every match, in the order of the sources.
    ///
    /// `Vote(Term)` reads as a call and as a variant. Code in a body comes first, then the parts of a declaration that
    /// `in` names, and then all else.
    pub fn sites<'s>(&self, program: &'s Program) -> Result<Vec<Site<'s>>, Miss> {
        let bodies = self.bodies(program);
        let sites = self.sites_in(bodies.iter().copied())?;
        if !sites.is_empty() || self.patterns.iter().all(Pattern::is_code) {
            return Ok(sites);
        }
        let [named, within] = self.declarations(program);
        let sites = self.search(named, |pattern| !pattern.is_code())?;
        if sites.is_empty() {
            self.search(bodies.into_iter().chain(within), |pattern| !pattern.is_code())
        } else {
            Ok(sites)
        }
    }

    /// Every match as an expression, statements or arms in `bodies`, in the order of the sources.
    pub fn sites_in<'s>(&self, bodies: impl IntoIterator<Item = Scope<'s>>) -> Result<Vec<Site<'s>>, Miss> {
        self.search(bodies, Pattern::is_code)
    }

    fn search<'s>(
        &self,
        scopes: impl IntoIterator<Item = Scope<'s>>,
        takes: fn(&Pattern) -> bool,
    ) -> Result<Vec<Site<'s>>, Miss> {
        // A nested item is also part of the one around it; the later, inner scope wins.
        let mut sites = BTreeMap::new();
        for scope in scopes {
            let mut matches = Vec::new();
            matches.extend(self.patterns.is_empty().then(|| Match::whole(scope.tree(), scope.item.is_function())));
            for pattern in self.patterns.iter().filter(|pattern| takes(pattern) && pattern.may_be_in(scope.item)) {
                matches.extend(pattern.find(scope.tree(), scope.item).map_err(|_| Miss::too_ambiguous(scope))?);
            }
            for found in matches {
                sites.insert((&scope.file.path, found.range.start, Reverse(found.range.end)), Site { scope, found });
            }
        }
        Ok(sites.into_values().collect())
    }

    /// The changes to `sites`, which are in order. A match within another is edited too, where the outer edit keeps it.
    pub fn splices<'s>(&self, sites: &[Site<'s>]) -> Result<Vec<(Scope<'s>, Splice)>, Miss> {
        let misfit = |misfit, site: &Site| Miss::misfit(misfit, site.scope, site.found.range.clone());
        let mut done: Vec<(Scope, Substitution)> = Vec::new();
        for site @ Site { scope, found } in sites.iter().rev() {
            let is_inner = |(other, edit): &&(Scope, Substitution)| {
                other.file.path == scope.file.path && edit.matched.end <= found.range.end
            };
            let count = done.iter().rev().take_while(is_inner).count();
            let inner: Vec<_> = done.drain(done.len() - count..).rev().map(|(_, edit)| edit).collect();
            if let Some([_, second]) = inner.array_windows().find(|[a, b]| a.splice.range.end > b.splice.range.start) {
                return Err(Miss::overlap(*scope, &second.splice));
            }
            match self.template.substitute(&scope.file.text, found, &inner) {
                Ok(splice) => done.push((*scope, Substitution { matched: found.range.clone(), splice })),
                Err(Misfit::Unchanged) => done.extend(inner.into_iter().rev().map(|edit| (*scope, edit))),
                Err(other) => return Err(misfit(other, site)),
            }
        }
        match sites.first().filter(|_| done.is_empty()) {
            Some(site) => Err(misfit(Misfit::Unchanged, site)),
            None => Ok(done.into_iter().rev().map(|(scope, edit)| (scope, edit.splice)).collect()),
        }
    }
}
