//! Makes sure that the unmutated code passes every seed that a verdict rests on.

use std::collections::BTreeSet;
use std::mem;

use super::LOGS;
use super::memory::Memory;
use super::progress::Progress;
use super::workshop::Project;
use crate::error::{Error, Result};
use crate::files::write_atomically;
use crate::format::counted;
use crate::matrix::{Baseline, Property};
use crate::process::tail;
use crate::trial::{Bench, Control, Fault, Lane, Outcome, Reference, SeedList, Target, schedule};

/// The baseline, as far as it is known.
pub(super) struct BaselineCheck<'a> {
    project: &'a Project<'a>,
    memory: &'a Memory,
    seeds: &'a SeedList,
    pub(super) budget: u64,
    jobs: usize,
    pub(super) reference: Reference,
    /// A failure past the budget. It matters only if a mutant with a budget of its own gets that far.
    wall: Option<Fault>,
    /// Hints outside the budget: those yet to be run, and those that passed.
    untried_hints: BTreeSet<u64>,
    sound_hints: BTreeSet<u64>,
}

impl<'a> BaselineCheck<'a> {
    pub(super) fn new(
        project: &'a Project<'a>,
        memory: &'a Memory,
        seeds: &'a SeedList,
        budget: u64,
        jobs: usize,
        hints: impl Iterator<Item = u64>,
    ) -> Self {
        let untried_hints = hints.filter(|&seed| seeds.position_of(seed).is_none_or(|at| at >= budget)).collect();
        let (reference, sound_hints) = (memory.reference(), BTreeSet::new());
        Self { project, memory, seeds, budget, jobs, reference, wall: None, untried_hints, sound_hints }
    }

    /// Whether all that can be known of the first `horizon` seeds is.
    pub(super) fn covers(&self, horizon: u64) -> bool {
        self.next_stop(horizon).is_none() && self.untried_hints.is_empty()
    }

    fn next_stop(&self, horizon: u64) -> Option<u64> {
        let beyond = (self.reference.len() < horizon && self.wall.is_none()).then_some(horizon);
        self.reference.report(self.budget).map_or(Some(self.budget), |_| beyond)
    }

    pub(super) fn passes(&self, seed: u64) -> bool {
        let position = self.seeds.position_of(seed).filter(|&at| at < self.budget);
        position.map_or(self.sound_hints.contains(&seed), |at| !self.reference.is_undecided(at))
    }

    /// Covers `horizon` on a woven build, and tells whether that build behaves as the baseline should. If it does not,
    /// only the unwoven code can tell whose fault that is.
    pub(super) fn vouch_for(&mut self, bench: &Bench, progress: &Progress, horizon: u64) -> Result<bool> {
        if self.next_stop(horizon).is_none() {
            let fault = self.reference.repeat(bench, self.target(), self.seeds, self.budget, 1)?;
            self.try_hints(bench)?;
            return Ok(fault.is_none());
        }
        match self.extend(bench, progress, horizon)? {
            // A second try might pass, and hide it.
            Some(fault) if fault.trial.outcome == Outcome::Flaky => Err(self.error(&fault)),
            fault => Ok(fault.is_none()),
        }
    }

    /// Covers `horizon` on the unwoven code. Tells whether that failed too, past the budget.
    pub(super) fn establish(&mut self, bench: &Bench, progress: &Progress, horizon: u64) -> Result<bool> {
        let fault = match self.next_stop(horizon) {
            None => self.reference.repeat(bench, self.target(), self.seeds, self.budget, 1)?,
            Some(_) => self.extend(bench, progress, horizon)?,
        };
        self.try_hints(bench)?;
        match fault {
            Some(fault) if self.seeds.position_of(fault.seed) < Some(self.budget.max(self.reference.len())) => {
                self.memory.keep_reference(&Reference::default())?;
                Err(self.error(&fault))
            }
            None => Ok(false),
            wall => {
                self.wall = wall;
                Ok(true)
            }
        }
    }

    /// Runs the seeds up to `horizon`, or up to the first that fails.
    fn extend(&mut self, bench: &Bench, progress: &Progress, horizon: u64) -> Result<Option<Fault>> {
        while let Some(end) = self.next_stop(horizon) {
            progress.stage(format_args!("Running the baseline on {}", counted(end, "seed")));
            let ledger = Control::resume(mem::take(&mut self.reference), end);
            let lanes = vec![Lane { target: self.target(), seeds: self.seeds.clone(), end, ledger }];
            let (mut fault, reference, memory) = (None, &mut self.reference, self.memory);
            schedule(bench, self.jobs, lanes, &|count| progress.ran_seeds(count), |_, control, is_finished| {
                (*reference, fault) = control.finish();
                reference.properties = bench.properties();
                if is_finished { Ok(()) } else { memory.keep_reference(reference) }
            })?;
            if fault.is_some() {
                return Ok(fault);
            }
            if let Some(fault) = self.reference.repeat(bench, self.target(), self.seeds, end, 0)? {
                return Err(self.error(&fault));
            }
            self.report()?;
            self.memory.keep_reference(&self.reference)?;
        }
        self.try_hints(bench).map(|()| None)
    }

    fn try_hints(&mut self, bench: &Bench) -> Result<()> {
        let hints = Vec::from_iter(mem::take(&mut self.untried_hints));
        let lane = |&seed| {
            let ledger = Control::resume(Reference::default(), 1);
            Lane { target: self.target(), seeds: SeedList::starting_at(seed), end: 1, ledger }
        };
        schedule(bench, self.jobs, hints.iter().map(lane).collect(), &|_| (), |lane, control, _| {
            let (run, _) = control.finish();
            self.sound_hints.extend((run.len() == 1 && !run.is_undecided(0)).then_some(hints[lane]));
            Ok(())
        })
    }

    fn target(&self) -> Target {
        Target::baseline(self.project.config.harness.timeout)
    }

    /// Fails if the baseline cannot be extended.
    pub(super) fn require_more(&self) -> Result<()> {
        self.wall.as_ref().map_or(Ok(()), |fault| Err(self.error(fault)))
    }

    /// What it did over the budget, which it must cover, and the properties that the harness declares.
    pub(super) fn report(&self) -> Result<(Baseline, Vec<Property>)> {
        let report = self.reference.report(self.budget).unwrap_or_default();
        if report.undecided > report.runs / 100 {
            let first = (0..self.budget).find(|&at| self.reference.is_undecided(at)).unwrap_or(0);
            return Err(Error::Baseline(format!(
                "error: the baseline is undecided on {} of {}, first on seed {}\n\
                 help: at most 1% may be; shorten the runs, or give the harness's checks more room",
                report.undecided,
                counted(report.runs, "seed"),
                self.seeds.at(first)
            )));
        }
        Ok((report, self.reference.properties.clone()))
    }

    fn error(&self, Fault { seed, trial }: &Fault) -> Error {
        let (fault, help) = match &trial.outcome {
            Outcome::Violation(properties) => (
                format!("violates {}", properties.join(", ")),
                "fix it, or list the seed in `skip_seeds` while it is open",
            ),
            Outcome::Crash(cause) if trial.is_stalled() => {
                (format!("crashes ({cause})"), "`timeout` and `memory` in [harness] set the limits")
            }
            Outcome::Crash(cause) => {
                (format!("crashes ({cause})"), "no mutant can be judged until the harness passes without one")
            }
            _ => (
                "is not deterministic: it is flaky".to_owned(),
                "a seed must give the same run in every process and in any order",
            ),
        };
        let mut message = format!("error: the baseline {fault} on seed {seed}\n{}", trial.detail).trim_end().to_owned();
        let log = self.project.home.join(LOGS).join("baseline.log");
        if !trial.output.trim().is_empty() && write_atomically(&log, &trial.output).is_ok() {
            message += &format!("\nnote: its output is in {}, and ends:\n{}", log.display(), tail(&trial.output, 20));
        }
        Error::Baseline(format!("{message}\nhelp: {help}"))
    }
}
