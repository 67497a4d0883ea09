//! Runs the unmutated code, which must pass every seed of the budget, and learns what each of its programs reaches.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::build_dir::crowd;
use super::options::Terms;
use super::project::Project;
use super::task::Task;
use super::unsound::{Unsound, When, disturbed};
use crate::error::{Error, Result};
use crate::format::counted;
use crate::language::{Output, ProgramKind, TestCount, TestProgram};
use crate::matrix::{self, Property, add_counts};
use crate::process::{Tether, Time};
use crate::trial::{Observed, Request, Runner};
use crate::verdict::{Baseline, Program, Run, Shape, Test, Usual};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// About what it costs to start a test in a process of its own, and the most such processes for an explanation.
const TEST_START: Duration = Duration::from_millis(10);
const MOST_MAPPED: usize = 4000;
/// A harness that does not repeat is broken, and not flaky, if it fails in one way so many times from the start.
const FIRST_SAMPLES: u64 = 8;

/// What ends the baseline early.
pub(super) enum Stopped {
    Error(Error),
    Unsound(Box<Unsound>),
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

type Step<T> = std::result::Result<T, Stopped>;

/// One process, or one worker with its seeds.
type Item = (Shape, Vec<u64>);

/// The baseline in one build, as far as it has run.
pub(super) struct Pass<'r> {
    project: &'r Project<'r>,
    terms: &'r Terms,
    runner: &'r Runner<'r>,
    tether: Tether,
    pub baseline: Baseline,
    pub summary: matrix::Baseline,
    pub properties: Vec<Property>,
    /// How many tests the first seed had, if every program says.
    pub tests: Option<TestCount>,
    /// Whether processes have been seen to disturb each other.
    pub is_serial: bool,
}

impl<'r> Pass<'r> {
    pub fn new(project: &'r Project<'r>, terms: &'r Terms, runner: &'r Runner<'r>) -> Self {
        let program =
            |started: &TestProgram| Program { can_pick: started.kind == ProgramKind::Tests, ..Program::default() };
        let baseline = Baseline { programs: runner.programs.iter().map(program).collect(), ..Baseline::default() };
        let (tether, summary, properties, is_serial) = Default::default();
        Self {
            project,
            terms,
            runner,
            tether,
            baseline,
            summary,
            properties,
            tests: Some(TestCount::default()),
            is_serial,
        }
    }

    /// Runs each of `programs` whole on `seeds`, and learns what else would speed up the search of `tasks`.
    pub fn run(&mut self, programs: &[usize], seeds: &[u64], tasks: &[&mut Task], counting: Output) -> Step<()> {
        self.project.progress.stage(format_args!("Running the baseline on {}", counted(seeds.len() as u64, "seed")));
        let (first, mut rest) = seeds.split_at(1);
        let programs = programs.iter().copied();
        self.project.progress.restart();
        self.project.progress.expect((seeds.len() * programs.len()) as u64, Duration::ZERO);
        // While a compiler runs, it cannot be told whether a test reads the sources too.
        for compiles in [false, true] {
            let alike =
                programs.clone().filter(|&at| compiles == (self.runner.programs[at].kind == ProgramKind::Compiling));
            self.add(&Vec::from_iter(
                alike.map(|at| (Shape { output: counting, ..Shape::whole(at) }, first.to_vec())),
            ))?;
        }
        let mut items = Vec::new();
        while !rest.is_empty() {
            let position = (seeds.len() - rest.len()) as u64;
            let searching = tasks.iter().filter(|task| task.likely_seeds > position).count();
            let chunk;
            (chunk, rest) = rest.split_at(self.seeds_a_process(seeds.len(), searching).min(rest.len()));
            items.extend(programs.clone().map(|at| (Shape::whole(at), chunk.to_vec())));
        }
        self.add(&items)?;
        self.repeat(seeds)?;
        programs.into_iter().try_for_each(|program| self.map_tests(program, seeds, tasks))
    }

    /// Seeds that share a worker count as reaching all that any did, since one may do what later ones only look up.
    /// A process for each pays if it may spare the `mutants` that get so far more than its start costs.
    fn seeds_a_process(&self, seeds: usize, mutants: usize) -> usize {
        let Some(hello) = self.runner.hello() else { return 1 };
        let share = seeds.div_ceil(2 * self.terms.jobs).max(1);
        let weight = if self.terms.explains { u16::MAX.into() } else { mutants.max(1) };
        let starts = 20.0 * hello.startup.div_duration_f64(self.baseline.programs[0].elapsed) / weight as f64;
        if self.runner.weave.files.is_empty() { share } else { (starts.ceil() as usize).clamp(1, share) }
    }

    fn add(&mut self, items: &[Item]) -> Step<()> {
        for ((shape, _), all) in items.iter().zip(self.pass(items)?) {
            all.into_iter().for_each(|observed| self.note(shape, observed));
        }
        Ok(())
    }

    fn note(&mut self, shape: &Shape, observed: Observed) {
        let Observed { run, elapsed, hits, counts, properties, tests, .. } = observed;
        let (at, is_first) = (shape.program.unwrap_or(0), run.seed == self.terms.rules.seeds.at(0));
        let program = &mut self.baseline.programs[at];
        (program.time, program.elapsed) = (program.time.max(run.time), program.elapsed.max(elapsed));
        let all_hits = self.baseline.hits.entry(run.seed).or_default();
        all_hits.resize_with(self.runner.programs.len(), Default::default);
        all_hits[at] = hits;
        self.baseline.seeds.insert(run.seed, Usual { digest: run.digest, is_undecided: run.is_undecided });
        add_counts(&mut self.summary.counts, counts);
        for property in properties {
            if self.properties.iter().all(|known| known.name != property.name) {
                self.properties.push(property);
            }
        }
        if is_first {
            self.summary.skipped += tests.map_or(0, |tests| tests.skipped);
            self.tests = self.tests.zip(tests).map(|(sum, more)| sum.plus(more));
        }
    }

    /// Runs `items` side by side. One that fails is run again with no other, and must pass for a reason that is known.
    fn pass(&mut self, items: &[Item]) -> Step<Vec<Vec<Observed>>> {
        let mut all: Vec<Option<Vec<Observed>>> = items.iter().map(|_| None).collect();
        while all.iter().any(Option::is_none) {
            let has_company =
                !self.is_serial && self.terms.jobs > 1 && all.iter().filter(|it| it.is_none()).count() > 1;
            let has_failed = AtomicBool::new(false);
            let pending =
                items.iter().zip(&mut all).filter(|(_, done)| done.is_none() && !has_failed.load(Ordering::Relaxed));
            self.side_by_side(pending, |(item, done)| {
                has_failed.fetch_or(failure(done.insert(self.once(item)?)).is_some(), Ordering::Relaxed);
                Ok(())
            })?;
            for (item, done) in items.iter().zip(&mut all) {
                if let Some(run) = done.as_deref().and_then(failure).cloned() {
                    *done = Some(self.second_try(item, run, has_company)?);
                }
            }
        }
        Ok(all.into_iter().flatten().collect())
    }

    fn second_try(&mut self, (shape, seeds): &Item, first: Run, had_company: bool) -> Step<Vec<Observed>> {
        let usual = Shape { output: Output::Usual, ..shape.clone() };
        let second = self.once(&(usual.clone(), seeds.clone()))?;
        if let Some(run) = failure(&second) {
            return Err(unsound(run.clone(), When::Always));
        }
        // Test programs are written to run one after another, so they may collide with each other and not themselves.
        let is_of_tests = self.runner.programs[shape.program.unwrap_or(0)].kind == ProgramKind::Tests;
        if had_company && (is_of_tests || failure(&crowd(self.runner, self.request(&usual), first.seed)?).is_some()) {
            disturbed(self.project, &first.failures[0]);
            self.is_serial = true;
        } else if !first.was_stopped && *shape == usual {
            return Err(unsound(first, When::Sometimes));
        }
        Ok(second)
    }

    /// Repeats a sample of `seeds` in one more process, in reverse order. They must give the same digests.
    fn repeat(&self, seeds: &[u64]) -> Step<()> {
        if self.baseline.seeds.values().all(|usual| usual.digest.is_none()) {
            return Ok(());
        }
        let size = (seeds.len() / 10).clamp(10, 64).min(seeds.len());
        let sample = (0..size).rev().map(|nth| seeds[nth * (seeds.len() - 1) / (size - 1).max(1)]).collect();
        let differs = |run: &Run| {
            let first = self.baseline.seeds[&run.seed];
            run.has_failed() || !run.is_undecided && !first.is_undecided && run.digest != first.digest
        };
        let again = self.once(&(Shape::whole(0), sample))?.into_iter().map(|observed| observed.run).find(differs);
        again.map_or(Ok(()), |run| Err(unsound(run, When::Sometimes)))
    }

    /// Lists the tests of a program, and runs each in a process of its own, as far as that may pay for `tasks`.
    fn map_tests(&mut self, at: usize, seeds: &[u64], tasks: &[&mut Task]) -> Step<()> {
        let (Terms { rules, explains, .. }, program) = (self.terms, &self.baseline.programs[at]);
        let hits = &self.baseline.hits[&seeds[0]][at];
        let is_tried = |task: &Task| {
            hits.contains_key(&task.id.difference()) || rules.fails_fast && !self.runner.weave.has_probe(task.id)
        };
        let tried = tasks
            .iter()
            .map(|task| &**task)
            .filter(|task| task.facts.budget > 0 && !rules.is_exhaustive && is_tried(task));
        let (hinted, others): (Vec<_>, Vec<_>) =
            tried.partition(|task| rules.fails_fast && task.facts.killer.is_some());
        // Running each test by itself takes at least as long as the first mutant would have.
        let spared = if program.is_slow() { others.len().saturating_sub(1) } else { 0 };
        let at_stake = program.elapsed.mul_f64(spared as f64);
        let explains = *explains && !hits.is_empty();
        if !explains && hinted.is_empty() && at_stake.is_zero() {
            return Ok(());
        }
        let names = self.runner.list(self.request(&Shape::whole(at)), seeds[0])?;
        let mut tests: Vec<_> = names.into_iter().map(|name| Test { name, ..Test::default() }).collect();
        let is_mapped = explains || tests.len() > 1 && TEST_START.mul_f64(tests.len() as f64) < at_stake;
        let seeds = &seeds[..if explains { (MOST_MAPPED / tests.len().max(1)).clamp(1, seeds.len()) } else { 1 }];
        // What a program reaches with no test at all, as while it starts, is no test's doing.
        let mut none = Test { name: "NoSuchTest".into(), ..Test::default() };
        let control = (explains && !tests.is_empty()).then_some(&mut none);
        self.side_by_side(tests.iter_mut().filter(|_| is_mapped).chain(control), |test| {
            let shape = Shape::whole(at).picking([test.name.clone()]);
            // A test that needs the others around it may fail or hang by itself. That only makes it a poor pick.
            let limit = self.baseline.brief_limit(&shape, None);
            for observed in
                self.runner.run(Request { limit, most_failures: u64::MAX, ..self.request(&shape) }, seeds)?
            {
                test.elapsed = test.elapsed.max(observed.elapsed);
                observed.hits.iter().for_each(|(&probe, times)| *test.hits.entry(probe).or_default() += times);
            }
            Ok(())
        })?;
        for (probe, times) in tests.iter_mut().flat_map(|test| &mut test.hits) {
            *times = times.saturating_sub(none.hits.get(probe).copied().unwrap_or(0));
        }
        let program = &mut self.baseline.programs[at];
        (program.tests, program.is_mapped) = (tests, is_mapped);
        Ok(())
    }

    /// For a harness that does not repeat: runs seeds until the unmutated code has shown that it can pass.
    pub fn sample(&mut self) -> Step<()> {
        self.project.progress.stage("Running the baseline");
        let (mut constant, mut last) = (None::<Vec<_>>, Run::default());
        for seed in (0..FIRST_SAMPLES).map(|position| self.terms.rules.seeds.at(position)) {
            last = Run { seed, ..Run::default() };
            for at in 0..self.runner.programs.len() {
                // Only a trace shows the panics of tests that pass.
                let shape = Shape { output: Output::Traced, ..Shape::whole(at) };
                for observed in self.once(&(shape.clone(), vec![seed]))? {
                    last.join(observed.run.clone());
                    self.note(&shape, observed);
                }
            }
            self.baseline.panics.extend(last.panics.clone());
            self.summary.add(totals(&last));
            self.tests.take_if(|_| last.has_failed());
            let faults: Vec<_> = last.failures.iter().map(|failure| failure.fault.clone()).collect();
            if !last.is_undecided {
                constant.get_or_insert_with(|| faults.clone()).retain(|fault| faults.contains(fault));
            }
            if constant.as_ref().is_some_and(Vec::is_empty) {
                return Ok(());
            }
        }
        if constant.is_some() {
            return Err(unsound(last, When::Always));
        }
        let message = format!("error: the baseline is undecided on each of its first {FIRST_SAMPLES} seeds");
        Err(Error::Baseline(message + "\nhelp: shorten the runs, or give the harness's checks more room").into())
    }

    fn once(&self, (shape, seeds): &Item) -> Result<Vec<Observed>> {
        let all = self.runner.run(self.request(shape), seeds)?;
        self.project.progress.ran(all.len() as u64);
        Ok(all)
    }

    fn request<'s>(&'s self, shape: &'s Shape) -> Request<'s> {
        let timeout = self.terms.rules.timeout;
        let startup = timeout.map_or(Duration::from_secs(30), |timeout| timeout.max(Duration::from_secs(5)));
        Request {
            startup: Time::each(startup),
            ..Request::new(shape, Time::each(timeout.unwrap_or(TIME_LIMIT)), &self.tether)
        }
    }

    /// Takes `items` in their order, on a thread for each job.
    fn side_by_side<T: Send>(
        &self,
        items: impl Iterator<Item = T> + Send,
        work: impl Fn(T) -> Result<()> + Sync + Send,
    ) -> Result<()> {
        let jobs = if self.is_serial { 1 } else { self.terms.jobs };
        let pool = ThreadPoolBuilder::new().num_threads(jobs).build();
        let pool = pool.map_err(|cause| Error::usage(format_args!("cannot start {jobs} jobs: {cause}")))?;
        pool.install(|| items.par_bridge().try_for_each(work))
    }
}

/// One run of the unmutated code on a harness that does not repeat, as the matrix counts it.
pub(super) fn totals(run: &Run) -> matrix::Baseline {
    let violations = run.broken().into_iter().map(|name| (name.to_owned(), 1)).collect();
    let (undecided, failed) = (run.is_undecided.into(), Some(run.has_failed().into()));
    matrix::Baseline { runs: 1, undecided, failed, violations, ..Default::default() }
}

fn failure(all: &[Observed]) -> Option<&Run> {
    all.iter().map(|observed| &observed.run).find(|run| run.has_failed())
}

fn unsound(run: Run, when: When) -> Stopped {
    Stopped::Unsound(Unsound { run, when }.into())
}
