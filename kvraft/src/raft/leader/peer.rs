//! Bringing one follower's log up to the leader's.

use std::sync::Arc;

use crate::raft::core::Core;
use crate::raft::{Append, Batch, Beat, Body, Chunk, Entry, Receipt, Rejection, Snapshot};
use crate::{Index, Micros, NodeId, Position};

/// How entries flow to a follower.
#[derive(Debug)]
enum Flow {
    /// Looking for the point where the logs agree, one append at a time.
    Probe { sent: bool },
    /// Sending ahead of the acknowledgements.
    Stream,
    /// The entries that it needs are compacted away. Chunks go one at a time, and this is the latest.
    Install { snapshot: Arc<Snapshot>, offset: usize, sent_at: Micros },
}

/// What a leader knows of another member.
#[derive(Debug)]
pub(super) struct Peer {
    pub id: NodeId,
    /// Up to where it holds the leader's log on disk.
    pub matched: Index,
    /// The latest stamp that it has echoed.
    pub echo: Option<Beat>,
    /// Whether it has answered since the last quorum check.
    pub active: bool,
    /// The next entry to send.
    next: Index,
    flow: Flow,
    /// How many entries may be sent ahead, if the settings allow as many. A rejection closes it, and it doubles with
    /// each round trip. Otherwise a network that reorders would have the whole of it sent again for each entry.
    window: u64,
    /// When a rejection last moved `next` back.
    rewound_at: Micros,
}

impl Peer {
    pub fn new(id: NodeId, next: Index) -> Self {
        let flow = Flow::Probe { sent: false };
        Self { id, matched: 0, echo: None, active: true, next, flow, window: u64::MAX, rewound_at: 0 }
    }

    pub fn hear(&mut self, beat: Beat) {
        self.active = true;
        self.echo = self.echo.max(Some(beat));
    }

    /// Sends what the flow allows.
    pub fn replicate(&mut self, core: &mut Core, beat: Beat) {
        match self.flow {
            Flow::Probe { sent: false } => {
                self.flow = Flow::Probe { sent: true };
                self.send_append(core, beat, core.settings.max_batch);
            }
            Flow::Stream => {
                while self.next <= core.log.last().index
                    && self.next - self.matched <= core.settings.max_in_flight.min(self.window)
                    && core.log.bytes_between(self.matched, self.next - 1) < core.limits.in_flight_bytes
                    && let Some(count) = self.send_append(core, beat, core.settings.max_batch)
                {
                    self.next += count;
                }
            }
            Flow::Probe { sent: true } | Flow::Install { .. } => {}
        }
    }

    /// It carries no data, since reads may call for one every round trip. Its answer shows what was lost.
    pub fn heartbeat(&mut self, core: &mut Core, beat: Beat) {
        match self.flow {
            Flow::Install { .. } => self.send_chunk(core, beat, 0),
            Flow::Probe { .. } | Flow::Stream => {
                self.send_append(core, beat, 0);
            }
        }
    }

    pub fn on_appended(&mut self, index: Index) {
        self.window = self.window.saturating_add(index.saturating_sub(self.matched).min(self.window));
        self.matched = self.matched.max(index);
        let caught_up = match &self.flow {
            Flow::Install { snapshot, .. } => self.matched >= snapshot.last.index,
            Flow::Probe { .. } | Flow::Stream => self.matched + 1 >= self.next,
        };
        if caught_up {
            self.next = self.matched + 1;
            self.flow = Flow::Stream;
        }
    }

    pub fn on_rejected(&mut self, core: &Core, Rejection { prev, hint, beat }: Rejection) {
        let is_current = match self.flow {
            Flow::Probe { .. } => prev + 1 == self.next,
            Flow::Stream => prev > self.matched,
            Flow::Install { .. } => false,
        };
        // A gap gets the whole window rejected. Going back for each of those would multiply the traffic without end.
        if is_current && beat.sent_at >= self.rewound_at {
            self.rewound_at = core.now;
            self.window = 1;
            let agreed = core.log.last_possible_match(hint).index.min(hint.index).min(prev.saturating_sub(1));
            self.next = agreed.max(self.matched) + 1;
            self.flow = Flow::Probe { sent: false };
        }
    }

    /// Sends the next chunk, or an earlier one again: the network may lose one, and a restart all of them.
    pub fn on_receipt(&mut self, core: &mut Core, receipt: Receipt, beat: Beat) {
        let Flow::Install { snapshot, offset, sent_at } = &mut self.flow else { return };
        // A heartbeat that left just after the chunk may have overtaken it.
        let is_overdue = receipt.beat.sent_at > *sent_at + core.settings.heartbeat_interval / 2;
        if receipt.snapshot != snapshot.last.index || !(receipt.offset > *offset || is_overdue) {
            return;
        }
        (*offset, *sent_at) = (receipt.offset.min(snapshot.state.len()), core.now);
        if *offset == 0 {
            self.begin_install(core, beat);
        } else if *offset < snapshot.state.len() {
            self.send_chunk(core, beat, core.settings.chunk_size);
        }
    }

    /// Sends up to `limit` entries and returns their number, or turns to the snapshot if they are gone.
    fn send_append(&mut self, core: &mut Core, beat: Beat, limit: usize) -> Option<u64> {
        let index = self.next - 1;
        let Some(term) = core.log.term_at(index) else {
            self.begin_install(core, beat);
            return None;
        };
        let entries = batch(core.log.after(index), limit, core.limits.batch_bytes);
        let count = entries.len() as u64;
        core.send(self.id, Body::Append(Append { prev: Position { term, index }, entries, commit: core.commit, beat }));
        Some(count)
    }

    fn begin_install(&mut self, core: &mut Core, beat: Beat) {
        if let Some(snapshot) = core.snapshot.clone() {
            self.flow = Flow::Install { snapshot, offset: 0, sent_at: core.now };
            self.send_chunk(core, beat, core.settings.chunk_size);
        }
    }

    fn send_chunk(&self, core: &mut Core, beat: Beat, limit: usize) {
        if let Flow::Install { snapshot, offset, .. } = &self.flow {
            let rest = &snapshot.state[*offset..];
            let bytes = rest[..rest.len().min(limit)].to_vec();
            let done = bytes.len() == rest.len();
            let chunk =
                Chunk { last: snapshot.last, membership: snapshot.membership, offset: *offset, bytes, done, beat };
            core.send(self.id, Body::Chunk(Box::new(chunk)));
        }
    }
}

/// The first of `entries`, up to a count and a size. One alone may be larger.
fn batch(entries: &[Entry], most: usize, most_bytes: usize) -> Batch {
    let (mut batch, mut bytes) = (Batch::new(), 0);
    for entry in entries.iter().take(most) {
        bytes += entry.bytes();
        if bytes > most_bytes && !batch.is_empty() {
            break;
        }
        batch.push(entry.clone());
    }
    batch
}
