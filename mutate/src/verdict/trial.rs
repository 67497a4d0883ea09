//! What was seen when some code ran one seed.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::matrix::Cause;

/// One run of one seed, over all of its tests or some.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trial {
    pub seed: u64,
    /// In the order in which the tests ran, or in which a worker reported them.
    pub failures: Vec<Failure>,
    /// The harness could not judge the run.
    pub is_undecided: bool,
    /// A hash of the harness's digest.
    pub digest: Option<u64>,
    pub elapsed: Duration,
    /// Whether the mutant's probe fired, if it has one in this build.
    pub probe_fired: Option<bool>,
    /// Another trial ran at the same time.
    pub had_company: bool,
    /// What it printed, if it failed.
    pub output: String,
}

/// One way in which a trial failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Failure {
    /// Which test of the suite.
    pub test: usize,
    pub fault: Fault,
    /// What went wrong, in a few lines.
    pub message: String,
    /// The time that it had.
    pub limit: Duration,
    /// It had to be stopped, at the time limit or the memory cap.
    pub was_stopped: bool,
    /// It died in a way that the larger stack frames of woven code could explain.
    pub overflowed: bool,
}

impl Failure {
    /// One that the harness reported by itself.
    pub fn new(test: usize, fault: Fault, mut message: String) -> Self {
        message.truncate(message.floor_char_boundary(4096));
        Self { test, fault, message, limit: Duration::ZERO, was_stopped: false, overflowed: false }
    }
}

/// The kind of a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// This property, or test, objected.
    Violation(String),
    Crash(Cause),
    /// The harness compiles the code as it runs, and could not.
    Unbuildable,
    /// A test failed, and its output does not say whether the test or the mutable code panicked. If it is a
    /// crash, this is the cause.
    Unclear(Cause),
}

impl Fault {
    /// This crash, as one that may be a violation after all.
    pub fn unclear(&self) -> Self {
        if let Self::Crash(cause) = self { Self::Unclear(*cause) } else { self.clone() }
    }

    pub fn is_unclear(&self) -> bool {
        matches!(self, Self::Unclear(_))
    }
}

impl Trial {
    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// The properties that it broke.
    pub fn broken(&self) -> BTreeSet<&str> {
        let faults = self.failures.iter().map(|failure| &failure.fault);
        faults.filter_map(|fault| if let Fault::Violation(name) = fault { Some(name.as_str()) } else { None }).collect()
    }

    /// How many of its tests had to be stopped.
    pub fn stops(&self) -> u64 {
        self.failures.iter().filter(|failure| failure.was_stopped).count() as u64
    }

    /// The failures that decide what it shows: every violation or, without one, the gravest of the others.
    pub fn deciding(&self) -> Vec<&Failure> {
        let of = |is_wanted: fn(&Fault) -> bool| self.failures.iter().filter(move |failure| is_wanted(&failure.fault));
        let violations: Vec<_> = of(|fault| matches!(fault, Fault::Violation(_))).collect();
        let other = of(|fault| !matches!(fault, Fault::Crash(_))).next().or(self.failures.first());
        if violations.is_empty() { other.into_iter().collect() } else { violations }
    }

    /// Adds the run of further tests on the same seed.
    pub fn join(&mut self, other: Self) {
        const MOST_OUTPUT: usize = 1 << 20;
        if self.output.len() + other.output.len() < MOST_OUTPUT {
            self.output += &other.output;
        }
        self.failures.extend(other.failures);
        self.elapsed += other.elapsed;
        self.probe_fired = self.probe_fired.max(other.probe_fired);
        self.had_company |= other.had_company;
    }
}
