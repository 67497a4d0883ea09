//! The sessions that the committed log calls for, worked out apart from kvraft's store.

use std::collections::BTreeMap;

use harness::{Findings, Micros, Property};
use kvraft::kv::{Action, SessionId};
use kvraft::raft::Payload;
use kvraft::{Index, Server};

use crate::inspect::BOUNDED_STORAGE;

pub const SESSION_EXPIRY: Property =
    Property { name: "session-expiry", claim: "A session ages by the time that was logged since its last use." };

struct Session {
    used_at: Micros,
    timeout: Option<Micros>,
}

#[derive(Default)]
pub struct Sessions {
    /// The last entry that any node has applied.
    applied: Index,
    clock: Micros,
    live: BTreeMap<SessionId, Session>,
    most_live: usize,
}

impl Sessions {
    /// Takes in the entries that this node is the first to apply.
    pub fn follow(&mut self, server: &Server) {
        let log = server.raft().log();
        if server.applied() <= self.applied || log.base().index > self.applied {
            return;
        }
        for (index, entry) in (self.applied + 1..=server.applied()).zip(log.after(self.applied)) {
            self.applied = index;
            let Payload::Command(command) = &entry.payload else { continue };
            let now = self.clock.saturating_add(command.elapsed);
            self.clock = now;
            self.live.retain(|_, session| session.timeout.is_none_or(|timeout| now - session.used_at <= timeout));
            match command.action {
                Action::OpenSession { timeout } => {
                    _ = self.live.insert(SessionId(index), Session { used_at: now, timeout })
                }
                Action::Change { session, .. } => {
                    _ = self.live.entry(session).and_modify(|session| session.used_at = now)
                }
            }
            self.most_live = self.most_live.max(self.live.len());
        }
    }

    pub fn is_live(&self, session: SessionId) -> bool {
        self.live.contains_key(&session)
    }

    /// Compares the store of a node that is up to date.
    pub fn check(&self, server: &Server, findings: &mut Findings) {
        if server.applied() != self.applied {
            return;
        }
        for (&id, session) in &self.live {
            let (age, theirs) = (self.clock - session.used_at, server.store().session_age(id));
            if theirs != Some(age) {
                let theirs = theirs.map_or("gone".to_owned(), |theirs| format!("{theirs} µs idle"));
                findings.violate(SESSION_EXPIRY, format_args!("{id} is {theirs}, and by the log {age} µs idle"));
            }
        }
        let (kept, most) = (server.store().session_count(), self.most_live);
        if kept > 2 * most {
            findings
                .violate(BOUNDED_STORAGE, format_args!("a node keeps {kept} sessions, and at most {most} were live"));
        }
    }
}
