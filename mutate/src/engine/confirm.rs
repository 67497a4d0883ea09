//! Repeats each failure with no other trial running, between two runs of the control.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::thread;

use super::context::{Halt, Step};
use super::plan::Task;
use super::progress::Phase;
use super::run::Subject;
use super::unsound::{Unsound, When};
use crate::error::Result;
use crate::language::Id;
use crate::process::tail;
use crate::trial::{Request, Runner, Turn};
use crate::verdict::{Fault, Trial, is_repeated};

/// After this many kills that each repeated in a process of its own, a worker's later ones are replayed together.
const KILLS_TO_CONVINCE: u64 = 25;
/// How many runs of one test are started at once to see whether they collide, and how often.
const COLLIDING_RUNS: usize = 3;
const COLLISION_ROUNDS: usize = 2;

/// The tests that the control must pass, by seed.
pub(super) type Controls = BTreeMap<u64, BTreeSet<usize>>;

/// Gives the runs of each of `trials`: itself and, if it failed, its replays. The caller has the exclusive turn.
pub(super) fn replay(subject: Subject, task: &Task, trials: Vec<Trial>) -> Result<Vec<Vec<Trial>>> {
    let is_kill =
        |trial: &&Trial| matches!(trial.deciding()[..], [first, ..] if matches!(first.fault, Fault::Violation(_)));
    let convincing = KILLS_TO_CONVINCE.saturating_sub(task.tally.kills) as usize;
    let may_batch = |trial: &&Trial| trial.digest.is_some() && task.tally.flaky == 0;
    let mut together: Vec<_> =
        trials.iter().filter(is_kill).skip(convincing).filter(may_batch).map(|it| it.seed).collect();
    // In reverse, so that a seed does not follow the one that it followed before.
    together.reverse();
    let mut replayed = BTreeMap::new();
    if let Some(&first) = together.first() {
        let observed = subject.runner.seeds(&mut None, alone(subject, task.id, first, &[0]), &together)?;
        replayed.extend(observed.into_iter().map(|observed| (observed.trial.seed, observed.trial)));
    }
    let runs = |first: Trial| match replayed.remove(&first.seed).filter(|again| is_repeated(&first, again)) {
        Some(again) => Ok(vec![first, again]),
        None => replay_one(subject, task, first),
    };
    trials.into_iter().map(runs).collect()
}

fn replay_one(subject: Subject, task: &Task, first: Trial) -> Result<Vec<Trial>> {
    if !first.has_failed() {
        return Ok(vec![first]);
    }
    let again = |trial: &Trial| {
        let wants_origins = trial.deciding()[0].fault.is_unclear();
        run_alone(subject, task.id, trial.seed, &deciding_tests(trial), wants_origins)
    };
    let second = again(&first)?;
    if is_repeated(&first, &second) {
        return Ok(vec![first, second]);
    }
    // The failure may have ended the trial early, or hidden a lesser one.
    let replayed = deciding_tests(&first);
    let mut rest = subject.tests(task, first.seed);
    rest.retain(|test| !replayed.contains(test));
    let mut runs = vec![first, second];
    if !runs[1].has_failed() && !rest.is_empty() {
        runs.push(subject.trial(task, runs[0].seed, &rest, Turn::Alone, &AtomicBool::new(false))?);
    }
    if let Some(last) = runs.last().filter(|last| last.has_failed()) {
        runs.push(again(last)?);
    }
    Ok(runs)
}

/// The tests whose failures decide what `trial` shows.
pub(super) fn deciding_tests(trial: &Trial) -> Vec<usize> {
    Vec::from_iter(trial.deciding().iter().map(|failure| failure.test).collect::<BTreeSet<_>>())
}

fn alone(subject: Subject, active: Id, seed: u64, tests: &[usize]) -> Request<'static> {
    Request { turn: Turn::Alone, ..subject.request(active, seed, tests).patient() }
}

/// Runs `tests` in new processes.
fn run_alone(subject: Subject, active: Id, seed: u64, tests: &[usize], wants_origins: bool) -> Result<Trial> {
    let mut trial = Trial { seed, ..Trial::default() };
    for batch in subject.baseline.batches(tests, subject.runner.takes_batches()) {
        let request = Request { wants_origins, ..alone(subject, active, seed, &batch) };
        if subject.runner.has_workers() {
            return subject.runner.whole(&mut None, request, seed);
        }
        trial.join(subject.runner.tests(request, seed, &batch)?.trial);
    }
    Ok(trial)
}

/// Has the unmutated code pass what mutants failed, now. The caller has the exclusive turn.
pub(super) fn control(unmutated: Subject, controls: &Controls) -> Step<()> {
    let context = unmutated.context;
    let failed = context.progress.timed(Phase::Controls, || -> Result<_> {
        if unmutated.runner.has_workers() {
            let seeds: Vec<_> = controls.keys().copied().collect();
            let Some(&first) = seeds.first() else { return Ok(None) };
            let observed = unmutated.runner.seeds(&mut None, alone(unmutated, Id::BASELINE, first, &[0]), &seeds)?;
            return Ok(observed.into_iter().map(|observed| observed.trial).find(Trial::has_failed));
        }
        let run = |(&seed, tests): (&u64, &BTreeSet<usize>)| {
            run_alone(unmutated, Id::BASELINE, seed, &Vec::from_iter(tests.iter().copied()), false)
        };
        controls.iter().map(run).find(|trial| !matches!(trial, Ok(trial) if !trial.has_failed())).transpose()
    })?;
    match failed {
        None => Ok(()),
        // A trial that ran beside others may have left a process or a file in its way.
        Some(trial) if context.terms.jobs > 1 => Err(Halt::Disturbed(tail(&trial.failures[0].message, 6))),
        Some(trial) => Err(Unsound { trial, when: When::Now }.error(context.project).into()),
    }
}

/// Starts several runs of the unmutated `test` at once, and halts if they fail. The caller has the exclusive turn.
pub(super) fn collision(runner: &Runner, request: Request, seed: u64, test: usize) -> Step<()> {
    let request = Request { active: Id::BASELINE, turn: Turn::Together, wants_origins: false, ..request };
    let run = || match runner.has_workers() {
        true => runner.seeds(&mut None, request, &[seed]).map(|mut all| all.pop().unwrap_or_default()),
        false => runner.tests(request, seed, &[test]),
    };
    for _ in 0..COLLISION_ROUNDS {
        let all = thread::scope(|scope| [(); COLLIDING_RUNS].map(|()| scope.spawn(run)).map(|thread| thread.join()));
        for observed in all {
            let observed = observed.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            if let Some(failure) = observed.trial.failures.first() {
                return Err(Halt::Disturbed(tail(&failure.message, 6)));
            }
        }
    }
    Ok(())
}
