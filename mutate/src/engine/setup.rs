//! Gets a shared build whose baseline passes, with as much woven into it as changes nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::baseline::{Pass, Stopped};
use super::build::Builder;
use super::build_dir::{BuildDir, Shared};
use super::memory::{Memory, Summary};
use super::options::Terms;
use super::plan::Plan;
use super::progress::Phase;
use super::project::Project;
use super::signs::Signs;
use super::task::Task;
use super::unsound::When;
use crate::config::Protocol;
use crate::error::{Error, Result};
use crate::format::counted;
use crate::language::Built;
use crate::matrix::Property;
use crate::trial::{OUTPUT_VARIABLE, Runner};
use crate::verdict::{Baseline, Reach};
use crate::weave::{Id, Landmark, Mode, Reason};
use crate::worktree::Reads;

/// A baseline that is known to pass runs only so many seeds again, to learn what they reach.
const SEEDS_RERUN: u64 = 128;

/// What the trials of all mutants rest on.
pub(crate) struct Setup {
    pub plan: Plan,
    pub shared: Shared,
    pub baseline: Baseline,
    pub summary: Summary,
    pub landmarks: HashMap<Id, Vec<Landmark>>,
    /// Whether processes have been seen to disturb each other.
    pub is_serial: bool,
    /// Whether the first copy still holds the shared build, and not a mutant that was built alone.
    pub has_shared_build: bool,
    /// Whether the baseline is that of an earlier build of the same sources, which has no probes for these mutants.
    pub is_borrowed: bool,
    built: Built,
    /// Which woven files the tests read as text.
    reads: Reads,
}

impl Setup {
    /// Whether the trials of `tasks`, which had no baseline before them, show that the shared build is fit for them.
    pub(super) fn bears_out(&mut self, dir: &BuildDir, tasks: &[&mut Task]) -> bool {
        let Some(runner) = &dir.runner else { return false };
        let signs = Signs::gather(&dir.builder, runner, &self.built, &mut self.reads);
        let is_fit = |task: &&mut Task| {
            task.facts.is_woven
                && signs.obstacle(task).is_none()
                && signs.doubt(task).is_none()
                && !signs.is_unheard(task)
        };
        tasks.iter().all(is_fit)
    }
}

/// Builds `tasks` and runs the baseline. Each task learns what that says of it.
pub(super) fn set_up<'a>(
    project: &'a Project<'a>,
    terms: &Terms,
    memory: &Memory,
    tasks: &mut [&mut Task],
) -> Result<(Setup, BuildDir<'a>)> {
    let mut builder = Builder::new(project)?;
    let weaver = builder.weaver(&tasks.iter().map(|task| (task.id, task.mutation)).collect());
    let (weaver, mut has_failed_woven) = (weaver.as_ref(), false);
    let mut plan = Plan::new(tasks, weaver, terms);
    let mut reasons = BTreeMap::new();
    loop {
        let built = builder.shared(plan, weaver)?;
        plan = built.plan;
        reasons.extend(built.reasons);
        for task in tasks.iter_mut().filter(|task| built.unbuildable.contains_key(&task.id)) {
            // The build without it is the control.
            task.tally.unbuildable = built.unbuildable.get(&task.id).cloned();
            memory.keep(task)?;
        }
        let made = built.build.built.clone();
        let runner = builder.runner(built.build, None)?;
        let baseline = || run(&builder, &runner, (&plan, &made), terms, memory, tasks);
        let mut setup = match project.progress.timed(Phase::Baseline, baseline) {
            Ok(ran) => ran,
            Err(Stopped::Error(error)) => return Err(error),
            Err(Stopped::Unsound(unsound)) => {
                builder.finish(runner)?;
                // One test program may need what an earlier one has left.
                let has_several = made.test_programs.is_some_and(|programs| programs.len() > 1);
                if unsound.when == When::Always && has_several && !builder.runs_as_written {
                    builder.runs_as_written = true;
                    continue;
                }
                let Some(less) = plan.with_less_weaving(weaver).filter(|_| unsound.when == When::Always) else {
                    memory.forget_summaries()?;
                    return Err(unsound.error(project));
                };
                plan = less;
                has_failed_woven = true;
                builder.runs_as_written = false;
                continue;
            }
        };
        if plan.is_plain() && has_failed_woven {
            project.progress.note("note: the baseline fails only when woven, so each mutant gets its own build");
        }

        let signs = Signs::gather(&builder, &runner, &made, &mut setup.reads);
        for task in tasks.iter_mut() {
            let Some(&mode) = plan.modes.get(&task.id) else { continue };
            let is_probed = mode != Mode::Plain && weaver.is_some_and(|weaver| weaver.is_fully_probed(task.id));
            // A build of its own would make the same programs.
            let is_absent = mode != Mode::Woven && !terms.is_isolated && signs.is_compiled_out(task);
            task.facts.is_woven = mode == Mode::Woven || is_absent;
            task.facts.reach = if is_probed || is_absent { Reach::Never } else { Reach::Unknown };
            reasons.extend(weaver.and_then(|weaver| weaver.refusal(task.id)).map(|reason| (task.id, reason)));
            if !setup.is_borrowed {
                reasons.extend(signs.inform(task).map(|reason| (task.id, reason)));
            }
            if let Some(weaver) = weaver.filter(|_| plan.has_landmarks && is_probed) {
                let landmarks = weaver.landmarks(task.id).into_iter().filter(|it| runner.weave.has_landmark(it.probe));
                setup.landmarks.insert(task.id, landmarks.collect());
            }
        }
        if !terms.is_isolated {
            note_lone_builds(project, tasks, &reasons);
        }
        // `--isolated` is the way out for code that runs where its probes cannot be heard.
        setup.shared.never_loaded = if terms.is_isolated { BTreeSet::new() } else { signs.never_loaded };
        return Ok((setup, BuildDir { builder, runner: Some(runner) }));
    }
}

/// Says which of `tasks` need a build of their own, and why.
fn note_lone_builds(project: &Project, tasks: &[&mut Task], reasons: &BTreeMap<Id, Reason>) {
    let mut alone = BTreeMap::<Reason, Vec<&str>>::new();
    for task in tasks.iter().filter(|task| !task.facts.is_woven) {
        if let Some(&reason) = reasons.get(&task.id) {
            alone.entry(reason).or_default().push(task.name);
        }
    }
    for (reason, mut names) in alone {
        names.sort_unstable();
        project.progress.note(reason.note(&names));
    }
}

/// Runs as much of the baseline as `tasks` need.
fn run(
    builder: &Builder,
    runner: &Runner,
    (plan, built): (&Plan, &Built),
    terms: &Terms,
    memory: &Memory,
    tasks: &[&mut Task],
) -> std::result::Result<Setup, Stopped> {
    let (project, worktree, toolchain) = (builder.project, &builder.worktree, &builder.tools.toolchain);
    let woven: Vec<_> = runner.weave.files.keys().map(|path| worktree.locate(path)).collect();
    let compilers = worktree.folders().compilers();
    let compiled_at = || compilers.metadata().and_then(|folder| folder.modified()).ok();
    let (reads, before) = (Reads::except_by_compilers(&woven, &compilers), compiled_at());

    // A woven mutant's own probe tells whether it is reached, but one that is built alone has only the baseline's.
    let known = memory.summary(terms.budget).filter(|_| terms.explains || plan.with(Mode::Probed).is_empty());
    let count = if known.is_some() && !terms.explains { terms.budget.min(SEEDS_RERUN) } else { terms.budget };
    let mut pass = Pass::new(project, terms, runner);
    // For one mutant, its own trials cost no more than the baseline that would select among them.
    let is_single =
        !terms.explains && tasks.len() == 1 && plan.with(Mode::Woven).len() == 1 && runner.unswitched().is_empty();
    let borrowed = known.as_ref().filter(|summary| is_single && summary.programs.len() == runner.programs.len());
    if let Some(summary) = borrowed {
        pass.baseline.programs.clone_from(&summary.programs);
    } else if terms.rules.is_sampled {
        pass.sample()?;
    } else {
        let seeds: Vec<_> = (0..count).map(|position| terms.rules.seeds.at(position)).collect();
        // An explanation needs only the programs that are remembered to reach its mutants.
        let is_narrowed = terms.explains
            && known.is_some()
            && !project.config.harness.is_seeded()
            && tasks.iter().all(|it| !it.is_pending() && !it.tally.programs.is_empty());
        let is_needed = |at: &usize| !is_narrowed || tasks.iter().any(|task| task.tally.programs.contains(at));
        let programs: Vec<_> = (0..runner.programs.len()).filter(is_needed).collect();
        pass.run(&programs, &seeds, tasks, toolchain.counting_output())?;
    }
    let is_borrowed = borrowed.is_some();
    let summary = match known {
        Some(summary) => summary,
        None => memory.keep_summary(summarize(project, terms, runner, &pass)?, terms.budget)?,
    };

    let Pass { mut baseline, is_serial, .. } = pass;
    baseline.seeds.clone_from(&summary.seeds);
    for (program, known) in baseline.programs.iter_mut().zip(&summary.programs) {
        program.time = program.time.max(known.time);
    }
    // Only the first baseline in a copy shows how long it takes to compile.
    let may_compile = compiled_at() != before || !toolchain.has_build();
    let times = baseline.programs.iter().filter(|_| may_compile).map(|program| program.time.busy);
    baseline.compile_time = project.cache.longest("compiling-trial", times.max().unwrap_or_default()) * 2;
    let shared = Shared { programs: runner.programs.clone(), never_loaded: BTreeSet::new() };
    Ok(Setup {
        plan: plan.clone(),
        shared,
        baseline,
        summary,
        landmarks: HashMap::new(),
        is_serial,
        has_shared_build: true,
        is_borrowed,
        built: built.clone(),
        reads,
    })
}

/// What the matrix says of a baseline that covers the budget. Refuses one that can support no verdict.
fn summarize(project: &Project, terms: &Terms, runner: &Runner, pass: &Pass) -> Result<Summary> {
    let refuse = |fault: String, help: &str| Err(Error::Baseline(format!("error: {fault}\nhelp: {help}")));
    let (harness, mut baseline) = (&project.config.harness, pass.summary.clone());
    let is_antithesis = harness.protocol == Protocol::Antithesis;
    if is_antithesis && pass.properties.is_empty() && baseline.counts.is_empty() {
        let fault = format!("the harness wrote no assertion to the file that {OUTPUT_VARIABLE} names");
        return refuse(fault, "check that its SDK is switched on, and that the variable reaches its processes");
    }
    match pass.tests.filter(|tests| tests.passed == 0).map(|tests| tests.skipped) {
        Some(0) => {
            return refuse("the harness ran no test, so it can catch nothing".into(), "check the test filter in `run`");
        }
        Some(skipped) => {
            let fault =
                format!("the harness skipped {} and ran no test, so it can catch nothing", counted(skipped, "test"));
            return refuse(fault, "give the tests what they ask for, as with `env` in [harness]");
        }
        None => {}
    }
    if !terms.rules.is_sampled {
        let undecided: Vec<_> = pass.baseline.seeds.iter().filter(|(_, usual)| usual.is_undecided).collect();
        (baseline.runs, baseline.undecided) = (terms.budget, undecided.len() as u64);
        if baseline.undecided > terms.budget / 100 {
            let (count, all, first) = (undecided.len(), counted(terms.budget, "seed"), undecided[0].0);
            let fault = format!("the baseline is undecided on {count} of {all}, first on seed {first}");
            return refuse(fault, "at most 1% may be; shorten the runs, or give the harness's checks more room");
        }
    }
    let configured = || harness.properties.iter().map(|name| Property::declared(name, "")).collect();
    let mut properties = pass.properties.clone();
    let declared: Vec<_> = runner.hello().map_or_else(configured, |hello| hello.properties.clone());
    properties.extend(declared.into_iter().filter(|new| pass.properties.iter().all(|known| known.name != new.name)));
    let Baseline { seeds, programs, .. } = pass.baseline.clone();
    let (startup, has_traces) = (runner.hello().map(|it| it.startup), runner.hello().is_some_and(|it| it.has_traces));
    Ok(Summary { baseline, properties, seeds, programs, startup, has_traces })
}
