//! Linearizable reads that write nothing to the log (thesis 6.4).

use super::{Leader, Peer};
use crate::NodeId;
use crate::raft::core::Core;
use crate::raft::{Body, Read, Refusal};

#[derive(Debug)]
pub(super) struct PendingRead {
    read: Read,
    /// The node that will serve it.
    server: NodeId,
    /// The first round of heartbeats that began after it arrived. Answers to earlier ones prove nothing about it.
    round: u64,
}

impl Leader {
    pub fn read(&mut self, core: &mut Core, read: Read, server: NodeId) -> Result<(), Refusal> {
        if self.has_committed_in_term(core) && self.holds_lease(core) {
            confirm(core, read, server);
        } else if core.limits.has_room(self.reads.iter().map(|pending| &pending.read)) {
            self.reads.push_back(PendingRead { read, server, round: self.round + 1 });
            self.release_reads(core);
        } else {
            return Err(Refusal::Busy);
        }
        Ok(())
    }

    /// Confirms the reads whose round a quorum has answered, and begins one round for all the rest.
    pub(super) fn release_reads(&mut self, core: &mut Core) {
        if self.reads.is_empty() || !self.has_committed_in_term(core) {
            return;
        }
        while let Some(&PendingRead { round, .. }) = self.reads.front()
            && self.has_quorum(core, |peer| peer.echo.is_some_and(|beat| beat.round >= round))
            && let Some(pending) = self.reads.pop_front()
        {
            confirm(core, pending.read, pending.server);
        }
        if self.reads.front().is_some_and(|pending| pending.round > self.round) {
            self.heartbeat(core);
        }
    }

    /// Gives up the reads that wait. Those that came through another node are left to their clients' retries.
    pub fn refuse_reads(&mut self, core: &mut Core) {
        let own = self.reads.drain(..).filter(|pending| pending.server == core.id);
        core.refused_reads.extend(own.map(|pending| pending.read));
    }

    /// A follower's loyalty began no earlier than the stamp that it echoed, so the lease is counted from there.
    fn holds_lease(&self, core: &Core) -> bool {
        let Some(duration) = core.settings.lease_duration() else { return false };
        let is_loyal = |peer: &Peer| peer.echo.is_some_and(|beat| core.now < beat.sent_at + duration);
        !self.lease_forfeited && self.has_quorum(core, is_loyal)
    }
}

fn confirm(core: &mut Core, read: Read, server: NodeId) {
    if server == core.id {
        core.confirm_read(read, core.commit);
    } else {
        core.send(server, Body::ReadAt(read, core.commit));
    }
}
