//! Takes the mutants of one build through their trials, replays and controls.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::confirm::{self, Controls};
use super::context::{Halt, Step};
use super::plan::Task;
use super::progress::Phase;
use super::run::Subject;
use crate::error::{Error, Result};
use crate::language::{Id, Mode};
use crate::process::{interrupt, tail};
use crate::trial::SeedList;
use crate::verdict::{Failure, Fault, Finding, Tally, Trial, finding, is_repeated};

/// So many mutants that fail beside other trials, and not alone, are no accident.
const DISTURBED_MUTANTS: usize = 3;

/// Runs `tasks` as far as the baseline goes. With the `unmutated` code at hand, each failure gets its control at once.
/// Gives all that controls are due for.
pub(super) fn run(subject: Subject, unmutated: Option<Subject>, tasks: &mut [&mut Task]) -> Step<Controls> {
    let seeds = &subject.baseline.seeds;
    let is_usable = |seed: &u64| seeds.get(seed).is_some_and(|run| !run.is_undecided);
    let hint = |task: &mut &mut Task<'_>| task.hint.take().filter(is_usable);
    let hints: Vec<_> = tasks.iter_mut().map(hint).collect();
    let mut hinted: Vec<_> = (tasks.iter().zip(&hints))
        .filter_map(|(task, hint)| {
            Some(Task {
                seeds: SeedList::starting_at((*hint)?),
                budget: 1,
                tally: Tally::default(),
                ..(**task).clone()
            })
        })
        .collect();
    let mut controls = rounds(subject, unmutated, &mut Vec::from_iter(&mut hinted))?;
    for (task, hinted) in tasks.iter_mut().zip(hints).filter(|(_, hint)| hint.is_some()).map(|it| it.0).zip(hinted) {
        (task.mode, task.hinted) = (hinted.mode, Some(hinted.tally).filter(|tally| tally.kills > 0));
    }
    add(&mut controls, rounds(subject, unmutated, tasks)?);
    Ok(controls)
}

fn rounds(subject: Subject, unmutated: Option<Subject>, tasks: &mut [&mut Task]) -> Step<Controls> {
    let (context, mut all_controls) = (subject.context, Controls::new());
    let is_woven = subject.runner.is_woven();
    let is_pending = |task: &Task| {
        task.is_pending(context.terms.stop, subject.baseline.horizon)
            && task.budget > 0
            && (!is_woven || task.mode == Mode::Woven)
    };
    loop {
        let mut pending: Vec<_> = tasks.iter_mut().filter(|task| is_pending(task)).collect();
        if pending.is_empty() || context.has_halted() {
            return Ok(all_controls);
        }
        let trials = context.progress.timed(Phase::Trials, || {
            context.pool.install(|| {
                pending.par_iter().with_max_len(1).map(|task| subject.trials(task)).collect::<Result<Vec<_>>>()
            })
        })?;
        // What passed needs no confirming, and so outlasts an interruption.
        let mut failed = Vec::new();
        for (task, mut trials) in pending.iter_mut().zip(trials) {
            let rest = trials.split_off(trials.iter().position(Trial::has_failed).unwrap_or(trials.len()));
            trials.into_iter().try_for_each(|trial| record(subject, task, &[trial]).map(drop))?;
            failed.extend((!rest.is_empty()).then_some((task, rest)));
        }
        interrupt::check()?;

        let _alone = (!failed.is_empty()).then(|| context.turns.exclusive());
        let (mut controls, mut doubts) = (Controls::new(), Doubts::default());
        for (task, trials) in &mut failed {
            if let Some(unmutated) = unmutated {
                // An outage, or what the last mutant left behind, may end with the replay and before the next control.
                let first = &trials[0];
                confirm::control(unmutated, &[(first.seed, [confirm::deciding_tests(first)[0]].into())].into())?;
            }
            let all =
                context.progress.timed(Phase::Replays, || confirm::replay(subject, task, std::mem::take(trials)))?;
            for runs in &all {
                if is_pending(task) {
                    let finding = record(subject, task, runs)?;
                    add(&mut controls, [(runs[0].seed, finding.failures().iter().map(|it| it.test).collect())].into());
                    doubts.check(unmutated, task.id, runs)?;
                }
            }
        }
        if let Some(unmutated) = unmutated {
            confirm::control(unmutated, &controls)?;
            failed.iter_mut().filter(|_| is_woven).for_each(|(task, _)| task.control_passed());
        }
        add(&mut all_controls, controls);
    }
}

pub(super) fn add(controls: &mut Controls, more: Controls) {
    for (seed, tests) in more.into_iter().filter(|(_, tests)| !tests.is_empty()) {
        controls.entry(seed).or_default().extend(tests);
    }
}

/// Adds one seed, given its runs, to the tally of `task`.
fn record(subject: Subject, task: &mut Task, runs: &[Trial]) -> Result<Finding> {
    let stop = subject.context.terms.stop;
    let found = finding(runs, stop.is_impatient);
    match &found {
        Finding::Woven => task.mode = Mode::Probed,
        Finding::Unclear(failure) => return Err(unclear(task, failure)),
        _ => {
            let shown = if matches!(found, Finding::Flaky(_)) { &runs[0] } else { &runs[runs.len() - 1] };
            task.tally.record(found.clone(), shown, subject.unmutated(task, shown.seed), stop);
            if subject.context.terms.explains && task.tally.witness().is_some_and(|witness| witness.seed == shown.seed)
            {
                // A replay leaves out the tests that do not decide.
                let fullest = if is_repeated(&runs[0], shown) { &runs[0] } else { &runs[runs.len() - 1] };
                task.failures.insert(shown.seed, fullest.failures.clone());
            }
        }
    }
    Ok(found)
}

/// The error for a failure that may be a kill or a crash.
pub(super) fn unclear(task: &Task, failure: &Failure) -> Error {
    Error::usage(format_args!(
        "cannot tell whether mutant `{}` is killed or crashes: the output does not say where this failure came from\n{}\n\
         help: have the panic hook call the one before it, or set `violation` in [harness] to what a kill prints",
        task.name,
        tail(&failure.message, 6)
    ))
}

/// The failures that happened beside other trials, and not again alone.
#[derive(Default)]
struct Doubts {
    mutants: BTreeSet<Id>,
    tests: BTreeSet<usize>,
}

impl Doubts {
    /// Halts if `runs` show that trials disturb each other.
    fn check(&mut self, unmutated: Option<Subject>, id: Id, runs: &[Trial]) -> Step<()> {
        let [first, second, ..] = runs else { return Ok(()) };
        let is_gone = |test: usize| second.failures.iter().all(|failure| failure.test != test);
        let gone = first.deciding().into_iter().find(|failure| first.had_company && is_gone(failure.test));
        let Some(failure) = gone.filter(|failure| failure.fault != Fault::Unbuildable) else { return Ok(()) };
        self.mutants.extend((!failure.was_stopped).then_some(id));
        if self.mutants.len() >= DISTURBED_MUTANTS {
            return Err(Halt::Disturbed(tail(&failure.message, 6)));
        }
        match unmutated.filter(|_| self.tests.insert(failure.test)) {
            Some(it) => confirm::collision(
                it.runner,
                it.request(id, first.seed, &[failure.test]).patient(),
                first.seed,
                failure.test,
            ),
            None => Ok(()),
        }
    }
}
