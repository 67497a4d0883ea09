//! The client's half of exactly-once (thesis 6.3).

use crate::NodeId;
use crate::command::{Change, Key, Output, SessionId};
use crate::protocol::{Answer, Caller, ClientId, Query, Request, Response};

/// What an application wants done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Read a key.
    Get(Key),
    /// Change a key.
    Change(Change),
}

/// What a response means for the operation in hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// It took effect, once.
    Done(Output),
    /// It had no effect, and never will.
    Failed,
    /// It may or may not have taken effect, and there is no way to find out.
    Unknown,
    /// Send [`Client::request`] to the same server.
    Continue,
    /// Send [`Client::request`] to another server: the leader, if one is named.
    Retry(Option<NodeId>),
    /// The response is for an earlier request.
    Ignore,
}

/// Runs one operation at a time. Its host sends [`Client::request`] to any server, as often as it likes.
#[derive(Debug)]
pub struct Client {
    caller: Caller,
    session: Option<SessionId>,
    operation: Option<Operation>,
}

impl Client {
    /// A client with no session yet.
    pub fn new(client: ClientId) -> Self {
        Self { caller: Caller { client, sequence: 0 }, session: None, operation: None }
    }

    /// Begins `operation`. One that is still in hand is abandoned, and its outcome stays unknown.
    pub fn begin(&mut self, operation: Operation) {
        self.caller.sequence += 1;
        self.operation = Some(operation);
    }

    /// The message to send, if an operation is in hand.
    pub fn request(&self) -> Option<Request> {
        let query = match (self.operation.as_ref()?, self.session) {
            (Operation::Get(key), _) => Query::Get(key.clone()),
            (Operation::Change(_), None) => Query::OpenSession,
            (Operation::Change(change), Some(session)) => Query::Change(session, change.clone()),
        };
        Some(Request { caller: self.caller, query })
    }

    /// Takes in a response.
    pub fn receive(&mut self, response: Response) -> Step {
        if self.operation.is_none() || response.caller != self.caller {
            return Step::Ignore;
        }
        match response.answer {
            Answer::Done(output) => self.finish(Step::Done(output)),
            Answer::Opened(session) => {
                self.session = Some(session);
                self.caller.sequence += 1;
                Step::Continue
            }
            // A new session knows nothing of the copies sent under the old one, so resending could apply it twice.
            Answer::Expired => {
                self.session = None;
                self.finish(Step::Unknown)
            }
            Answer::Retry(leader) => Step::Retry(leader),
            Answer::TooLarge => self.finish(Step::Failed),
        }
    }

    fn finish(&mut self, step: Step) -> Step {
        self.operation = None;
        step
    }
}
