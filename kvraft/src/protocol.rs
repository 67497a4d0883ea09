//! What clients and servers say to each other.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::NodeId;
use crate::command::{Change, Key, Output, SessionId};

/// Where responses go. A client that restarts must take a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClientId(pub u64);

/// One request of one client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller {
    /// Who asked.
    pub client: ClientId,
    /// Rises with each new request of that client, and stays the same on a retry.
    pub sequence: u64,
}

/// A client's message.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Request {
    /// Who waits for the response.
    pub caller: Caller,
    /// What is asked.
    pub query: Query,
}

/// What a client can ask.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Query {
    /// Read a key.
    Get(Key),
    /// Open the session that changes need.
    OpenSession,
    /// Make a change, once however often it is sent.
    Change(SessionId, Change),
}

/// A client's read. It travels whole, so a late answer can only ever confirm the read that it was meant for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Read {
    /// Who waits for the value.
    pub caller: Caller,
    /// The key.
    pub key: Key,
}

impl Read {
    /// What it counts for against a limit.
    pub(crate) fn bytes(&self) -> usize {
        self.key.len()
    }
}

/// A server's message to a client.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Response {
    /// The request that this answers.
    pub caller: Caller,
    /// What came of it.
    pub answer: Answer,
}

/// What a server can answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    /// The request took effect.
    Done(Output),
    /// The session is open.
    Opened(SessionId),
    /// The session is gone. An earlier copy of the request may have taken effect.
    Expired,
    /// Send the request again, to the leader if one is named. This copy may still take effect.
    Retry(Option<NodeId>),
    /// The change is over [`Change::MAX_BYTES`]. No copy of it can take effect.
    TooLarge,
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{} ", self.caller.sequence)?;
        match &self.query {
            Query::Get(key) => write!(f, "get {key}"),
            Query::OpenSession => write!(f, "open session"),
            Query::Change(session, change) => write!(f, "{change} in {session}"),
        }
    }
}

impl fmt::Display for Read {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "read {}", self.key)
    }
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{} ", self.caller.sequence)?;
        match &self.answer {
            Answer::Done(output) => write!(f, "{output}"),
            Answer::Opened(session) => write!(f, "opened {session}"),
            Answer::Expired => write!(f, "session expired"),
            Answer::Retry(Some(leader)) => write!(f, "retry at {leader}"),
            Answer::Retry(None) => write!(f, "retry"),
            Answer::TooLarge => write!(f, "too large"),
        }
    }
}
