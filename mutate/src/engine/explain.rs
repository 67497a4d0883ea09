//! Tries one mutant again with more probes, and gathers why it has its verdict.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use super::build::Builder;
use super::context::Context;
use super::memory::Memory;
use super::options::{Candidate, Search, Selection, Terms, is_seeded};
use super::plan::{Plan, Task};
use super::prepare::Prepared;
use super::project::Project;
use super::{baseline, pipeline, results};
use crate::config::{Config, Mutant};
use crate::error::{Error, Result};
use crate::explanation::{Departure, Enclosing, Explanation, Failed, Runs, TestRuns, differing_part};
use crate::language::{Id, Landmark, LandmarkKind, Mode, Weaver};
use crate::matrix::{Cause, Row, Verdict};
use crate::patch::Sources;
use crate::trial::{Request, Suite};
use crate::verdict::{Failure, Fault, Reach};

/// Explains `mutant`. `replay` is the command that replays it, up to its seed.
pub(crate) fn explain(config: &Config, mutant: &Mutant, search: &Search, replay: &[String]) -> Result<Explanation> {
    let sources = Sources::load(config)?;
    let declared = |row| Explanation::of(&Row { name: mutant.name.clone(), accept: mutant.accept.clone(), ..row });
    let candidate = Candidate::new(mutant, sources.apply(mutant));
    let selection = Selection::default();
    let terms = Terms { explains: true, ..Terms::new(config, search, &selection) };
    let Some(task) = Task::new(&candidate, config, &terms, &selection) else {
        let row = Row { verdict: Verdict::Invalid, cause: Some(Cause::Stale), ..Row::default() };
        let detail =
            candidate.mutation.as_ref().err().map(|it| anstream::adapter::strip_str(&it.to_string()).to_string());
        return Ok(Explanation { detail, ..declared(row) });
    };
    terms.check_seeds(task.budget)?;
    let project = Project::open(config, &sources)?;
    let memory = Memory::open(&project, &terms, false)?;
    let (id, mut tasks, mut seen) = (task.id, vec![task], Seen::default());
    let context = Context::new(&project, terms.clone(), &memory)?;
    pipeline::search(context, &mut tasks, &mut |prepared, weaver| seen.add(prepared, weaver, id))?;

    let task = &tasks[0];
    let (tally, row) = (&task.tally, results::row(&task.tally));
    let mut explanation = Explanation { diff: task.mutation.diff(), is_seeded: is_seeded(config), ..declared(row) };
    if explanation.verdict == Verdict::Invalid {
        explanation.detail = tally.unbuildable.clone().or(tally.missing.clone());
    } else if let Some(witness) = tally.witness() {
        explanation.seed = Some(witness.seed);
        explanation.failures = task.failures.iter().map(|it| seen.failed(&project, it, witness.seed, replay)).collect();
    }
    if explanation.verdict == Verdict::Survived {
        seen.describe(task, &mut explanation);
        explanation.changed_runs = (tally.compared > 0).then_some(tally.changed);
        if let Some(seed) = tally.first_changed.filter(|_| seen.has_traces) {
            explanation.departure = departure(&Context::new(&project, terms, &memory)?, task, &seen.plan, seed)?;
        }
    }
    project.progress.finish();
    Ok(Explanation { strengthen: explanation.advice(), ..explanation })
}

/// What the baseline showed.
#[derive(Default)]
struct Seen {
    plan: Plan,
    suite: Option<Suite>,
    has_traces: bool,
    landmarks: Vec<Landmark>,
    /// How often each probe fired, by the seed and any named test.
    hits: BTreeMap<Id, BTreeMap<(u64, Option<String>), u64>>,
}

impl Seen {
    fn add(&mut self, Prepared { plan, baseline, .. }: &Prepared, weaver: Option<&dyn Weaver>, id: Id) {
        (self.plan, self.suite, self.has_traces) = (plan.clone(), Some(baseline.suite.clone()), baseline.has_traces);
        let is_probed = plan.has_landmarks && !plan.is_plain();
        self.landmarks = weaver.filter(|_| is_probed).map(|weaver| weaver.landmarks(id)).unwrap_or_default();
        let mut counted = HashSet::new();
        for (&seed, part) in
            baseline.seeds.iter().flat_map(|(seed, run)| run.parts.iter().map(move |part| (seed, part)))
        {
            let test = if let [test] = part.tests[..] { baseline.suite.tests[test].name.clone() } else { None };
            // The seeds of one worker share its counters.
            let is_new = counted.insert(Arc::as_ptr(&part.hits));
            for (&probe, &times) in part.hits.iter() {
                let known = self.hits.entry(probe).or_default().entry((seed, test.clone())).or_default();
                *known = times.max(*known) * u64::from(is_new);
            }
        }
    }

    fn runs(&self, probes: impl IntoIterator<Item = Id>, task: &Task) -> Runs {
        let (mut seeds, mut tests, mut total) = (BTreeSet::new(), BTreeMap::<_, u64>::new(), 0);
        let hits = probes.into_iter().filter_map(|probe| self.hits.get(&probe)).flatten();
        for ((seed, test), times) in hits.filter(|((seed, _), _)| task.seeds.position_of(*seed) < Some(task.tally.runs))
        {
            seeds.insert(*seed);
            total += times;
            test.iter().for_each(|test| *tests.entry(test.clone()).or_default() += times);
        }
        let mut tests: Vec<_> = tests.into_iter().map(|(name, times)| TestRuns { name, times }).collect();
        tests.sort_by_key(|test| std::cmp::Reverse(test.times));
        Runs { times: total, seeds: seeds.into_iter().collect(), tests }
    }

    /// Adds what the probes say of a survivor.
    fn describe(&self, task: &Task, explanation: &mut Explanation) {
        let of_kind = |kind| self.landmarks.iter().filter(move |landmark| landmark.kind == kind);
        let reached = self.runs([task.id], task);
        if task.tally.reach == Reach::Never {
            let enclosing = |it: &Landmark| Enclosing {
                file: it.file.to_string(),
                line: it.line,
                runs: self.runs([it.probe], task),
            };
            explanation.enclosing = of_kind(LandmarkKind::Encloses).map(enclosing).find(|it| it.runs.times > 0);
        } else if reached.times == 0 {
            return;
        } else if of_kind(LandmarkKind::Differs).next().is_some() {
            explanation.condition_differed = Some(self.runs(of_kind(LandmarkKind::Differs).map(|it| it.probe), task));
        }
        explanation.reached = Some(reached);
    }

    fn failed(&self, project: &Project, failure: &Failure, seed: u64, replay: &[String]) -> Failed {
        let config = project.config;
        let test = self.suite.as_ref().and_then(|suite| suite.tests.get(failure.test)?.name.clone());
        let mut words = replay.to_vec();
        words.extend(["--seed".to_owned(), seed.to_string()].into_iter().filter(|_| is_seeded(config)));
        // A command of the user's own may not take the name of a test.
        if let Some(test) = test.as_ref().filter(|_| config.harness.replay.is_none()) {
            words.extend(["--".to_owned(), project.language.test_filter(test)]);
        }
        let (name, crash) = match &failure.fault {
            Fault::Violation(property) => (Some(property.clone()), None),
            Fault::Crash(cause) => (test, Some(*cause)),
            Fault::Unbuildable | Fault::Unclear => (test, None),
        };
        let bare = name.as_ref().and_then(|name| failure.message.strip_prefix(&format!("{name}: ")));
        let message = differing_part(&anstream::adapter::strip_str(bare.unwrap_or(&failure.message)).to_string());
        let repeat = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        Failed { name, crash, message, repeat }
    }
}

/// Compares the traces of the baseline and of the mutant on `seed`. `plan` is that of the build that is still warm.
fn departure(context: &Context, task: &Task, plan: &Plan, seed: u64) -> Result<Option<Departure>> {
    context.progress.stage(format_args!("Tracing seed {seed}"));
    let mut builder = Builder::new(context)?;
    let weaver = builder.weaver(&[(task.id, task.mutation)].into());
    let events = |builder: &Builder, build: &_, active| {
        let runner = builder.runner(build, None, None)?;
        let request = baseline::request(context);
        let limit = request.limit.max(Duration::from_secs(60));
        let observed = runner.seeds(&mut None, Request { active, limit, wants_events: true, ..request }, &[seed])?;
        builder.finish(runner).map(|()| observed.into_iter().flat_map(|observed| observed.events).collect::<Vec<_>>())
    };
    let mut build = builder.shared(plan.clone(), weaver.as_deref())?.build;
    let unmutated = events(&builder, &build, Id::BASELINE)?;
    if task.mode != Mode::Woven {
        build = builder.alone(task.mutation)?.map_err(|failure| Error::Baseline(failure.log))?;
    }
    Ok(Departure::between(seed, &unmutated, &events(&builder, &build, task.id)?))
}
