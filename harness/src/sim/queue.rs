//! The events to come, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Micros;

const SLOT_BITS: u32 = 24;

/// The end of virtual time, about twelve days. Later events are due then.
pub(super) const NEVER: Micros = u64::MAX >> SLOT_BITS;

/// The heap holds one word an event, time above slot, and the events stay where they were put.
pub(super) struct Queue<E> {
    due: BinaryHeap<Reverse<u64>>,
    slots: Vec<Option<E>>,
    free: Vec<u32>,
}

impl<E> Queue<E> {
    pub fn new() -> Self {
        Self { due: BinaryHeap::with_capacity(128), slots: Vec::with_capacity(128), free: Vec::with_capacity(128) }
    }

    #[inline]
    pub fn push(&mut self, at: Micros, event: E) {
        let slot = self.free.pop().unwrap_or_else(|| {
            assert!(self.slots.len() < 1 << SLOT_BITS, "too many events are waiting");
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = Some(event);
        self.due.push(Reverse(at.min(NEVER) << SLOT_BITS | u64::from(slot)));
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Micros, E)> {
        let Reverse(key) = self.due.pop()?;
        let slot = key as u32 & ((1 << SLOT_BITS) - 1);
        self.free.push(slot);
        Some((key >> SLOT_BITS, self.slots[slot as usize].take()?))
    }

    /// Removes the events that `matches` picks, in order of time.
    pub fn extract(&mut self, matches: impl Fn(Micros, &E) -> bool) -> Vec<E> {
        let (mut taken, mut left) = (Vec::new(), Vec::new());
        while let Some((at, event)) = self.pop() {
            if matches(at, &event) { taken.push(event) } else { left.push((at, event)) }
        }
        left.into_iter().for_each(|(at, event)| self.push(at, event));
        taken
    }
}
