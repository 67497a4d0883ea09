//! The events to come, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use slab::Slab;

use crate::kernel::time::{Micros, NEVER};

/// Events that are due at the same time leave in the order of their slots.
pub struct Queue<E> {
    times: BinaryHeap<Place>,
    slots: Slab<Slot<E>>,
}

/// A time and a slot as one number, which the heap compares much faster than a pair.
type Place = Reverse<u64>;

/// The bits that a time leaves. A run ends long before it has so many slots.
const SLOT_BITS: u32 = NEVER.leading_zeros();

fn place(at: Micros, slot: usize) -> Place {
    Reverse(at << SLOT_BITS | slot as u64)
}

fn split(Reverse(place): Place) -> (Micros, usize) {
    (place >> SLOT_BITS, place as usize % (1 << SLOT_BITS))
}

struct Slot<E> {
    event: E,
    /// Whether it waits for the end of a fault.
    is_postponed: bool,
}

impl<E> Queue<E> {
    pub fn new() -> Self {
        Self { times: BinaryHeap::new(), slots: Slab::new() }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn push(&mut self, at: Micros, event: E) {
        self.insert(at, Slot { event, is_postponed: at >= NEVER });
    }

    /// Queues an event that a fault holds up until `at`, unless [`Self::recall`] comes first.
    pub fn postpone(&mut self, at: Micros, event: E) {
        self.insert(at, Slot { event, is_postponed: true });
    }

    fn insert(&mut self, at: Micros, slot: Slot<E>) {
        self.times.push(place(at.min(NEVER), self.slots.insert(slot)));
    }

    /// Takes the earliest event, if it is due by `limit`.
    pub fn pop(&mut self, limit: Micros) -> Option<(Micros, E)> {
        let (at, slot) = self.times.peek().copied().map(split).filter(|&(at, _)| at <= limit)?;
        self.times.pop();
        Some((at, self.slots.remove(slot).event))
    }

    /// Brings the events that faults hold up forward to `now`.
    pub fn recall(&mut self, now: Micros) {
        let recall = |(at, slot): (Micros, usize)| place(if self.slots[slot].is_postponed { now } else { at }, slot);
        self.times = self.times.drain().map(split).map(recall).collect();
    }
}
