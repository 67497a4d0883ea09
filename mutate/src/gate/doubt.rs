//! Whether a mutant that is caught less than at the base has only been unlucky, and how many seeds would tell.

use crate::engine::Goal;
use crate::matrix::{Luck, Rate, Row, Verdict};

/// Each round of a search has so many times the seeds of the last, so that the quickest loss ends it for all.
const GROWTH: u64 = 4;
/// A search gives up at so many times its budget. A trial that does not repeat is slow, and has controls.
const MOST_BUDGETS: u64 = 1000;
const MOST_SAMPLED_BUDGETS: u64 = 20;
/// A rate has weakened if it has fallen beyond chance, to this share of what it was.
const WEAK_SHARE: f64 = 0.25;
/// While a mutant's kills come at under this share of their old rate, it is measured further.
const LATE_SHARE: f64 = 1.0 / 3.0;
/// So many catches measure a rate.
pub(super) const MEASURED_CATCHES: u64 = 10;

/// How a mutant fares in one harness, at the base and now.
#[derive(Clone, Copy)]
pub(super) struct Trend<'r> {
    pub luck: Luck,
    pub before: &'r Row,
    pub now: &'r Row,
    /// Without seeds there is no luck.
    pub is_seeded: bool,
}

/// What has become of a catch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Loss {
    None,
    Doubtful,
    Certain,
}

impl Trend<'_> {
    pub fn loss(self) -> Loss {
        if !self.before.is_caught() || self.now.verdict <= self.before.verdict || self.now.verdict == Verdict::Invalid {
            return Loss::None;
        }
        match self.rate() {
            Some(rate) if !self.luck.rules_out(rate, self.catches(), self.now.runs) => Loss::Doubtful,
            _ => Loss::Certain,
        }
    }

    /// The odds that luck alone gives so few catches.
    pub fn odds(self) -> Option<f64> {
        Some(self.rate()?.odds_of_at_most(self.catches(), self.now.runs))
    }

    /// The rates at the base and now, if they differ beyond chance.
    pub fn moved(self) -> Option<(Rate, Rate)> {
        let (old, new) = (self.rate()?, self.now.failure_rate()?);
        (self.before.verdict == self.now.verdict && self.luck.has_moved(old, new)).then_some((old, new))
    }

    pub fn has_weakened(self) -> bool {
        self.moved().is_some_and(|(old, new)| new.share() <= old.share() * WEAK_SHARE)
    }

    /// How far the next round of its search goes, if there is any doubt left. The harness has this `budget`.
    pub fn goal(self, budget: u64) -> Option<Goal> {
        let (rate, runs) = (self.rate()?, self.now.runs);
        let factor = if self.now.confidence.is_some() { MOST_SAMPLED_BUDGETS } else { MOST_BUDGETS };
        let most = budget.max(self.before.runs).saturating_mul(factor);
        if self.loss() == Loss::Doubtful {
            let seeds = self.luck.seeds_for_more_than(rate, self.catches()).min(runs.saturating_mul(GROWTH)).min(most);
            let crashes = if self.before.verdict == Verdict::Killed { u64::MAX } else { self.now.crashes + 1 };
            return Some(Goal { seeds, kills: 1, crashes });
        }
        // More kills are worth their seeds only if a tenfold fall would then show.
        let seeds = (10.0 * rate.seeds_per_catch()) as u64 * MEASURED_CATCHES;
        let would_show = Rate::new(MEASURED_CATCHES, seeds).is_some_and(|fallen| self.luck.has_moved(rate, fallen));
        let is_late = self.now.kill_rate().is_some_and(|now| now.share() < rate.share() * LATE_SHARE);
        let is_killed = [self.before, self.now].iter().all(|row| row.verdict == Verdict::Killed);
        let goal = Goal { seeds: seeds.min(most), kills: MEASURED_CATCHES.min(self.now.kills * 3), crashes: u64::MAX };
        (is_killed && is_late && would_show && !self.has_weakened()).then_some(goal)
    }

    fn rate(self) -> Option<Rate> {
        self.before.failure_rate().filter(|rate| self.is_seeded && rate.catches() > 0)
    }

    fn catches(self) -> u64 {
        self.now.catches_like(self.before)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::RngExt;
    use proptest::test_runner::{RngAlgorithm, TestRng};

    use super::*;

    const BUDGET: u64 = 200;

    /// Goes on with the search in `row`, for a mutant that is killed with these `odds` a seed.
    fn search(random: &mut TestRng, row: &mut Row, odds: f64, seeds: u64, kills: u64) {
        while row.runs < seeds && row.kills < kills {
            let gap = (random.random::<f64>().ln() / (1.0 - odds).ln()).abs() as u64;
            row.kills += u64::from(gap < seeds - row.runs);
            row.runs = seeds.min(row.runs.saturating_add(gap).saturating_add(1));
        }
        row.verdict = if row.kills > 0 { Verdict::Killed } else { Verdict::Survived };
    }

    /// The shares of `changes` in which the gate calls a kill lost, and in which it calls one weakened. Each multiplies
    /// the rate of one mutant by `factor`, and deals all fresh seeds. Rates lie evenly on a log scale above the `rarest`.
    fn gate(changes: u32, mutants: usize, kills: u64, rarest: f64, factor: f64) -> [f64; 2] {
        let (mut random, mut alarms) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), [0.0; 2]);
        for _ in 0..changes {
            let mut base = Vec::new();
            for _ in 0..mutants {
                let (odds, mut row) = (rarest.powf(random.random()), Row::default());
                search(&mut random, &mut row, odds, BUDGET, kills);
                base.extend(row.is_caught().then_some((odds, row)));
            }
            base[0].0 *= factor;
            let (luck, mut seen) = (Luck::among(base.iter().filter_map(|(_, row)| row.failure_rate())), [false; 2]);
            for (odds, before) in &base {
                let (mut now, mut goal) = (Row::default(), Some(Goal { seeds: BUDGET, kills: 1, crashes: 1 }));
                while let Some(Goal { seeds, kills, .. }) =
                    goal.filter(|it| it.seeds > now.runs && it.kills > now.kills)
                {
                    search(&mut random, &mut now, *odds, seeds, kills);
                    goal = Trend { luck, before, now: &now, is_seeded: true }.goal(BUDGET);
                }
                let trend = Trend { luck, before, now: &now, is_seeded: true };
                seen[0] |= trend.loss() == Loss::Certain;
                seen[1] |= trend.has_weakened();
            }
            alarms.iter_mut().zip(seen).for_each(|(count, seen)| *count += f64::from(seen));
        }
        alarms.map(|count| count / f64::from(changes))
    }

    #[test]
    fn luck_fails_or_warns_of_under_one_change_in_a_hundred() {
        for (changes, mutants, kills) in [(2000, 20, 1), (2000, 20, 3), (500, 200, 1), (500, 200, 10), (200, 2000, 3)] {
            let shares = gate(changes, mutants, kills, 0.001, 1.0);
            println!("{mutants} mutants, {kills} kills: {shares:?}");
            assert!(shares.iter().all(|share| *share < 0.01));
        }
    }

    #[test]
    fn a_kill_that_is_gone_is_lost_and_one_that_is_ten_times_rarer_mostly_weakened() {
        let (lost, weakened) = (gate(200, 20, 3, 0.01, 0.0)[0], gate(200, 20, 20, 0.05, 0.1)[1]);
        println!("{lost} are lost, and {weakened} weakened");
        assert!(lost == 1.0 && weakened > 0.5);
    }
}
