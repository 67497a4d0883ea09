//! The stages of a search, in their order.

use std::thread;

use super::alone::{self, Reference};
use super::build::Builder;
use super::context::{Context, Halt, Step};
use super::experiment;
use super::memory::Summary;
use super::plan::{Plan, Task};
use super::prepare::{Prepared, prepare};
use super::run::Subject;
use super::sampling;
use crate::error::Result;
use crate::format::counted;
use crate::language::{Mode, Weaver};
use crate::verdict::Reach;

/// For mutants with larger budgets of their own, the baseline grows by this factor at a time.
const GROWTH: u64 = 4;
/// Where a baseline that is known to pass stops at first. It is run only to learn what it reaches.
const FIRST_HORIZON: u64 = 128;
/// So many mutants run before their failures are confirmed and remembered.
const GROUP: usize = 1024;
/// A further copy is worth its first build for about this many mutants that are built alone.
const MUTANTS_A_COPY: usize = 6;

/// Is shown each shared build, with its baseline.
type Observer<'a> = &'a mut dyn FnMut(&Prepared, Option<&dyn Weaver>);

/// Takes each of `tasks` to its verdict, and gives what the baseline did over the budget.
pub(super) fn search(mut context: Context, tasks: &mut Vec<Task>, observe: Observer) -> Result<Summary> {
    let mut pending: Vec<_> = tasks.extract_if(.., |task| !task.is_done(context.terms.stop)).collect();
    let untried = pending.clone();
    loop {
        context.progress.start(pending.len());
        let result = match passes(&context, &mut pending, observe) {
            Ok(summary) => Ok(summary),
            Err(Halt::Error(error)) => Err(error),
            Err(Halt::Disturbed(sign)) => {
                context.progress.note(format_args!(
                    "note: trials that run at the same time seem to disturb each other, as through a port, a lock or a \
                     file, so they all start again one at a time\nnote: this failed only beside other trials, or after them:\n{sign}"
                ));
                pending.iter().try_for_each(|task| context.memory.forget(task))?;
                (pending, context) = (untried.clone(), context.serial()?);
                continue;
            }
        };
        pending.iter().try_for_each(|task| context.memory.keep(task))?;
        tasks.append(&mut pending);
        return result;
    }
}

/// One pass is enough, unless some mutants have larger budgets than the baseline, or one build has no room for all.
fn passes(context: &Context, tasks: &mut [Task], observe: Observer) -> Step<Summary> {
    let (terms, memory) = (&context.terms, context.memory);
    let mut builder = Builder::new(context)?;
    let weaver = builder.weaver(&tasks.iter().map(|task| (task.id, task.mutation)).collect());
    let (weaver, mut summary) = (weaver.as_deref(), memory.summary(terms.budget));
    let is_all_woven = !Plan::new(tasks, weaver, terms, u64::MAX).modes.values().any(|mode| *mode != Mode::Woven);
    let mut horizon = if summary.is_some() && is_all_woven { terms.budget.min(FIRST_HORIZON) } else { terms.budget };
    loop {
        let unfinished = || tasks.iter().filter(|task| !task.is_done(terms.stop));
        let start = match (&summary, unfinished().map(|task| task.tally.runs).min()) {
            (Some(summary), None) if terms.is_sampled => return Ok(summary.with_controls(&context.controls)),
            (Some(summary), None) => return Ok(summary.clone()),
            (Some(_), Some(runs)) => runs,
            (None, _) => 0,
        };
        while summary.is_some() && start >= horizon {
            horizon = horizon
                .saturating_mul(GROWTH)
                .min(unfinished().map(|task| task.budget).max().unwrap_or(0).max(start + 1));
        }
        let plan = Plan::new(tasks, weaver, terms, horizon);
        let prepared = prepare(context, &mut builder, weaver, plan, start..horizon, tasks)?;
        if summary.is_none() {
            summary = Some(memory.keep_summary(Summary::of(&prepared.baseline, terms)?, terms.budget)?);
        }
        observe(&prepared, weaver);
        try_all(context, &mut builder, &prepared, tasks)?;
        horizon = prepared.baseline.horizon;
    }
}

/// Tries the mutants of one plan: the woven ones and, in other copies at the same time, those that are built alone.
fn try_all(context: &Context, builder: &mut Builder, prepared: &Prepared, tasks: &mut [Task]) -> Step<()> {
    let Prepared { plan, build, baseline, never_loaded, compile_time } = prepared;
    let is_due =
        |task: &Task| plan.modes.contains_key(&task.id) && task.is_pending(context.terms.stop, baseline.horizon);
    let mut tasks: Vec<_> = tasks.iter_mut().filter(|task| is_due(task)).collect();
    let no_files = Default::default();
    let never_loaded = if context.terms.is_isolated { &no_files } else { never_loaded };
    let reference = Reference { context, baseline, shared: None, never_loaded, compile_time: *compile_time };
    let has_copies = builder.toolchain.is_self_contained();

    unweave_unswitched(builder, prepared, &mut tasks);
    let untried: Vec<_> = tasks.iter().map(|task| (**task).clone()).collect();
    let (mut woven, mut alone): (Vec<_>, Vec<_>) =
        tasks.iter_mut().map(|it| &mut **it).partition(|it| it.mode == Mode::Woven);
    let mut copies =
        if has_copies && context.terms.jobs > 1 { siblings(context, builder, alone.len())? } else { Vec::new() };
    let runner = builder.runner(build, Some(&baseline.suite), None)?;
    let selects = !context.terms.is_exhaustive;
    let shared = Subject { context, runner: &runner, baseline, selects, compile_time: Default::default() };
    let with_shared = Reference { shared: Some(shared), ..reference };
    in_copies(with_shared, &mut copies, &mut alone, || try_woven(shared, &mut woven))?;

    // Whatever has turned out not to be fit for weaving gets a second plan.
    unweave_unswitched(builder, prepared, &mut tasks);
    for (task, untried) in tasks.iter_mut().zip(untried).filter(|(task, untried)| task.mode != untried.mode) {
        let reach = task.tally.reach;
        **task = Task { mode: task.mode, is_built: false, ..untried };
        task.tally.reach = reach;
        context.memory.forget(task)?;
    }
    tasks.retain(|task| task.mode != Mode::Woven && is_due(task));
    if has_copies {
        drop(copies);
        in_copies(with_shared, &mut siblings(context, builder, tasks.len())?, &mut tasks, || Ok(()))?;
        Ok(builder.finish(runner)?)
    } else {
        builder.finish(runner)?;
        alone::run(reference, builder, &mut tasks)
    }
}

fn try_woven(shared: Subject, tasks: &mut [&mut Task]) -> Step<()> {
    if !tasks.is_empty() {
        shared.context.progress.stage(format_args!("Trying {}", counted(tasks.len() as u64, "mutant")));
    }
    for group in tasks.chunks_mut(GROUP) {
        match shared.context.terms.is_sampled {
            true => sampling::run(shared, group)?,
            false => drop(experiment::run(shared, Some(shared), group)?),
        }
        group.iter().try_for_each(|task| shared.context.memory.keep(task))?;
    }
    Ok(())
}

/// Has those of `tasks` built alone whose code has run where the switch does not reach.
fn unweave_unswitched(builder: &Builder, prepared: &Prepared, tasks: &mut [&mut Task]) {
    let unswitched = prepared.unswitched(builder);
    for task in tasks.iter_mut().filter(|task| unswitched.contains_key(&task.id)) {
        (task.mode, task.tally.reach) = (task.mode.min(Mode::Probed), Reach::Reached);
    }
}

/// As many further copies as `mutants` that are built alone can use.
fn siblings<'a>(context: &Context, builder: &Builder<'a>, mutants: usize) -> Result<Vec<Builder<'a>>> {
    (1..=mutants.div_ceil(MUTANTS_A_COPY).min(context.terms.jobs)).map(|number| builder.sibling(number)).collect()
}

/// Deals `tasks` to the `copies`, each of which works on a thread of its own while this one does `meanwhile`.
fn in_copies(
    reference: Reference,
    copies: &mut [Builder],
    tasks: &mut [&mut Task],
    meanwhile: impl FnOnce() -> Step<()>,
) -> Step<()> {
    let (context, share) = (reference.context, tasks.len().div_ceil(copies.len().max(1)).max(1));
    thread::scope(|scope| {
        let start = |(builder, tasks)| scope.spawn(move || context.share(alone::run(reference, builder, tasks)));
        let threads: Vec<_> = copies.iter_mut().zip(tasks.chunks_mut(share)).map(start).collect();
        let own = context.share(meanwhile());
        let others =
            threads.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.fold(own, Step::and)
    })
}
