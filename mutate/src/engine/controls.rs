//! Adds up what the unmutated code does on a harness that does not repeat.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::matrix::{Baseline, Failures, add_counts};
use crate::trial::Observed;

/// So many failures in a row are an outage, and not flakiness.
const OUTAGE: u64 = 30;

/// Is shared by all the trials of one search.
#[derive(Default)]
pub(super) struct ControlTotals(Mutex<Totals>);

#[derive(Default)]
struct Totals {
    baseline: Baseline,
    failures: Failures,
    failed_in_a_row: u64,
}

impl ControlTotals {
    /// Adds a run, and tells whether the unmutated code has stopped passing.
    pub fn add(&self, Observed { trial, counts, .. }: &Observed) -> bool {
        let Totals { baseline, failures, failed_in_a_row } = &mut *self.lock();
        baseline.runs += 1;
        baseline.undecided += u64::from(trial.is_undecided);
        add_counts(&mut baseline.counts, counts.clone());
        failures.failed += u64::from(trial.has_failed());
        add_counts(&mut failures.violations, trial.broken().into_iter().map(|name| (name.to_owned(), 1)));
        *failed_in_a_row = if trial.has_failed() { *failed_in_a_row + 1 } else { 0 };
        *failed_in_a_row >= OUTAGE
    }

    pub fn forget(&self) {
        *self.lock() = Totals::default();
    }

    pub fn get(&self) -> (Baseline, Failures) {
        let totals = self.lock();
        (totals.baseline.clone(), totals.failures.clone())
    }

    fn lock(&self) -> MutexGuard<'_, Totals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
