//! The result of a trial. As JSON, it is also an answer of the `jsonl` protocol.

use std::collections::BTreeMap;

pub use harness::kernel::Outcome;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct Violation {
    pub property: String,
    pub detail: String,
}

/// A property that is known only from the assertions of a trial.
#[derive(Debug, Serialize, Deserialize)]
pub struct Asserted {
    pub name: String,
    pub claim: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub seed: u64,
    pub outcome: Outcome,
    pub violations: Vec<Violation>,
    /// The first crash, or why it is undecided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The entry of `ignore` that it showed. It is then undecided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignored: Option<String>,
    pub properties: Vec<Asserted>,
    pub counts: BTreeMap<String, u64>,
    /// The faults that struck, and the number that each has in the plan.
    pub story: Vec<String>,
    pub faults: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Files>,
}

/// The whole record, if it was asked for or the trial did not pass.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Files {
    pub page: String,
    /// One a line, with the nodes' logs among them.
    pub events: String,
    pub history: String,
}

impl Report {
    pub fn has_failed(&self) -> bool {
        matches!(self.outcome, Outcome::Violation | Outcome::Crash)
    }

    /// Whether it has failed as `other` did: by its first property, or else by a crash.
    pub fn repeats(&self, other: &Self) -> bool {
        match other.violations.first() {
            Some(first) => self.violations.iter().any(|own| own.property == first.property),
            None => self.outcome == other.outcome,
        }
    }

    /// Each violation, and then any crash, or else why it is undecided.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        let violations = self.violations.iter().map(|it| format!("{}: {}", it.property, it.detail));
        let prefix = match self.outcome {
            Outcome::Undecided if self.ignored.is_some() => "ignored: ",
            Outcome::Undecided => "undecided: ",
            _ => "",
        };
        violations.chain(self.detail.iter().map(move |detail| format!("{prefix}{detail}")))
    }
}
