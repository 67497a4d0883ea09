//! Whether the mutant is to blame for the failure of one process.
//!
//! It is if the process fails, passes as the control, and fails again in the same way. With the control between the two
//! failures, no single outage can cause both. The second runs with no other trial, so no neighbour can cause it.
//!
//! Only the first has a short time limit. If that cuts it short, the replay shows whether the mutant is only slow.

use super::run::{Failure, Fault, Role, Run};

/// A mutant that has failed so often, and never twice alike, is flaky.
const MOST_FAILURES: usize = 4;
/// So many controls that fail in a row are an outage, and not an unsteady test.
const OUTAGE: usize = 3;

/// What the runs of one process show.
#[derive(Debug)]
pub(super) enum Outcome<'a> {
    /// Nothing yet: this run is needed, perhaps with no other.
    Open {
        role: Role,
        is_alone: bool,
    },
    Passed,
    /// This run failed, and the failure did not come again.
    Flaky(&'a Run),
    /// The mutant causes these failures of this run.
    Failed(Vec<Failure>, &'a Run),
    /// The unmutated code fails too.
    Unsound(&'a Run),
}

/// Judges the `runs` of one process, which began with a failed trial. A pick is not worth a second control.
pub(super) fn confirm(runs: &[(Role, Run)], is_pick: bool) -> Outcome<'_> {
    let is_failed_control = |(role, run): &(Role, Run)| !role.is_mutated() && run.has_failed();
    // What failed before a control did may have had the same cause.
    let since_control = runs.rsplit(is_failed_control).next().unwrap_or_default();
    let failed = since_control.iter().map(|(_, run)| run).filter(|run| run.has_failed());
    let first_failed = failed.clone().find(|run| !run.is_only_slow());
    let (role, last) = runs.last().expect("the trial has run");
    match role {
        Role::Control(_) if last.has_failed() => {
            let in_a_row = runs.iter().rev().take_while(|run| is_failed_control(run)).count();
            if is_pick || in_a_row >= OUTAGE { Outcome::Unsound(last) } else { open(*role, true) }
        }
        // Load does not change a limit, so a process that hangs need not hold up the others.
        Role::Control(_) => {
            let latest = runs.iter().rfind(|(role, _)| role.is_mutated());
            open(Role::Replay, !latest.is_some_and(|(_, run)| run.was_stopped))
        }
        Role::Crowd => first_failed.map_or(Outcome::Passed, Outcome::Flaky),
        Role::Trial | Role::Replay if last.has_failed() => {
            let earlier: Vec<_> = failed.rev().skip(1).collect();
            let repeated = repeated(&Vec::from_iter(earlier.iter().flat_map(|run| &run.failures)), last);
            let has_got_further = earlier.iter().all(|run| run.was_cut_short)
                && (!last.was_stopped || repeated.len() < last.failures.len());
            if !repeated.is_empty() && !has_got_further {
                Outcome::Failed(repeated, last)
            } else if runs.iter().filter(|(role, _)| role.is_mutated()).count() >= MOST_FAILURES {
                Outcome::Flaky(last)
            } else {
                open(Role::Control(0), false)
            }
        }
        Role::Trial | Role::Replay => match first_failed {
            Some(run) if run.had_company => open(Role::Crowd, true),
            Some(run) => Outcome::Flaky(run),
            None => Outcome::Passed,
        },
    }
}

fn open(role: Role, is_alone: bool) -> Outcome<'static> {
    Outcome::Open { role, is_alone }
}

/// The failures of `replay` that are among the `earlier` ones.
fn repeated(earlier: &[&Failure], replay: &Run) -> Vec<Failure> {
    let is_repeated = |again: &&Failure| {
        earlier.iter().any(|first| match (&first.fault, &again.fault) {
            (Fault::Unclear(_), _) | (_, Fault::Unclear(_)) => first.test == again.test,
            (Fault::Crash(_), Fault::Crash(_)) => true,
            (first, second) => first == second,
        })
    };
    let repeated: Vec<_> = replay.failures.iter().filter(is_repeated).cloned().collect();
    // If the replay got as far as a violation, a crash that the two share does not decide.
    let is_outweighed = !replay.broken().is_empty() && repeated.iter().all(|it| matches!(it.fault, Fault::Crash(_)));
    if is_outweighed { Vec::new() } else { repeated }
}

/// The failure which shows that processes disturb each other, if the last of `runs` has shown that.
pub(super) fn disturbance(runs: &[(Role, Run)]) -> Option<&Failure> {
    match runs {
        [.., (Role::Crowd, crowd)] => crowd.failures.first(),
        [.., (Role::Control(_), first), (Role::Control(_), alone)] if first.had_company && !alone.has_failed() => {
            first.failures.first()
        }
        _ => None,
    }
}
