//! Sets of operations, as bits.

use std::rc::Rc;

/// A set of the operations in flight, by slot. It is a plain array, since the search copies one at every step.
#[derive(Clone, Copy)]
pub(super) struct Slots<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Slots<WORDS> {
    pub const EMPTY: Self = Self([0; WORDS]);

    pub fn contains(&self, slot: usize) -> bool {
        self.0[slot / 64] >> (slot % 64) & 1 == 1
    }

    pub fn set(&mut self, slot: usize, member: bool) {
        let word = &mut self.0[slot / 64];
        *word = *word & !(1 << (slot % 64)) | u64::from(member) << (slot % 64);
    }

    pub fn without(self, other: &Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(own, other)| own & !other == 0)
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let bit = self.0[word].trailing_zeros() as usize;
            self.0[word] &= self.0[word] - 1;
            Some(word * 64 + bit)
        })
    }
}

/// A set of unknown calls, of any size. It rarely changes, so copies share it.
#[derive(Clone, Default)]
pub(super) struct Guesses(Rc<Vec<u64>>);

impl Guesses {
    pub fn contains(&self, guess: usize) -> bool {
        self.word(guess / 64) >> (guess % 64) & 1 == 1
    }

    pub fn insert(&mut self, guess: usize) {
        let words = Rc::make_mut(&mut self.0);
        words.resize(words.len().max(guess / 64 + 1), 0);
        words[guess / 64] |= 1 << (guess % 64);
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        // Two sets differ most often in their latest members.
        Rc::ptr_eq(&self.0, &other.0) || self.0.iter().enumerate().rev().all(|(at, own)| own & !other.word(at) == 0)
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn words(&self) -> u64 {
        self.0.len() as u64
    }

    fn word(&self, at: usize) -> u64 {
        self.0.get(at).copied().unwrap_or(0)
    }
}
