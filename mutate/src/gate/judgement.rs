//! Whether a change may merge, and why.

use super::base::Base;
use super::declared;
use super::rules::{self, Entry, Level};
use crate::config::Config;
use crate::matrix::Results;

/// The gate's answer.
pub struct Judgement<'a> {
    pub(super) base: &'a Base,
    pub(super) results: &'a Results,
    pub(super) strict: bool,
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
