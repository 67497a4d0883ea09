//! One file's bytes: what is durable, what a sync has in flight, and what is only buffered.

use std::collections::VecDeque;

use crate::kernel::counts::{Counter, Counters};
use crate::kernel::random::Random;

#[derive(Debug)]
pub(super) enum Edit {
    Write { offset: usize, bytes: Vec<u8> },
    SetLength(usize),
}

#[derive(Debug, Default)]
pub(super) struct Content {
    durable: Vec<u8>,
    /// Oldest first.
    pending: VecDeque<Edit>,
    /// How many edits have ever left `pending`.
    settled: u64,
    /// Edits up to this count are in flight, and later ones are buffered.
    in_flight: u64,
}

impl Content {
    pub fn edit(&mut self, edit: Edit) {
        self.pending.push_back(edit);
    }

    /// What a process would read.
    pub fn read(&self) -> Vec<u8> {
        let mut bytes = self.durable.clone();
        self.pending.iter().for_each(|edit| apply(&mut bytes, edit));
        bytes
    }

    /// Puts all edits so far in flight, and returns their count.
    pub fn begin_sync(&mut self) -> u64 {
        self.in_flight = self.settled + self.pending.len() as u64;
        self.in_flight
    }

    pub fn finish_sync(&mut self, count: u64) {
        while self.settled < count
            && let Some(edit) = self.pending.pop_front()
        {
            apply(&mut self.durable, &edit);
            self.settled += 1;
        }
    }

    /// Leaves one edit in doubt, most often the last: those before it are kept, and those after it lost.
    pub fn keep_some(&mut self, random: &mut Random, counters: &mut Counters) {
        let count = self.pending.len() as u64;
        let kept = if random.one_in(2) { count.saturating_sub(1) } else { random.below(count) };
        self.finish_sync(self.settled + kept);
        while self.pending.len() > 1 {
            self.pending.pop_back();
            counters.add(Counter::LostWrite);
        }
    }

    /// Keeps, loses or tears each edit by itself: a disk writes in any order.
    pub fn lose_power(&mut self, random: &mut Random, counters: &mut Counters) {
        while let Some(edit) = self.pending.pop_front() {
            self.settled += 1;
            let odds_of_loss = if self.settled <= self.in_flight { 300 } else { 700 };
            match edit {
                _ if random.chance(odds_of_loss) => counters.add(Counter::LostWrite),
                Edit::Write { offset, bytes } if !bytes.is_empty() && !random.one_in(5) => {
                    self.tear(offset, bytes, random, counters);
                }
                edit => apply(&mut self.durable, &edit),
            }
        }
    }

    fn tear(&mut self, offset: usize, mut bytes: Vec<u8>, random: &mut Random, counters: &mut Counters) {
        let start = random.below(bytes.len() as u64) as usize;
        if random.one_in(4) {
            counters.add(Counter::PartialWrite);
            bytes.truncate(start);
        } else {
            counters.add(Counter::TornWrite);
            let end = bytes.len().min(start + random.spread(1, bytes.len() as u64) as usize);
            let damage = random.pick(&[Damage::Stale, Damage::Zero, Damage::Garbage]);
            for (at, byte) in (offset + start..).zip(&mut bytes[start..end]) {
                *byte = match damage {
                    Damage::Stale => self.durable.get(at).copied().unwrap_or(0),
                    Damage::Zero => 0,
                    Damage::Garbage => random.bits() as u8,
                };
            }
        }
        apply(&mut self.durable, &Edit::Write { offset, bytes });
    }
}

/// What a torn range holds in place of what was written.
#[derive(Clone, Copy)]
enum Damage {
    Stale,
    Zero,
    Garbage,
}

fn apply(content: &mut Vec<u8>, edit: &Edit) {
    match edit {
        Edit::Write { offset, bytes } if *offset == content.len() => content.extend_from_slice(bytes),
        Edit::Write { offset, bytes } => {
            let end = offset + bytes.len();
            content.resize(content.len().max(end), 0);
            content[*offset..end].copy_from_slice(bytes);
        }
        Edit::SetLength(length) => content.resize(*length, 0),
    }
}
