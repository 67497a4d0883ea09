//! Sessions age by the time that leaders write into the log. This holds that time to the host's clock.

use harness::{Io, Micros, Property};
use kvraft::raft::{Payload, Raft};
use kvraft::{Index, Term};

use crate::KvRaft;

pub const PROPERTY: Property = Property {
    name: "logged-time",
    claim: "A leader logs with each command the time since its previous one, or since it began to lead.",
};

#[derive(Default)]
pub struct LoggedTime {
    /// The term that the node led after its previous step.
    leading: Option<Term>,
    /// Where its log ended then.
    last: Index,
    /// When it last logged a command, or began to lead.
    since: Micros,
}

impl LoggedTime {
    /// Checks the commands that the node has logged in this step.
    pub fn check(&mut self, raft: &Raft, io: &mut Io<KvRaft>) {
        let (id, now, log) = (io.id(), io.now(), raft.log());
        if raft.leading() != self.leading {
            (self.leading, self.since) = (raft.leading(), now);
        } else if self.leading.is_some() {
            for entry in log.after(self.last.max(log.base().index)) {
                let Payload::Command(command) = &entry.payload else { continue };
                let (logged, passed) = (command.elapsed, now - std::mem::replace(&mut self.since, now));
                if logged != passed {
                    io.violate(PROPERTY, format_args!("{id} logged {logged} µs, when {passed} µs had passed"));
                }
            }
        }
        self.last = log.last().index;
    }
}
