//! What a report asks a reviewer to look at.

use super::flags;
use crate::matrix::{Matrix, Row, Verdict};

/// Why something needs attention, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Risk {
    Untried,
    Survivor,
    Gap,
    Harness,
    Rare,
    Crash,
    Doubt,
}

impl Risk {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Untried => "Mutants that never ran",
            Self::Survivor => "Survivors",
            Self::Gap => "Known gaps",
            Self::Harness => "Checks that are not shown to work",
            Self::Rare => "Kills that luck can lose",
            Self::Crash => "Mutants that only crash",
            Self::Doubt => "Other doubts",
        }
    }

    /// What to do about all that have this risk, if there is one thing.
    pub fn remedy(self) -> Option<&'static str> {
        match self {
            Self::Gap => Some("The tests would let these through. Give one that can do no harm `harmless = true`."),
            Self::Rare => Some("`mutate run --set-budgets` gives each a budget that catches it."),
            _ => None,
        }
    }
}

/// One thing that needs attention.
pub(super) struct Attention<'a> {
    pub risk: Risk,
    /// The mutant that `text` is about, if it is about one.
    pub mutant: Option<&'a str>,
    pub text: String,
}

/// All that needs attention in `matrix`, by risk.
pub(super) fn all(matrix: &Matrix) -> Vec<Attention<'_>> {
    let mut all = Vec::new();
    for row in &matrix.mutants {
        let items = of_mutant(matrix, row).into_iter();
        all.extend(items.map(|(risk, text)| Attention { risk, mutant: Some(&row.name), text }));
    }
    all.extend(of_harnesses(matrix).into_iter().map(|text| Attention { risk: Risk::Harness, mutant: None, text }));
    all.sort_by_key(|item| item.risk);
    all
}

fn of_mutant(matrix: &Matrix, row: &Row) -> Vec<(Risk, String)> {
    let risk = match row.verdict {
        Verdict::Invalid => Risk::Untried,
        Verdict::Survived => Risk::Survivor,
        Verdict::Crashed if row.accept.is_none() => Risk::Crash,
        Verdict::Crashed | Verdict::Killed => Risk::Doubt,
    };
    let mut all = Vec::from_iter(flags::concern(row).map(|concern| (risk, concern)));
    if let Some(reason) = row.accept.as_ref().filter(|_| row.is_accepted() && !row.is_harmless) {
        all.push((Risk::Gap, format!("is accepted: {}", reason.trim_end().trim_end_matches('.'))));
    }
    all.extend(flags::rarity(matrix, row).map(|rarity| (Risk::Rare, format!("is {rarity}"))));
    let doubts = flags::doubts(row);
    all.extend((!doubts.is_empty()).then(|| (Risk::Doubt, format!("is flagged: {}", doubts.join("; ")))));
    all
}

fn of_harnesses(matrix: &Matrix) -> Vec<String> {
    let mut all = Vec::new();
    for layer in matrix.layers() {
        let unmet = layer.baseline.unmet().map(|name| format!("The workload never meets the assertion “{name}”"));
        let failed = (layer.baseline.failed > Some(0)).then(|| flags::baseline(layer));
        let sentences = failed.into_iter().chain(flags::skipped(layer)).chain(unmet);
        all.extend(sentences.map(|sentence| flags::of_layer(layer, sentence.trim_end_matches('.'))));
    }
    let unfalsified = matrix.properties.iter().filter(|property| matrix.falsifiers(property).next().is_none());
    all.extend(
        unfalsified.map(|it| format!("No mutant falsifies {}, so nothing shows that its check can fail", it.name)),
    );
    all
}
