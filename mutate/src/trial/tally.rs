//! Adds up a mutant's trials, and gives its verdict.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::schedule::Ledger;
use super::{Outcome, Reference, Trial};
use crate::matrix::{Cause, Row, Verdict};

/// After this many kills that each repeated in a process of its own, later ones are replayed a batch at a time.
const KILLS_TO_CONVINCE: u64 = 25;

/// An impatient search gives a mutant up once it has taken this much longer than the baseline's slowest seed would.
const PATIENCE: Duration = Duration::from_secs(2);

/// When the search of a mutant ends before its budget does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub(crate) kills: u64,
    crashes: u64,
    /// Runs that had to be stopped, each of which costs the whole time limit or memory cap.
    stalls: u64,
    is_impatient: bool,
}

impl Stop {
    /// `kills` is `None` for the whole budget.
    pub(crate) fn new(kills: Option<u64>, impatient: bool) -> Self {
        let (crashes, stalls) = if impatient { (5, 1) } else { (kills.map_or(u64::MAX, |_| 100), 3) };
        Self { kills: kills.unwrap_or(u64::MAX), crashes, stalls, is_impatient: impatient }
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

/// The first failure of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub(crate) seed: u64,
    pub(crate) detail: String,
}

/// A mutant's trials over a prefix of the seeds. Its size does not grow with them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) runs: u64,
    pub(crate) kills: u64,
    crashes: u64,
    stalls: u64,
    undecided: u64,
    /// Seeds that were not run, since the baseline left them undecided.
    passed_over: u64,
    pub(crate) flaky: u64,
    properties: BTreeMap<String, u64>,
    first_kill: Option<(Witness, String)>,
    first_crash: Option<(Witness, Cause)>,
    first_flake: Option<Witness>,
    /// Runs with a digest to compare with the baseline's, and those of them in which it differed.
    compared: u64,
    changed: u64,
    /// A running hash of the digests.
    behaviour: Option<u64>,
    pub(crate) reach: Reach,
}

impl Tally {
    pub(crate) fn has_stopped(&self, stop: Stop) -> bool {
        self.kills >= stop.kills || self.crashes >= stop.crashes || self.stalls >= stop.stalls
    }

    /// The failure that the verdict rests on.
    pub(crate) fn witness(&self) -> Option<&Witness> {
        let (kill, crash) = (self.first_kill.as_ref(), self.first_crash.as_ref());
        kill.map(|(witness, _)| witness).or(crash.map(|(witness, _)| witness)).or(self.first_flake.as_ref())
    }

    pub(crate) fn behaviour(&self) -> Option<String> {
        self.behaviour.map(|hash| format!("{hash:016x}"))
    }

    /// The verdict and the counts, in a row with no declaration.
    pub(crate) fn row(&self) -> Row {
        let (verdict, cause, seed) = match (&self.first_kill, &self.first_crash) {
            (Some((kill, _)), _) => (Verdict::Killed, None, Some(kill.seed)),
            (None, Some((crash, cause))) => (Verdict::Crashed, Some(*cause), Some(crash.seed)),
            (None, None) => (Verdict::Survived, self.why_it_survived(), None),
        };
        Row {
            verdict,
            cause,
            seed,
            property: self.first_kill.as_ref().map(|(_, property)| property.clone()),
            runs: self.runs,
            kills: self.kills,
            crashes: self.crashes,
            undecided: self.undecided + self.passed_over,
            flaky: self.flaky,
            properties: self.properties.clone(),
            ..Row::default()
        }
    }

    fn why_it_survived(&self) -> Option<Cause> {
        match self.reach {
            _ if self.runs == 0 => None,
            _ if self.flaky > 0 => Some(Cause::Flaky),
            _ if self.undecided > 0 || self.passed_over == self.runs => Some(Cause::Undecided),
            _ if self.changed > 0 => Some(Cause::Unnoticed),
            Reach::Never => Some(Cause::Unreached),
            Reach::Unknown => None,
            Reach::Reached if self.compared + self.passed_over == self.runs => Some(Cause::NoEffect),
            Reach::Reached => Some(Cause::Reached),
        }
    }
}

/// The search for one mutant's kills.
pub(crate) struct Hunt<'a> {
    pub(crate) tally: Tally,
    /// What the tally's witness printed, if it was found in this search.
    pub(crate) output: Option<String>,
    /// A run overflowed its stack in a woven build, so the tally cannot be trusted.
    pub(crate) blames_weaving: bool,
    reference: &'a Reference,
    stop: Stop,
    is_woven: bool,
    /// By how much its seeds have outlasted the baseline's slowest.
    overtime: Duration,
}

impl<'a> Hunt<'a> {
    pub(crate) fn new(tally: Tally, reference: &'a Reference, stop: Stop, is_woven: bool) -> Self {
        Self { tally, output: None, blames_weaving: false, reference, stop, is_woven, overtime: Duration::ZERO }
    }
}

impl Ledger for Hunt<'_> {
    fn runs(&self) -> u64 {
        self.tally.runs
    }

    fn appetite(&self) -> u64 {
        let Tally { runs, kills, crashes, .. } = self.tally;
        if self.blames_weaving || self.tally.has_stopped(self.stop) {
            return 0;
        }
        let at_this_rate = |seen: u64, limit: u64| (limit - seen).saturating_mul(runs + 1) / (seen + 1);
        at_this_rate(kills, self.stop.kills).min(at_this_rate(crashes, self.stop.crashes)).max(1)
    }

    fn passes_over(&self, position: u64) -> bool {
        self.reference.is_undecided(position)
    }

    fn is_convinced(&self) -> bool {
        self.tally.kills >= KILLS_TO_CONVINCE && self.tally.flaky == 0
    }

    fn record(&mut self, seed: u64, trial: Trial) {
        let tally = &mut self.tally;
        let position = tally.runs;
        tally.runs += 1;
        self.overtime += trial.elapsed.saturating_sub(self.reference.slowest);
        tally.stalls += u64::from(trial.stalled || self.stop.is_impatient && self.overtime > PATIENCE);
        // A survey only counts its crashes, and none is worth a build.
        self.blames_weaving |= self.is_woven && trial.overflowed && !self.stop.is_impatient;
        if let Some(digest) = trial.digest {
            tally.behaviour =
                Some((tally.behaviour.unwrap_or(0).rotate_left(5) ^ digest).wrapping_mul(0x0100_0000_01b3));
        }
        if let Some((digest, usual)) = trial.digest.zip(self.reference.digest(position)) {
            tally.compared += 1;
            tally.changed += u64::from(digest != usual);
        }
        let witness = Witness { seed, detail: trial.detail };
        match trial.outcome {
            Outcome::Pass => return,
            Outcome::Undecided if self.reference.is_undecided(position) => return tally.passed_over += 1,
            Outcome::Undecided => return tally.undecided += 1,
            Outcome::Violation(properties) => {
                tally.kills += 1;
                tally.first_kill.get_or_insert_with(|| (witness, properties[0].clone()));
                properties.into_iter().for_each(|property| *tally.properties.entry(property).or_default() += 1);
            }
            Outcome::Crash(cause) => {
                tally.crashes += 1;
                tally.first_crash.get_or_insert((witness, cause));
            }
            Outcome::Flaky => {
                tally.flaky += 1;
                tally.first_flake.get_or_insert(witness);
            }
        }
        if tally.witness().is_some_and(|witness| witness.seed == seed) {
            self.output = Some(trial.output);
        }
    }
}
