//! Runs a mutant's trials, as far as it would need them if every failure were confirmed.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::context::Context;
use super::parallel::{in_order, until};
use super::plan::Task;
use super::selection::Baseline;
use crate::error::{Error, Result};
use crate::language::Id;
use crate::trial::{Request, Runner, Turn, Worker};
use crate::verdict::{Fault, Finding, Reach, Trial, Unmutated};

/// The most seeds of one mutant that wait to be confirmed, and the most bytes of output that each keeps meanwhile.
const ROUND_SEEDS: u64 = 2048;
const KEPT_OUTPUT: usize = 8 << 10;
/// A worker is asked for about this much work at once.
const BATCH_TIME: Duration = Duration::from_millis(30);

/// One build, and the baseline that its trials are measured against.
#[derive(Clone, Copy)]
pub(super) struct Subject<'r> {
    pub context: &'r Context<'r>,
    pub runner: &'r Runner<'r>,
    pub baseline: &'r Baseline,
    /// Whether tests that do not reach a mutant's site are left out.
    pub selects: bool,
    /// Time for a harness that compiles as it runs, beyond what the baseline took.
    pub compile_time: Duration,
}

impl<'r> Subject<'r> {
    /// The request for `tests` on `seed`, in one process.
    pub fn request(&self, active: Id, seed: u64, tests: &[usize]) -> Request<'static> {
        let derived = self.baseline.limit(seed, tests) + self.compile_time;
        let limit = self.context.project.config.harness.timeout.unwrap_or(derived);
        Request { startup: limit.max(derived), ..self.context.request(active, limit) }
    }

    /// What the baseline did on `seed`, as it bears on `task`.
    pub fn unmutated(&self, task: &Task, seed: u64) -> Unmutated {
        let run = &self.baseline.seeds[&seed];
        let is_reached = run.parts.iter().any(|part| part.hits.contains_key(&task.id));
        let reach = if is_reached { Reach::Reached } else { Reach::Never };
        let slowest = run.parts.iter().map(|part| part.elapsed).sum::<Duration>().max(self.baseline.slowest);
        Unmutated { digest: run.digest, is_undecided: run.is_undecided, reach, slowest }
    }

    /// The tests that could fail under `task` on `seed`.
    pub fn tests(&self, task: &Task, seed: u64) -> Vec<usize> {
        match self.baseline.seeds[&seed].is_undecided {
            true => Vec::new(),
            false if self.selects => self.baseline.reaching(seed, task.id),
            false => self.baseline.suite.all(),
        }
    }

    /// The trials of the seeds that come next for `task`. An interruption ends them early.
    pub fn trials(&self, task: &Task) -> Result<Vec<Trial>> {
        let (stop, start) = (self.context.terms.stop, task.tally.runs);
        let end = task.budget.min(self.baseline.horizon).min(start + ROUND_SEEDS);
        let seeds: Vec<_> = (start..end).map(|position| task.seeds.at(position)).collect();
        let (mut trials, mut presumed) = (Vec::new(), task.tally.clone());
        let work = |worker: &mut _, seeds: &&[u64], cancel: &_| self.run(task, seeds, worker, cancel);
        let take = |seeds: &&[u64], done: Vec<Trial>| {
            let is_cut_short = done.len() < seeds.len();
            for mut trial in done {
                let finding = if trial.has_failed() { Finding::of(&trial.deciding()) } else { Finding::Pass };
                trial.output.drain(..trial.output.ceil_char_boundary(trial.output.len().saturating_sub(KEPT_OUTPUT)));
                presumed.record(finding, &trial, self.unmutated(task, trial.seed), stop);
                trials.push(trial);
                self.context.progress.ran(1);
                if presumed.has_stopped(stop) {
                    return until(true);
                }
            }
            until(is_cut_short || self.context.has_halted())
        };
        let result = in_order(self.context.terms.jobs, &self.chunks(&seeds, start), work, take);
        self.context.progress.finished(usize::from(presumed.has_stopped(stop) || presumed.runs == task.budget));
        match result {
            Ok(()) | Err(Error::Interrupted) => Ok(trials),
            Err(error) => Err(error),
        }
    }

    /// A worker takes several seeds at once, but never many more than the `done` ones, lest most be run for nothing.
    fn chunks<'s>(&self, mut seeds: &'s [u64], mut done: u64) -> Vec<&'s [u64]> {
        let each = self.baseline.mean().max(Duration::from_micros(1));
        let most = if self.runner.has_workers() { BATCH_TIME.div_duration_f64(each) as u64 } else { 1 };
        let next = || {
            let size = (done / 8).min(most).max(1);
            done += size;
            seeds.split_off(..seeds.len().min(size as usize)).filter(|chunk| !chunk.is_empty())
        };
        std::iter::from_fn(next).collect()
    }

    fn run(
        &self,
        task: &Task,
        seeds: &[u64],
        worker: &mut Option<Worker<'r>>,
        cancel: &AtomicBool,
    ) -> Result<Vec<Trial>> {
        let wanted: Vec<_> = seeds.iter().copied().filter(|&seed| !self.tests(task, seed).is_empty()).collect();
        let mut ran = Vec::new();
        if self.runner.has_workers() {
            let request = Request { cancel, ..self.request(task.id, seeds[0], &[0]) };
            ran.extend(self.runner.seeds(worker, request, &wanted)?.into_iter().map(|observed| observed.trial));
        } else if let [seed] = wanted[..] {
            ran.push(self.trial(task, seed, &self.tests(task, seed), Turn::Shared, cancel)?);
        }
        let mut ran = ran.into_iter();
        let as_baseline = |seed: u64| {
            let run = &self.baseline.seeds[&seed];
            Trial { seed, digest: run.digest, is_undecided: run.is_undecided, ..Trial::default() }
        };
        Ok(seeds
            .iter()
            .map_while(|&seed| if wanted.contains(&seed) { ran.next() } else { Some(as_baseline(seed)) })
            .collect())
    }

    /// Runs `tests` under `task` on one seed, in as many processes as they take.
    pub fn trial(&self, task: &Task, seed: u64, tests: &[usize], turn: Turn, unwanted: &AtomicBool) -> Result<Trial> {
        let (terms, may_batch) = (&self.context.terms, self.runner.takes_batches());
        let groups = match terms.fails_fast {
            true => self.baseline.quickest_first(tests, task.first_test, may_batch),
            false => vec![self.baseline.batches(tests, may_batch)],
        };
        // A crash does not end it, since a later test may still show a violation.
        let is_decided = |trial: &Trial| {
            let is_final = |fault: &Fault| {
                terms.fails_fast && matches!(fault, Fault::Violation(_)) || *fault == Fault::Unbuildable
            };
            trial.stops() >= terms.stop.stops || trial.failures.iter().any(|failure| is_final(&failure.fault))
        };
        let mut trial = Trial { seed, ..Trial::default() };
        for batches in groups {
            let work = |_: &mut (), batch: &Vec<usize>, cancel: &_| {
                let request = Request {
                    turn,
                    cancel: if tests.len() == 1 { unwanted } else { cancel },
                    ..self.request(task.id, seed, batch)
                };
                self.runner.tests(if turn == Turn::Shared { request } else { request.patient() }, seed, batch)
            };
            in_order(if turn == Turn::Shared { terms.jobs } else { 1 }, &batches, work, |_, observed| {
                // How tests were batched depends on their times, and must not show in the result.
                let mut part = observed.trial;
                let failures = std::mem::take(&mut part.failures);
                trial.join(part);
                for same_test in failures.chunk_by(|one, other| one.test == other.test) {
                    if !is_decided(&trial) {
                        trial.failures.extend_from_slice(same_test);
                    }
                }
                until(is_decided(&trial))
            })?;
            if is_decided(&trial) {
                break;
            }
        }
        Ok(trial)
    }
}
