//! Whether a check objected, or the mutable code panicked first.
//!
//! A test's usual output often tells. Where it does not, the test runs once more, traced. If something in it panicked
//! earlier, as in another thread, the first panic that the unmutated test does not have decides.

use std::collections::BTreeSet;

use super::run::{Failure, Fault, Log, Role, Run, Shape, Want};
use crate::language::Output;

/// `failures` of a `run` of this `shape`, each with the fault that came first; or else the run that would tell. If it
/// `fails_fast`, one violation is enough.
pub(super) fn settle(
    log: &Log,
    shape: &Shape,
    run: &Run,
    failures: &[Failure],
    fails_fast: bool,
) -> Result<Vec<Failure>, Want> {
    let ran = |shape: &Shape, role| {
        let found = log.get(shape).into_iter().flatten().find(|(own, _)| *own == role);
        found.map(|(_, run)| run).ok_or_else(|| Want { is_brief: run.was_stopped, ..Want::new(run.seed, shape, role) })
    };
    let (mut doubtful, mut settled): (Vec<_>, Vec<_>) = failures.iter().cloned().partition(is_doubtful);
    let whole = Shape { output: Output::Traced, ..shape.clone() };
    let narrow = whole.picking(doubtful.iter().filter_map(|it| it.test.clone()));
    for shape in narrow.is_pick().then_some(&narrow).into_iter().chain([&whole]) {
        if doubtful.is_empty() || (fails_fast || *shape == whole) && settled.iter().any(Failure::is_violation) {
            break;
        }
        let traced = ran(shape, Role::Trial)?;
        // A failure that names no test stands for all that its process did not get to show.
        let is_nameless = *shape == whole && doubtful.iter().any(|it| it.test.is_none());
        let is_known = |failure: &Failure| failure.test.is_some() && doubtful.iter().any(|it| it.test == failure.test);
        let mut told: Vec<_> = traced.failures.iter().filter(|it| is_nameless || is_known(it)).cloned().collect();
        if told.iter().any(|it| !it.earlier.is_empty() || it.is_violation() && !is_known(it)) {
            let control = ran(shape, Role::Control(0))?;
            told.retain(|failure| control.failures.iter().all(|own| own.fault != failure.fault));
            told = told.into_iter().map(|failure| first_fault(failure, &control.panics)).collect();
        }
        // The traced run is too brief to tell which limit the mutant is heading for.
        if let Some(limit) = doubtful.iter().find_map(Failure::limit) {
            for failure in told.iter_mut().filter(|it| it.limit().is_some() && !it.is_unclear()) {
                failure.fault = Fault::Crash(limit);
            }
        }
        let is_told = |failure: &Failure| told.iter().any(|it| it.test == failure.test || failure.test.is_none());
        doubtful.retain(|failure| !is_told(failure) || failure.test.is_none() && !is_nameless);
        settled.extend(told);
    }
    // What goes away when it is traced, as with corrupt memory, will never tell. No check was seen to object.
    settled.extend(doubtful.into_iter().map(as_crash));
    settled.sort_by(|one, other| (one.test.is_none(), &one.test).cmp(&(other.test.is_none(), &other.test)));
    Ok(settled)
}

fn is_doubtful(failure: &Failure) -> bool {
    failure.is_unclear() || failure.earlier.iter().any(|panic| panic.fault != failure.fault)
}

/// `failure` as its first panic that is not `expected` has it.
pub(super) fn first_fault(mut failure: Failure, expected: &BTreeSet<String>) -> Failure {
    match std::mem::take(&mut failure.earlier).into_iter().find(|panic| !expected.contains(&panic.place)) {
        Some(panic) => Failure { fault: panic.fault, message: panic.message, ..failure },
        None => failure,
    }
}

/// `failure` with the benefit of the doubt.
pub(super) fn as_crash(failure: Failure) -> Failure {
    Failure { fault: failure.cause().map_or(failure.fault.clone(), Fault::Crash), ..failure }
}
