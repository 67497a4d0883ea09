//! Which seeds a search runs.

use std::collections::BTreeSet;

/// The seeds from a first one on, without those that are skipped. Each has a position, counted from 0.
#[derive(Clone, Debug)]
pub(crate) struct SeedList {
    first: u64,
    skipped: Vec<u64>,
}

impl SeedList {
    pub(crate) fn new(first: u64, skipped: &BTreeSet<u64>) -> Self {
        Self { first, skipped: skipped.range(first..).copied().collect() }
    }

    pub(crate) fn starting_at(first: u64) -> Self {
        Self { first, skipped: Vec::new() }
    }

    /// Whether `count` seeds fit below the largest number.
    pub(crate) fn has_room_for(&self, count: u64) -> bool {
        self.first.checked_add(count - 1).and_then(|last| last.checked_add(self.skipped.len() as u64)).is_some()
    }

    pub(crate) fn at(&self, position: u64) -> u64 {
        self.skipped.iter().fold(self.first + position, |seed, &skipped| seed + u64::from(skipped <= seed))
    }

    pub(crate) fn position_of(&self, seed: u64) -> Option<u64> {
        let skipped_before = self.skipped.binary_search(&seed).err()?;
        Some(seed.checked_sub(self.first)? - skipped_before as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_seeds_are_made_up_for() {
        let seeds = SeedList::new(3, &[1, 3, 5, 6].into());
        assert_eq!([0, 1, 2].map(|position| seeds.at(position)), [4, 7, 8]);
        assert_eq!([2, 4, 6, 8].map(|seed| seeds.position_of(seed)), [None, Some(0), None, Some(2)]);
    }
}
