//! All that has been seen of one mutant, and the step that follows from it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::baseline::Baseline;
use super::confirm::disturbance;
use super::origin::{as_crash, first_fault};
use super::rules::{Facts, Rules};
use super::run::{Failure, Log, Probe, Role, Run, Shape, Want};
use super::selection::chains;
use super::sets::{Sets, Visit};
use super::tally::{Reach, Tally};
use super::trial::{Finding, Halt, Progress, Trial};
use crate::weave::Reason;

/// The most seeds that wait for an earlier one to be confirmed, and the bytes of output that a trial keeps meanwhile.
const OPEN_SEEDS: u64 = 2048;
const KEPT_OUTPUT: usize = 8 << 10;
/// After so many kills, or crashes, that each repeated in a process of its own, a worker's later ones are confirmed together.
const CONVINCING: u64 = 25;
/// An impatient search gives a mutant up once its seeds have used this much more time than the baseline's.
const PATIENCE: Duration = Duration::from_secs(2);

/// What to do next for a mutant.
#[derive(Debug)]
pub(crate) enum Step {
    /// Build it alone.
    Build,
    /// Build the unmutated code in its place.
    BuildControl,
    /// Make these runs, in any order. If `batch` is given, a worker may take several, and stop at that many failures.
    Run {
        wants: Vec<Want>,
        batch: Option<u64>,
    },
    Halt(Halt),
    Done,
}

/// What came of a build.
#[derive(Clone, Debug)]
pub(crate) enum Build {
    /// `unread` says why the mutant's text may not be in it. A diff to a manifest may give it other programs.
    Done {
        unread: Option<String>,
        has_usual_programs: bool,
    },
    Failed {
        log: String,
        names_errors: bool,
    },
    /// The compiler has found fault with the mutant's own line, as no outage could. The shared build is its control.
    Rejected {
        log: String,
    },
    /// The unmutated code was built in its place.
    Control,
}

/// The evidence on one mutant. It only grows: a seed that is settled moves into the tally, and nothing is taken back.
pub(crate) struct Evidence<'a> {
    rules: &'a Rules,
    baseline: &'a Baseline,
    facts: Facts,
    builds: Vec<Build>,
    /// The seeds that have runs and are not yet in a tally.
    open: BTreeMap<u64, Seed>,
    /// The same, if the harness does not repeat.
    sets: Sets,
    halt: Option<Halt>,
    /// The hint, until it has been tried.
    hint: Option<u64>,
    overtime: Duration,
    pub tally: Tally,
    /// The kill that the hint gave.
    pub hinted: Option<Tally>,
    /// A failure which shows that processes disturb each other.
    pub disturbance: Option<Failure>,
    /// A control that fails on a seed past those that are promised.
    pub unsound: Option<Run>,
}

#[derive(Default)]
struct Seed {
    log: Log,
    progress: Option<Result<Progress, Halt>>,
}

impl<'a> Evidence<'a> {
    /// Goes on from a `tally` that is remembered, or empty.
    pub fn new(rules: &'a Rules, baseline: &'a Baseline, facts: Facts, mut tally: Tally) -> Self {
        tally.reach = tally.reach.max(facts.reach);
        let mut evidence = Self {
            rules,
            baseline,
            builds: Vec::new(),
            open: BTreeMap::new(),
            sets: Sets::default(),
            halt: None,
            hint: facts.hint,
            overtime: Duration::ZERO,
            facts,
            tally,
            hinted: None,
            disturbance: None,
            unsound: None,
        };
        evidence.advance();
        evidence
    }

    /// The next step, with about `width` runs if there are that many to make. A seed that is sampled from now on gets
    /// so many `controls`.
    pub fn next(&self, width: usize, controls: usize) -> Step {
        match (&self.halt, &self.builds[..]) {
            (Some(halt), _) => return Step::Halt(halt.clone()),
            _ if self.tally.unbuildable.is_some() => return Step::Done,
            (_, [.., Build::Failed { .. }]) => return Step::BuildControl,
            (_, [] | [.., Build::Control]) if !self.facts.is_woven => return Step::Build,
            _ if self.is_complete() => return Step::Done,
            _ if self.rules.is_sampled => return Step::Run { wants: self.samples(width, controls), batch: None },
            _ => {}
        }
        let (mut wants, mut presumed, stop) = (Vec::new(), self.tally.counts, self.facts.stop);
        let mut killing = BTreeSet::new();
        for seed in self.coming_seeds() {
            if let Ok(progress) = &*self.progress(seed) {
                wants.extend(progress.wants.iter().cloned());
                presumed.add(&progress.finding);
                killing.extend(progress.finding.is_kill().then_some(seed));
            }
            if wants.len() >= width || presumed.are_enough(stop) {
                break;
            }
        }
        let role = wants.iter().map(|want| want.role).min();
        wants.retain(|want| Some(want.role) == role);
        if role == Some(Role::Trial) {
            return Step::Run { wants, batch: Some(stop.kills.saturating_sub(presumed.kills).max(1)) };
        }
        let counts = self.tally.counts;
        let is_steady = counts.flaky == 0 && self.tally.behaviour.is_some();
        let is_convincing = |want: &&Want| {
            let alike = if killing.contains(&want.seed) { counts.kills } else { counts.kills + counts.crashes };
            is_steady && alike >= CONVINCING
        };
        // In reverse, so that no seed follows the one that it followed in its trial.
        let together: Vec<_> = wants.iter().rev().filter(is_convincing).cloned().collect();
        if !together.is_empty() {
            return Step::Run { wants: together, batch: Some(u64::MAX) };
        }
        wants.truncate(CONVINCING as usize);
        Step::Run { wants, batch: None }
    }

    pub fn add_build(&mut self, build: Build) {
        // A control is built for its runs too, and is news only after a failure.
        if matches!(build, Build::Control) && !matches!(self.builds.last(), Some(Build::Failed { .. })) {
            return;
        }
        self.builds.push(build);
        match &self.builds[..] {
            // Seeds that have run know better.
            [.., Build::Done { unread, .. }] if self.facts.budget > 0 && self.tally.counts.runs == 0 => {
                self.tally.unread.clone_from(unread);
            }
            // A build that fails without naming an error may have met an outage, so it must fail on both sides of the control.
            [.., Build::Rejected { log }]
            | [.., Build::Failed { log, names_errors: true }, Build::Control]
            | [.., Build::Control, Build::Failed { log, .. }] => self.tally.unbuildable = Some(log.clone()),
            _ => {}
        }
        self.advance();
    }

    /// Adds the `run` that was made for `want`. A sampled seed keeps the number of `controls` that it began with.
    pub fn add(&mut self, want: &Want, run: Run, controls: usize) {
        if run.probe == Probe::Unswitched && self.facts.is_woven {
            self.tally.reach = Reach::Reached;
            self.halt = Some(Halt::Woven(Reason::RunsUnswitched));
        }
        if self.rules.is_sampled {
            self.sets.add(want, run, controls);
        } else {
            self.add_to_seed(want, run);
        }
        self.advance();
    }

    fn add_to_seed(&mut self, want: &Want, mut run: Run) {
        let has_had_its_time = run.time.exceeds(self.baseline.limit(&want.shape, self.rules.timeout));
        run.was_cut_short = want.is_brief && run.was_stopped && !has_had_its_time;
        if want.role == Role::Trial {
            run.output.drain(..run.output.ceil_char_boundary(run.output.len().saturating_sub(KEPT_OUTPUT)));
        }
        let seed = self.open.entry(run.seed).or_default();
        let runs = seed.log.entry(want.shape.clone()).or_default();
        runs.push((want.role, run));
        self.disturbance = self.disturbance.take().or(disturbance(runs).cloned());
        seed.progress = None;
        let progress = self.progress(want.seed).into_owned();
        self.open.entry(want.seed).or_default().progress = Some(progress);
    }

    fn is_complete(&self) -> bool {
        let is_hint_enough = self.hinted.is_some() && self.facts.stop.kills == 1;
        let is_given_up = self.rules.is_impatient && self.overtime > PATIENCE;
        is_hint_enough
            || is_given_up
            || self.hint.is_none() && self.has_had_its_seeds() && self.sets.revisits.is_empty()
    }

    fn has_had_its_seeds(&self) -> bool {
        self.tally.is_complete(self.facts.budget, self.facts.stop)
    }

    /// The hint by itself, and after it the seeds that are not yet in the tally.
    fn coming_seeds(&self) -> impl Iterator<Item = u64> {
        let start = self.tally.counts.runs;
        let end = if self.hint.is_some() { 0 } else { self.tally.allowance(self.facts.budget).min(start + OPEN_SEEDS) };
        self.hint.into_iter().chain((start..end).map(|position| self.rules.seeds.at(position)))
    }

    /// Revisits are planned only once the mutant has had its seeds.
    fn coming_visits(&self) -> impl Iterator<Item = Visit> {
        let first_visits = self.coming_seeds().map(|seed| Visit { seed, revisit: 0 });
        self.sets.revisits.iter().copied().chain(first_visits.take_while(|_| self.sets.revisits.is_empty()))
    }

    fn progress(&self, seed: u64) -> Cow<'_, Result<Progress, Halt>> {
        let (open, no_runs) = (self.open.get(&seed), Log::new());
        if let Some(progress) = open.and_then(|open| open.progress.as_ref()) {
            return Cow::Borrowed(progress);
        }
        let Self { rules, baseline, facts, .. } = self;
        let chains = if self.builds.iter().any(|it| matches!(it, Build::Done { has_usual_programs: false, .. })) {
            vec![vec![Shape::default()]]
        } else {
            chains(rules, baseline, facts, seed, seed == rules.seeds.at(0) || Some(seed) == facts.hint)
        };
        let log = open.map_or(&no_runs, |open| &open.log);
        Cow::Owned(Trial { rules, facts, baseline, seed, log }.judge(&chains))
    }

    /// Moves the seeds that are settled into the tally, in their order, so that the order of the runs changes nothing.
    fn advance(&mut self) {
        while self.halt.is_none() && !self.is_complete() && (self.facts.is_woven || !self.builds.is_empty()) {
            let Some(visit @ Visit { seed, .. }) = self.coming_visits().next() else { return };
            let settled = if self.rules.is_sampled { self.settle_sample(visit) } else { self.settle(seed) };
            match settled {
                Ok(true) => {}
                Ok(false) => return,
                // The unmutated code need not pass a seed outside the budget.
                Err(Halt::Unsound(_)) if self.hint.is_some() => self.hint = None,
                Err(Halt::Unsound(run))
                    if self.tally.counts.runs >= self.facts.promised && !self.tally.counts.is_outage() =>
                {
                    self.open.remove(&seed);
                    self.tally.add(Finding::PassedOver);
                    self.unsound = Some(*run);
                }
                Err(halt) => self.halt = Some(halt),
            }
        }
    }

    /// Tells whether `seed` was ready.
    fn settle(&mut self, seed: u64) -> Result<bool, Halt> {
        let Progress { finding, wants } = self.progress(seed).into_owned()?;
        if !wants.is_empty() {
            return Ok(false);
        }
        if self.hint.take().is_some() {
            let mut hinted = Tally::default();
            hinted.add(finding);
            self.hinted = hinted.is_killed().then_some(hinted);
            return Ok(true);
        }
        let log = self.open.remove(&seed).unwrap_or_default().log;
        let runs: Vec<_> = log.values().flatten().filter(|(role, _)| role.is_mutated()).map(|(_, run)| run).collect();
        runs.iter().for_each(|run| self.note_signs(run));
        let has_fired =
            |runs: &[(Role, Run)]| runs.iter().any(|(role, run)| role.is_mutated() && run.probe == Probe::Fired);
        self.tally
            .programs
            .extend(log.iter().filter(|(_, runs)| has_fired(runs)).filter_map(|(shape, _)| shape.program));
        let reaching = self.baseline.reaching(self.facts.id, seed);
        if !reaching.is_empty() {
            self.tally.reach = Reach::Reached;
            self.tally.programs.extend(reaching);
        } else if !self.facts.is_woven && !self.baseline.hits.contains_key(&seed) {
            self.tally.reach = self.tally.reach.max(Reach::Unknown);
        }
        let usual = self.baseline.seeds.get(&seed).and_then(|usual| usual.digest);
        if let Some(digest) = runs.iter().min_by_key(|run| run.was_cut_short).map_or(usual, |run| run.digest)
            && !matches!(finding, Finding::PassedOver)
        {
            self.tally.add_digest(seed, digest, usual);
        }
        self.tally.add(finding);
        let usual = self.baseline.time(&Shape::default()).total();
        self.overtime += runs.iter().map(|run| run.time.total().saturating_sub(usual)).sum::<Duration>();
        Ok(true)
    }

    /// Notes what shows that the mutant was in what ran.
    fn note_signs(&mut self, run: &Run) {
        if run.probe == Probe::Fired {
            self.tally.reach = Reach::Reached;
        }
        self.tally.unread.take_if(|_| run.has_read);
    }

    /// The runs that the coming visits still lack, if the harness does not repeat.
    fn samples(&self, width: usize, controls: usize) -> Vec<Want> {
        let lacking = self.coming_visits().map(|visit| self.sets.wants(visit, controls));
        lacking.filter(|wants| !wants.is_empty()).take(width).flatten().collect()
    }

    /// Tells whether `visit` was ready.
    fn settle_sample(&mut self, visit: Visit) -> Result<bool, Halt> {
        let Some(runs) = self.sets.take(visit) else { return Ok(false) };
        let settle = |mut run: Run| {
            // A process that died took with it what its failed tests had printed.
            let has_died = run.failures.iter().any(|failure| failure.test.is_none() && failure.cause().is_some());
            let failures = run.failures.into_iter().map(|failure| first_fault(failure, &self.baseline.panics));
            run.failures = failures.map(|failure| if has_died { as_crash(failure) } else { failure }).collect();
            run
        };
        let mut runs: Vec<_> = runs.into_iter().map(settle).collect();
        let mut trial = runs.remove(0);
        if self.facts.is_woven && trial.overflowed {
            return Err(Halt::Woven(Reason::FailsWoven));
        }
        // A mutant whose code did not run has broken nothing.
        trial.failures.retain(|_| trial.probe != Probe::Silent);
        if let Some(unclear) = trial.failures.iter().find(|it| it.is_unclear()).filter(|_| trial.broken().is_empty()) {
            return Err(Halt::Unclear(unclear.clone().into()));
        }
        if !self.facts.is_woven {
            self.tally.reach = self.tally.reach.max(Reach::Unknown);
        }
        self.note_signs(&trial);
        self.tally.compare(&trial, &runs, visit.revisit > 0);
        if self.has_had_its_seeds() {
            self.sets.plan_revisits(&self.tally.suspects(self.facts.budget));
        }
        Ok(true)
    }
}
