//! The verdicts of all mutants.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::fingerprint::Seeds;
use super::row::{Row, Verdict, is_zero};

/// The version of `matrix.json` that this release writes, and the newest that it reads.
pub(crate) const VERSION: u32 = 1;

/// Starts the name of a count of the baseline that says how many of its processes met an assertion.
pub(crate) const ASSERTION: &str = "assertion: ";

/// The content of `matrix.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Matrix {
    /// The version of the format.
    pub version: u32,
    /// Whether some figures are kept from earlier runs, since later ones had no news of them.
    #[serde(rename = "kept", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_kept: bool,
    /// That of its harness, if it is one of several.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The harness is a suite of tests that is told no seed.
    #[serde(rename = "seedless", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_seedless: bool,
    /// `Some(false)` if the harness does not repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) deterministic: Option<bool>,
    /// Seeds per mutant, for those without a budget of their own.
    pub budget: u64,
    /// Where the seeds start.
    pub first_seed: u64,
    /// Seeds left out because they hit a known open bug.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skip_seeds: Vec<u64>,
    /// What the unmutated code did.
    #[serde(default)]
    pub baseline: Baseline,
    /// The declared properties in their order, then by name those known only from a violation.
    #[serde(default)]
    pub properties: Vec<Property>,
    /// If there are several harnesses: all this for each that ran, without rows. The seeds and the baseline above are
    /// then those of the first, and the properties those of all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub harnesses: Vec<Matrix>,
    /// A row for each mutant, in the order of declaration.
    pub mutants: Vec<Row>,
}

/// What the unmutated code did over the budget.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Baseline {
    /// Seeds run.
    pub runs: u64,
    /// Runs that the harness could not judge.
    pub undecided: u64,
    /// The harness's own counters, summed over the runs.
    pub counts: BTreeMap<String, u64>,
    /// Tests that skipped themselves, or were marked to be ignored.
    #[serde(skip_serializing_if = "is_zero")]
    pub skipped: u64,
    /// The runs that failed, if the harness does not repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<u64>,
    /// For each property, the runs that broke it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub violations: BTreeMap<String, u64>,
}

/// Adds each of `counts` to the sum of its name.
pub(crate) fn add_counts(sums: &mut BTreeMap<String, u64>, counts: impl IntoIterator<Item = (String, u64)>) {
    for (name, count) in counts {
        let sum = sums.entry(name).or_default();
        *sum = sum.saturating_add(count);
    }
}

impl Baseline {
    /// Adds further runs.
    pub fn add(&mut self, other: Self) {
        self.runs += other.runs;
        self.undecided += other.undecided;
        self.failed = self.failed.into_iter().chain(other.failed).reduce(u64::saturating_add);
        add_counts(&mut self.counts, other.counts);
        add_counts(&mut self.violations, other.violations);
    }

    /// The assertions that the workload has to meet at some time, and never did.
    pub fn unmet(&self) -> impl Iterator<Item = &str> {
        self.counts.iter().filter(|(_, count)| **count == 0).filter_map(|(name, _)| name.strip_prefix(ASSERTION))
    }
}

/// A claim that the harness tries to falsify.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Property {
    /// The name that violations carry.
    pub name: String,
    /// The claim in a sentence; empty where the harness gives none.
    #[serde(default)]
    pub claim: String,
    /// Whether it is known only because a mutant violated it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub discovered: bool,
}

impl Property {
    /// A property that the harness or the config announces.
    pub fn declared(name: impl Into<String>, claim: impl Into<String>) -> Self {
        Self { name: name.into(), claim: claim.into(), discovered: false }
    }
}

impl Matrix {
    /// Assembles a matrix, and adds to the `declared` properties those that only the rows name.
    pub fn new(seeds: &Seeds, baseline: Baseline, declared: Vec<Property>, mutants: Vec<Row>) -> Self {
        let mut matrix = Self {
            version: VERSION,
            deterministic: baseline.failed.map(|_| false),
            budget: seeds.budget,
            first_seed: seeds.first_seed,
            skip_seeds: seeds.skip_seeds.clone(),
            baseline,
            properties: declared,
            mutants,
            ..Self::default()
        };
        matrix.discover_properties();
        matrix
    }

    /// Lists, after the declared properties, those that only the rows name.
    pub(super) fn discover_properties(&mut self) {
        self.properties.retain(|property| !property.discovered);
        let layers = self.mutants.iter().flat_map(Row::layers);
        let mut violated: BTreeSet<&String> = layers.flat_map(|(_, row)| row.properties.keys()).collect();
        for property in &self.properties {
            violated.remove(&property.name);
        }
        let discovered = violated.into_iter().map(|name| Property { discovered: true, ..Property::declared(name, "") });
        self.properties.extend(discovered);
    }

    pub(super) fn declared_properties(&self) -> Vec<&Property> {
        self.properties.iter().filter(|property| !property.discovered).collect()
    }

    /// What is known of each harness that ran.
    pub fn layers(&self) -> &[Self] {
        if self.harnesses.is_empty() { std::slice::from_ref(self) } else { &self.harnesses }
    }

    /// What is known of the harness with this `name`, or else of the only one.
    pub fn layer(&self, name: &str) -> &Self {
        self.harnesses.iter().find(|layer| layer.name == name).unwrap_or(self)
    }

    /// Whether the harness does not repeat, so that verdicts rest on a comparison of rates.
    pub fn is_sampled(&self) -> bool {
        self.deterministic == Some(false)
    }

    /// The row of the mutant with this name.
    pub fn row(&self, name: &str) -> Option<&Row> {
        self.mutants.iter().find(|row| row.name == name)
    }

    /// How many mutants have this verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.mutants.iter().filter(|row| row.verdict == verdict).count()
    }

    /// How many seeds it took to kill this mutant for the first time.
    pub fn seeds_to_first_kill(&self, row: &Row) -> Option<u64> {
        let seed = row.seed.filter(|_| row.verdict == Verdict::Killed)?;
        let skipped = self.skip_seeds.iter().filter(|skipped| (self.first_seed..seed).contains(skipped)).count();
        Some(seed.checked_sub(self.first_seed)?.saturating_sub(skipped as u64).saturating_add(1))
    }

    /// The rows that violate a property.
    pub fn falsifiers(&self, property: &Property) -> impl Iterator<Item = &Row> {
        let violates =
            |(_, row): (_, &Row)| row.verdict == Verdict::Killed && row.properties.contains_key(&property.name);
        self.mutants.iter().filter(move |row| row.layers().any(violates))
    }

    /// The rows by area, each in order of first appearance.
    pub fn areas(&self) -> Vec<(Option<&str>, Vec<&Row>)> {
        let mut areas = Vec::new();
        let mut places = BTreeMap::new();
        for row in &self.mutants {
            let area = row.tags.first().map(String::as_str);
            let place = *places.entry(area).or_insert_with(|| {
                areas.push((area, Vec::new()));
                areas.len() - 1
            });
            areas[place].1.push(row);
        }
        areas
    }

    /// Whether any mutant fails the run.
    pub fn has_findings(&self) -> bool {
        self.mutants.iter().any(Row::is_finding)
    }
}
