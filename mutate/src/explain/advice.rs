//! All advice on a mutant, for `add`, `suggest`, `explain` and the reports.
//!
//! To be caught, a defect must be reached, make a difference, spread, and be noticed. Advice names the first of these
//! steps that was seen to fail. Where nothing was seen, it says so.

use serde::Serialize;

use super::explanation::Explanation;
use crate::format::{counted, number, one_line, percent};
use crate::matrix::{Cause, PANIC, Row, TOLERATED_MISS, Verdict};

/// A mutant that falls on this share of its seeds tests nothing that any run would not.
const NEARLY_EVERY_SEED: f64 = 0.9;
/// Fewer runs than this say nothing of a share.
const ENOUGH_RUNS: u64 = 5;

const OR_ACCEPT: &str = "If that cannot happen, the mutant is harmless: say why in `accept`.";

/// What would catch a survivor.
#[derive(Debug, Serialize)]
pub(crate) struct Advice {
    pub part: Part,
    pub reason: String,
}

/// What there is to strengthen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Part {
    Workload,
    Faults,
    Checks,
    /// Nothing is missing but seeds.
    Budget,
    Unknown,
}

/// One next step for a mutant that has been tried, with a `kind` for scripts to branch on.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct NextStep {
    kind: String,
    pub message: String,
}

impl Advice {
    fn new(part: Part, reason: impl Into<String>) -> Self {
        Self { part, reason: reason.into() }
    }

    /// What follows from the cause of a survivor's `row` alone.
    pub fn on_row(row: &Row, is_seeded: bool) -> Option<Self> {
        let (part, reason) = match row.cause {
            _ if row.verdict != Verdict::Survived => return None,
            Some(Cause::Flaky) => (Part::Checks, "A run failed, but not again. Make the harness repeat itself."),
            Some(Cause::Undecided) => {
                (Part::Checks, "Some runs could not be judged. Shorten them, or give the checks more room.")
            }
            Some(Cause::Unreached) if is_seeded => (
                Part::Workload,
                "No run reaches the mutated code. Add the operation, fault or setting that leads there.",
            ),
            Some(Cause::Unreached) => (Part::Workload, "No test reaches the mutated code. Add one that does."),
            Some(Cause::NoEffect) => (
                scenario(is_seeded),
                "The mutated code runs, and every run is the same as without it. Lead the runs to a state in which it \
                 matters or, if it is harmless, say why in `accept`.",
            ),
            Some(Cause::Unnoticed) => (
                Part::Unknown,
                "Runs change, and nothing objects. `mutate explain` looks for a missing check, and for a rare kill.",
            ),
            _ => (
                Part::Unknown,
                "Nothing objects. `mutate explain` tells whether the mutated code makes any difference.",
            ),
        };
        Some(Self::new(part, reason))
    }

    /// What follows from all that `explain` has seen of a survivor with this `row`.
    pub(super) fn on_evidence(seen: &Explanation, row: &Row) -> Option<Self> {
        if row.verdict != Verdict::Survived || matches!(row.cause, Some(Cause::Flaky | Cause::Undecided)) {
            return Self::on_row(row, seen.is_seeded);
        }
        Some(
            on_rarity(seen)
                .or_else(|| on_reach(seen))
                .or_else(|| on_difference(seen))
                .unwrap_or_else(|| on_effect(seen)),
        )
    }
}

/// Code that runs, but never in the state that matters, needs other faults. A plain test suite has none.
fn scenario(is_seeded: bool) -> Part {
    if is_seeded { Part::Faults } else { Part::Workload }
}

fn on_rarity(seen: &Explanation) -> Option<Advice> {
    let fall = seen.falls.as_ref()?;
    let reason = format!(
        "The checks do catch it, but it is rare. `budget = {}` kills it with odds of 99%. A workload that leads to its \
         trigger more often would need fewer seeds.",
        fall.budget
    );
    // A check of what it often does would catch it far sooner.
    (seen.stands_out.is_empty()).then(|| Advice::new(Part::Budget, reason))
}

fn on_reach(seen: &Explanation) -> Option<Advice> {
    seen.reached.as_ref().filter(|runs| runs.times == 0 && seen.changed_runs.unwrap_or(0) == 0)?;
    Some(match &seen.enclosing {
        None => Advice::new(Part::Workload, "Nothing gets as far as this code. Add a test or an operation that does."),
        Some(_) => Advice::new(
            scenario(seen.is_seeded),
            format!("The code around the site runs, but never enters it. Add a scenario that does. {OR_ACCEPT}"),
        ),
    })
}

fn on_difference(seen: &Explanation) -> Option<Advice> {
    seen.condition_differed.as_ref().filter(|runs| runs.times == 0 && seen.changed_runs.unwrap_or(0) == 0)?;
    let needed = seen.differs_when.as_deref().unwrap_or("the old and the new code differ");
    let reason = format!(
        "No assertion on these runs could tell the mutant apart. Add a scenario in which {needed}. {OR_ACCEPT}"
    );
    Some(Advice::new(scenario(seen.is_seeded), reason))
}

fn on_effect(seen: &Explanation) -> Advice {
    let differs = seen.condition_differed.is_some();
    let (part, reason) = match seen.changed_runs {
        _ if !seen.stands_out.is_empty() => (
            Part::Checks,
            "The mutant does what the unmutated code does not, and nothing objects. Check that what stands out above \
             has a cause, or check the promise that it breaks.",
        ),
        Some(1..) if seen.missing_property.is_some() => {
            (Part::Checks, "The mutant changes runs, and the property that it expects is not checked. Check it.")
        }
        Some(1..) => (
            Part::Unknown,
            "The mutant changes runs, but nothing that was counted sets them apart from the unmutated code's. It may \
             need a further fault, or a check of something that is not counted, or be harmless. Start from the place \
             where its run departs.",
        ),
        Some(0) if differs => (
            Part::Unknown,
            "The difference never reaches a digest. Either later code undoes it, so that it needs a scenario in which \
             it lasts, or it shows only in what the digest leaves out.",
        ),
        Some(0) => (
            Part::Unknown,
            "No run has another digest. Either the mutated code makes no difference in these runs, and needs a scenario \
             in which it does, or it shows only in what the digest leaves out.",
        ),
        None if differs => (
            Part::Checks,
            "The old and the new code differ in the runs above, and nothing objects. Assert what follows from that. If \
             nothing does there, take those inputs to where it shows; if it never can, the mutant is harmless.",
        ),
        None if seen.reached.is_some() => (
            Part::Unknown,
            "The mutated code runs, but no probe can tell whether it makes a difference. See first whether it does in \
             the runs above. If so, assert its effect there; if not, add a scenario in which it does.",
        ),
        None => (Part::Unknown, "No probe can tell whether the mutated code runs. See first whether any test uses it."),
    };
    Advice::new(part, reason)
}

/// Whether a mutant says little about the tests: it only crashes, or falls on nearly every seed.
pub(crate) fn is_blatant(row: &Row) -> bool {
    let is_constant =
        row.runs >= ENOUGH_RUNS && (row.kills + row.crashes) as f64 >= NEARLY_EVERY_SEED * row.runs as f64;
    row.verdict == Verdict::Crashed || row.verdict == Verdict::Killed && is_constant
}

impl NextStep {
    fn new(kind: impl ToString, message: impl Into<String>) -> Self {
        Self { kind: kind.to_string(), message: message.into() }
    }

    pub fn on_duplicate(name: &str) -> Self {
        Self::new("duplicate", format!("It behaves exactly as `{}` does. Keep one of the two.", one_line(name)))
    }

    /// The steps for a mutant with this `row`, from a harness with this `budget` if it has seeds.
    pub fn all(row: &Row, budget: Option<u64>) -> Vec<Self> {
        let mut all = Vec::new();
        if let Some(advice) = Advice::on_row(row, budget.is_some()).filter(|_| !row.is_accepted()) {
            all.push(Self::new(row.cause.map_or("survived".to_owned(), |cause| cause.to_string()), advice.reason));
        }
        if row.verdict == Verdict::Crashed && row.expect.as_deref() != Some(PANIC) {
            let message = "It is too blatant: it only crashes, so no check was put to the test. Make the mistake subtler, \
                           or set `expect = \"panic\"` if the crash is the point.";
            all.push(Self::new("blatant", message));
        }
        let Some(rate) = row.kill_rate() else { return all };
        if is_blatant(row) {
            let message = "It is too blatant: it falls on nearly every seed, so it says little about the search. Make it \
                           need a rarer state, such as a crash or a change of leader.";
            all.push(Self::new("blatant", message));
        }
        if let Some(budget) = budget.filter(|&budget| rate.miss_odds(budget) > TOLERATED_MISS) {
            let message = format!(
                "It is rare: with {} in {}, a budget of {} misses it with {} odds. `mutate run --set-budgets` gives it a \
                 budget of its own.",
                counted(row.kills, "kill"),
                counted(row.runs, "seed"),
                number(budget),
                percent(rate.miss_odds(budget))
            );
            all.push(Self::new("rare", message));
        }
        if let Some(expected) = row.expect.as_ref().filter(|&expected| !row.is_killed_by(expected)) {
            let message =
                format!("`{}` never objected. Strengthen that check, or correct `expect`.", one_line(expected));
            all.push(Self::new("unexpected-property", message));
        }
        all
    }
}
