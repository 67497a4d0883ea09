//! Matching replies to the calls that wait for them.

use std::collections::BTreeMap;
use std::fmt;

use harness::kernel::NodeId;
use tokio::sync::oneshot;

/// Names one [call](crate::AsyncIo::call). The request carries it, and the reply must carry it back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallId {
    /// Drawn at each start, since a reply may outlive the process that called.
    life: u64,
    number: u64,
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.number)
    }
}

/// The calls of one process, whose replies are `M`.
pub struct Calls<M> {
    latest: CallId,
    waiting: BTreeMap<CallId, (NodeId, oneshot::Sender<M>)>,
}

impl<M> Calls<M> {
    pub fn new(life: u64) -> Self {
        Self { latest: CallId { life, number: 0 }, waiting: BTreeMap::new() }
    }

    pub fn begin(&mut self, peer: NodeId) -> (CallId, oneshot::Receiver<M>) {
        self.waiting.retain(|_, (_, caller)| !caller.is_closed());
        self.latest.number += 1;
        let (caller, reply) = oneshot::channel();
        self.waiting.insert(self.latest, (peer, caller));
        (self.latest, reply)
    }

    /// A reply that comes late, or a second time, is dropped.
    pub fn finish(&mut self, id: CallId, reply: M) {
        if let Some((_, caller)) = self.waiting.remove(&id) {
            let _ = caller.send(reply);
        }
    }

    /// Fails all calls to `peer`.
    pub fn disconnect(&mut self, peer: NodeId) {
        self.waiting.retain(|_, (other, _)| *other != peer);
    }
}
