//! noraft's messages, with the commands that their entries stand for.

use std::fmt;

use harness::plain::Request;
use harness::raft::{Position, Promise};
use noraft::{LogPosition, Message};

#[derive(Clone, Hash)]
pub struct Envelope {
    pub message: Message,
    pub commands: Vec<(LogPosition, Request)>,
}

impl Envelope {
    pub fn promise(&self) -> Option<Promise> {
        match self.message {
            Message::RequestVoteCall { term, .. } => Some(Promise::Candidacy(term.get())),
            Message::RequestVoteReply { term, vote_granted: true, .. } => Some(Promise::Vote(term.get())),
            // A reply only reports where the log ends. An end in the leader's own term must be the leader's entry.
            Message::AppendEntriesReply { term, last_position, .. } if last_position.term == term => {
                Some(Promise::Entries(term.get(), last_position.index.get()))
            }
            _ => None,
        }
    }
}

pub fn position(LogPosition { term, index }: LogPosition) -> Position {
    Position { term: term.get(), index: index.get() }
}

impl fmt::Display for Envelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{} ", self.message.term().get())?;
        match &self.message {
            Message::RequestVoteCall { last_position, .. } => write!(f, "vote? last={}", position(*last_position)),
            Message::RequestVoteReply { vote_granted: true, .. } => write!(f, "vote granted"),
            Message::RequestVoteReply { .. } => write!(f, "vote denied"),
            Message::AppendEntriesCall { commit_index, entries, .. } => {
                let (prev, last) = (position(entries.prev_position()), position(entries.last_position()));
                write!(f, "append prev={prev} last={last} commit={}", commit_index.get())
            }
            Message::AppendEntriesReply { last_position, .. } => write!(f, "last={}", position(*last_position)),
        }
    }
}
