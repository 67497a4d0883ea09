//! Fingerprints of what kvraft logs and sends.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use harness::fingerprint;
use kvraft::kv::Command;
use kvraft::raft::{Append, Body, Entry, Message, Payload};

use crate::Packet;

const SLOTS: usize = 256;
const ALLOCATION_STEP: usize = 16;

/// Holding the command keeps it from changing, and keeps another from taking its address.
type Known = Option<(Arc<Command>, u64)>;

thread_local! {
    /// The nodes share each command, and its fingerprint is asked for about four times on each.
    static RECENT: RefCell<[Known; SLOTS]> = const { RefCell::new([const { None }; SLOTS]) };
}

/// A fingerprint of what `payload` holds.
#[inline]
pub fn of_payload(payload: &Payload) -> u64 {
    let Payload::Command(command) = payload else { return of_other(payload) };
    let slot = Arc::as_ptr(command).addr() / ALLOCATION_STEP % SLOTS;
    RECENT.with_borrow_mut(|recent| match &mut recent[slot] {
        Some((known, print)) if Arc::ptr_eq(known, command) => *print,
        other => learn(other, command),
    })
}

#[cold]
fn of_other(payload: &Payload) -> u64 {
    fingerprint(payload)
}

#[cold]
fn learn(slot: &mut Known, command: &Arc<Command>) -> u64 {
    slot.insert((command.clone(), fingerprint(command))).1
}

impl Hash for Packet {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            Self::Raft(Message { term, body: Body::Append(Append { prev, entries, commit, beat }) }) => {
                (term, prev, commit, beat).hash(hasher);
                entries.iter().for_each(|Entry { term, payload }| (term, of_payload(payload)).hash(hasher));
            }
            Self::Raft(message) => message.hash(hasher),
            Self::Request(request) => request.hash(hasher),
            Self::Response(response) => response.hash(hasher),
        }
    }
}

#[cfg(test)]
mod tests {
    use kvraft::kv::Action;

    use super::*;

    #[test]
    fn a_fingerprint_is_that_of_the_content_whatever_stood_at_the_address_before() {
        for elapsed in 0..10 * SLOTS as u64 {
            let command = Command { elapsed, action: Action::OpenSession { timeout: None } };
            let (expected, payload) = (fingerprint(&command), Payload::Command(Arc::new(command)));
            assert_eq!([of_payload(&payload), of_payload(&payload)], [expected; 2]);
        }
    }
}
