//! What nodes say to each other, and the one-line notation for it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Entry, Membership};
use crate::protocol::Read;
use crate::{Index, Micros, Position, Term};

/// A message between nodes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    /// The sender's term. A pre-vote and its grant carry the term that the candidate would have.
    pub term: Term,
    /// What is said.
    pub body: Body,
}

/// What a message says.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Body {
    /// A candidate asks for a vote.
    RequestVote(VoteRequest),
    /// The answer to that.
    Vote(Vote),
    /// The leader sends entries. With none, it is a heartbeat.
    Append(Append),
    /// The follower holds the leader's log, on disk, up to an index.
    Appended(Index, Beat),
    /// The follower's log does not continue where an append did.
    Rejected(Rejection),
    /// The leader sends part of a snapshot. With no bytes, it is a heartbeat.
    Chunk(Box<Chunk>),
    /// The answer to that.
    ChunkReceived(Receipt),
    /// The leader tells its successor to campaign at once (thesis 3.10).
    TimeoutNow,
    /// A follower asks at which index it may serve a read.
    ReadIndex(Read),
    /// The answer to that.
    ReadAt(Read, Index),
    /// The recipient's term is over. It says nothing else, so it cannot be taken for an answer in the new term.
    Outdated,
}

/// The kind of an election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Poll {
    /// A test for support, which binds nobody and changes no term.
    Pre,
    /// An election after a timeout.
    Real,
    /// An election that the leader ordered, so loyalty to that leader is no reason to refuse.
    Transfer,
}

/// A candidate's request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VoteRequest {
    /// What the vote is for.
    pub poll: Poll,
    /// The end of the candidate's log.
    pub last: Position,
}

/// A voter's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vote {
    /// What the vote is for.
    pub poll: Poll,
    /// Yes or no.
    pub granted: bool,
}

/// Stamps a leader's message. The follower echoes the latest, which shows when it still followed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Beat {
    /// How many rounds of heartbeats the leader had begun.
    pub round: u64,
    /// The leader's clock.
    pub sent_at: Micros,
}

/// The entries of one append. A follower that keeps up gets them one at a time, with no allocation.
pub type Batch = smallvec::SmallVec<[Entry; 1]>;

/// Entries for a follower.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Append {
    /// The entry just before these.
    pub prev: Position,
    /// The entries.
    pub entries: Batch,
    /// The leader's own commit index, which may be past these entries.
    pub commit: Index,
    /// To be echoed.
    pub beat: Beat,
}

/// Why an append did not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rejection {
    /// The index of the append's `prev`.
    pub prev: Index,
    /// The follower's last entry that could agree with the leader's log.
    pub hint: Position,
    /// That append's own stamp.
    pub beat: Beat,
}

/// Part of a snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Chunk {
    /// The last entry that the snapshot covers.
    pub last: Position,
    /// The configuration at that entry.
    pub membership: Membership,
    /// Where `bytes` belong.
    pub offset: usize,
    /// The part.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Whether it is the last one.
    pub done: bool,
    /// To be echoed.
    pub beat: Beat,
}

/// How much of a snapshot a follower has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Receipt {
    /// The last index that the snapshot covers.
    pub snapshot: Index,
    /// The number of bytes received.
    pub offset: usize,
    /// The echo.
    pub beat: Beat,
}

impl Body {
    /// Whether the message's term is only proposed, and so no news of an election.
    pub(super) fn is_prospective(&self) -> bool {
        matches!(
            self,
            Self::RequestVote(VoteRequest { poll: Poll::Pre, .. })
                | Self::Vote(Vote { poll: Poll::Pre, granted: true })
        )
    }
}

impl fmt::Display for Poll {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pre => "pre-vote",
            Self::Real => "vote",
            Self::Transfer => "transfer-vote",
        })
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "t{} ", self.term)?;
        match &self.body {
            Body::RequestVote(VoteRequest { poll, last }) => write!(f, "{poll}? last={last}"),
            Body::Vote(Vote { poll, granted }) => write!(f, "{poll} {}", if *granted { "granted" } else { "denied" }),
            Body::Append(Append { prev, entries, commit, .. }) => {
                let position = |(index, entry): (Index, &Entry)| Position { term: entry.term, index }.to_string();
                let positions: Vec<_> = (prev.index + 1..).zip(entries).map(position).collect();
                write!(f, "append prev={prev} [{}] commit={commit}", positions.join(" "))
            }
            Body::Appended(index, _) => write!(f, "appended {index}"),
            Body::Rejected(Rejection { prev, hint, .. }) => write!(f, "rejected prev={prev} hint={hint}"),
            Body::Chunk(chunk) => {
                let (end, done) = (chunk.offset + chunk.bytes.len(), if chunk.done { " done" } else { "" });
                write!(f, "snapshot {} bytes {}..{end}{done}", chunk.last, chunk.offset)
            }
            Body::ChunkReceived(Receipt { snapshot, offset, .. }) => write!(f, "snapshot {snapshot} received {offset}"),
            Body::TimeoutNow => write!(f, "timeout now"),
            Body::ReadIndex(read) => write!(f, "{read}?"),
            Body::ReadAt(read, index) => write!(f, "{read} at {index}"),
            Body::Outdated => write!(f, "outdated"),
        }
    }
}
