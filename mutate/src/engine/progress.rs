//! Shows how far a run has got, on standard error.

use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal;

/// A bar on a terminal, and elsewhere a line for each stage.
pub(super) struct Progress {
    bar: ProgressBar,
    seeds: AtomicU64,
}

impl Progress {
    pub(super) fn new(mutants: usize) -> Self {
        let template = "{spinner} {elapsed:>3} [{bar:20}] {pos}/{len} mutants{prefix}  {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ");
        let bar = ProgressBar::new(mutants as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, seeds: AtomicU64::new(0) }
    }

    pub(super) fn stage(&self, stage: impl Display) {
        if self.bar.is_hidden() {
            terminal::note(stage);
        } else {
            self.bar.set_message(stage.to_string());
        }
    }

    pub(super) fn note(&self, text: impl Display) {
        self.bar.suspend(|| terminal::note(text));
    }

    pub(super) fn ran_seeds(&self, count: u64) {
        let total = self.seeds.fetch_add(count, Ordering::Relaxed) + count;
        self.bar.set_prefix(format!(", {} seeds", HumanCount(total)));
    }

    pub(super) fn finished_mutant(&self) {
        self.bar.inc(1);
    }

    /// Gives the terminal back.
    pub(super) fn clear(&self) {
        self.bar.finish_and_clear();
    }
}
