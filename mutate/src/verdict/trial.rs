//! What the processes of one seed amount to, on a harness that repeats.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::confirm::{Outcome, confirm};
use super::origin::settle;
use super::rules::{Facts, Rules};
use super::run::{Failure, Fault, Log, Probe, Role, Run, Shape, Want};
use super::selection::Chain;
use crate::matrix::is_part_of;
use crate::weave::Reason;

/// A replay keeps all other trials out, so one that takes longer than this costs more than two runs of a single test.
const WORTH_A_PICK: Duration = Duration::from_millis(15);

/// The failures of one seed that count, the one that decides first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub seed: u64,
    pub failures: Vec<Failure>,
    pub was_stopped: bool,
    /// What was printed, if this command made the run.
    #[serde(skip)]
    pub output: String,
}

impl Witness {
    /// Every violation among `failures` counts or, if there is none, every other failure.
    pub(super) fn new(run: &Run, mut failures: Vec<Failure>) -> Self {
        if failures.iter().any(Failure::is_violation) {
            failures.retain(Failure::is_violation);
        }
        failures.sort_by_key(|failure| matches!(failure.fault, Fault::Crash(_)));
        Self { seed: run.seed, failures, was_stopped: run.was_stopped, output: run.output.clone() }
    }

    pub fn first(&self) -> &Failure {
        &self.failures[0]
    }
}

/// What one seed showed.
#[derive(Clone, Debug)]
pub(super) enum Finding {
    Pass,
    Undecided,
    /// The unmutated code is undecided too.
    PassedOver,
    Flaky(Witness),
    Failure(Witness),
}

impl Finding {
    pub fn is_kill(&self) -> bool {
        matches!(self, Self::Failure(witness) if witness.first().is_violation())
    }
}

/// Why the trials of a mutant cannot go on.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    /// Weaving may be the cause of what was seen, so the mutant must be built alone.
    Woven(Reason),
    /// The unmutated code fails.
    Unsound(Box<Run>),
    /// It is a kill or a crash, and nothing tells which.
    Unclear(Box<Failure>),
}

/// How far a seed has got.
#[derive(Clone, Debug)]
pub(super) struct Progress {
    /// What it shows, if all that is still wanted bears that out.
    pub finding: Finding,
    pub wants: Vec<Want>,
}

/// One mutant on one seed.
pub(super) struct Trial<'a> {
    pub rules: &'a Rules,
    pub facts: &'a Facts,
    pub baseline: &'a Baseline,
    pub seed: u64,
    pub log: &'a Log,
}

/// What one process has shown so far.
enum Look {
    Wants(Want, Option<Witness>),
    /// It was cut short with no violation. What it wants may take its whole limit, and so comes last.
    Slow(Want, Witness),
    Passed,
    Flaky(Witness),
    Failed(Witness),
}

/// What all processes of a seed have shown so far.
#[derive(Default)]
struct Looks<'s> {
    wants: Vec<Want>,
    /// Those that are confirmed, and those that wait for it.
    kills: Vec<Witness>,
    /// None of these has been confirmed unless it was cut short.
    crashes: Vec<(&'s Shape, Witness)>,
    /// The first program that may hang, unless one is known to.
    slow: Option<(Want, Witness)>,
    flake: Option<Witness>,
}

impl Trial<'_> {
    pub fn judge(&self, chains: &[Chain]) -> Result<Progress, Halt> {
        let runs = || self.log.values().flatten();
        let is_undecided = |is_mutated| runs().any(|(role, run)| role.is_mutated() == is_mutated && run.is_undecided);
        let usual = self.baseline.seeds.get(&self.seed);
        if usual.is_some_and(|usual| usual.is_undecided) || is_undecided(false) {
            return Ok(Progress { finding: Finding::PassedOver, wants: Vec::new() });
        }
        let Looks { mut wants, kills, mut crashes, slow, mut flake } = self.look_along(chains)?;
        let (slow_want, slow_suspicion) = slow.unzip();
        if !self.rules.fails_fast || kills.is_empty() && wants.is_empty() {
            wants.extend(slow_want);
        }
        if !kills.is_empty() || !wants.is_empty() {
            let suspicion = self.kill(kills).or(slow_suspicion);
            return Ok(Progress { finding: suspicion.map_or(Finding::Pass, Finding::Failure), wants });
        }

        // Nothing objects, so one crash is worth confirming.
        crashes.sort_by_key(|(_, crash)| matches!(crash.first().fault, Fault::Crash(_)));
        for (shape, crash) in crashes {
            match self.look(shape, |_| true)? {
                Look::Wants(want, _) | Look::Slow(want, _) => {
                    return Ok(Progress { finding: Finding::Failure(crash), wants: vec![want] });
                }
                Look::Failed(it) if it.first().is_unclear() => return Err(Halt::Unclear(it.first().clone().into())),
                Look::Failed(crash) => return Ok(Progress { finding: Finding::Failure(crash), wants }),
                Look::Flaky(witness) => _ = flake.get_or_insert(witness),
                Look::Passed => {}
            }
        }
        if is_undecided(true) && usual.is_none() && runs().all(|(role, _)| role.is_mutated()) {
            wants.extend(self.log.keys().map(|shape| Want::new(self.seed, shape, Role::Control(0))));
        }
        let finding = if is_undecided(true) { Finding::Undecided } else { Finding::Pass };
        Ok(Progress { finding: flake.map_or(finding, Finding::Flaky), wants })
    }

    /// Follows each chain up to its first process that kills or wants a run.
    fn look_along<'s>(&self, chains: &'s [Chain]) -> Result<Looks<'s>, Halt> {
        let (mut looks, mut has_hung, mut stops) = (Looks::default(), false, 0);
        for chain in chains {
            let mut crashed_picks = Vec::new();
            for shape in chain {
                // After a crash among its picks, only the whole program tells what fails first.
                if stops >= self.facts.stop.stops || shape.is_pick() && crashed_picks.contains(&shape.program) {
                    continue;
                }
                // The user's command would get no further than the first program that hangs, so only that is waited for.
                let trial = self.log.get(shape).map(|runs| &runs[0].1);
                if (looks.slow.is_some() || has_hung) && !shape.is_pick() && trial.is_some_and(Run::is_only_slow) {
                    stops += 1;
                    continue;
                }
                match self.look(shape, Failure::is_violation)? {
                    Look::Wants(want, suspicion) => {
                        looks.wants.push(want);
                        looks.kills.extend(suspicion);
                        break;
                    }
                    Look::Slow(want, suspicion) => {
                        stops += 1;
                        looks.slow.get_or_insert((want, suspicion));
                    }
                    Look::Failed(kill) if kill.first().is_violation() => {
                        looks.kills.push(kill);
                        break;
                    }
                    Look::Failed(_) if shape.is_pick() => crashed_picks.push(shape.program),
                    Look::Failed(crash) => {
                        stops += u64::from(crash.was_stopped);
                        // A trial that was cut short fails only once its replay has.
                        has_hung |= crash.was_stopped && trial.is_some_and(|trial| trial.was_cut_short);
                        looks.crashes.push((shape, crash));
                    }
                    Look::Flaky(witness) => _ = looks.flake.get_or_insert(witness),
                    Look::Passed => {}
                }
            }
        }
        if has_hung {
            looks.slow = None;
        }
        Ok(looks)
    }

    /// Looks at one process. Its failure is confirmed only if it `is_worth` that, and is otherwise given as it is.
    fn look(&self, shape: &Shape, is_worth: fn(&Failure) -> bool) -> Result<Look, Halt> {
        let Some(runs) = self.log.get(shape) else {
            return Ok(Look::Wants(Want { is_brief: true, ..Want::new(self.seed, shape, Role::Trial) }, None));
        };
        let trial = &runs[0].1;
        if !trial.has_failed() {
            return Ok(Look::Passed);
        }
        // The whole program decides on a hang, so that of a pick is not worth tracing.
        if shape.is_pick() && trial.was_only_stopped() {
            return Ok(Look::Failed(Witness::new(trial, trial.failures.clone())));
        }
        let settle = |run, failures: &[Failure]| settle(self.log, shape, run, failures, self.rules.fails_fast);
        let suspicion = match settle(trial, &trial.failures) {
            Ok(failures) => Witness::new(trial, failures),
            Err(want) => return Ok(Look::Wants(want, Some(Witness::new(trial, trial.failures.clone())))),
        };
        let is_slow = trial.was_cut_short && !shape.is_pick() && !suspicion.first().is_violation();
        if !is_slow && !is_worth(suspicion.first()) {
            return Ok(Look::Failed(suspicion));
        }
        match self.quicker_shape(shape, &suspicion).map(|pick| self.look(&pick, Failure::is_violation)).transpose()? {
            Some(Look::Wants(want, _)) => return Ok(Look::Wants(want, Some(suspicion))),
            Some(Look::Failed(kill)) if kill.first().is_violation() => return Ok(Look::Failed(kill)),
            _ => {}
        }
        Ok(match confirm(runs, shape.is_pick()) {
            Outcome::Open { role, is_alone } => {
                let is_spinning = role == Role::Replay && trial.was_stopped && trial.time.busy > trial.time.waiting;
                let want =
                    Want { is_alone, is_brief: shape.is_pick(), is_spinning, ..Want::new(self.seed, shape, role) };
                if is_slow { Look::Slow(want, suspicion) } else { Look::Wants(want, Some(suspicion)) }
            }
            Outcome::Passed => Look::Passed,
            Outcome::Flaky(run) => Look::Flaky(Witness::new(run, run.failures.clone())),
            // The shape is ours, so the user's own decides.
            Outcome::Unsound(_) if shape.is_pick() => Look::Passed,
            Outcome::Unsound(control) => return Err(Halt::Unsound(control.clone().into())),
            Outcome::Failed(_, replay) if self.may_be_weaving(replay) => return Err(Halt::Woven(Reason::FailsWoven)),
            Outcome::Failed(failures, replay) => match settle(replay, &failures) {
                Ok(failures) => Look::Failed(Witness::new(replay, failures)),
                Err(want) => Look::Wants(want, Some(suspicion)),
            },
        })
    }

    /// The one test by which to confirm a `kill`, where the others of its process would take long.
    fn quicker_shape(&self, shape: &Shape, kill: &Witness) -> Option<Shape> {
        let program = &self.baseline.programs[shape.program?];
        // Where each test's time is known, the quick ones have been picked already.
        let time = if shape.is_pick() { self.log[shape][0].1.time.total() } else { program.elapsed };
        let pays = kill.was_stopped || time > WORTH_A_PICK;
        let may_pick = self.rules.fails_fast && !self.rules.is_exhaustive && program.can_pick && shape.tests.len() != 1;
        let test = self.named(kill).test.clone()?;
        (pays && may_pick && kill.first().is_violation()).then(|| shape.picking([test]))
    }

    fn may_be_weaving(&self, replay: &Run) -> bool {
        let is_overflow = replay.overflowed && !self.rules.is_impatient;
        self.facts.is_woven && (replay.probe == Probe::Silent || is_overflow)
    }

    /// Joins the kills of several processes. A trial that fails fast names one test, and the same as before if it can.
    fn kill(&self, kills: Vec<Witness>) -> Option<Witness> {
        let mut kill = kills.into_iter().reduce(|mut all, next| {
            all.failures.extend(next.failures);
            all
        })?;
        if self.rules.fails_fast && kill.first().test.is_some() {
            kill.failures = vec![self.named(&kill).clone()];
        }
        Some(kill)
    }

    fn named<'w>(&self, kill: &'w Witness) -> &'w Failure {
        let is_killer = |failure: &&Failure| {
            self.facts.killer.as_deref().zip(failure.property()).is_some_and(|(old, new)| is_part_of(new, old))
        };
        kill.failures.iter().find(is_killer).unwrap_or(kill.first())
    }
}
