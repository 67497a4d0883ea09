//! Runs the unmutated code, which must pass every seed that a verdict rests on, and learns which tests reach what.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::confirm::collision;
use super::context::{Context, Halt, Step};
use super::parallel::{in_order, until};
use super::selection::{Baseline, Part, SeedRun};
use super::unsound::{Unsound, When};
use crate::error::Error;
use crate::format::counted;
use crate::language::{Hits, Id};
use crate::matrix::Property;
use crate::trial::{OUTPUT_VARIABLE, Observed, Request, Runner, Turn, Worker};
use crate::verdict::is_repeated;

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// A process for each test, or each seed of a worker, is the sound way to learn what each reaches. Past this many, a
/// process serves several, and each of them counts as reaching all that the process did.
const PRECISE_TESTS: usize = 4000;
const PRECISE_SEEDS: usize = 256;
/// A worker that starts faster than this can be started for each seed.
const QUICK_START: Duration = Duration::from_millis(50);

/// What ends the baseline early.
enum Stopped {
    Halt(Halt),
    Unsound(Box<Unsound>),
}

impl<T: Into<Halt>> From<T> for Stopped {
    fn from(halt: T) -> Self {
        Self::Halt(halt.into())
    }
}

/// Runs the seeds at `positions`, up to the first that fails, and also the `hints` that lie elsewhere.
pub(super) fn run(
    context: &Context,
    runner: &Runner,
    positions: Range<u64>,
    hints: &[u64],
    has_probes: bool,
) -> Step<Baseline> {
    context
        .progress
        .stage(format_args!("Running the baseline on {}", counted(positions.end - positions.start, "seed")));
    let seeds: Vec<_> = positions.clone().map(|position| context.terms.seeds.at(position)).collect();
    let mut pass = Pass { context, runner, has_probes, baseline: Baseline::new(runner.suite().clone()) };
    let mut unsound = pass.until_unsound(&seeds)?;
    let passed = seeds.iter().take_while(|&&seed| unsound.as_ref().is_none_or(|it| seed != it.trial.seed)).count();
    if unsound.is_none() {
        unsound = pass.repeat(&seeds)?;
    }
    for hint in hints.iter().filter(|hint| unsound.is_none() && !seeds.contains(hint)).collect::<BTreeSet<_>>() {
        if pass.until_unsound(&[*hint])?.is_some() {
            pass.baseline.seeds.remove(hint);
        }
    }
    finish(context, runner, Baseline { horizon: positions.start + passed as u64, unsound, ..pass.baseline })
}

/// Adds what the harness and the config say of the harness.
pub(super) fn finish(context: &Context, runner: &Runner, mut baseline: Baseline) -> Step<Baseline> {
    let config = context.project.config;
    let is_silent = baseline.properties.is_empty() && baseline.counts.is_empty();
    if config.options.is_antithesis && is_silent && baseline.unsound.is_none() {
        return Err(Error::Baseline(format!(
            "error: the harness wrote no assertion to the file that {OUTPUT_VARIABLE} names\n\
             help: check that its SDK is switched on, and that the variable reaches its processes"
        ))
        .into());
    }
    let configured = || config.harness.properties.iter().map(|name| Property::declared(name, "")).collect();
    baseline.declare(&runner.announced().map_or_else(configured, |announced| announced.properties.clone()));
    Ok(Baseline { has_traces: runner.announced().is_some_and(|announced| announced.has_traces), ..baseline })
}

/// Refuses a harness whose output says that no test passed.
pub(super) fn require_tests(passed: Option<u64>) -> crate::error::Result<()> {
    let message = "error: the harness ran no test, so it can catch nothing\nhelp: check the test filter in `run`";
    if passed == Some(0) { Err(Error::Baseline(message.into())) } else { Ok(()) }
}

/// The request for a run of the baseline.
pub(super) fn request(context: &Context) -> Request<'static> {
    let timeout = context.project.config.harness.timeout;
    let startup = timeout.map_or(Duration::from_secs(30), |timeout| timeout.max(Duration::from_secs(5)));
    Request { startup, most_stops: 1, ..context.request(Id::BASELINE, timeout.unwrap_or(TIME_LIMIT)) }
}

struct Pass<'r> {
    context: &'r Context<'r>,
    runner: &'r Runner<'r>,
    has_probes: bool,
    baseline: Baseline,
}

impl<'r> Pass<'r> {
    fn until_unsound(&mut self, seeds: &[u64]) -> Step<Option<Unsound>> {
        let context = self.context;
        match context
            .pool
            .install(|| if self.runner.has_workers() { self.by_workers(seeds) } else { self.by_tests(seeds) })
        {
            Ok(()) => Ok(None),
            Err(Stopped::Unsound(unsound)) => Ok(Some(*unsound)),
            Err(Stopped::Halt(halt)) => Err(halt),
        }
    }

    fn by_tests(&mut self, seeds: &[u64]) -> Result<(), Stopped> {
        let Self { context, runner, ref mut baseline, has_probes } = *self;
        let all = runner.suite().all();
        let precise = match runner.takes_batches() {
            true if has_probes => PRECISE_TESTS / all.len().max(1),
            true => 1,
            false => usize::MAX,
        };
        let groups = |nth: usize| all.chunk_by(move |&a, &b| nth >= precise.max(1) && runner.suite().go_together(a, b));
        let mut items: Vec<_> =
            seeds.iter().enumerate().flat_map(|(nth, &seed)| groups(nth).map(move |it| (seed, it))).collect();
        let mut tests_passed = Some(0);
        // While a compiler runs, it cannot be told whether a test reads the sources too.
        let compiling = |&mut (seed, tests): &mut (u64, &[usize])| seed == seeds[0] && runner.compiles(tests[0]);
        let first_compiling: Vec<_> = items.extract_if(.., compiling).collect();
        let later = items.split_off(items.partition_point(|(seed, _)| *seed == seeds[0]));
        for items in [items, first_compiling, later] {
            let work = |_: &mut (), &(seed, tests): &(u64, &[usize]), cancel: &_| {
                let observed = runner.tests(Request { cancel, ..request(context) }, seed, tests)?;
                check(context, runner, observed, |request| runner.tests(request, seed, tests))
            };
            in_order(context.terms.jobs, &items, work, |&(seed, tests), observed: Observed| {
                tests_passed = tests_passed.zip(observed.tests_passed).map(|(sum, more)| sum + more);
                baseline.declare(&observed.properties);
                baseline.count(&context.terms, seed, observed.counts);
                let part =
                    Part { tests: tests.to_vec(), hits: Arc::new(observed.hits), elapsed: observed.trial.elapsed };
                baseline.add(seed, SeedRun { parts: vec![part], ..SeedRun::default() });
                context.progress.ran(1);
                until(false)
            })?;
        }
        Ok(require_tests(tests_passed.filter(|_| !seeds.is_empty()))?)
    }

    fn by_workers(&mut self, seeds: &[u64]) -> Result<(), Stopped> {
        let (first, mut rest) = seeds.split_at(seeds.len().min(1));
        self.by_chunks(&[first])?;
        let startup = self.runner.announced().map_or(Duration::ZERO, |announced| announced.startup);
        let each = self.baseline.slowest.saturating_sub(startup).max(Duration::from_micros(20));
        let most = if self.context.terms.explains { usize::MAX } else { PRECISE_SEEDS };
        let precise = if self.has_probes && startup < QUICK_START { most } else { 0 };
        let share = rest.len().div_ceil(2 * self.context.terms.jobs);
        // Long enough that the starts cost a twentieth.
        let size = if self.has_probes { share.min(20 * startup.div_duration_f64(each).ceil() as usize) } else { share };
        let mut chunks: Vec<_> = rest.split_off(..precise.min(rest.len())).unwrap_or_default().chunks(1).collect();
        chunks.extend(rest.chunks(size.max(1)));
        self.by_chunks(&chunks)
    }

    /// Each chunk gets a new worker, since an earlier seed may have done what later ones only look up.
    fn by_chunks(&mut self, chunks: &[&[u64]]) -> Result<(), Stopped> {
        let Self { context, runner, ref mut baseline, .. } = *self;
        let work = |_: &mut (), chunk: &&[u64], cancel: &AtomicBool| {
            let (mut worker, mut all) = (None::<Worker>, Vec::<Observed>::new());
            while all.len() < chunk.len() && !cancel.load(Ordering::Relaxed) {
                for observed in
                    runner.seeds(&mut worker, Request { cancel, ..request(context) }, &chunk[all.len()..])?
                {
                    let seed = observed.trial.seed;
                    worker.take_if(|_| observed.trial.has_failed());
                    let replay = |request| Ok(runner.seeds(&mut None, request, &[seed])?.pop().unwrap_or_default());
                    match check(context, runner, observed, replay) {
                        Ok(observed) => all.push(observed),
                        Err(Stopped::Unsound(unsound)) => return Ok((all, Some(unsound))),
                        Err(halt) => return Err(halt),
                    }
                }
            }
            Ok((all, None))
        };
        let mut first_unsound = None;
        in_order(context.terms.jobs, chunks, work, |_, (all, unsound): (Vec<Observed>, _)| {
            let hits: Arc<Hits> = Arc::new(all.iter().flat_map(|observed| observed.hits.clone()).collect());
            context.progress.ran(all.len() as u64);
            for Observed { trial, counts, .. } in all {
                let parts = vec![Part { tests: vec![0], hits: hits.clone(), elapsed: trial.elapsed }];
                baseline.add(trial.seed, SeedRun { digest: trial.digest, is_undecided: trial.is_undecided, parts });
                baseline.count(&context.terms, trial.seed, counts);
            }
            first_unsound = unsound;
            until(first_unsound.is_some())
        })?;
        first_unsound.map_or(Ok(()), |unsound| Err(Stopped::Unsound(unsound)))
    }

    /// Repeats a sample of `seeds` in one more process, in reverse order. They must give the same digests.
    fn repeat(&self, seeds: &[u64]) -> Step<Option<Unsound>> {
        if seeds.iter().all(|seed| self.baseline.seeds[seed].digest.is_none()) {
            return Ok(None);
        }
        let size = (seeds.len() / 10).clamp(10, 64).min(seeds.len());
        let sample: Vec<_> = (0..size).rev().map(|nth| seeds[nth * (seeds.len() - 1) / (size - 1).max(1)]).collect();
        let again = self.runner.seeds(&mut None, request(self.context).patient(), &sample)?;
        let differs = |Observed { trial, .. }: &Observed| {
            let first = &self.baseline.seeds[&trial.seed];
            trial.has_failed() || !trial.is_undecided && !first.is_undecided && trial.digest != first.digest
        };
        Ok(again.into_iter().find(differs).map(|observed| Unsound { trial: observed.trial, when: When::Sometimes }))
    }
}

/// Passes on a run that passed. One that failed is run again with no other.
fn check(
    context: &Context,
    runner: &Runner,
    first: Observed,
    replay: impl Fn(Request<'static>) -> crate::error::Result<Observed>,
) -> Result<Observed, Stopped> {
    let Some(failure) = first.trial.failures.first() else { return Ok(first) };
    let _alone = context.turns.exclusive();
    let alone = Request { turn: Turn::Alone, ..request(context).patient() };
    let second = replay(alone)?;
    if second.trial.has_failed() {
        let when = if is_repeated(&first.trial, &second.trial) { When::Always } else { When::Sometimes };
        return Err(Stopped::Unsound(Box::new(Unsound { trial: second.trial, when })));
    }
    if first.trial.had_company {
        // In one process, tests can keep out of each other's way by means that do not work between processes.
        if runner.suite().tests[failure.test].name.is_some() {
            return Err(Halt::Disturbed(failure.message.clone()).into());
        }
        collision(runner, alone, first.trial.seed, failure.test)?;
    }
    // The baseline's limits are arbitrary, and a busy machine is not its fault.
    if failure.was_stopped {
        Ok(second)
    } else {
        Err(Stopped::Unsound(Box::new(Unsound { trial: first.trial, when: When::Sometimes })))
    }
}
