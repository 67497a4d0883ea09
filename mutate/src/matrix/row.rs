//! One mutant's verdict and counts.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::rate::Rate;

/// The `expect` of a mutant that is meant to crash, in place of a property.
pub(crate) const PANIC: &str = "panic";

/// What became of a mutant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// A property was violated, and again on replay.
    Killed,
    /// No violation, but a run died, and again on replay.
    Crashed,
    /// The budget ran out.
    Survived,
    /// It never ran.
    #[default]
    Invalid,
}

impl Verdict {
    /// Every verdict, from best to worst.
    pub const ALL: [Self; 4] = [Self::Killed, Self::Crashed, Self::Survived, Self::Invalid];
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a mutant crashed, survived or is invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Cause {
    /// Crashed: it panicked, or failed without naming a property.
    Panic,
    /// Crashed: a signal ended it.
    Signal,
    /// Crashed: it ran past the time limit.
    Timeout,
    /// Crashed: it passed the memory cap.
    Memory,
    /// Survived: the mutated code never ran.
    Unreached,
    /// Survived: it ran, and every digest equals the baseline's.
    NoEffect,
    /// Survived: behaviour changed, and no property objected.
    Unnoticed,
    /// Survived: it ran, and the harness gives no digests.
    Reached,
    /// Survived: the harness could not judge some runs.
    Undecided,
    /// Survived: a failure did not happen again on replay.
    Flaky,
    /// Invalid: the edits do not apply, or change nothing.
    Stale,
    /// Invalid: the mutated code does not build.
    Unbuildable,
    /// Invalid: neither the build nor the harness read the mutated file.
    Unread,
}

impl Cause {
    /// The cause in plain words.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Panic => "it panicked before any property objected",
            Self::Signal => "a signal ended it before any property objected",
            Self::Timeout => "it ran past the time limit",
            Self::Memory => "it passed the memory cap",
            Self::Unreached => "the workload never reaches the mutated code",
            Self::NoEffect => "the mutated code ran, but no run behaved differently",
            Self::Unnoticed => "behaviour changed, but no property objected",
            Self::Reached => "the mutated code ran, but no property objected",
            Self::Undecided => "the harness could not judge some of its runs",
            Self::Flaky => "a run failed, but not again on replay",
            Self::Stale => "its edits do not apply, or change nothing",
            Self::Unbuildable => "the mutated code does not build",
            Self::Unread => "neither the build nor the harness read the mutated file",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A mutant's declaration and how it fared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    /// The mutant's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// A hash of the declared edits.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub edits: String,
    /// What became of it.
    pub verdict: Verdict,
    /// Why, unless it was killed or that cannot be told.
    pub cause: Option<Cause>,
    /// The first killing seed, or for a crashed mutant the first crashing one.
    pub seed: Option<u64>,
    /// The earliest property violated on that seed.
    pub property: Option<String>,
    /// The test in which a crashed mutant died or hung, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// Seeds run.
    #[serde(default)]
    pub runs: u64,
    /// Runs that violated a property.
    #[serde(default)]
    pub kills: u64,
    /// Runs that died with no violation.
    #[serde(default)]
    pub crashes: u64,
    /// Runs that the harness could not judge.
    #[serde(default)]
    pub undecided: u64,
    /// Runs that failed once, but not on replay.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub flaky: u64,
    /// For each property, the runs that violated it.
    #[serde(default)]
    pub properties: BTreeMap<String, u64>,
    /// The same for a survivor, whose violations were too few to blame on it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub suspected: BTreeMap<String, u64>,
    /// The mistake, in the author's words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub why: String,
    /// The property that should catch it, or `panic`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<String>,
    /// Where the mistake was really made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// Why it may survive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept: Option<String>,
    /// Whether that is because it can do no harm.
    #[serde(rename = "harmless", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_harmless: bool,
    /// Its tags; the first is its area.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Its own budget, where it declares one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<u64>,
    /// If the harness does not repeat.
    #[serde(flatten)]
    pub confidence: Option<Confidence>,
    /// If there are several harnesses: the one that the verdict and the counts are from.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub harness: String,
    /// There too: how it fared in each that ran it, with no declaration.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub harnesses: BTreeMap<String, Row>,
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
    /// The further trials on seeds where it had failed, and those of them that failed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub revisits: u64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub failed_revisits: u64,
}

pub(super) fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// Whether `property` is the test of this `name`, or a subtest such as `name/case`.
pub(crate) fn is_part_of(property: &str, name: &str) -> bool {
    property.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Row {
    /// The same results, with the declaration in `other`.
    pub fn declared_as(self, other: &Self) -> Self {
        let Self { name, edits, why, expect, origin, accept, is_harmless, tags, budget, .. } = other.clone();
        Self { name, edits, why, expect, origin, accept, is_harmless, tags, budget, ..self }
    }

    /// How it fared in the harness of this `name`. A row of just one harness stands for the one that `is_first`.
    pub fn in_harness(&self, name: &str, is_first: bool) -> Option<&Self> {
        if self.harnesses.is_empty() || name.is_empty() { is_first.then_some(self) } else { self.harnesses.get(name) }
    }

    /// How it fared in each harness that ran it.
    pub fn layers(&self) -> impl Iterator<Item = (&str, &Self)> {
        let own = self.harnesses.is_empty().then_some(("", self));
        self.harnesses.iter().map(|(name, row)| (name.as_str(), row)).chain(own)
    }

    pub fn is_caught(&self) -> bool {
        matches!(self.verdict, Verdict::Killed | Verdict::Crashed)
    }

    /// How many of its runs show it as they did in `earlier`: by a kill or, if that only crashed, by either.
    pub fn catches_like(&self, earlier: &Self) -> u64 {
        if earlier.verdict == Verdict::Killed { self.kills } else { self.kills + self.crashes }
    }

    /// Whether the property or test of this name objected, or one of its subtests did.
    pub fn is_killed_by(&self, name: &str) -> bool {
        self.properties.keys().chain(&self.property).any(|property| is_part_of(property, name))
    }

    /// Whether it survived, and its `accept` covers that. Nothing excuses a result that cannot be trusted.
    pub fn is_accepted(&self) -> bool {
        self.verdict == Verdict::Survived
            && self.accept.is_some()
            && !matches!(self.cause, Some(Cause::Undecided | Cause::Flaky))
    }

    /// Whether it fails a run: it is invalid, or survived without an `accept` that covers it.
    pub fn is_finding(&self) -> bool {
        match self.verdict {
            Verdict::Killed | Verdict::Crashed => false,
            Verdict::Survived => !self.is_accepted(),
            Verdict::Invalid => true,
        }
    }

    /// How often it is killed, if it is.
    pub fn kill_rate(&self) -> Option<Rate> {
        Rate::new(self.kills, self.runs).filter(|_| self.verdict == Verdict::Killed && self.kills > 0)
    }

    /// How often a run shows it: by a kill or, for a crashed mutant, by a crash.
    pub fn failure_rate(&self) -> Option<Rate> {
        match self.verdict {
            Verdict::Crashed => Rate::new(self.crashes, self.runs),
            _ => self.kill_rate(),
        }
    }

    /// Why it has its verdict, in plain words, where there is something to add.
    pub fn meaning(&self) -> Option<&'static str> {
        if self.verdict == Verdict::Survived && self.kills + self.crashes > 0 {
            return Some("it failed, but too seldom to be blamed");
        }
        self.cause.map(Cause::meaning)
    }

    /// The verdict with its cause, as in `survived (unreached)`.
    pub fn outcome(&self) -> String {
        match self.cause {
            Some(cause) => format!("{} ({cause})", self.verdict),
            None => self.verdict.to_string(),
        }
    }
}
