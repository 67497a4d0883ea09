//! Tries mutants again with more probes, and gathers why they have their verdicts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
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
use crate::matrix::{Cause, PANIC, Property, Verdict};
use crate::patch::Sources;
use crate::trial::{Request, Suite};
use crate::verdict::{Failure, Fault, Reach, Witness};

/// Explains each of `mutants`, which share a build. `replay` is the command that replays one, up to its name.
pub(crate) fn explain(
    config: &Config,
    mutants: &[&Mutant],
    search: &Search,
    replay: &[String],
) -> Result<Vec<Explanation>> {
    let (sources, selection) = (Sources::load(config)?, Selection::default());
    let candidates: Vec<_> = mutants.iter().map(|mutant| Candidate::new(mutant, sources.apply(mutant))).collect();
    let terms = Terms { explains: true, ..Terms::new(config, search, &selection) };
    let mut tasks: Vec<_> = candidates.iter().filter_map(|it| Task::new(it, config, &terms, &selection)).collect();
    let mut tried = HashMap::new();
    let mut seen = Seen::default();
    if let Some(budget) = tasks.iter().map(|task| task.budget).max() {
        terms.check_seeds(budget)?;
        let project = Project::open(config, &sources)?;
        let memory = Memory::open(&project, &terms, false)?;
        let context = Context::new(&project, terms.clone(), &memory)?;
        pipeline::search(context, &mut tasks, &mut |prepared, weaver| seen.add(prepared, weaver))?;
        let mut departures = departures(&Context::new(&project, terms, &memory)?, &tasks, &seen)?;
        for task in &tasks {
            let explanation = seen.explain(&project, task, replay);
            tried.insert(task.name, Explanation { departure: departures.remove(&task.id), ..explanation });
        }
        project.progress.finish();
    }
    let finish = |Candidate { mutant, mutation, .. }: &Candidate| {
        let explanation = tried.remove(&*mutant.name).unwrap_or_else(|| Explanation {
            cause: Some(Cause::Stale),
            detail: mutation.as_ref().err().map(|it| anstream::adapter::strip_str(&it.to_string()).to_string()),
            ..Explanation::default()
        });
        let (name, accept) = (mutant.name.clone(), mutant.accept.clone());
        let missing_property = mutant.expect.clone().filter(|expected| seen.lacks(expected));
        let explanation = Explanation { name, accept, missing_property, ..explanation };
        Explanation { strengthen: explanation.advice(), ..explanation }
    };
    Ok(candidates.iter().map(finish).collect())
}

/// What the baseline showed.
#[derive(Default)]
struct Seen {
    plan: Plan,
    suite: Option<Suite>,
    has_traces: bool,
    properties: Vec<Property>,
    landmarks: HashMap<Id, Vec<Landmark>>,
    /// How often each probe fired, by the seed and any named test.
    hits: BTreeMap<Id, BTreeMap<(u64, Option<String>), u64>>,
}

impl Seen {
    fn add(&mut self, Prepared { plan, baseline, .. }: &Prepared, weaver: Option<&dyn Weaver>) {
        (self.plan, self.suite, self.has_traces) = (plan.clone(), Some(baseline.suite.clone()), baseline.has_traces);
        self.properties.clone_from(&baseline.properties);
        let is_probed = plan.has_landmarks && !plan.is_plain();
        let landmarks = |id| weaver.filter(|_| is_probed).map(|weaver| weaver.landmarks(id)).unwrap_or_default();
        self.landmarks.extend(plan.modes.keys().map(|&id| (id, landmarks(id))));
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

    /// Whether the harness lists its properties, and `expected` names none of them.
    fn lacks(&self, expected: &str) -> bool {
        expected != PANIC && !self.properties.is_empty() && self.properties.iter().all(|it| it.name != expected)
    }

    fn explain(&self, project: &Project, task: &Task, replay: &[String]) -> Explanation {
        let tally = &task.tally;
        let (diff, is_seeded) = (task.mutation.diff(), is_seeded(project.config));
        let mut explanation = Explanation { diff, is_seeded, ..Explanation::of(&results::row(tally)) };
        if explanation.verdict == Verdict::Invalid {
            explanation.detail = tally.unbuildable.clone().or(tally.missing.clone());
        } else if let Some(&Witness { seed, .. }) = tally.witness() {
            let replay = [replay, &[task.name.to_owned()]].concat();
            let failures = task.failures.get(&seed).into_iter().flatten();
            explanation.failures = failures.map(|failure| self.failed(project, failure, seed, &replay)).collect();
            explanation.seed = Some(seed);
        }
        if explanation.verdict == Verdict::Survived {
            self.describe(task, &mut explanation);
            explanation.changed_runs = (tally.compared > 0).then_some(tally.changed);
        }
        explanation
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
        let landmarks = self.landmarks.get(&task.id).map_or(&[][..], Vec::as_slice);
        let of_kind = |kind| landmarks.iter().filter(move |landmark| landmark.kind == kind);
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
            Fault::Unbuildable | Fault::Unclear(_) => (test, None),
        };
        let bare = name.as_ref().and_then(|name| failure.message.strip_prefix(&format!("{name}: ")));
        let message = differing_part(&anstream::adapter::strip_str(bare.unwrap_or(&failure.message)).to_string());
        let repeat = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        Failed { name, crash, message, repeat }
    }
}

/// For each survivor that changed a run, compares its trace with the baseline's. The last build is still warm.
fn departures(context: &Context, tasks: &[Task], seen: &Seen) -> Result<HashMap<Id, Departure>> {
    let survivors =
        tasks.iter().filter(|task| seen.has_traces && results::row(&task.tally).verdict == Verdict::Survived);
    let mut changed: Vec<_> = survivors.filter_map(|task| Some((task, task.tally.first_changed?))).collect();
    let mut departures = HashMap::new();
    if changed.is_empty() {
        return Ok(departures);
    }
    changed.sort_by_key(|(task, _)| task.mode != Mode::Woven);
    let mut builder = Builder::new(context)?;
    let weaver = builder.weaver(&tasks.iter().map(|task| (task.id, task.mutation)).collect());
    let events = |builder: &Builder, build: &_, active, seed| {
        let runner = builder.runner(build, None, None)?;
        let request = baseline::request(context);
        let limit = request.limit.max(Duration::from_secs(60));
        let observed = runner.seeds(&mut None, Request { active, limit, wants_events: true, ..request }, &[seed])?;
        builder.finish(runner).map(|()| observed.into_iter().flat_map(|observed| observed.events).collect::<Vec<_>>())
    };
    for (task, seed) in changed {
        context.progress.stage(format_args!("Tracing seed {seed}"));
        let mut build = builder.shared(seen.plan.clone(), weaver.as_deref())?.build;
        let unmutated = events(&builder, &build, Id::BASELINE, seed)?;
        if seen.plan.modes.get(&task.id).is_none_or(|&mode| mode.min(task.mode) != Mode::Woven) {
            build = builder.alone(task.mutation)?.map_err(|failure| Error::Baseline(failure.log))?;
        }
        let departure = Departure::between(seed, &unmutated, &events(&builder, &build, task.id, seed)?);
        departures.extend(departure.map(|departure| (task.id, departure)));
    }
    Ok(departures)
}
