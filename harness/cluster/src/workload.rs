//! What the clients ask, in each stage of a trial.
//!
//! They read and change a few shared keys, which the linearizability check needs. They also write keys of their own,
//! each only once, so that the loss of such a write shows at the end.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use harness::history::{Call, Outcome, Value};
use harness::{ClientId, Micros, NodeId, NodeSet, Random};

use crate::adapter::{Adapter, Reply};
use crate::config::{CallKind, Config};
use crate::error::{Error, Result};
use crate::journal::Journal;
use crate::plan::CLIENT_STREAMS;
use crate::sync::lock;

const SHARED_KEYS: [&str; 3] = ["k0", "k1", "k2"];
/// The wait after a call that did not succeed.
const BACKOFF: Duration = Duration::from_millis(50);
/// How often a client that waits looks at the board.
const GLANCE: Duration = Duration::from_millis(10);
/// After so many failures in a row an adapter is replaced, since it may hold a connection to a node that lost power.
const FAILURES_OF_AN_ADAPTER: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Reads, until one succeeds.
    #[default]
    Start,
    Faults,
    /// One write, and reads of the keys that are left.
    End,
    Over,
}

/// What the clients and the trial tell each other.
#[derive(Default)]
pub struct Board {
    pub stage: Stage,
    pub error: Option<Error>,
    /// The nodes at which a call has succeeded.
    pub answering: NodeSet,
    /// Whether the clients call without a break.
    pub is_rushing: bool,
    /// How many writes have succeeded.
    pub writes: u64,
    /// The last thing that went wrong with a call.
    pub last_trouble: String,
    /// The keys that were written once and acknowledged.
    pub written: BTreeMap<String, Written>,
    /// At the end: whether a write has succeeded, the keys that no client is reading yet, and how many have no answer.
    pub has_written: bool,
    pub unread: VecDeque<String>,
    pub unanswered: usize,
}

pub struct Written {
    pub value: Value,
    pub by: ClientId,
    pub at: Micros,
    /// What the latest read of the key gave, if that was something else.
    pub found: Option<Value>,
}

impl Board {
    /// Has the clients read these keys too.
    pub fn read(&mut self, keys: Vec<String>) {
        self.unanswered += keys.len();
        self.unread.extend(keys);
    }

    pub fn all_keys(&self) -> Vec<String> {
        SHARED_KEYS.into_iter().map(str::to_owned).chain(self.written.keys().cloned()).collect()
    }

    pub fn lost(&self) -> impl Iterator<Item = (&String, &Written)> {
        self.written.iter().filter(|(_, written)| written.found.is_some())
    }
}

pub struct Client<'a> {
    id: ClientId,
    node: NodeId,
    config: &'a Config,
    journal: &'a Journal,
    board: &'a Mutex<Board>,
    adapter: Option<Adapter>,
    random: Random,
    /// A client that waits for a write at a node which is cut off would not notice that node's stale reads.
    only_reads: bool,
    values: u64,
    /// The value that it last saw in each key, for a cas to expect.
    seen: HashMap<String, Value>,
    late_in_a_row: u32,
    failed_in_a_row: u32,
}

impl<'a> Client<'a> {
    pub fn new(id: ClientId, seed: u64, config: &'a Config, journal: &'a Journal, board: &'a Mutex<Board>) -> Self {
        let (node, mut random) = (NodeId(id.0 % config.nodes.0), Random::stream(seed, CLIENT_STREAMS + id.0));
        let only_reads = id.0 / config.nodes.0 == 1 && !random.one_in(3);
        let (adapter, values, seen, late_in_a_row, failed_in_a_row) = Default::default();
        Self {
            id,
            node,
            config,
            journal,
            board,
            adapter,
            random,
            only_reads,
            values,
            seen,
            late_in_a_row,
            failed_in_a_row,
        }
    }

    /// Makes calls until the trial is over. An error goes on the board.
    pub fn run(mut self) {
        loop {
            let stage = lock(self.board).stage;
            let step = match stage {
                Stage::Start => self.call(SHARED_KEYS[0], Call::Read).map(|_| thread::sleep(BACKOFF)),
                Stage::Faults => self.random_call(),
                Stage::End => self.final_call(),
                Stage::Over => return,
            };
            if let Err(error) = step {
                lock(self.board).error.get_or_insert(error);
                return;
            }
        }
    }

    /// The choices do not depend on the answers, so a seed fixes them.
    fn random_call(&mut self) -> Result<()> {
        let due = Instant::now() + self.config.interval.0 * self.random.below(200) as u32 / 100;
        let is_waiting = |board: &Board| board.stage == Stage::Faults && !board.is_rushing;
        while Instant::now() < due && is_waiting(&lock(self.board)) {
            thread::sleep(GLANCE.min(due - Instant::now()));
        }
        let (key, kind, is_own_key) =
            (self.random.pick(&SHARED_KEYS), self.random.pick(&self.config.calls), !self.random.one_in(3));
        let text = self.new_value();
        let new = Value::Text(text.as_str().into());
        let call = match (kind, self.seen.get(key)) {
            _ if self.only_reads => Call::Read,
            (CallKind::Read, _) => Call::Read,
            (CallKind::Write, _) if is_own_key => return self.write_once(format!("w{text}"), new),
            (CallKind::Append, _) => Call::Append(format!(" {text}").into()),
            (CallKind::Cas, Some(expected @ Value::Text(_))) => {
                Call::Cas { expected: expected.clone(), new: new.clone() }
            }
            (CallKind::Write | CallKind::Cas, _) => Call::Write(new.clone()),
        };
        match self.call(key, call)? {
            Outcome::Read(value) => self.seen.insert(key.to_owned(), value),
            Outcome::Done | Outcome::Swapped(true) => self.seen.insert(key.to_owned(), new),
            Outcome::Swapped(false) | Outcome::Failed | Outcome::Unknown => None,
        };
        Ok(())
    }

    fn write_once(&mut self, key: String, value: Value) -> Result<()> {
        let at = self.journal.now();
        if self.call(&key, Call::Write(value.clone()))? == Outcome::Done {
            let mut board = lock(self.board);
            // The call may have outlasted the faults.
            if board.stage == Stage::End {
                board.read(vec![key.clone()]);
            }
            board.written.insert(key, Written { value, by: self.id, at, found: None });
        }
        Ok(())
    }

    fn final_call(&mut self) -> Result<()> {
        let (key, has_written) = {
            let mut board = lock(self.board);
            (board.unread.pop_front(), board.has_written)
        };
        if let Some(key) = key {
            let outcome = self.attempt(&key, Call::Read)?;
            let mut board = lock(self.board);
            let Outcome::Read(value) = outcome else {
                // Another client may be able to read it at once.
                board.unread.push_back(key);
                drop(board);
                thread::sleep(BACKOFF);
                return Ok(());
            };
            board.unanswered -= 1;
            board.written.entry(key).and_modify(|written| written.found = (value != written.value).then_some(value));
        } else if has_written {
            thread::sleep(GLANCE);
        } else {
            let value = Value::Text(self.new_value().into());
            let outcome = self.call("last", Call::Write(value))?;
            lock(self.board).has_written |= outcome == Outcome::Done;
        }
        Ok(())
    }

    /// No two calls of a trial have the same value, so a read tells which one it saw.
    fn new_value(&mut self) -> String {
        self.values += 1;
        (self.values * 100 + u64::from(self.id.0)).to_string()
    }

    fn call(&mut self, key: &str, call: Call) -> Result<Outcome> {
        let outcome = self.attempt(key, call)?;
        if matches!(outcome, Outcome::Failed | Outcome::Unknown) {
            thread::sleep(BACKOFF);
        }
        Ok(outcome)
    }

    fn attempt(&mut self, key: &str, call: Call) -> Result<Outcome> {
        let Self { id, node, config, journal, board, .. } = *self;
        // A new adapter needs time to start. Without faults, one that is late may only be on a slow machine.
        let doublings =
            if lock(board).stage == Stage::Faults { self.late_in_a_row.min(1) } else { self.late_in_a_row.min(6) };
        let mut adapter = self.adapter.take().map_or_else(|| Adapter::start(config, id, node, journal), Ok)?;
        let operation = journal.invoke(id, node, key, &call);
        let reply =
            adapter.call(key, &call, config.timeout.0 * (1 << doublings), || lock(board).stage == Stage::Over)?;
        self.late_in_a_row = if matches!(reply, Reply::Late) { self.late_in_a_row + 1 } else { 0 };
        let (outcome, trouble) = match reply {
            Reply::Answer(outcome, trouble) => {
                self.adapter = Some(adapter);
                (outcome, trouble)
            }
            Reply::Late => adapter.stop(journal).map(|()| (Outcome::Unknown, Some("no answer in time".to_owned())))?,
            Reply::Died => adapter.stop(journal).map(|()| (Outcome::Unknown, Some("the client exited".to_owned())))?,
        };
        journal.complete(id, operation, &outcome, trouble.as_deref());
        let is_success = !matches!(outcome, Outcome::Failed | Outcome::Unknown);
        journal.count(if is_success { "calls.ok" } else { "calls.failed-or-unknown" }, 1);
        self.failed_in_a_row = if is_success { 0 } else { self.failed_in_a_row + 1 };
        self.adapter.take_if(|_| !is_success && self.failed_in_a_row.is_multiple_of(FAILURES_OF_AN_ADAPTER));
        let mut board = lock(board);
        if is_success {
            board.writes += u64::from(outcome == Outcome::Done);
            board.answering = board.answering.union(NodeSet::of(node));
        } else {
            board.last_trouble = format!(
                "{id} got {outcome} from {node}: {}{}",
                trouble.unwrap_or_default(),
                journal.tail(id.into(), 2)
            );
        }
        Ok(outcome)
    }
}
