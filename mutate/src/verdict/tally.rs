//! Adds up what a mutant's seeds showed, says when there have been enough, and gives the verdict.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::comparison::Comparison;
use super::rules::Stop;
use super::run::{Failure, Fault, Run};
use super::trial::{Finding, Witness};
use crate::matrix::{Cause, Confidence, Rate, Row, TOLERATED_MISS, Verdict};

/// A tally names so many of the seeds whose runs changed.
const CHANGED_SEEDS: u64 = 200;

/// What the probes say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Reach {
    #[default]
    Never,
    /// No probe fired, but some of the mutated code has none that is known to work.
    Unknown,
    Reached,
}

/// How many seeds showed what.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    pub runs: u64,
    pub kills: u64,
    pub crashes: u64,
    stops: u64,
    undecided: u64,
    passed_over: u64,
    pub flaky: u64,
}

impl Counts {
    pub(super) fn add(&mut self, finding: &Finding) {
        self.runs += 1;
        match finding {
            Finding::Pass => {}
            Finding::Undecided => self.undecided += 1,
            Finding::PassedOver => self.passed_over += 1,
            Finding::Flaky(_) => self.flaky += 1,
            Finding::Failure(witness) => {
                self.stops += u64::from(witness.was_stopped);
                *if witness.first().is_violation() { &mut self.kills } else { &mut self.crashes } += 1;
            }
        }
    }

    pub(super) fn are_enough(self, stop: Stop) -> bool {
        self.is_killed_enough(stop) || self.has_crashed_enough(stop)
    }

    fn is_killed_enough(self, stop: Stop) -> bool {
        self.kills >= stop.kills || self.kills > 0 && self.runs >= stop.seeds
    }

    /// Whether so many seeds could show nothing that the unmutated code must be down.
    pub(super) fn is_outage(self) -> bool {
        self.passed_over > 3 + self.runs / 50
    }

    fn has_crashed_enough(self, stop: Stop) -> bool {
        self.crashes >= stop.crashes || self.stops >= stop.stops
    }
}

/// All that is confirmed of a mutant, over a prefix of the seeds. Its size does not grow with them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub counts: Counts,
    properties: BTreeMap<String, u64>,
    first_kill: Option<Witness>,
    pub first_crash: Option<Witness>,
    first_flake: Option<Witness>,
    /// Runs with a digest to compare with the baseline's, and those of them in which it differed.
    pub compared: u64,
    pub changed: u64,
    /// The first seeds of those.
    pub changed_seeds: Vec<u64>,
    /// A running hash of the digests.
    pub behaviour: Option<u64>,
    pub reach: Reach,
    /// The programs that were seen to reach it.
    pub programs: BTreeSet<usize>,
    /// Why it does not build.
    pub unbuildable: Option<String>,
    /// Why its text may not have been in what ran.
    pub unread: Option<String>,
    /// With a harness that does not repeat: how its trials compare with the control's.
    #[serde(skip)]
    comparison: Option<Comparison>,
    /// There too: the first violation of each property, since the very first may be no fault of the mutant's.
    #[serde(skip)]
    first_violations: BTreeMap<String, Witness>,
}

impl Tally {
    /// Adds what the next seed showed.
    pub(super) fn add(&mut self, finding: Finding) {
        self.counts.add(&finding);
        match finding {
            Finding::Failure(witness) if witness.first().fault == Fault::Unbuildable => {
                self.unbuildable = Some(witness.first().message.clone());
            }
            Finding::Failure(witness) if witness.first().is_violation() => {
                for property in BTreeSet::from_iter(witness.failures.iter().filter_map(Failure::property)) {
                    *self.properties.entry(property.to_owned()).or_default() += 1;
                }
                self.first_kill.get_or_insert(witness);
            }
            Finding::Failure(witness) => _ = self.first_crash.get_or_insert(witness),
            Finding::Flaky(witness) => _ = self.first_flake.get_or_insert(witness),
            Finding::Pass | Finding::Undecided | Finding::PassedOver => {}
        }
    }

    /// Adds the `digest` of a seed, on which the baseline had the `usual` one.
    pub(super) fn add_digest(&mut self, seed: u64, digest: u64, usual: Option<u64>) {
        self.behaviour = Some((self.behaviour.unwrap_or(0).rotate_left(5) ^ digest).wrapping_mul(0x0100_0000_01b3));
        self.compared += u64::from(usual.is_some());
        if usual.is_some_and(|usual| usual != digest) {
            self.changed += 1;
            self.changed_seeds.extend((self.changed <= CHANGED_SEEDS).then_some(seed));
        }
    }

    /// Adds the next trial on a harness that does not repeat, with the `controls` that were matched with it.
    pub(super) fn compare(&mut self, trial: &Run, controls: &[Run], is_revisit: bool) {
        let is_news = trial.broken().iter().any(|property| !self.properties.contains_key(*property))
            || trial.has_only_crashed() && self.first_crash.is_none();
        // A revisit is picked for being likely to fail, so it would make the mutant look easier to catch than it is.
        if !is_revisit || is_news {
            let witness = trial.has_failed().then(|| Witness::new(trial, trial.failures.clone()));
            let otherwise = if trial.is_undecided { Finding::PassedOver } else { Finding::Pass };
            self.add(witness.map_or(otherwise, Finding::Failure));
        }
        for property in trial.broken() {
            let own = trial.failures.iter().filter(|failure| failure.property() == Some(property)).cloned();
            self.first_violations.entry(property.to_owned()).or_insert_with(|| Witness::new(trial, own.collect()));
        }
        let comparison = self.comparison.get_or_insert_default();
        comparison.add(trial, controls, is_revisit);
        if let Some(earliest) = self.first_kill.as_ref().and_then(|kill| kill.first().property()) {
            self.first_kill = self.first_violations.get(comparison.clearest(earliest)).cloned();
        }
    }

    /// Whether a mutant with this `budget` needs no more seeds.
    pub fn is_complete(&self, budget: u64, stop: Stop) -> bool {
        self.counts.runs >= self.allowance(budget)
            || self.unbuildable.is_some()
            || self.is_killed() && self.counts.is_killed_enough(stop)
            || self.counts.has_crashed_enough(stop) && self.comparison.as_ref().is_none_or(Comparison::has_crashed)
    }

    /// How many seeds a mutant with this `budget` runs.
    pub(super) fn allowance(&self, budget: u64) -> u64 {
        self.comparison.as_ref().map_or(budget, |comparison| comparison.allowance(budget))
    }

    /// The seeds that a mutant with this `budget` should go back to, the most promising first.
    pub(super) fn suspects(&self, budget: u64) -> Vec<u64> {
        self.comparison.as_ref().map_or(Vec::new(), |comparison| comparison.suspects(budget))
    }

    pub fn is_killed(&self) -> bool {
        self.first_kill.is_some() && self.comparison.as_ref().is_none_or(Comparison::is_killed)
    }

    fn has_crashed(&self) -> bool {
        self.first_crash.is_some() && self.comparison.as_ref().is_none_or(Comparison::has_crashed)
    }

    /// The failure that the verdict rests on or, for a survivor, one that was not enough for a verdict.
    pub fn witness(&self) -> Option<&Witness> {
        if !self.is_killed() && self.has_crashed() {
            return self.first_crash.as_ref();
        }
        self.first_kill.as_ref().or(self.first_crash.as_ref()).or(self.first_flake.as_ref())
    }

    fn verdict(&self) -> (Verdict, Option<Cause>) {
        let crash = self.first_crash.as_ref().filter(|_| self.has_crashed());
        if self.unbuildable.is_some() {
            (Verdict::Invalid, Some(Cause::Unbuildable))
        } else if self.is_killed() {
            (Verdict::Killed, None)
        } else if let Some(crash) = crash {
            (Verdict::Crashed, crash.first().cause())
        } else if self.unread.is_some() && self.changed == 0 && self.reach != Reach::Reached {
            // A run that changed, or a probe that fired, would show that the text was there after all.
            (Verdict::Invalid, Some(Cause::Unread))
        } else {
            (Verdict::Survived, self.why_it_survived())
        }
    }

    fn why_it_survived(&self) -> Option<Cause> {
        let Counts { runs, flaky, undecided, passed_over, .. } = self.counts;
        match self.reach {
            _ if runs == 0 => None,
            _ if flaky > 0 => Some(Cause::Flaky),
            _ if undecided > 0 || passed_over == runs => Some(Cause::Undecided),
            _ if self.changed > 0 => Some(Cause::Unnoticed),
            Reach::Never => Some(Cause::Unreached),
            Reach::Unknown => None,
            Reach::Reached if self.compared + passed_over == runs => Some(Cause::NoEffect),
            Reach::Reached => Some(Cause::Reached),
        }
    }

    /// The verdict and the counts, in a row with no declaration.
    pub fn row(&self) -> Row {
        let (verdict, cause) = self.verdict();
        let Counts { runs, kills, crashes, undecided, passed_over, flaky, .. } = self.counts;
        let mut row = Row { verdict, cause, ..Row::default() };
        if verdict == Verdict::Invalid {
            return row;
        }
        if let Some(witness) = self.witness().filter(|_| verdict != Verdict::Survived) {
            row.seed = Some(witness.seed);
            row.property = witness.first().property().map(str::to_owned);
            row.test = witness.first().test.clone().filter(|_| cause == Some(Cause::Timeout));
        }
        let is_blamed = |name: &String| {
            let is_clear = self.comparison.as_ref().is_none_or(|comparison| comparison.is_to_blame_for(name));
            verdict == Verdict::Killed && (is_clear || row.property.as_ref() == Some(name))
        };
        let (properties, others) = self.properties.clone().into_iter().partition(|(name, _)| is_blamed(name));
        let suspected = if verdict == Verdict::Killed { BTreeMap::new() } else { others };
        let (undecided, confidence) = (undecided + passed_over, self.confidence());
        Row { runs, kills, crashes, undecided, flaky, properties, suspected, confidence, ..row }
    }

    /// Its figures have four decimals, and err on the safe side.
    fn confidence(&self) -> Option<Confidence> {
        let (comparison, counts) = (self.comparison.as_ref()?, self.counts);
        let (confidence, rules_out) = if self.is_killed() || self.has_crashed() {
            (comparison.confidence().min(0.9999), None)
        } else {
            let rate = Rate::new(counts.kills + counts.crashes, counts.runs - counts.passed_over);
            (1.0 - TOLERATED_MISS, Some((rate.map_or(1.0, Rate::ruled_out) * 1e4).ceil() / 1e4))
        };
        let Comparison { controls, failed_controls, failed_revisits, .. } = *comparison;
        let revisits = comparison.revisits();
        let confidence = (confidence * 1e4 + 1e-6).floor() / 1e4;
        Some(Confidence { confidence, rules_out, controls, failed_controls, revisits, failed_revisits })
    }
}
