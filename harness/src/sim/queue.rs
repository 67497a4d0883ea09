//! The events to come, in order of time.

use crate::Micros;

/// An event's time above its slot, so that keys sort as events do.
type Key = u64;

const SLOT_BITS: u32 = 24;
const SLOT_MASK: Key = (1 << SLOT_BITS) - 1;
const NO_KEY: Key = Key::MAX;

/// The end of virtual time, about twelve days. Later events are due then.
pub(super) const NEVER: Micros = Key::MAX >> SLOT_BITS;

/// A few dozen events wait at a time. Most are due soon and go on a wheel; for the rest a sorted list beats a heap.
pub(super) struct Queue<E> {
    wheel: Wheel,
    /// Latest first.
    list: Vec<Key>,
    /// Events stay where they were put.
    slots: Vec<E>,
    free: Vec<u32>,
}

impl<E: Default> Queue<E> {
    pub fn new() -> Self {
        let wheel = Wheel { keys: [NO_KEY; TICKS], taken: 0, now: 0 };
        Self { wheel, list: Vec::with_capacity(128), slots: Vec::with_capacity(128), free: Vec::with_capacity(128) }
    }

    /// The most events that have waited at one time.
    #[inline]
    pub fn peak(&self) -> usize {
        self.slots.len()
    }

    #[inline(always)]
    pub fn push(&mut self, at: Micros, event: E) {
        let slot = self.free.pop().unwrap_or_else(|| self.grow());
        self.slots[slot as usize] = event;
        let key = at.min(NEVER) << SLOT_BITS | Key::from(slot);
        if !self.wheel.offer(key) {
            self.enlist(key);
        }
    }

    /// Takes the earliest event, if it is due by `limit`.
    #[inline(always)]
    pub fn pop(&mut self, limit: Micros) -> Option<(Micros, &E)> {
        let (place, listed) = (self.wheel.earliest(), self.list.last().copied().unwrap_or(NO_KEY));
        let key = listed.min(self.wheel.keys[place]);
        if key == NO_KEY || key >> SLOT_BITS > limit {
            return None;
        }
        if key == listed {
            self.list.pop();
        } else {
            self.wheel.clear(place);
        }
        self.wheel.now = self.wheel.now.max(tick(key));
        self.free.push((key & SLOT_MASK) as u32);
        Some((key >> SLOT_BITS, &self.slots[(key & SLOT_MASK) as usize]))
    }

    /// Brings the events that were put off for ever forward to `at`.
    pub fn recall(&mut self, at: Micros) {
        for key in self.list.iter_mut().take_while(|key| **key >> SLOT_BITS == NEVER) {
            *key = at << SLOT_BITS | *key & SLOT_MASK;
        }
        self.list.sort_unstable_by(|a, b| b.cmp(a));
    }

    #[cold]
    fn enlist(&mut self, key: Key) {
        self.list.push(key);
        let (mut gap, mut waiting) = self.list.split_last_mut().expect("it holds the new key");
        while let [later @ .., earliest] = waiting
            && *earliest < key
        {
            *gap = *earliest;
            (waiting, gap) = (later, earliest);
        }
        *gap = key;
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        assert!(self.slots.len() < SLOT_MASK as usize, "too many events are waiting");
        self.slots.push(E::default());
        self.slots.len() as u32 - 1
    }
}

const TICKS: usize = u64::BITS as usize;

/// A tick is 256 µs, so a turn of the wheel outlasts any usual latency or sync.
#[inline]
fn tick(key: Key) -> u64 {
    key >> (SLOT_BITS + 8)
}

/// One place for each of the next ticks. Adding and taking need no loop, whose end the processor would mispredict.
struct Wheel {
    keys: [Key; TICKS],
    /// A bit for each place that has a key.
    taken: u64,
    /// The tick of the last event. No key is earlier.
    now: u64,
}

impl Wheel {
    /// Returns whether the key is due within a turn, and its place was free.
    #[inline(always)]
    fn offer(&mut self, key: Key) -> bool {
        let place = tick(key) as usize % TICKS;
        let fits = tick(key).wrapping_sub(self.now) < TICKS as u64 && self.keys[place] == NO_KEY;
        if fits {
            self.keys[place] = key;
            self.taken |= 1 << place;
        }
        fits
    }

    /// The place of the earliest key, or else an empty one.
    #[inline(always)]
    fn earliest(&self) -> usize {
        let start = self.now as usize % TICKS;
        (start + self.taken.rotate_right(start as u32).trailing_zeros() as usize) % TICKS
    }

    #[inline(always)]
    fn clear(&mut self, place: usize) {
        self.keys[place] = NO_KEY;
        self.taken &= !(1 << place);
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
        fn each_event_leaves_once_and_none_before_an_earlier_one(steps: Vec<(bool, u16)>, clock_runs: bool) {
            let (mut queue, mut waiting) = (Queue::new(), Vec::new());
            for (event, (pushes, time)) in steps.into_iter().enumerate() {
                let time = Micros::from(time) / 2 + if clock_runs { 500 * event as Micros } else { 0 };
                if pushes {
                    queue.push(time, event);
                    waiting.push((time, event));
                    continue;
                }
                let due = waiting.iter().map(|&(at, _)| at).min().filter(|&at| at <= time);
                let popped = queue.pop(time).map(|(at, &event)| (at, event));
                prop_assert_eq!(popped.map(|(at, _)| at), due);
                prop_assert!(popped.is_none_or(|popped| waiting.contains(&popped)));
                waiting.retain(|&waiter| Some(waiter) != popped);
            }
        }
    }
}
