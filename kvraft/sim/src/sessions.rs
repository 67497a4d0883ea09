//! The sessions that the committed log calls for, worked out apart from kvraft's store.

use std::collections::BTreeMap;

use harness::kernel::Event;
use harness::{Findings, Micros, NodeId, Property};
use kvraft::kv::{Action, Output, SessionId};
use kvraft::raft::Payload;
use kvraft::{Answer, Caller, Index, Query, Request, Response, Server};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inspect::BOUNDED_STORAGE;
use crate::{KvRaft, Packet, refusals};

pub const SESSION_EXPIRY: Property =
    Property { name: "session-expiry", claim: "A session ages by the time that was logged since its last use." };

pub const LOGGED_CHANGES: Property =
    Property { name: "logged-changes", claim: "A change is acknowledged only once an entry for it has been applied." };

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
    /// The session of each change that was sent.
    requests: FxHashMap<Caller, SessionId>,
    /// The session and the sequence number of each change that was applied.
    made: FxHashSet<(SessionId, u64)>,
    /// What the step in hand says of changes.
    answers: Vec<Response>,
}

impl Sessions {
    #[inline(always)]
    pub fn notice(&mut self, event: &Event<KvRaft>) {
        match *event {
            Event::Received {
                message: Packet::Request(Request { caller, query: Query::Change(session, _) }), ..
            } => {
                self.requests.insert(*caller, *session);
            }
            Event::Sent { message: Packet::Response(response), .. }
                if matches!(response.answer, Answer::Expired | Answer::Done(Output::Changed | Output::Swapped(_))) =>
            {
                self.answers.push(response.clone());
            }
            _ => {}
        }
    }

    pub fn check_answers(&mut self, id: NodeId, server: &Server, findings: &mut Findings) {
        self.follow(server);
        while let Some(Response { caller, answer }) = self.answers.pop() {
            let session = self.requests.get(&caller);
            if answer == Answer::Expired && session.is_none_or(|session| self.live.contains_key(session)) {
                findings
                    .violate(refusals::PROPERTY, format_args!("{id} tells a client that its live session has expired"));
            } else if answer != Answer::Expired
                && session.is_none_or(|&session| !self.made.contains(&(session, caller.sequence)))
            {
                findings.violate(
                    LOGGED_CHANGES,
                    format_args!("{id} acknowledges #{}, which no node has applied", caller.sequence),
                );
            }
        }
    }

    /// Takes in the entries that this node is the first to apply.
    fn follow(&mut self, server: &Server) {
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
                Action::Change { session, sequence, .. } => {
                    self.live.entry(session).and_modify(|session| session.used_at = now);
                    self.made.insert((session, sequence));
                }
            }
            self.most_live = self.most_live.max(self.live.len());
        }
    }

    /// Compares the store of a node that is up to date.
    pub fn check_store(&self, server: &Server, findings: &mut Findings) {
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
