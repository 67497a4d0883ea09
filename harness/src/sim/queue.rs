//! The events to come, in order of time.

use crate::Micros;

const SLOT_BITS: u32 = 24;
const SLOT_MASK: u64 = (1 << SLOT_BITS) - 1;

/// The end of virtual time, about twelve days. Later events are due then.
pub(super) const NEVER: Micros = u64::MAX >> SLOT_BITS;

/// A few dozen events wait at a time, and most new ones are due soon, so a sorted list beats a heap.
pub(super) struct Queue<E> {
    /// One word a slot, time above slot. The first `len` wait, latest first, and the rest name the free slots.
    keys: Vec<u64>,
    len: usize,
    /// Events stay where they were put.
    slots: Vec<E>,
}

impl<E: Default> Queue<E> {
    pub fn new() -> Self {
        Self { keys: Vec::with_capacity(128), len: 0, slots: Vec::with_capacity(128) }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn push(&mut self, at: Micros, event: E) {
        if self.len == self.keys.len() {
            self.grow();
        }
        let (mut waiting, free) = self.keys.split_at_mut(self.len);
        let mut gap = &mut free[0];
        let slot = *gap & SLOT_MASK;
        self.slots[slot as usize] = event;
        self.len = waiting.len() + 1;
        let key = at.min(NEVER) << SLOT_BITS | slot;
        while let [later @ .., earliest] = waiting
            && *earliest < key
        {
            *gap = *earliest;
            (waiting, gap) = (later, earliest);
        }
        *gap = key;
    }

    #[cold]
    fn grow(&mut self) {
        let slot = self.slots.len() as u64;
        assert!(slot <= SLOT_MASK, "too many events are waiting");
        self.keys.push(slot);
        self.slots.push(E::default());
    }

    /// Takes the earliest event, if it is due by `limit`.
    #[inline(always)]
    pub fn pop(&mut self, limit: Micros) -> Option<(Micros, &E)> {
        let key = *self.keys.get(self.len.wrapping_sub(1)).filter(|&key| key >> SLOT_BITS <= limit)?;
        self.len -= 1;
        Some((key >> SLOT_BITS, &self.slots[(key & SLOT_MASK) as usize]))
    }

    /// Brings the events that were put off for ever forward to `at`.
    pub fn recall(&mut self, at: Micros) {
        let waiting = &mut self.keys[..self.len];
        for key in waiting.iter_mut().take_while(|key| **key >> SLOT_BITS == NEVER) {
            *key = at << SLOT_BITS | *key & SLOT_MASK;
        }
        waiting.sort_unstable_by(|a, b| b.cmp(a));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_event_leaves_once_and_none_before_an_earlier_one(steps: Vec<(bool, u8)>) {
            let (mut queue, mut waiting) = (Queue::new(), Vec::new());
            for (event, (pushes, time)) in steps.into_iter().enumerate() {
                let time = Micros::from(time);
                if pushes {
                    queue.push(time, event);
                    waiting.push((time, event));
                    continue;
                }
                let due = waiting.iter().map(|&(at, _)| at).min().filter(|&at| at <= time);
                let popped = queue.pop(time).map(|(at, &event)| (at, event));
                prop_assert_eq!(popped.map(|(at, _)| at), due);
                waiting.retain(|&waiter| Some(waiter) != popped);
                prop_assert_eq!(queue.len(), waiting.len());
            }
        }
    }
}
