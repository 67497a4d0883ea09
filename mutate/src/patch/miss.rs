//! Says why an edit does not apply, and what to do about it.

use std::fmt::Display;
use std::ops::Range;

use super::edit::{Rule, Scope, Site};
use super::files::RustFile;
use super::nearest::nearest_code;
use super::template::Misfit;
use crate::config::{Edit, Mutant};
use crate::diagnostic::{Diagnostic, did_you_mean, nearest};
use crate::mutation::Splice;
use crate::syntax::SyntaxError;

/// The most characters of code that a message quotes.
const EXCERPT: usize = 100;

/// What is wrong with one edit.
#[derive(Debug)]
pub(crate) struct Miss {
    /// Completes "mutant `name` ...".
    verdict: &'static str,
    /// The key to point at.
    key: &'static str,
    pub label: String,
    pub help: Vec<String>,
}

/// Said of a mutant in the file; one that is only being added never applied.
const STALE: &str = "no longer applies";

impl Miss {
    fn new(verdict: &'static str, key: &'static str, label: impl Display) -> Self {
        Self { verdict, key, label: label.to_string(), help: Vec::new() }
    }

    pub(super) fn help(self, help: impl Display) -> Self {
        self.helps([help])
    }

    fn helps(mut self, helps: impl IntoIterator<Item = impl Display>) -> Self {
        self.help.extend(helps.into_iter().map(|help| help.to_string()));
        self
    }

    /// The error, pointing at `edit` of `mutant`.
    pub fn explain(self, mutant: &Mutant, edit: &Edit) -> Diagnostic {
        let place = edit.place_of(self.key).or(edit.place_of("in")).or(mutant.place.as_ref());
        let verdict = if place.is_none() && self.verdict == STALE { "does not apply" } else { self.verdict };
        Diagnostic::new(format!("mutant `{}` {verdict}", mutant.name)).at(place, self.label).helps(self.help)
    }

    pub(super) fn malformed(key: &'static str, label: impl Display) -> Self {
        Self::new("is malformed", key, label)
    }

    pub(super) fn unreadable(key: &'static str, code: &str, error: &SyntaxError) -> Self {
        Self::malformed(key, format!("`{key}` does not parse: {}", complaint(code, error)))
    }

    pub(super) fn too_ambiguous(scope: Scope) -> Self {
        Self::new("is ambiguous", "find", format!("there are too many ways to try this in `{}`", scope.item.path))
            .help("use fewer `$$$`, or spell out more of the code between them")
    }

    pub(super) fn nothing(rule: &Rule, files: &[RustFile]) -> Self {
        let scopes = rule.scopes(files);
        let miss = match (&rule.edit.file, &rule.edit.item) {
            (Some(file), _) if rule.files(files).is_empty() => {
                let paths: Vec<_> = files.iter().map(|file| file.path.to_string()).collect();
                Self::new(STALE, "file", format!("`{file}` is no Rust file of `sources`, or holds only tests"))
                    .helps(did_you_mean(file, paths.iter().map(String::as_str)))
            }
            (file, Some(item)) if scopes.is_empty() => {
                let place = file.as_deref().unwrap_or("sources");
                Self::new(STALE, "in", format!("no item in `{place}` is called `{item}`, outside test code"))
                    .helps(nearest_item(rule, files))
            }
            _ => {
                let near = rule.pattern.as_ref().and_then(|pattern| nearest_code(pattern, &scopes));
                Self::new(STALE, "find", format!("nothing in {} matches", rule.edit.scope()))
                    .helps(near.map(|(scope, range)| format!("the nearest code is {}", quote(scope, range))))
            }
        };
        let elsewhere = rule.pattern.iter().flat_map(|_| rule.sites_in(Scope::all(files)).unwrap_or_default());
        match &elsewhere.collect::<Vec<_>>()[..] {
            [Site { scope, found }] => {
                let advice = if rule.edit.places.is_empty() { "" } else { "; `mutate check --fix` retargets it" };
                miss.help(format!(
                    "it matches in `{}`, at {}{advice}",
                    short_name(*scope),
                    scope.locate(found.range.start)
                ))
            }
            _ => miss,
        }
    }

    pub(super) fn wrong_count(rule: &Rule, sites: &[Site]) -> Self {
        let count = sites.len();
        let matches = if count == 1 { "1 match".to_owned() } else { format!("{count} matches") };
        let miss = match (rule.edit.nth, rule.edit.of) {
            (_, Some(of)) if of != count => Self::new(STALE, "of", format!("expected {of}, but found {matches}")),
            (Some(nth), _) => Self::new(STALE, "nth", format!("there is no match {nth}: found {matches}")),
            _ => Self::new("is ambiguous", "find", format!("found {matches}, and exactly one is needed")),
        };
        let listed = sites.iter().zip(1..).map(|(Site { scope, found }, number)| {
            format!("match {number} is in `{}`, at {}", short_name(*scope), quote(*scope, found.range.clone()))
        });
        miss.helps(listed)
            .help(format!("say more in `in`, `file` or `find`, or pick one with `nth` and `of = {count}`"))
    }

    pub(super) fn misfit(misfit: Misfit, Site { scope, found }: &Site) -> Self {
        let miss = match misfit {
            Misfit::Unchanged => Self::new("changes nothing", "replace", "this is the code that is already there"),
            Misfit::NotDeletable => {
                Self::new("does not fit", "replace", "only statements and match arms can be deleted")
            }
            Misfit::Syntax(code, error) => Self::new(
                "does not fit",
                "replace",
                format!("the new code does not parse: {}", complaint(&code, &error)),
            ),
        };
        miss.help(format!("the match is {}", quote(*scope, found.range.clone())))
    }

    pub(super) fn overlap(scope: Scope, splice: &Splice) -> Self {
        let label = format!("another of its edits also changes {}", scope.locate(splice.range.start));
        Self::new("has edits that overlap", "find", label)
            .help("each edit is matched against the unmutated code: join the two")
    }

    pub(super) fn cancelled() -> Self {
        Self::new("changes nothing", "replace", "its edits cancel each other out")
    }
}

fn short_name(scope: Scope) -> String {
    scope.item.path.spellings().first().unwrap_or(&scope.item.path).to_string()
}

fn nearest_item(rule: &Rule, files: &[RustFile]) -> Option<String> {
    let name = nearest(rule.item.as_ref()?.name(), Scope::all(files).map(|scope| scope.item.path.name()))?;
    let namesakes: Vec<_> = Scope::all(files).filter(|scope| scope.item.path.name() == name).collect();
    let paths: Vec<_> = namesakes.iter().map(|scope| scope.address(files).item.unwrap_or_default()).collect();
    let path = nearest(rule.edit.item.as_deref()?, paths.iter().map(String::as_str)).unwrap_or(&paths[0]);
    let scope = namesakes[paths.iter().position(|other| other == path)?];
    Some(format!("the nearest item is `{path}`, at {}", scope.locate(scope.item.body.start)))
}

fn complaint(code: &str, error: &SyntaxError) -> String {
    match excerpt(&code[error.range.start..]) {
        rest if rest.is_empty() => format!("{}, after `{}`", error.message, excerpt(code)),
        rest => format!("{}, at `{rest}`", error.message),
    }
}

fn quote(scope: Scope, range: Range<usize>) -> String {
    format!("{}: `{}`", scope.locate(range.start), excerpt(&scope.file.text[range]))
}

/// `code` on one short line.
pub(crate) fn excerpt(code: &str) -> String {
    let line = code.split_whitespace().take(EXCERPT).collect::<Vec<_>>().join(" ");
    line.char_indices().nth(EXCERPT).map_or(line.clone(), |(end, _)| format!("{} ...", line[..end].trim_end()))
}
