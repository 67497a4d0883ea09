//! A client over TCP. It follows the nodes' hints to the leader, and retries until its time is up.

use std::hash::{BuildHasher, RandomState};
use std::net::TcpStream;
use std::time::{Duration, Instant};
use std::{io, thread};

use kvraft::kv::Output;
use kvraft::{ClientId, Operation, Query, Step};

use crate::address::{self, Address};
use crate::error::{Error, Result};
use crate::node::ANSWER_LIMIT;
use crate::wire::{self, Frame, Question, Reply};

const PAUSE: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub struct Options {
    /// The nodes to ask first
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',', default_value = address::DEFAULT)]
    server: Vec<Address>,
    /// How long to keep trying
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

pub struct Client {
    options: Options,
    calls: kvraft::Client,
    /// The node to ask next, and how many of the given ones have had their turn.
    target: Address,
    turns: usize,
    connection: Option<TcpStream>,
}

impl Client {
    pub fn new(options: Options) -> Self {
        let (id, target) = (ClientId(RandomState::new().hash_one(())), options.server[0].clone());
        Self { options, calls: kvraft::Client::new(id), target, turns: 0, connection: None }
    }

    /// Has `operation` take effect once, however often it must be sent.
    pub fn perform(&mut self, operation: Operation) -> Result<Output> {
        let started = Instant::now();
        self.calls.begin(operation);
        loop {
            let request = self.calls.request().expect("an operation is in hand");
            let is_change = matches!(request.query, Query::Change(..));
            let gave_up = |cause| if is_change { Error::Unknown(cause) } else { Error::Refused(cause) };
            let Reply::Response(response) = self.ask_since(started, &Question::Call(request)).map_err(gave_up)? else {
                return Err(gave_up(format!("{} gave a reply of the wrong kind", self.target)));
            };
            match self.calls.receive(response) {
                Step::Done(output) => return Ok(output),
                Step::Failed => return Err(Error::Refused("a change may hold at most 1 MiB".to_owned())),
                Step::Unknown => return Err(Error::Unknown("the session has expired".to_owned())),
                Step::Continue | Step::Retry(_) | Step::Ignore => {}
            }
        }
    }

    /// The first reply that is no `Retry`, or else why none came.
    pub fn ask(&mut self, question: &Question) -> std::result::Result<Reply, String> {
        self.ask_since(Instant::now(), question)
    }

    fn ask_since(&mut self, started: Instant, question: &Question) -> std::result::Result<Reply, String> {
        let mut trouble = String::new();
        for attempt in 0.. {
            let Some(left) = self.options.timeout.checked_sub(started.elapsed()).filter(|left| !left.is_zero()) else {
                break;
            };
            let leader;
            (leader, trouble) = match self.exchange(question, left.min(2 * ANSWER_LIMIT)) {
                Ok(Reply::Retry(leader)) => (leader, format!("{} could not serve it", self.target)),
                Ok(reply) => return Ok(reply),
                Err(cause) => (None, format!("{}: {cause}", self.target)),
            };
            // The first hint is followed at once.
            if leader.is_none() || attempt > 0 {
                thread::sleep(PAUSE);
            }
            self.turn_to(leader);
        }
        Err(format!("no answer within {} ({trouble})", humantime::format_duration(self.options.timeout)))
    }

    /// A connection is kept only after a whole exchange, so no late reply is ever taken for the next.
    fn exchange(&mut self, question: &Question, limit: Duration) -> io::Result<Reply> {
        let mut stream = self.connection.take().map_or_else(|| self.target.connect(limit), Ok)?;
        stream.set_read_timeout(Some(limit))?;
        wire::send(&mut stream, &Frame::Ask(question.clone()))?;
        let reply = wire::receive(&mut stream)?;
        self.connection = Some(stream);
        Ok(reply)
    }

    fn turn_to(&mut self, leader: Option<Address>) {
        self.turns += usize::from(leader.is_none());
        let next = leader.unwrap_or_else(|| self.options.server[self.turns % self.options.server.len()].clone());
        if next != self.target {
            (self.target, self.connection) = (next, None);
        }
    }
}
