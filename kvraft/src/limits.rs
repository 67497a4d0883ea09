//! How much a node sends at once, and how much it lets wait.

use serde::{Deserialize, Serialize};

use crate::protocol::Read;

const MIB: usize = 1 << 20;

/// Bounds on batches and queues, beside the counts in [`Settings`](crate::Settings). Bytes are those of keys and values.
///
/// A queue takes more until it has reached its limit, so a large change or read is never shut out for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes in an append of more than one entry.
    pub batch_bytes: usize,
    /// How many bytes are sent to a follower ahead of its acknowledgements.
    pub in_flight_bytes: usize,
    /// How many entries may wait for commitment. Beyond this and the next three, clients are told to retry.
    pub uncommitted_entries: usize,
    /// How many bytes may wait for commitment.
    pub uncommitted_bytes: usize,
    /// How many reads may wait in one queue.
    pub waiting_reads: usize,
    /// How many bytes those reads may have.
    pub waiting_read_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            batch_bytes: MIB,
            in_flight_bytes: 8 * MIB,
            uncommitted_entries: 4096,
            uncommitted_bytes: 64 * MIB,
            waiting_reads: 4096,
            waiting_read_bytes: 16 * MIB,
        }
    }
}

impl Limits {
    /// Whether any is 0, which would let nothing through.
    pub(crate) fn has_zero(&self) -> bool {
        let entries = [self.batch_bytes, self.in_flight_bytes, self.uncommitted_entries, self.uncommitted_bytes];
        entries.contains(&0) || [self.waiting_reads, self.waiting_read_bytes].contains(&0)
    }

    /// Whether a queue of these reads takes another.
    pub(crate) fn has_room<'a>(&self, waiting: impl ExactSizeIterator<Item = &'a Read>) -> bool {
        waiting.len() < self.waiting_reads && waiting.map(Read::bytes).sum::<usize>() < self.waiting_read_bytes
    }
}
