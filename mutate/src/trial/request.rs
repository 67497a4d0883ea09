//! What a runner is asked to do, and what it answers.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::turns::Turn;
use crate::language::{Hits, Id};
use crate::matrix::{Property, add_counts};
use crate::verdict::Trial;

/// How to run something.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The mutant to switch on.
    pub active: Id,
    /// The time for one process of tests, or for one seed of a worker.
    pub limit: Duration,
    /// The time for a worker to say hello.
    pub startup: Duration,
    pub turn: Turn,
    /// Whether a failure of unclear origin is run again with its stack.
    pub wants_origins: bool,
    /// Whether a worker is asked for the events of each run.
    pub wants_events: bool,
    /// How many tests may have to be stopped before the rest are left out.
    pub most_stops: u64,
    /// Is set when the result is no longer wanted, which may then be incomplete.
    pub cancel: &'a AtomicBool,
}

impl Request<'_> {
    /// The same with the longer limits of a replay, so that a busy machine does not pass for a hang.
    pub fn patient(self) -> Self {
        Self { limit: self.limit * 3, startup: self.startup * 3, ..self }
    }
}

/// A trial, and what only the baseline needs to know of it.
#[derive(Debug, Default)]
pub(crate) struct Observed {
    pub trial: Trial,
    /// The probes that have fired in its process.
    pub hits: Hits,
    /// The harness's counters.
    pub counts: BTreeMap<String, u64>,
    /// The properties that its assertions declared.
    pub properties: Vec<Property>,
    /// How many tests passed, if the output says.
    pub tests_passed: Option<u64>,
    /// The events of its run, if they were asked for.
    pub events: Vec<String>,
}

impl Observed {
    /// Adds the run of further tests on the same seed.
    pub fn join(&mut self, other: Self) {
        self.trial.is_undecided |= other.trial.is_undecided;
        self.trial.join(other.trial);
        self.hits.extend(other.hits);
        add_counts(&mut self.counts, other.counts);
        self.properties.extend(other.properties);
        self.tests_passed = self.tests_passed.max(other.tests_passed);
    }
}
