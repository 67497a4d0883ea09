//! Holds what a node sends to its settings and limits.

use harness::kernel::{BOUNDED_TRAFFIC, Traffic};
use harness::{Io, NodeId};
use kvraft::kv::{Action, Change};
use kvraft::raft::{Append, Body, Entry, Message, Payload};

use crate::KvRaft;

pub fn check(traffic: &mut Traffic, system: &KvRaft, io: &mut Io<KvRaft>, to: NodeId, message: &Message) {
    let (id, settings) = (io.id(), &system.settings);
    match &message.body {
        Body::Append(append) if !append.entries.is_empty() => {
            traffic.send(io, to, (message.term, append.prev));
            let (count, bytes) = (append.entries.len(), append.entries.iter().map(bytes).sum::<usize>());
            if count > settings.max_batch || (count > 1 && bytes > system.limits.batch_bytes) {
                io.violate(BOUNDED_TRAFFIC, format_args!("{id} sends {count} entries of {bytes} bytes in one append"));
            }
        }
        Body::Chunk(chunk) if !chunk.bytes.is_empty() => {
            traffic.send(io, to, (message.term, chunk.last, chunk.offset));
            if chunk.bytes.len() > settings.chunk_size {
                io.violate(BOUNDED_TRAFFIC, format_args!("{id} sends a chunk of {} bytes", chunk.bytes.len()));
            }
        }
        // Reads may call for any number of rounds of heartbeats, but a round needs only one.
        Body::Append(Append { prev: at, beat, .. }) => traffic.send(io, to, (message.term, at, beat.round)),
        Body::Chunk(chunk) => traffic.send(io, to, (message.term, chunk.last, chunk.offset, chunk.beat.round)),
        _ => {}
    }
}

/// Those of its keys and values. kvraft's own count may be what is wrong.
pub fn bytes(entry: &Entry) -> usize {
    let Payload::Command(command) = &entry.payload else { return 0 };
    let Action::Change { change, .. } = &command.action else { return 0 };
    match change {
        Change::Put(key, value) | Change::Append(key, value) => key.len() + value.len(),
        Change::Cas { key, expected, new } => key.len() + expected.as_deref().map_or(0, str::len) + new.len(),
        Change::Delete(key) => key.len(),
    }
}
