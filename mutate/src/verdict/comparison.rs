//! Whether a mutant fails more often than the control, for a harness that does not repeat.
//!
//! Each trial of a mutant is matched with a few trials of the control on the same seed, all in a random order. If the
//! mutant is harmless, each failure in such a set is as likely to be any of its trials, whatever made it fail. An
//! e-value multiplies, set by set, how much likelier the outcome is if the mutant fails more often. For a harmless
//! mutant it reaches 100 with odds of at most 1 in 100, however often it is looked at (Ville's inequality). That
//! holds for any choice of seeds that rests on earlier sets alone, so a mutant may go back to those on which it failed.

use std::collections::BTreeMap;

use super::run::Run;

/// The e-value at which a mutant is blamed.
const ENOUGH: f64 = 100.0;

/// How those odds of a wrong verdict are shared among the tests. The last share is for each of 1,000 properties.
const VIOLATION_SHARE: f64 = 0.5;
const CRASH_SHARE: f64 = 0.25;
const PROPERTY_SHARE: f64 = 0.25 / 1000.0;

/// The factors by which a harmful mutant might raise the odds of a failure, each with its weight.
const EFFECTS: [(f64, f64); 3] = [(3.0, 0.2), (12.0, 0.3), (1000.0, 0.5)];

/// A seed is revisited while the mutant fails on it this much more often than the control.
const SUSPICIOUS_EXCESS: f64 = 0.2;
/// A mutant may have as many revisits as seeds, and as many trials made up for. It may always have so many of each.
const LEAST_EXTRA: u64 = 40;

/// The evidence that the mutant fails in one way more often than the control.
#[derive(Clone, Debug, Default)]
struct Excess {
    /// The log of the likelihood ratio, for each of the `EFFECTS`.
    logs: [f64; EFFECTS.len()],
    /// The largest e-value so far.
    peak: f64,
    in_controls: u64,
    /// For each seed on which anything failed: the failures of its trials, less the share of their controls that failed.
    by_seed: BTreeMap<u64, f64>,
}

impl Excess {
    fn add(&mut self, trial: &Run, controls: &[Run], has_it: impl Fn(&Run) -> bool) {
        let in_controls = controls.iter().filter(|control| has_it(control)).count();
        let (size, failed) = (controls.len() as f64 + 1.0, (in_controls + usize::from(has_it(trial))) as f64);
        for (log, (effect, _)) in self.logs.iter_mut().zip(EFFECTS) {
            *log += (if has_it(trial) { effect } else { 1.0 } * size / (effect * failed + size - failed)).ln();
        }
        self.peak = self.peak.max(self.logs.iter().zip(EFFECTS).map(|(log, (_, weight))| weight * log.exp()).sum());
        self.in_controls += in_controls as u64;
        if failed > 0.0 {
            let excess = f64::from(has_it(trial)) - in_controls as f64 / controls.len() as f64;
            *self.by_seed.entry(trial.seed).or_default() += excess;
        }
    }

    /// Whether the trials have failed more often than the controls, over all seeds.
    fn is_positive(&self) -> bool {
        self.by_seed.values().sum::<f64>() > 0.0
    }
}

/// How a mutant's trials compare with the controls that were matched with them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Comparison {
    violations: Excess,
    crashes: Excess,
    properties: BTreeMap<String, Excess>,
    revisits_by_seed: BTreeMap<u64, u64>,
    /// Trials that could show nothing, since they were undecided or all their controls failed.
    wasted: u64,
    pub controls: u64,
    pub failed_controls: u64,
    pub failed_revisits: u64,
}

impl Comparison {
    pub fn add(&mut self, trial: &Run, controls: &[Run], is_revisit: bool) {
        self.violations.add(trial, controls, |it| !it.broken().is_empty());
        self.crashes.add(trial, controls, Run::has_only_crashed);
        let mut properties = trial.broken();
        properties.extend(controls.iter().flat_map(Run::broken));
        for name in properties {
            self.properties.entry(name.to_owned()).or_default().add(trial, controls, |it| it.broken().contains(name));
        }
        let failed_controls = controls.iter().filter(|control| control.has_failed()).count();
        if is_revisit {
            *self.revisits_by_seed.entry(trial.seed).or_default() += 1;
            self.failed_revisits += u64::from(trial.has_failed());
        } else {
            self.wasted += u64::from(trial.is_undecided || failed_controls == controls.len());
        }
        self.controls += controls.len() as u64;
        self.failed_controls += failed_controls as u64;
    }

    pub fn revisits(&self) -> u64 {
        self.revisits_by_seed.values().sum()
    }

    pub fn is_killed(&self) -> bool {
        self.against_violations() >= ENOUGH
    }

    pub fn has_crashed(&self) -> bool {
        self.against_crashes() >= ENOUGH
    }

    /// One less the odds that a harmless mutant would have given so much evidence for this verdict.
    pub fn confidence(&self) -> f64 {
        let evidence = if self.is_killed() { self.against_violations() } else { self.against_crashes() };
        1.0 - 1.0 / evidence.max(1.0)
    }

    /// The property with the most evidence against the mutant. Among equals it is the `earliest`.
    pub fn clearest<'a>(&'a self, earliest: &'a str) -> &'a str {
        let peak = |name: &str| self.properties.get(name).map_or(0.0, |excess| excess.peak);
        let names = self.properties.keys().map(String::as_str).chain([earliest]);
        names.max_by(|one, other| peak(one).total_cmp(&peak(other))).unwrap_or(earliest)
    }

    /// Whether a killed mutant, and not chance, has broken `property`.
    pub fn is_to_blame_for(&self, property: &str) -> bool {
        self.properties.get(property).is_some_and(|excess| excess.in_controls == 0 || excess.peak >= ENOUGH)
    }

    /// How many trials a mutant with this `budget` gets. Wasted ones are made up for, within reason.
    pub fn allowance(&self, budget: u64) -> u64 {
        budget.saturating_add(self.wasted.min(budget.max(LEAST_EXTRA)))
    }

    /// The seeds on which further trials might bear out a graver verdict, the most promising first.
    pub fn suspects(&self, budget: u64) -> Vec<u64> {
        if self.is_killed() || self.revisits() >= budget.max(LEAST_EXTRA) {
            return Vec::new();
        }
        let mut unproven = vec![&self.violations];
        if !self.has_crashed() {
            unproven.push(&self.crashes);
        }
        let mut suspects = Vec::new();
        for excess in unproven.into_iter().filter(|excess| excess.is_positive()) {
            for (&seed, sum) in &excess.by_seed {
                let visits = 1 + self.revisits_by_seed.get(&seed).unwrap_or(&0);
                suspects.push((seed, sum / visits as f64));
            }
        }
        suspects.retain(|(_, rate)| *rate >= SUSPICIOUS_EXCESS);
        suspects.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        suspects.into_iter().map(|(seed, _)| seed).collect()
    }

    fn against_crashes(&self) -> f64 {
        self.crashes.peak * CRASH_SHARE
    }

    fn against_violations(&self) -> f64 {
        let properties = self.properties.values().map(|excess| excess.peak * PROPERTY_SHARE);
        properties.fold(self.violations.peak * VIOLATION_SHARE, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;
    use crate::matrix::Cause;
    use crate::verdict::{Failure, Fault};

    /// The share of `searches` that blame a mutant, when each is looked at after every one of its `seeds` and revisits.
    /// `rates` gives the odds that the mutant and that the control fail on a seed. A failure is a crash or one of three
    /// properties.
    fn blamed(searches: u32, seeds: u64, controls: usize, rates: impl Fn(u64) -> (f64, f64)) -> f64 {
        let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut run = |seed, rate| {
            let failure = random.random_bool(rate).then(|| match random.random_range(0..4) {
                0 => Fault::Crash(Cause::Panic),
                property => Fault::Violation(property.to_string()),
            });
            let failures = Vec::from_iter(failure.map(|fault| Failure::new(fault, String::new())));
            Run { seed, failures, ..Run::default() }
        };
        let is_blamed = |_: &u32| {
            let (mut comparison, mut fresh) = (Comparison::default(), 0..seeds);
            while !comparison.is_killed() && !comparison.has_crashed() {
                let is_revisit = fresh.is_empty();
                let Some(seed) = fresh.next().or_else(|| comparison.suspects(seeds).first().copied()) else {
                    return false;
                };
                let (own, control) = rates(seed);
                comparison.add(&run(seed, own), &Vec::from_iter((0..controls).map(|_| run(seed, control))), is_revisit);
            }
            true
        };
        (0..searches).filter(is_blamed).count() as f64 / f64::from(searches)
    }

    #[test]
    fn a_harmless_mutant_is_blamed_less_than_once_in_a_hundred() {
        for (rate, controls) in [(0.1, 2), (0.1, 6), (0.5, 2)] {
            let share = blamed(1000, 100, controls, |_| (rate, rate));
            println!("{share} are blamed at a rate of {rate} with {controls} controls");
            assert!(share < 0.01);
        }
        let outages = |time| if time % 20 < 6 { (0.9, 0.9) } else { (0.02, 0.02) };
        assert!(blamed(500, 60, 2, outages) < 0.01);
    }

    #[test]
    fn a_harmful_mutant_is_blamed_within_the_default_budget() {
        assert!(blamed(200, 100, 2, |_| (0.6, 0.1)) > 0.99);
        assert!(blamed(200, 100, 2, |_| (0.2, 0.0)) > 0.95);
    }

    #[test]
    fn revisits_bear_out_a_mutant_that_fails_on_one_seed_only() {
        assert!(blamed(200, 25, 2, |seed| (if seed == 7 { 0.9 } else { 0.0 }, 0.0)) > 0.8);
        assert!(blamed(500, 25, 2, |seed| if seed == 7 { (0.5, 0.5) } else { (0.0, 0.0) }) < 0.01);
    }

    #[test]
    fn one_test_that_always_fails_shows_among_others_that_nearly_always_do() {
        let breaking = |names: &[&str]| {
            let failure = |name: &&str| Failure::new(Fault::Violation((*name).into()), String::new());
            Run { failures: names.iter().map(failure).collect(), ..Run::default() }
        };
        let mut comparison = Comparison::default();
        for _ in 0..15 {
            comparison.add(&breaking(&["flaky", "sound"]), &[breaking(&["flaky"]), breaking(&["flaky"])], false);
        }
        assert!(comparison.is_killed() && comparison.confidence() > 0.99);
        assert_eq!(comparison.clearest("flaky"), "sound");
        assert!(comparison.is_to_blame_for("sound") && !comparison.is_to_blame_for("flaky"));
    }
}
