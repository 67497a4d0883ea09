//! Gets a shared build whose baseline passes, with as much woven into it as changes nothing.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use super::baseline;
use super::build::{Build, Builder};
use super::context::{Context, Step};
use super::inclusion;
use super::plan::{Plan, Task};
use super::progress::Phase;
use super::sampling;
use super::selection::Baseline;
use super::unsound::When;
use crate::language::{Hits, Mode, Weaver};
use crate::mutation::SourcePath;
use crate::trial::Suite;
use crate::verdict::Reach;
use crate::worktree::Reads;

/// A shared build, and what the unmutated code did in it.
pub(super) struct Prepared {
    pub plan: Plan,
    pub build: Build,
    pub baseline: Baseline,
    pub never_loaded: BTreeSet<SourcePath>,
    /// The time that a trial may need in order to compile, after a mutant has changed a file.
    pub compile_time: Duration,
}

/// Builds `plan`, and runs the baseline on the seeds at `positions`. Each of `tasks` learns what that says of it.
pub(super) fn prepare(
    context: &Context,
    builder: &mut Builder,
    weaver: Option<&dyn Weaver>,
    mut plan: Plan,
    positions: Range<u64>,
    tasks: &mut [Task],
) -> Step<Prepared> {
    let hints: Vec<_> = tasks.iter().filter_map(|task| task.hint).collect();
    let mut has_failed_woven = false;
    loop {
        let shared = builder.shared(plan, weaver)?;
        for task in tasks.iter_mut().filter(|task| shared.unbuildable.contains_key(&task.id)) {
            task.tally.refuse(shared.unbuildable[&task.id].clone());
            // The build without it is the control.
            task.control_passed();
            context.progress.finished(1);
            context.memory.keep(task)?;
        }
        let woven: Vec<_> = shared.build.weave.files.keys().map(|path| builder.worktree.locate(path)).collect();
        let run = |suite| run_baseline(context, builder, &shared.build, suite, positions.clone(), &hints, &woven);
        // A failure past the budget matters only once a mutant gets that far.
        let is_sound =
            |it: &Baseline| it.unsound.is_none() || it.horizon > positions.start && it.horizon >= context.terms.budget;
        let is_flaky = |it: &Baseline| it.unsound.as_ref().is_some_and(|unsound| unsound.when == When::Sometimes);
        let mut ran = run(None)?;
        if !is_sound(&ran.baseline) && !is_flaky(&ran.baseline) && ran.baseline.suite.is_divided() {
            // Some tests pass only after others, in one process.
            ran = run(Some(&Suite::whole(&[])))?;
        }
        let (baseline, less) = (&ran.baseline, shared.plan.with_less_weaving(weaver));
        match (&baseline.unsound, less) {
            (Some(unsound), less) if is_flaky(baseline) || !is_sound(baseline) && less.is_none() => {
                context.memory.forget_summaries()?;
                return Err(unsound.error(context.project).into());
            }
            (_, Some(less)) if !is_sound(baseline) => (plan, has_failed_woven) = (less, true),
            _ => {
                if shared.plan.is_plain() && has_failed_woven {
                    context
                        .progress
                        .note("note: the baseline fails only when woven, so each mutant gets its own build");
                }
                let never_loaded = inclusion::never_loaded(builder, &shared.build);
                let Ran { baseline, read, compile_time } = ran;
                let prepared =
                    Prepared { plan: shared.plan, build: shared.build, baseline, never_loaded, compile_time };
                tasks.iter_mut().for_each(|task| prepared.inform(builder, weaver, &read, task));
                return Ok(prepared);
            }
        }
    }
}

/// The baseline, and what was seen of the copy meanwhile.
struct Ran {
    baseline: Baseline,
    /// The woven files that tests read as text.
    read: BTreeSet<PathBuf>,
    compile_time: Duration,
}

/// Without a `suite`, the tests are listed and run one by one.
fn run_baseline(
    context: &Context,
    builder: &Builder,
    build: &Build,
    suite: Option<&Suite>,
    positions: Range<u64>,
    hints: &[u64],
    woven: &[PathBuf],
) -> Step<Ran> {
    let mut runner = builder.runner(build, suite, None)?;
    let reads = Reads::except_by_compilers(woven, &builder.worktree.folders().compilers());
    let baseline = context.progress.timed(Phase::Baseline, || {
        if suite.is_none() {
            runner.list_tests(baseline::request(context))?;
        }
        match context.terms.is_sampled {
            true => sampling::baseline(context, &runner, positions.start),
            false => baseline::run(context, &runner, positions, hints, !woven.is_empty()),
        }
    })?;
    let (read, has_compiled) = reads.finish().unwrap_or_default();
    builder.finish(runner)?;
    // Only the first baseline in a copy shows how long it takes to compile.
    let may_compile = has_compiled || !builder.toolchain.has_build();
    let longest =
        context.project.cache.longest("compiling-trial", if may_compile { baseline.slowest } else { Duration::ZERO });
    Ok(Ran { baseline, read, compile_time: longest * 2 })
}

impl Prepared {
    /// Tells `task` how it is in the build, and whether silent probes would mean that it was never reached.
    fn inform(&self, builder: &Builder, weaver: Option<&dyn Weaver>, read: &BTreeSet<PathBuf>, task: &mut Task) {
        let Some(&mode) = self.plan.modes.get(&task.id) else { return };
        let files = || task.mutation.files.iter().map(|file| &file.path);
        let is_read = files().any(|path| read.contains(&builder.worktree.locate(path)));
        task.mode = mode.min(if is_read { Mode::Probed } else { mode });
        let is_unheard = files().any(|path| self.never_loaded.contains(path) && builder.worktree.is_built(path));
        if mode == Mode::Plain || is_read || is_unheard || !weaver.is_some_and(|weaver| weaver.is_fully_probed(task.id))
        {
            task.tally.reach = task.tally.reach.max(Reach::Unknown);
        }
        if task.mode == Mode::Woven {
            task.is_built = true;
            task.tally.missing =
                inclusion::missing(builder, &self.build, task, &self.never_loaded, Some(&BTreeSet::new()));
        }
    }

    /// The probes that have fired where the switch does not reach: in the build, or in a process without our variables.
    /// There the code plays the baseline, whichever mutant is on trial.
    pub fn unswitched(&self, builder: &Builder) -> Hits {
        let folders = builder.worktree.folders();
        [folders.build_probes(), folders.stray_probes()]
            .iter()
            .flat_map(|folder| self.build.weave.hits(folder))
            .collect()
    }
}
