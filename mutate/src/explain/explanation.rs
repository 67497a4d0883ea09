//! Why one mutant has its verdict, for a person or a program.

use serde::Serialize;

use super::advice::Advice;
use super::contrast::Standout;
use crate::matrix::{Cause, Row, Verdict};

/// All that `mutate explain` says. Its JSON is described in `docs/explaining.md`.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Explanation {
    pub name: String,
    pub verdict: Verdict,
    pub cause: Option<Cause>,
    /// The reason that the config gives for accepting it.
    pub accept: Option<String>,
    pub diff: String,
    pub runs: u64,
    /// Whether the harness has seeds, or only tests.
    pub is_seeded: bool,
    /// Why it is invalid.
    pub detail: Option<String>,
    /// The seed of the failures.
    pub seed: Option<u64>,
    pub failures: Vec<Failed>,
    /// `None` if the site has no probe.
    pub reached: Option<Runs>,
    /// The nearest code around a site that was never reached.
    pub enclosing: Option<Enclosing>,
    /// Where the old and the new code differed. `None` if that cannot be told.
    pub condition_differed: Option<Runs>,
    /// What is so when they differ, and what is so if they never do, as clauses.
    pub differs_when: Option<String>,
    #[serde(skip)]
    pub never: Option<String>,
    /// Two values that differed.
    pub example: Option<Example>,
    /// How many runs had another digest than the baseline's. `None` if the harness gives none.
    pub changed_runs: Option<u64>,
    pub departure: Option<Departure>,
    /// A seed on which the digests differ, and the traces do not.
    pub same_trace: Option<u64>,
    pub stands_out: Vec<Standout>,
    /// How many seeds were tried in all, if the search went on past the budget, and the kills that it found.
    pub searched: Option<u64>,
    pub falls: Option<Fall>,
    /// If there are several harnesses: the one that all this is of, each that was tried, and the quickest to a kill.
    pub harness: Option<String>,
    pub harnesses: Vec<Layer>,
    pub cheapest: Option<String>,
    /// The property in its `expect`, if the harness lists its properties and that is not among them.
    pub missing_property: Option<String>,
    pub strengthen: Option<Advice>,
}

/// What the original gave and what the mutant would have, or a variable before and after a change that the mutant lacks.
#[derive(Debug, Serialize)]
pub(crate) struct Example {
    pub old: String,
    pub new: String,
}

/// The kills past the budget.
#[derive(Debug, Serialize)]
pub(crate) struct Fall {
    /// The first of them.
    pub seed: u64,
    pub property: Option<String>,
    pub kills: u64,
    /// The seeds that give one with odds of 99%, at this rate.
    pub budget: u64,
}

/// How a mutant fares in one harness.
#[derive(Debug, Serialize)]
pub(crate) struct Layer {
    pub name: String,
    pub verdict: Verdict,
    pub cause: Option<Cause>,
    /// How long the unmutated code takes for the runs that one kill needs.
    pub seconds: Option<f64>,
}

/// A test or a property that failed.
#[derive(Debug, Serialize)]
pub(crate) struct Failed {
    pub name: Option<String>,
    /// `None` for a kill.
    pub crash: Option<Cause>,
    pub message: String,
    /// The command that repeats it.
    pub repeat: String,
}

/// Where in the baseline some code ran, and how often.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Runs {
    pub times: u64,
    pub seeds: Vec<u64>,
    /// The busiest first.
    pub tests: Vec<TestRuns>,
}

/// How often some code ran in one test.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct TestRuns {
    pub name: String,
    pub times: u64,
}

/// A block that holds the site.
#[derive(Debug, Serialize)]
pub(crate) struct Enclosing {
    pub file: String,
    pub line: usize,
    #[serde(flatten)]
    pub runs: Runs,
}

/// The first event at which a run of the mutant leaves the baseline's.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Departure {
    pub seed: u64,
    /// Counted from 1.
    pub event: usize,
    /// The last few events that the two share.
    pub before: Vec<String>,
    /// `None` for a run that had ended.
    pub baseline: Option<String>,
    pub mutant: Option<String>,
}

impl Departure {
    /// `None` if the two traces are the same.
    pub fn between(seed: u64, baseline: &[String], mutant: &[String]) -> Option<Self> {
        let at = (0..baseline.len().max(mutant.len())).find(|&at| baseline.get(at) != mutant.get(at))?;
        let (before, [baseline, mutant]) =
            (baseline[at.saturating_sub(3)..at].to_vec(), [baseline, mutant].map(|events| events.get(at).cloned()));
        Some(Self { seed, event: at + 1, before, baseline, mutant })
    }
}

impl Explanation {
    /// What a mutant's `row` says.
    pub fn of(row: &Row) -> Self {
        let Row { name, verdict, cause, accept, runs, .. } = row.clone();
        Self { name, verdict, cause, accept, runs, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_departure_is_the_first_event_that_differs_or_is_missing() {
        let between = |one: &str, other: &str| {
            let [one, other] = [one, other].map(|events| Vec::from_iter(events.split(' ').map(String::from)));
            Departure::between(1, &one, &other).map(|it| (it.event, it.before.concat(), it.baseline, it.mutant))
        };
        assert_eq!(between("a b c d e", "a b c d x"), Some((5, "bcd".into(), Some("e".into()), Some("x".into()))));
        assert_eq!(between("a", "a b"), Some((2, "a".into(), None, Some("b".into()))));
        assert_eq!(between("a b", "a b"), None);
    }
}
