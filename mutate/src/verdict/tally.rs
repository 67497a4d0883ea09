//! Adds up what a mutant's seeds showed, and says when there have been enough.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::finding::Finding;
use super::trial::{Failure, Fault, Trial};
use crate::matrix::Cause;

/// An impatient search gives a mutant up once its seeds have taken this much longer than the baseline's.
const PATIENCE: Duration = Duration::from_secs(2);

/// When the search of a mutant ends before its budget does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub kills: u64,
    crashes: u64,
    /// Runs that had to be stopped, each of which costs the whole time limit or memory cap.
    pub stops: u64,
    pub is_impatient: bool,
}

impl Stop {
    /// For a harness that does not repeat, whose trials are slow and whose crashes must have outnumbered the control's.
    pub fn sampling(self) -> Self {
        Self { crashes: if self.kills == u64::MAX { self.crashes } else { self.crashes.min(8) }, ..self }
    }

    /// `kills` is `None` for the whole budget.
    pub fn new(kills: Option<u64>, is_impatient: bool) -> Self {
        let (crashes, stops) = if is_impatient { (5, 1) } else { (kills.map_or(u64::MAX, |_| 100), 3) };
        Self { kills: kills.unwrap_or(u64::MAX), crashes, stops, is_impatient }
    }
}

/// What the probes say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Reach {
    #[default]
    Never,
    /// No probe fired, but some of the mutated code has none.
    Unknown,
    Reached,
}

/// What the baseline did on one seed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Unmutated {
    pub digest: Option<u64>,
    pub is_undecided: bool,
    /// Whether it got to the mutant's site.
    pub reach: Reach,
    /// The longest that any of its seeds took.
    pub slowest: Duration,
}

/// The first failure of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub seed: u64,
    pub message: String,
    /// What the run printed, if it was made by this command.
    #[serde(skip)]
    pub output: String,
}

impl Witness {
    fn of(trial: &Trial, failure: &Failure) -> Self {
        Self { seed: trial.seed, message: failure.message.clone(), output: trial.output.clone() }
    }
}

/// All that is known of a mutant, over a prefix of the seeds. Its size does not grow with them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub runs: u64,
    pub kills: u64,
    pub crashes: u64,
    stops: u64,
    pub undecided: u64,
    /// Seeds that were not run, since the baseline left them undecided.
    pub passed_over: u64,
    pub flaky: u64,
    pub properties: BTreeMap<String, u64>,
    pub first_kill: Option<(Witness, String)>,
    pub first_crash: Option<(Witness, Cause)>,
    first_flake: Option<Witness>,
    /// Runs with a digest to compare with the baseline's, and those of them in which it differed.
    pub compared: u64,
    pub changed: u64,
    pub first_changed: Option<u64>,
    /// A running hash of the digests.
    pub behaviour: Option<u64>,
    pub reach: Reach,
    /// Why it does not build.
    pub unbuildable: Option<String>,
    /// Why its text may not have been in what ran.
    pub missing: Option<String>,
    /// It has failed, and the control is yet to pass.
    #[serde(skip)]
    pub awaits_control: bool,
    #[serde(skip)]
    overtime: Duration,
    /// With a harness that does not repeat: how its trials compare with the control's.
    #[serde(skip)]
    pub comparison: Option<Comparison>,
    /// There too: the first violation of each property, since the very first may be no fault of the mutant's.
    #[serde(skip)]
    first_violations: BTreeMap<String, Witness>,
}

impl Tally {
    pub fn has_stopped(&self, stop: Stop) -> bool {
        let has_crashed_enough = self.crashes >= stop.crashes || self.stops >= stop.stops;
        self.unbuildable.is_some()
            || self.is_killed() && self.kills >= stop.kills
            || has_crashed_enough && self.comparison.as_ref().is_none_or(Comparison::has_crashed)
    }

    pub fn is_killed(&self) -> bool {
        self.first_kill.is_some() && self.comparison.as_ref().is_none_or(Comparison::is_killed)
    }

    pub fn has_crashed(&self) -> bool {
        self.first_crash.is_some() && self.comparison.as_ref().is_none_or(Comparison::has_crashed)
    }

    /// How many seeds a mutant with this `budget` runs.
    pub fn allowance(&self, budget: u64) -> u64 {
        self.comparison.as_ref().map_or(budget, |comparison| comparison.allowance(budget))
    }

    /// For each property that the mutant is to blame for, the runs that broke it.
    pub fn falsified(&self) -> BTreeMap<String, u64> {
        let Some(comparison) = &self.comparison else { return self.properties.clone() };
        let is_to_blame = |name: &String| {
            self.first_kill.as_ref().is_some_and(|(_, clearest)| clearest == name) || comparison.is_to_blame_for(name)
        };
        let properties = self.properties.iter().filter(|(name, _)| self.is_killed() && is_to_blame(name));
        properties.map(|(name, runs)| (name.clone(), *runs)).collect()
    }

    /// The failure that the verdict rests on.
    pub fn witness(&self) -> Option<&Witness> {
        let kill = self.first_kill.as_ref().filter(|_| self.is_killed());
        let crash = self.first_crash.as_ref().filter(|_| self.has_crashed());
        kill.map(|(witness, _)| witness).or(crash.map(|(witness, _)| witness)).or(self.first_flake.as_ref())
    }

    /// Notes that the mutant does not build, which the control must then do.
    pub fn refuse(&mut self, log: String) {
        (self.unbuildable, self.awaits_control) = (Some(log), true);
    }

    /// Adds the next trial on a harness that does not repeat, with the `controls` that were matched with it.
    pub fn compare(&mut self, mut trial: Trial, controls: &[Trial], stop: Stop) {
        // A mutant whose code did not run has broken nothing.
        trial.failures.retain(|_| trial.probe_fired != Some(false));
        (trial.digest, trial.elapsed) = (None, Duration::ZERO);
        let reach = if trial.probe_fired.is_some() { Reach::Never } else { Reach::Unknown };
        let finding = if trial.has_failed() { Finding::of(&trial.deciding()) } else { Finding::passed(&trial) };
        self.record(finding, &trial, Unmutated { is_undecided: true, reach, ..Unmutated::default() }, stop);
        self.awaits_control = false;
        for failure in &trial.failures {
            if let Fault::Violation(property) = &failure.fault {
                self.first_violations.entry(property.clone()).or_insert_with(|| Witness::of(&trial, failure));
            }
        }
        let comparison = self.comparison.get_or_insert_default();
        comparison.add(&trial, controls);
        let clearest = self.first_kill.as_ref().map(|(_, earliest)| comparison.clearest(earliest));
        if let Some((property, witness)) = clearest.and_then(|name| self.first_violations.get_key_value(name)) {
            self.first_kill = Some((witness.clone(), property.clone()));
        }
    }

    /// Adds the next seed: what it showed, the run that showed it, and what the baseline did.
    pub fn record(&mut self, finding: Finding, trial: &Trial, unmutated: Unmutated, stop: Stop) {
        self.runs += 1;
        self.awaits_control |= !finding.failures().is_empty();
        self.reach = self.reach.max(if trial.probe_fired == Some(true) { Reach::Reached } else { unmutated.reach });
        self.overtime += trial.elapsed.saturating_sub(unmutated.slowest);
        let was_stopped = !finding.failures().is_empty() && trial.stops() > 0;
        self.stops += u64::from(was_stopped || stop.is_impatient && self.overtime > PATIENCE);
        if let Some(digest) = trial.digest {
            self.behaviour = Some((self.behaviour.unwrap_or(0).rotate_left(5) ^ digest).wrapping_mul(0x0100_0000_01b3));
        }
        if let Some((digest, usual)) = trial.digest.zip(unmutated.digest) {
            self.compared += 1;
            self.changed += u64::from(digest != usual);
            self.first_changed = self.first_changed.or((digest != usual).then_some(trial.seed));
        }
        let witness = |failure: &Failure| Witness::of(trial, failure);
        match finding {
            Finding::Undecided if unmutated.is_undecided => self.passed_over += 1,
            Finding::Undecided => self.undecided += 1,
            Finding::Kill(failures) => {
                self.kills += 1;
                let mut properties = Vec::new();
                for failure in &failures {
                    if let Fault::Violation(property) = &failure.fault
                        && !properties.contains(&property)
                    {
                        properties.push(property);
                        *self.properties.entry(property.clone()).or_default() += 1;
                        self.first_kill.get_or_insert_with(|| (witness(failure), property.clone()));
                    }
                }
            }
            Finding::Crash(failure, cause) => {
                self.crashes += 1;
                self.first_crash.get_or_insert_with(|| (witness(&failure), cause));
            }
            Finding::Flaky(failure) => {
                self.flaky += 1;
                self.first_flake.get_or_insert_with(|| witness(&failure));
            }
            Finding::Unbuildable(failure) => self.refuse(failure.message),
            // The last two end a search before they are counted.
            Finding::Pass | Finding::Unclear(_) | Finding::Woven => {}
        }
    }
}
