//! Tries the mutants that need a build of their own. Each is built exactly as declared.

use std::collections::BTreeSet;
use std::time::Duration;

use super::build::Builder;
use super::confirm::{self, Controls};
use super::context::{Context, Step};
use super::experiment;
use super::inclusion;
use super::plan::Task;
use super::run::Subject;
use super::sampling;
use super::selection::Baseline;
use crate::format::one_line;
use crate::language::Id;
use crate::mutation::SourcePath;
use crate::worktree::Reads;

/// With the shared build at hand for a control after each mutant, this many share one build of the plain code.
const MUTANTS_A_CONTROL: usize = 16;
/// On a harness that does not repeat, a mutant runs so many seeds before the control's first turn, and then ever more.
const FIRST_TURN: u64 = 8;

/// What mutants that are built alone are measured against.
#[derive(Clone, Copy)]
pub(super) struct Reference<'r> {
    pub context: &'r Context<'r>,
    pub baseline: &'r Baseline,
    /// The shared build, if it is in another copy.
    pub shared: Option<Subject<'r>>,
    pub never_loaded: &'r BTreeSet<SourcePath>,
    pub compile_time: Duration,
}

/// Runs `tasks` in the copy of `builder`, as far as the baseline goes.
pub(super) fn run(reference: Reference, builder: &mut Builder, tasks: &mut [&mut Task]) -> Step<()> {
    let context = reference.context;
    if context.terms.is_sampled {
        return tasks.iter_mut().try_for_each(|task| sample(reference, builder, task));
    }
    for tasks in tasks.chunks_mut(if reference.shared.is_some() { MUTANTS_A_CONTROL } else { 1 }) {
        let (mut controls, mut doubtful) = (Controls::new(), Vec::new());
        for (at, task) in tasks.iter_mut().enumerate().take_while(|_| !context.has_halted()) {
            context.progress.stage(format_args!("Building {} alone", one_line(task.name)));
            let is_certain = try_one(reference, builder, task, &mut controls)?;
            doubtful.extend((!is_certain).then_some(at));
        }
        control(reference, builder, tasks, &controls)?;
        // A build that fails without naming an error may have met an outage, which has ended since.
        for at in doubtful {
            (tasks[at].tally.unbuildable, controls) = (None, Controls::new());
            try_one(reference, builder, tasks[at], &mut controls)?;
            control(reference, builder, &mut tasks[at..=at], &controls)?;
        }
        tasks.iter().try_for_each(|task| context.memory.keep(task))?;
    }
    Ok(())
}

/// Tells whether what came of it is certain, once the control has passed.
fn try_one(reference: Reference, builder: &mut Builder, task: &mut Task, controls: &mut Controls) -> Step<bool> {
    let Reference { baseline, shared, .. } = reference;
    with_build(reference, builder, task, |subject, task| {
        let due = if subject.baseline.suite.tests == baseline.suite.tests {
            experiment::run(subject, shared, &mut [task])?
        } else {
            // Its tests are not the baseline's, so the control has to pass them all.
            let seeds = experiment::run(subject, None, &mut [task])?.into_keys();
            seeds.map(|seed| (seed, BTreeSet::from_iter(baseline.suite.all()))).collect()
        };
        experiment::add(controls, due);
        Ok(())
    })
}

/// For a harness that does not repeat. The mutant and the control need the same copy, so they take turns in it.
fn sample(reference: Reference, builder: &mut Builder, task: &mut Task) -> Step<()> {
    let Reference { context, baseline, compile_time, .. } = reference;
    let (stop, mut is_doubted) = (context.terms.stop, false);
    while !task.is_done(stop) && !context.has_halted() {
        context.progress.stage(format_args!("Building {} alone", one_line(task.name)));
        let runs = task.tally.runs;
        let (positions, mut trials) = (runs..task.tally.allowance(task.budget).min(2 * runs + FIRST_TURN), Vec::new());
        let is_certain = with_build(reference, builder, task, |subject, task| {
            sampling::sets(subject, positions.clone(), &[task.id]).map(|sets| trials = sets.concat())
        })?;
        let build = builder.unmutated()?;
        let runner = builder.runner(&build, Some(&baseline.suite), None)?;
        let unmutated = Subject { context, runner: &runner, baseline, selects: false, compile_time };
        let controls = [Id::BASELINE; sampling::CONTROLS.start];
        let sets = sampling::sets(unmutated, runs..runs + trials.len() as u64, &controls)?;
        builder.finish(runner)?;
        for (trial, controls) in trials.into_iter().zip(sets) {
            if !task.is_done(stop) {
                sampling::record(context, task, trial, &controls)?;
            }
        }
        task.control_passed();
        // A build that fails without naming an error may have met an outage.
        if !is_certain && !std::mem::replace(&mut is_doubted, true) {
            task.tally.unbuildable = None;
        }
    }
    Ok(context.memory.keep(task)?)
}

/// Builds `task` alone for its `trials`. Tells whether what came of it is certain, once the control has passed.
fn with_build(
    reference: Reference,
    builder: &mut Builder,
    task: &mut Task,
    trials: impl FnOnce(Subject, &mut Task) -> Step<()>,
) -> Step<bool> {
    let build = match builder.alone(task.mutation)? {
        Ok(build) => build,
        Err(failure) => {
            task.tally.refuse(failure.log);
            reference.context.progress.finished(usize::from(!failure.errors.is_empty()));
            return Ok(!failure.errors.is_empty());
        }
    };
    let Reference { context, baseline, never_loaded, compile_time, .. } = reference;
    let runner = builder.runner(&build, Some(&baseline.suite), Some(task.mutation))?;
    let copies: Vec<_> = task.mutation.files.iter().map(|file| builder.worktree.locate(&file.path)).collect();
    let reads = Reads::watch(&copies);
    let own = (runner.suite().tests != baseline.suite.tests).then(|| baseline.for_suite(runner.suite().clone()));
    let baseline = own.as_ref().unwrap_or(baseline);
    trials(Subject { context, runner: &runner, baseline, selects: false, compile_time }, task)?;
    let read = reads.finish().map(|(read, _)| read).filter(|_| task.budget > 0);
    (task.is_built, task.tally.missing) =
        (true, inclusion::missing(builder, &build, task, never_loaded, read.as_ref()));
    builder.finish(runner)?;
    Ok(true)
}

/// Builds the unmutated code where the mutants were, and has it pass what they failed.
fn control(reference: Reference, builder: &mut Builder, tasks: &mut [&mut Task], controls: &Controls) -> Step<()> {
    let Reference { context, baseline, compile_time, .. } = reference;
    if !tasks.iter().flat_map(|task| task.tallies()).any(|tally| tally.awaits_control) {
        return Ok(());
    }
    let build = builder.unmutated()?;
    let runner = builder.runner(&build, Some(&baseline.suite), None)?;
    let _alone = context.turns.exclusive();
    confirm::control(Subject { context, runner: &runner, baseline, selects: false, compile_time }, controls)?;
    tasks.iter_mut().for_each(|task| task.control_passed());
    Ok(builder.finish(runner)?)
}
