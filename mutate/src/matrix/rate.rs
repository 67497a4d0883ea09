//! How often a mutant is caught, and what follows from that.

/// The odds of a miss that reports tolerate.
pub(crate) const TOLERATED_MISS: f64 = 0.01;

/// Catches among runs, with at least one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rate {
    catches: u64,
    runs: u64,
}

impl Rate {
    /// None without a run, or with more catches than runs.
    pub fn new(catches: u64, runs: u64) -> Option<Self> {
        (runs > 0 && catches <= runs).then_some(Self { catches, runs })
    }

    /// The share of runs that catch it.
    pub fn share(self) -> f64 {
        self.catches as f64 / self.runs as f64
    }

    /// The mean seeds per catch.
    pub fn seeds_per_catch(self) -> f64 {
        self.runs as f64 / self.catches as f64
    }

    /// The odds that so many seeds all miss it.
    pub fn miss_odds(self, seeds: u64) -> f64 {
        (1.0 - self.share()).powf(seeds as f64)
    }

    /// Wilson's 95% score interval for the share.
    pub fn interval(self) -> (f64, f64) {
        const Z: f64 = 1.96;
        let (share, runs) = (self.share(), self.runs as f64);
        let centre = share + Z * Z / (2.0 * runs);
        let spread = Z * (share * (1.0 - share) / runs + Z * Z / (4.0 * runs * runs)).sqrt();
        let scale = 1.0 + Z * Z / runs;
        (((centre - spread) / scale).max(0.0), ((centre + spread) / scale).min(1.0))
    }

    /// The least share at which so few catches would be seen with odds of only [`TOLERATED_MISS`] (Clopper and Pearson).
    pub fn ruled_out(self) -> f64 {
        let odds_of_so_few = |share: f64| {
            let none = self.runs as f64 * (1.0 - share).ln();
            let next = |log: &mut f64, catches: u64| {
                *log += ((self.runs - catches + 1) as f64 / catches as f64 * share / (1.0 - share)).ln();
                Some(log.exp())
            };
            none.exp() + (1..=self.catches).scan(none, next).sum::<f64>()
        };
        let halve = |(low, high): (f64, f64), _| {
            let middle = low.midpoint(high);
            if odds_of_so_few(middle) > TOLERATED_MISS { (middle, high) } else { (low, middle) }
        };
        (0..40).fold((0.0, 1.0), halve).1
    }

    /// The odds that further `seeds` catch it at most so many times, counting the doubt in this rate itself.
    ///
    /// This is the beta-binomial distribution. For no catch it gives the odds that, of all the runs in both samples, those
    /// that catch it all fell in this one, which needs no belief about the rate.
    pub fn odds_of_at_most(self, catches: u64, seeds: u64) -> f64 {
        if catches >= seeds || self.catches == 0 {
            return 1.0;
        }
        let (known, runs, seeds) = (self.catches as f64, self.runs as f64, seeds as f64);
        let none: f64 = (0..self.catches).map(|nth| (-seeds / (runs + seeds - nth as f64)).ln_1p()).sum();
        let next = |log: &mut f64, seen: u64| {
            let seen = seen as f64;
            *log += ((seeds - seen) / (seen + 1.0) * (known + seen) / (runs - known + seeds - seen)).ln();
            Some(log.exp())
        };
        none.exp() + (0..catches).scan(none, next).sum::<f64>()
    }

    /// The fewest seeds that catch it more than so many times, but for these `odds`.
    pub fn seeds_for_more_than(self, catches: u64, odds: f64) -> u64 {
        least(|seeds| self.odds_of_at_most(catches, seeds) <= odds).unwrap_or(u64::MAX)
    }

    pub fn catches(self) -> u64 {
        self.catches
    }

    pub fn runs(self) -> u64 {
        self.runs
    }

    /// The fewest seeds a mutant that catch all of `rates` with 99% odds; none if there is nothing to catch.
    pub fn safe_budget(rates: &[Self]) -> Option<u64> {
        let suffices =
            |seeds| rates.iter().map(|rate| 1.0 - rate.miss_odds(seeds)).product::<f64>() >= 1.0 - TOLERATED_MISS;
        least(suffices).filter(|_| !rates.is_empty())
    }
}

/// The fewest seeds that suffice, if any number within reason does.
fn least(suffices: impl Fn(u64) -> bool) -> Option<u64> {
    let mut enough = (0..52).map(|power| 1 << power).find(|&seeds| suffices(seeds))?;
    let mut too_few: u64 = enough / 2;
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if suffices(middle) { enough = middle } else { too_few = middle }
    }
    Some(enough)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rate(catches: u64, runs: u64) -> Rate {
        Rate::new(catches, runs).unwrap()
    }

    #[test]
    fn the_safe_budget_covers_all_mutants_at_once() {
        // 0.9^44 is the first power under 1%, and two such mutants need 0.9^51 to be under 0.5012%.
        assert_eq!(Rate::safe_budget(&[rate(1, 10)]), Some(44));
        assert_eq!(Rate::safe_budget(&[rate(1, 10), rate(2, 20), rate(5, 5)]), Some(51));
        assert_eq!(Rate::safe_budget(&[rate(5, 5)]), Some(1));
        assert_eq!(Rate::safe_budget(&[]), None);
    }

    #[test]
    fn the_interval_of_one_in_ten_runs_from_2_to_40_percent() {
        let (low, high) = rate(1, 10).interval();
        assert!((low - 0.0179).abs() < 1e-4 && (high - 0.4042).abs() < 1e-4, "{low} {high}");
    }

    #[test]
    fn few_catches_rule_out_high_rates() {
        // 0.8577^30 is 1%, and so are the odds of at most one catch in ten at 50.44%.
        for (rate, expected) in [(rate(0, 30), 0.1423), (rate(1, 10), 0.5044), (rate(5, 5), 1.0)] {
            assert!((rate.ruled_out() - expected).abs() < 1e-4, "{rate:?}: {}", rate.ruled_out());
        }
    }

    #[test]
    fn the_fewer_catches_a_rate_rests_on_the_more_misses_luck_explains() {
        // One catch among 1,000 runs is among the first 10 with odds of 1%, and both of two among 5 are the first with 10%.
        assert!((rate(1, 10).odds_of_at_most(0, 990) - 0.01).abs() < 1e-12);
        assert!((rate(2, 2).odds_of_at_most(0, 3) - 0.1).abs() < 1e-12);
        // After one catch in one run, each number of catches in nine more is as likely as any other.
        assert!((rate(1, 1).odds_of_at_most(4, 9) - 0.5).abs() < 1e-12);
        let needed = [rate(1, 10), rate(10, 100), rate(1000, 10_000)].map(|rate| rate.seeds_for_more_than(0, 0.0101));
        assert_eq!(needed, [981, 56, 44]);
    }
}
