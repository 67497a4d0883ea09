//! What the runs of one seed amount to.

use std::time::Duration;

use super::trial::{Failure, Fault, Trial};
use crate::matrix::Cause;

/// A shorter time limit only raises a suspicion, which a busy machine can raise too.
const FIRM_LIMIT: Duration = Duration::from_secs(1);

/// What one seed showed of a mutant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Finding {
    Pass,
    Undecided,
    /// It failed, but not twice in the same way.
    Flaky(Failure),
    /// The violations, the earliest first; never none.
    Kill(Vec<Failure>),
    Crash(Failure, Cause),
    Unbuildable(Failure),
    /// It is a kill or a crash, and nothing tells which.
    Unclear(Failure),
    /// Weaving may be the cause, so the mutant must be built alone.
    Woven,
}

impl Finding {
    /// What a trial's `failures` would show if they were repeated. There is at least one.
    pub fn of(failures: &[&Failure]) -> Self {
        let first = failures[0].clone();
        match first.fault {
            Fault::Violation(_) => Self::Kill(failures.iter().copied().cloned().collect()),
            Fault::Crash(cause) => Self::Crash(first, cause),
            Fault::Unbuildable => Self::Unbuildable(first),
            Fault::Unclear(_) => Self::Unclear(first),
        }
    }

    /// What a trial shows that has not failed.
    pub fn passed(trial: &Trial) -> Self {
        if trial.is_undecided { Self::Undecided } else { Self::Pass }
    }

    /// The failures that it rests on, which the control must not have.
    pub fn failures(&self) -> &[Failure] {
        match self {
            Self::Kill(failures) => failures,
            Self::Crash(failure, _) | Self::Unbuildable(failure) | Self::Unclear(failure) => {
                std::slice::from_ref(failure)
            }
            Self::Pass | Self::Undecided | Self::Flaky(_) | Self::Woven => &[],
        }
    }
}

/// Judges one seed by its `runs`: a trial and, if that failed, its replays. All but the first ran with no company.
/// An impatient search only counts its crashes, and builds no mutant again for one.
pub(crate) fn finding(runs: &[Trial], is_impatient: bool) -> Finding {
    let last = runs.last().expect("a seed has a run");
    let mut failures = runs.iter().flat_map(|run| &run.failures);
    let Some(first_failure) = failures.clone().next() else { return Finding::passed(last) };
    let repeated = if let [.., before, last] = runs { repeated(before, last) } else { Trial::default() };
    if !repeated.has_failed() {
        // A run that is slow both times is not flaky: it is near the limit, and load must not change its outcome.
        let is_only_slow = |failure: &Failure| {
            failure.fault == Fault::Crash(Cause::Timeout)
                && (failure.limit < FIRM_LIMIT || runs[1..].iter().any(|run| run.elapsed * 10 > failure.limit))
        };
        let is_excused = !last.has_failed() && failures.all(is_only_slow);
        return if is_excused { Finding::passed(last) } else { Finding::Flaky(first_failure.clone()) };
    }
    let is_woven = last.probe_fired.is_some();
    let overflowed = runs.iter().flat_map(|run| &run.failures).any(|failure| failure.overflowed);
    if last.probe_fired == Some(false) || is_woven && overflowed && !is_impatient {
        return Finding::Woven;
    }
    Finding::of(&repeated.deciding())
}

/// Whether a `replay` fails as the run `before` it did.
pub(crate) fn is_repeated(before: &Trial, replay: &Trial) -> bool {
    repeated(before, replay).has_failed()
}

/// The failures of `replay` that the run `before` it had too.
fn repeated(before: &Trial, replay: &Trial) -> Trial {
    let earlier = |again: &Failure| {
        before.failures.iter().find_map(|first| match (&first.fault, &again.fault) {
            // A replay is spared the backtrace that told the first run's kind.
            (_, Fault::Unclear(_)) if first.test == again.test => Some(first.clone()),
            (Fault::Unclear(_), _) if first.test == again.test => Some(again.clone()),
            (Fault::Crash(_), Fault::Crash(_)) => Some(again.clone()),
            (first, second) => (first == second).then(|| again.clone()),
        })
    };
    let repeated = Trial { failures: replay.failures.iter().filter_map(earlier).collect(), ..Trial::default() };
    // If the replay got as far as a violation, a crash that the two share does not decide.
    let is_violation = |trial: &Trial| trial.failures.iter().any(|it| matches!(it.fault, Fault::Violation(_)));
    if is_violation(replay) && !is_violation(&repeated) { Trial::default() } else { repeated }
}
