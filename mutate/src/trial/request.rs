//! What a runner is asked to do, and what it answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::language::TestCount;
use crate::matrix::{Property, add_counts};
use crate::process::{Tether, Time};
use crate::verdict::{Run, Shape};
use crate::weave::{Hits, Id};

/// What stands for the unmutated code, where a mutant has its name.
pub(crate) const BASELINE_NAME: &str = "baseline";

/// How to run some seeds.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    /// The mutant to switch on.
    pub active: Id,
    /// The name under which the harness keeps the traces of these runs.
    pub name: &'a str,
    pub shape: &'a Shape,
    /// The time for one process, or for one seed of a worker.
    pub limit: Time,
    /// The time for a worker to say hello.
    pub startup: Time,
    /// After so many seeds that fail, or after so much time, the rest are left out.
    pub most_failures: u64,
    pub most_time: Time,
    /// Whether a worker's counters and properties are wanted.
    pub wants_survey: bool,
    /// Whether the events of each run are wanted: those that a worker lists, or else the lines that are printed.
    pub wants_events: bool,
    pub tether: &'a Tether,
}

impl<'a> Request<'a> {
    /// Whether the seeds after `done` are to be left out.
    pub(super) fn is_met_by(&self, done: &[Observed]) -> bool {
        let time = done.iter().fold(Time::default(), |sum, observed| sum.plus(observed.run.time));
        let failures = done.iter().filter(|observed| observed.run.has_failed()).count();
        failures as u64 >= self.most_failures || time.exceeds(self.most_time)
    }

    /// For the code as it was built, with no mutant switched on.
    pub fn new(shape: &'a Shape, limit: Time, tether: &'a Tether) -> Self {
        Self {
            active: Id::BASELINE,
            name: BASELINE_NAME,
            shape,
            limit,
            startup: limit,
            most_failures: 1,
            most_time: Time::UNLIMITED,
            wants_survey: true,
            wants_events: false,
            tether,
        }
    }
}

/// A run, and what only the baseline needs to know of it.
#[derive(Debug, Default)]
pub(crate) struct Observed {
    pub run: Run,
    /// The time that it took by the clock.
    pub elapsed: Duration,
    /// The probes that have fired in its process.
    pub hits: Arc<Hits>,
    /// The harness's counters.
    pub counts: BTreeMap<String, u64>,
    /// The properties that its assertions declared.
    pub properties: Vec<Property>,
    /// If the output says.
    pub tests: Option<TestCount>,
    /// The events of its run, if they were asked for.
    pub events: Vec<String>,
}

impl Observed {
    /// Adds the run of a further program on the same seed.
    pub fn join(&mut self, other: Self) {
        self.run.join(other.run);
        add_counts(&mut self.counts, other.counts);
    }
}
