//! Adds up what a mutant's seeds showed, and says when there have been enough.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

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
}

impl Tally {
    pub fn has_stopped(&self, stop: Stop) -> bool {
        self.unbuildable.is_some()
            || self.kills >= stop.kills
            || self.crashes >= stop.crashes
            || self.stops >= stop.stops
    }

    /// The failure that the verdict rests on.
    pub fn witness(&self) -> Option<&Witness> {
        let (kill, crash) = (self.first_kill.as_ref(), self.first_crash.as_ref());
        kill.map(|(witness, _)| witness).or(crash.map(|(witness, _)| witness)).or(self.first_flake.as_ref())
    }

    /// Notes that the mutant does not build, which the control must then do.
    pub fn refuse(&mut self, log: String) {
        (self.unbuildable, self.awaits_control) = (Some(log), true);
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
        let witness =
            |it: &Failure| Witness { seed: trial.seed, message: it.message.clone(), output: trial.output.clone() };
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
