//! Seeded choices, in integers only.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::{Micros, fingerprint};

/// What a stream of choices is for. Each has its own, so that removing one fault does not reshuffle the rest.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Concern {
    Settings,
    System,
    Faults,
    Checkup(u64),
    Shrinking,
    Link(u8, u8),
    Disk(u8),
    Host(u8),
    Node(u8),
    Client(u8),
}

/// Odds in a thousand.
pub(crate) type PerMille = u16;

/// The times from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Between {
    pub min: Micros,
    pub max: Micros,
}

/// A stream of random choices.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub(crate) fn new(seed: u64, concern: Concern) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(fingerprint(&(seed, concern))))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number below `bound`, or 0 if that is 0.
    #[inline]
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// A number from `min` to `max`, both included.
    #[inline]
    pub fn between(&mut self, min: u64, max: u64) -> u64 {
        min + self.below(max.saturating_sub(min) + 1)
    }

    /// Like [`Self::between`], but each doubling is about as likely as the next.
    pub fn spread(&mut self, min: u64, max: u64) -> u64 {
        let min = min.max(1);
        let doublings = (max / min).max(2).ilog2();
        let step = self.below(doublings.into()) as u32;
        self.between(min << step, if step + 1 == doublings { max } else { min << (step + 1) })
    }

    /// True once in `count` times.
    pub fn one_in(&mut self, count: u64) -> bool {
        self.below(count) == 0
    }

    /// One of `choices`, which must not be empty. Repeat a choice to make it likelier.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize].clone()
    }

    /// One of `choices`, if there is any.
    pub(crate) fn among<T>(&mut self, mut choices: impl Iterator<Item = T> + Clone) -> Option<T> {
        choices.nth(self.below(choices.clone().count() as u64) as usize)
    }

    #[inline]
    pub(crate) fn chance(&mut self, odds: PerMille) -> bool {
        self.below(1000) < odds.into()
    }

    #[inline]
    pub(crate) fn within(&mut self, times: Between) -> Micros {
        self.between(times.min, times.max)
    }
}
