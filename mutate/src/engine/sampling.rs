//! Runs the trials of a harness that does not repeat, each with its controls.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;

use super::baseline;
use super::context::{Context, Step};
use super::experiment;
use super::parallel::{in_order, until};
use super::plan::Task;
use super::progress::Phase;
use super::run::Subject;
use super::selection::{Baseline, Part, SeedRun};
use super::unsound::{Unsound, When};
use crate::error::{Error, Result};
use crate::language::{Id, Mode};
use crate::trial::{Observed, Request, Runner};
use crate::verdict::{Fault, Trial};

/// A baseline that fails in one way so many times in a row is broken, and not flaky.
const FIRST_RUNS: u64 = 8;
/// The fewest and the most controls that are matched with a trial. Mutants share them.
pub(super) const CONTROLS: Range<usize> = 2..6;

/// Runs the unmutated code, from the seed at `start`, until it has shown that it can pass and how long it takes.
pub(super) fn baseline(context: &Context, runner: &Runner, start: u64) -> Step<Baseline> {
    context.progress.stage("Running the baseline");
    let (mut baseline, mut constant) = (Baseline::new(runner.suite().clone()), None::<Vec<Fault>>);
    let mut last = Trial::default();
    for seed in (start..start + FIRST_RUNS).map(|position| context.terms.seeds.at(position)) {
        let mut whole = Observed { trial: Trial { seed, ..Trial::default() }, ..Observed::default() };
        for test in runner.suite().all() {
            let observed = observe(runner, baseline::request(context), seed, &[test])?;
            let part =
                Part { tests: vec![test], hits: Arc::new(observed.hits.clone()), elapsed: observed.trial.elapsed };
            baseline.add(seed, SeedRun { parts: vec![part], ..SeedRun::default() });
            whole.join(observed);
        }
        baseline::require_tests(whole.tests_passed.filter(|_| !whole.trial.has_failed()))?;
        baseline.declare(&whole.properties);
        baseline.counts.extend(whole.counts.clone());
        context.controls.add(&whole);
        last = whole.trial;
        let faults: Vec<_> = last.failures.iter().map(|failure| failure.fault.clone()).collect();
        if !last.is_undecided {
            constant.get_or_insert_with(|| faults.clone()).retain(|fault| faults.contains(fault));
        }
        if constant.as_ref().is_some_and(Vec::is_empty) {
            return baseline::finish(context, runner, Baseline { horizon: u64::MAX, ..baseline });
        }
    }
    if constant.is_none() {
        let message = format!("error: the baseline is undecided on each of its first {FIRST_RUNS} seeds");
        return Err(
            Error::Baseline(message + "\nhelp: shorten the runs, or give the harness's checks more room").into()
        );
    }
    // Another build may do better, and then these runs say nothing of it.
    context.controls.forget();
    Ok(Baseline { horizon: start, unsound: Some(Unsound { trial: last, when: When::Always }), ..baseline })
}

/// Runs woven `tasks` in rounds. A round has a few seeds, and on each a trial of every mutant and some controls.
pub(super) fn run(subject: Subject, tasks: &mut [&mut Task]) -> Step<()> {
    let (context, mut position) = (subject.context, 0);
    let is_pending =
        |task: &Task| task.mode == Mode::Woven && task.budget > 0 && task.is_pending(context.terms.stop, u64::MAX);
    loop {
        let mut pending: Vec<_> = tasks.iter_mut().filter(|task| is_pending(task)).collect();
        if pending.is_empty() || context.has_halted() {
            return Ok(());
        }
        // With the root of their number as controls, all mutants together need the fewest trials.
        let controls = (pending.len().isqrt() + 1).clamp(CONTROLS.start, CONTROLS.end);
        let set: Vec<_> = pending.iter().map(|task| task.id).chain(vec![Id::BASELINE; controls]).collect();
        // Enough to keep the jobs busy for most of the round.
        let seeds = position..position + (2 * context.terms.jobs).div_ceil(set.len()) as u64;
        position = seeds.end;
        for mut trials in sets(subject, seeds, &set)? {
            let controls = trials.split_off(pending.len());
            for (task, trial) in pending.iter_mut().zip(trials).filter(|(task, _)| is_pending(task)) {
                record(context, task, trial, &controls)?;
            }
        }
    }
}

/// For each seed at `positions`, a trial of each of `set`. They run in a random order, on which the verdicts rely.
pub(super) fn sets(subject: Subject, positions: Range<u64>, set: &[Id]) -> Step<Vec<Vec<Trial>>> {
    let (context, random) = (subject.context, RandomState::new());
    let batches = subject.baseline.batches(&subject.baseline.suite.all(), subject.runner.takes_batches());
    let mut order: Vec<_> = positions.flat_map(|position| (0..set.len()).map(move |at| (position, at))).collect();
    order.sort_by_cached_key(|&(position, at)| (position, random.hash_one((position, at))));
    let work = |_: &mut (), &(position, at): &(u64, usize), cancel: &_| -> Result<_> {
        let seed = context.terms.seeds.at(position);
        let mut whole = Observed { trial: Trial { seed, ..Trial::default() }, ..Observed::default() };
        for batch in &batches {
            if whole.trial.stops() < context.terms.stop.stops {
                let request = Request { cancel, ..subject.request(set[at], seed, batch) };
                whole.join(observe(subject.runner, request, seed, batch)?);
            }
        }
        Ok(whole)
    };
    let (mut trials, mut outage) = (Vec::new(), None);
    let take = |&place: &(u64, usize), observed: Observed| {
        context.progress.ran(1);
        if set[place.1] == Id::BASELINE && context.controls.add(&observed) {
            outage = Some(Unsound { trial: observed.trial.clone(), when: When::Now });
        }
        trials.push((place, observed.trial));
        until(outage.is_some())
    };
    context
        .progress
        .timed(Phase::Trials, || context.pool.install(|| in_order(context.terms.jobs, &order, work, take)))?;
    if let Some(outage) = outage {
        return Err(outage.error(context.project).into());
    }
    trials.sort_by_key(|(place, _)| *place);
    let mut trials = trials.into_iter().map(|(_, trial)| trial).peekable();
    Ok(std::iter::from_fn(|| trials.peek().is_some().then(|| trials.by_ref().take(set.len()).collect())).collect())
}

/// Adds a trial and its controls to the tally of `task`.
pub(super) fn record(context: &Context, task: &mut Task, trial: Trial, controls: &[Trial]) -> Result<()> {
    let stop = context.terms.stop;
    if task.mode == Mode::Woven && trial.failures.iter().any(|failure| failure.overflowed) {
        task.mode = Mode::Probed;
        return Ok(());
    }
    if let Some(failure) = trial.deciding().into_iter().find(|failure| failure.fault.is_unclear()) {
        return Err(experiment::unclear(task, failure));
    }
    if context.terms.explains && trial.has_failed() {
        task.failures.insert(trial.seed, trial.failures.clone());
    }
    task.tally.compare(trial, controls, stop);
    context.progress.finished(usize::from(task.is_done(stop)));
    Ok(())
}

/// Runs one process. A worker gets only one seed, so that its probes tell of that seed alone.
fn observe(runner: &Runner, request: Request, seed: u64, tests: &[usize]) -> Result<Observed> {
    match runner.has_workers() {
        true => Ok(runner.seeds(&mut None, request, &[seed])?.pop().unwrap_or_default()),
        false => runner.tests(request, seed, tests),
    }
}
