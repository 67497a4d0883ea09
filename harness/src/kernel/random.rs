//! Seeded choices, in integers only.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use super::time::Micros;

/// What a stream of choices is for. Each has its own, so that removing one fault does not reshuffle the rest.
#[derive(Clone, Copy)]
pub enum Concern {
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

impl Concern {
    /// The seed of this stream. Saved plans replay exactly only as long as these numbers stay as they are.
    fn seed(self, run: u64) -> u64 {
        let words: &[u64] = match self {
            Self::Settings => &[run, 0],
            Self::System => &[run, 1],
            Self::Faults => &[run, 2],
            Self::Checkup(number) => &[run, 3, number],
            Self::Shrinking => &[run, 4],
            Self::Link(from, to) => &[run, 5, from.into(), to.into()],
            Self::Disk(node) => &[run, 6, node.into()],
            Self::Host(node) => &[run, 7, node.into()],
            Self::Node(node) => &[run, 8, node.into()],
            Self::Client(client) => &[run, 9, client.into()],
        };
        let mix =
            |sum: u64, word: &u64| (sum.rotate_left(27) ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let sum = words.iter().fold(0, mix);
        sum ^ sum >> 32
    }
}

/// Odds in a thousand.
pub type PerMille = u16;

/// The times from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Between {
    pub min: Micros,
    pub max: Micros,
}

/// A stream of random choices.
#[derive(Clone, Debug)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub(super) fn new(seed: u64, concern: Concern) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(concern.seed(seed)))
    }

    /// One of the independent streams of a seed. It is shared with `harness-cluster`, and is no part of the API.
    #[doc(hidden)]
    pub fn stream(seed: u64, number: u8) -> Self {
        Self::new(seed, Concern::Node(number))
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number below `bound`, or 0 if that is 0.
    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.bits()) * u128::from(bound)) >> 64) as u64
    }

    /// A number from `min` to `max`, both included.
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
    pub fn among<T>(&mut self, mut choices: impl Iterator<Item = T> + Clone) -> Option<T> {
        choices.nth(self.below(choices.clone().count() as u64) as usize)
    }

    /// True `odds` times in a thousand.
    pub fn chance(&mut self, odds: u16) -> bool {
        self.below(1000) < odds.into()
    }

    pub(super) fn within(&mut self, times: Between) -> Micros {
        self.between(times.min, times.max)
    }
}
