//! What chance alone can do to a matrix, when a change deals its mutants fresh seeds.
//!
//! The odds that are tolerated for the whole matrix are shared among its caught mutants. A rare one gets a larger share,
//! since it pays for a small one with far more seeds.

use super::rate::{Rate, TOLERATED_MISS};
use super::row::Row;
use super::table::Matrix;

/// How the odds of a false alarm are shared among the rates of one matrix.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Luck {
    total_weight: f64,
}

impl Luck {
    pub fn of(matrix: &Matrix) -> Self {
        let layers = matrix.mutants.iter().flat_map(Row::layers);
        let seeded = layers.filter(|(name, _)| !matrix.layer(name).is_seedless);
        Self::among(seeded.filter_map(|(_, row)| row.failure_rate()))
    }

    pub fn among(rates: impl IntoIterator<Item = Rate>) -> Self {
        Self { total_weight: rates.into_iter().map(weight).sum() }
    }

    /// Whether so few `catches` in so many `runs` are beyond chance, for a mutant that had this `rate`.
    pub fn rules_out(self, rate: Rate, catches: u64, runs: u64) -> bool {
        rate.odds_of_at_most(catches, runs) <= self.share(rate)
    }

    /// The fewest seeds in which chance gives a mutant with this `rate` more than so many `catches`.
    pub fn seeds_for_more_than(self, rate: Rate, catches: u64) -> u64 {
        rate.seeds_for_more_than(catches, self.share(rate))
    }

    /// Whether a rate has fallen or risen beyond chance.
    pub fn has_moved(self, old: Rate, new: Rate) -> bool {
        let odds = |from: Rate, to: Rate| from.odds_of_at_most(to.catches(), to.runs());
        odds(old, new).min(odds(new, old)) <= self.share(old) / 2.0
    }

    fn share(self, rate: Rate) -> f64 {
        TOLERATED_MISS * weight(rate) / self.total_weight.max(weight(rate))
    }
}

/// For rates that rest on one catch, the root gives the fewest seeds in all.
fn weight(rate: Rate) -> f64 {
    rate.seeds_per_catch().min(f64::from(u32::MAX)).sqrt()
}
