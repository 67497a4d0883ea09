//! What goes with a matrix, and has no place in its public types.
//!
//! Users can build a [`Matrix`] and its rows, so those can gain no field.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::row::{Cause, Row};
use super::table::{Baseline, Matrix, Property};
use super::unmutated::Unmutated;

/// The rest of what a run found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Supplement {
    pub unmutated: Unmutated,
    /// The harness is a suite of tests that is told no seed.
    pub is_seedless: bool,
    /// How often the unmutated code failed, if the harness does not repeat.
    pub control: Option<Failures>,
    /// How sure each verdict then is, by the mutant's name.
    pub confidence: BTreeMap<String, Confidence>,
    /// The first crash of each mutant that was killed as well.
    pub crashes: BTreeMap<String, Crash>,
}

/// The failures among some runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failures {
    pub failed: u64,
    /// For each property, the runs that broke it.
    pub violations: BTreeMap<String, u64>,
}

/// How sure a verdict is on a harness that does not repeat.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confidence {
    /// That a caught mutant is to blame, or that a survivor fails less often than `rules_out`.
    pub confidence: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules_out: Option<f64>,
    /// The controls that were matched with its trials, and those of them that failed.
    pub controls: u64,
    pub failed_controls: u64,
}

/// A run that died.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Crash {
    pub seed: u64,
    pub cause: Cause,
    pub detail: String,
}

impl Supplement {
    /// Adds that of another shard.
    pub fn merge(&mut self, other: Self) {
        (self.unmutated, self.is_seedless) = (other.unmutated, other.is_seedless);
        if let Some(Failures { failed, violations }) = other.control {
            let control = self.control.get_or_insert_default();
            control.failed += failed;
            add_counts(&mut control.violations, violations);
        }
        self.confidence.extend(other.confidence);
        self.crashes.extend(other.crashes);
    }

    /// The seed to replay `row` on, if the harness has seeds.
    pub fn seed(&self, row: &Row) -> Option<u64> {
        row.seed.filter(|_| !self.is_seedless)
    }

    /// `matrix` as `matrix.json` has it when the harness does not repeat.
    pub(super) fn sampled<'a>(&'a self, matrix: &'a Matrix) -> Option<impl Serialize> {
        #[derive(Serialize)]
        struct Both<'a, A, B> {
            #[serde(flatten)]
            public: &'a A,
            #[serde(flatten)]
            rest: Option<&'a B>,
        }
        #[derive(Serialize)]
        struct Sampled<'a> {
            version: u32,
            deterministic: bool,
            budget: u64,
            first_seed: u64,
            skip_seeds: &'a [u64],
            baseline: Both<'a, Baseline, Failures>,
            properties: &'a [Property],
            mutants: Vec<Both<'a, Row, Confidence>>,
        }
        let &Matrix { version, budget, first_seed, ref skip_seeds, ref baseline, ref properties, ref mutants } = matrix;
        let baseline = Both { public: baseline, rest: Some(self.control.as_ref()?) };
        let mutants = mutants.iter().map(|row| Both { public: row, rest: self.confidence.get(&row.name) }).collect();
        Some(Sampled { version, deterministic: false, budget, first_seed, skip_seeds, baseline, properties, mutants })
    }
}

/// Adds each of `counts` to the sum of its name.
pub(crate) fn add_counts(sums: &mut BTreeMap<String, u64>, counts: impl IntoIterator<Item = (String, u64)>) {
    for (name, count) in counts {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(count);
    }
}
