//! The events to come, in order of time.

use crate::Micros;

const SLOT_BITS: u32 = 24;

/// The end of virtual time, about twelve days. Later events are due then.
pub(super) const NEVER: Micros = u64::MAX >> SLOT_BITS;

/// A few dozen events wait at a time, and most new ones are due soon, so a sorted list beats a heap. It holds one
/// word an event, time above slot, latest first; the events stay where they were put.
pub(super) struct Queue<E> {
    due: Vec<u64>,
    slots: Vec<Option<E>>,
    free: Vec<u32>,
}

impl<E> Queue<E> {
    pub fn new() -> Self {
        Self { due: Vec::with_capacity(128), slots: Vec::with_capacity(128), free: Vec::with_capacity(128) }
    }

    pub fn len(&self) -> usize {
        self.due.len()
    }

    #[inline(always)]
    pub fn push(&mut self, at: Micros, event: E) {
        let slot = self.reserve(at);
        // The slot is empty, and saying so saves a call to drop it.
        std::mem::forget(slot.replace(event));
    }

    fn reserve(&mut self, at: Micros) -> &mut Option<E> {
        let slot = self.free.pop().unwrap_or_else(|| self.grow());
        let key = at.min(NEVER) << SLOT_BITS | u64::from(slot);
        let mut place = self.due.len();
        self.due.push(key);
        let due = &mut self.due[..=place];
        while place > 0 && due[place - 1] < key {
            due[place] = due[place - 1];
            place -= 1;
        }
        due[place] = key;
        &mut self.slots[slot as usize]
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        assert!(self.slots.len() < 1 << SLOT_BITS, "too many events are waiting");
        self.slots.push(None);
        self.slots.len() as u32 - 1
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<(Micros, E)> {
        let key = self.due.pop()?;
        let slot = key as u32 & ((1 << SLOT_BITS) - 1);
        self.free.push(slot);
        Some((key >> SLOT_BITS, self.slots[slot as usize].take()?))
    }

    /// Brings the events that were put off for ever forward to `at`.
    pub fn recall(&mut self, at: Micros) {
        for key in self.due.iter_mut().take_while(|key| **key >> SLOT_BITS == NEVER) {
            *key = at << SLOT_BITS | *key & ((1 << SLOT_BITS) - 1);
        }
        self.due.sort_unstable_by(|a, b| b.cmp(a));
    }
}
