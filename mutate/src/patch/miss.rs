//! Says why an edit does not apply, and what to do about it.

use std::fmt::Display;
use std::ops::Range;

use super::parsed::Scope;
use super::template::Misfit;
use crate::config::{Edit, Mutant};
use crate::diagnostic::Diagnostic;
use crate::format::excerpt;
use crate::mutation::Splice;
use crate::syntax::SyntaxError;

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

    pub(super) fn helps(mut self, helps: impl IntoIterator<Item = impl Display>) -> Self {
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

    pub(super) fn ambiguous(label: impl Display) -> Self {
        Self::new("is ambiguous", "find", label)
    }

    pub(super) fn too_ambiguous(scope: Scope) -> Self {
        Self::ambiguous(format!("there are too many ways to try this in `{}`", scope.short_name()))
            .help("use fewer `$$$`, or spell out more of the code between them")
    }

    pub(super) fn stale(key: &'static str, label: impl Display) -> Self {
        Self::new(STALE, key, label)
    }

    pub(super) fn misfit(misfit: Misfit, scope: Scope, matched: Range<usize>) -> Self {
        let miss = match misfit {
            Misfit::Unchanged => Self::new("changes nothing", "replace", "this is the code that is already there"),
            Misfit::NotDeletable => Self::new(
                "does not fit",
                "replace",
                "only statements and match arms, or whole fields, variants and items, can be deleted",
            ),
            Misfit::Syntax(code, error) => Self::new(
                "does not fit",
                "replace",
                format!("the new code does not parse: {}", complaint(&code, &error)),
            ),
        };
        miss.help(format!("the match is {}", quote(scope, matched)))
    }

    pub(super) fn overlap(scope: Scope, splice: &Splice) -> Self {
        let label = format!("another of its edits or matches also changes {}", scope.locate(splice.range.start));
        Self::new("has edits that overlap", "find", label)
            .help("each edit is matched against the unmutated code: join the two")
    }

    pub(super) fn cancelled() -> Self {
        Self::new("changes nothing", "replace", "its edits cancel each other out")
    }
}

fn complaint(code: &str, error: &SyntaxError) -> String {
    match excerpt(&code[error.range.start..]) {
        rest if rest.is_empty() => format!("{}, after `{}`", error.message, excerpt(code)),
        rest => format!("{}, at `{rest}`", error.message),
    }
}

pub(super) fn quote(scope: Scope, range: Range<usize>) -> String {
    format!("{}: `{}`", scope.locate(range.start), excerpt(&scope.file.text[range]))
}
