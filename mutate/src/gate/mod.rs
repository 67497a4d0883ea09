//! Decides whether a change may merge, by comparing its verdicts with those at its base.
//!
//! `base` reads what the change started from, `rules` judges each mutant against that, and `comment` and `github`
//! say so.

mod base;
mod comment;
mod declared;
pub(crate) mod github;
mod rules;
mod run;

pub use base::Base;
pub use rules::{Entry, Level};
pub use run::run;

use crate::config::Config;
use crate::matrix::Results;

/// The gate's answer.
pub struct Judgement<'a> {
    base: &'a Base,
    results: &'a Results,
    strict: bool,
    /// Each mutant that there is something to say about, worst first.
    pub entries: Vec<Entry<'a>>,
}

impl<'a> Judgement<'a> {
    /// Compares `results` with `base`. Under `strict`, warnings fail too.
    pub fn new(config: &Config, base: &'a Base, results: &'a Results, strict: bool) -> Self {
        let mut entries = rules::compare(base, &declared::in_project(config), results);
        if strict {
            entries
                .iter_mut()
                .filter(|entry| entry.level == Level::Warning)
                .for_each(|entry| entry.level = Level::Failure);
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.level));
        Self { base, results, strict, entries }
    }

    /// Whether the change may merge.
    pub fn passes(&self) -> bool {
        self.entries.iter().all(|entry| entry.level < Level::Failure)
    }
}
