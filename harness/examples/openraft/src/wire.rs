//! What nodes send each other.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::{fmt, mem};

use harness_tokio::CallId;
use openraft::LogIdOptionExt;
use openraft::raft::{
    AppendEntriesRequest, AppendResult, SnapshotResponse, TransferLeaderRequest, TransferLeaderResponse, VoteRequest,
    VoteResponse,
};

use crate::machine::State;
use crate::types::{LogId, Types, Vote, position};

#[derive(Clone, Hash)]
pub enum Wire {
    Ask(CallId, Question),
    Answer(CallId, Answer),
}

#[derive(Clone)]
pub enum Question {
    Append(AppendEntriesRequest<Types>),
    Vote(VoteRequest<Types>),
    PreVote(VoteRequest<Types>),
    Snapshot(Vote, Arc<State>),
    Transfer(TransferLeaderRequest<Types>),
}

/// Where an answer does not say what it acknowledges, the oracle is told so beside it.
#[derive(Clone)]
pub enum Answer {
    Append { term: u64, result: AppendResult<Types> },
    Vote(VoteResponse<Types>),
    PreVote(VoteResponse<Types>),
    Snapshot { installed: Option<LogId>, response: SnapshotResponse<Types> },
    Transfer(TransferLeaderResponse<Types>),
}

/// openraft's types have no hash, so a run's digest gets their outlines.
impl Hash for Question {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let outline = match self {
            Self::Append(append) => {
                [append.vote.leader_id.term, append.prev_log_id.next_index(), append.entries.len() as u64]
            }
            Self::Vote(vote) | Self::PreVote(vote) => [vote.vote.leader_id.term, vote.last_log_id.next_index(), 0],
            Self::Snapshot(vote, state) => [vote.leader_id.term, state.applied.next_index(), 0],
            Self::Transfer(_) => [0; 3],
        };
        (mem::discriminant(self), outline).hash(hasher);
    }
}

impl Hash for Answer {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let outline = match self {
            Self::Append { result, .. } => result.as_ref().ok().map(LogIdOptionExt::next_index),
            Self::Vote(vote) | Self::PreVote(vote) => vote.vote_granted.then_some(vote.vote.leader_id.term),
            Self::Snapshot { installed, .. } => installed.index(),
            Self::Transfer(result) => result.is_ok().then_some(0),
        };
        (mem::discriminant(self), outline).hash(hasher);
    }
}

impl fmt::Display for Wire {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ask(id, question) => write!(f, "{question} {id}"),
            Self::Answer(id, answer) => write!(f, "{answer} {id}"),
        }
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Append(AppendEntriesRequest { vote, prev_log_id, entries, leader_commit }) => {
                let (term, prev, commit) = (vote.leader_id.term, position(*prev_log_id), position(*leader_commit));
                write!(f, "append t{term} after {prev} entries={} commit={commit}", entries.len())
            }
            Self::Vote(vote) => write!(f, "vote t{} last={}", vote.vote.leader_id.term, position(vote.last_log_id)),
            Self::PreVote(vote) => {
                write!(f, "pre-vote t{} last={}", vote.vote.leader_id.term, position(vote.last_log_id))
            }
            Self::Snapshot(vote, state) => {
                write!(f, "snapshot t{} to {}", vote.leader_id.term, position(state.applied))
            }
            Self::Transfer(transfer) => write!(f, "transfer {transfer}"),
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Append { term, result: Ok(last) } => write!(f, "appended t{term} to {}", position(*last)),
            Self::Append { term, result: Err(error) } => write!(f, "rejected t{term} {error}"),
            Self::Vote(vote) => write!(f, "voted t{} {}", vote.vote.leader_id.term, vote.vote_granted),
            Self::PreVote(vote) => write!(f, "pre-voted t{} {}", vote.vote.leader_id.term, vote.vote_granted),
            Self::Snapshot { installed, response } => {
                write!(f, "installed t{} to {}", response.vote.leader_id.term, position(*installed))
            }
            Self::Transfer(result) => write!(f, "transferring {}", result.is_ok()),
        }
    }
}
