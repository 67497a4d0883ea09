//! What one client asks, in each stage of a trial.
//!
//! The clients read and change a few shared keys, which the linearizability check needs. They also write keys of their
//! own, each only once, so that the loss of such a write shows at the end.

use std::collections::HashMap;
use std::thread;
use std::time::Instant;

use harness::history::{Call, Outcome, Value};
use harness::{ClientId, NodeId, NodeSet, Random};

use super::BACKOFF;
use super::answer::{self, Answer};
use super::caller::Caller;
use crate::board::{Board, Stage};
use crate::config::{CallKind, Template};
use crate::error::Result;
use crate::history::{invocation, kind_of};
use crate::ledger::{SHARED_KEYS, Written};
use crate::patience::TICK;
use crate::plan::CLIENT_STREAMS;
use crate::rig::Rig;
use crate::sync::lock;

pub struct Client<'a> {
    id: ClientId,
    node: NodeId,
    rig: &'a Rig,
    caller: Caller<'a>,
    random: Random,
    /// A client that waits for a write at a node which is cut off would not notice that node's stale reads.
    only_reads: bool,
    /// How many calls are left that it makes without a break.
    burst: u64,
    values: u64,
    /// The value that it last saw in each key, for a cas to expect.
    seen: HashMap<&'static str, Value>,
}

impl<'a> Client<'a> {
    pub fn new(id: ClientId, template: &'a Template, rig: &'a Rig) -> Self {
        let nodes = rig.config.nodes.0;
        let node = NodeId(id.0 % nodes);
        let mut random = Random::stream(rig.seed, CLIENT_STREAMS + id.0);
        let only_reads = id.0 / nodes == 1 && !random.one_in(3);
        // Only `check` needs all calls to be over.
        let last_stage = if rig.config.check.is_some() { Stage::Over } else { Stage::Rest };
        let caller = Caller::new(rig, template, id, node, last_stage);
        Self { id, node, rig, caller, random, only_reads, burst: 0, values: 0, seen: HashMap::new() }
    }

    /// Makes calls until the cluster is to rest.
    pub fn run(mut self) -> Result<()> {
        loop {
            match self.rig.stage() {
                Stage::Start => {
                    self.call(SHARED_KEYS[0], Call::Read)?;
                    thread::sleep(BACKOFF);
                }
                Stage::Faults if self.is_idle() => thread::sleep(TICK),
                Stage::Faults => self.random_call()?,
                Stage::End => self.final_call()?,
                Stage::Rest | Stage::Over => return Ok(()),
            }
        }
    }

    /// A client beyond the steady ones calls only in a rush, or where its node owes an answer.
    fn is_idle(&self) -> bool {
        let plan = &self.rig.plan;
        let calling = if lock(&self.rig.board).is_rushing { plan.clients } else { plan.steady_clients };
        self.id.0 >= calling && !self.is_in_checkup()
    }

    fn is_in_checkup(&self) -> bool {
        lock(&self.rig.board).in_checkup.contains(self.node)
    }

    /// Outside a checkup the choices do not depend on the answers, so a seed fixes them.
    fn random_call(&mut self) -> Result<()> {
        let is_in_checkup = self.is_in_checkup();
        if is_in_checkup {
            self.await_turn();
        } else {
            self.take_break();
        }
        let key = self.random.pick(&SHARED_KEYS);
        let kinds = self.rig.config.calls().iter().filter(|&&kind| kind != CallKind::Status);
        let drawn = self.random.among(kinds).filter(|_| !self.only_reads);
        let kind = if is_in_checkup { Some(&CallKind::Write) } else { drawn };
        let is_own_key = !self.random.one_in(3);
        let text = self.new_value();
        let new = Value::Text(text.as_str().into());
        let call = match (kind, self.seen.get(key)) {
            (Some(CallKind::Write), _) if is_own_key => return self.write_once(text),
            (Some(CallKind::Append), _) => Call::Append(format!(" {text}").into()),
            (Some(CallKind::Cas), Some(expected @ Value::Text(_))) => {
                Call::Cas { expected: expected.clone(), new: new.clone() }
            }
            (Some(CallKind::Write | CallKind::Cas), _) => Call::Write(new.clone()),
            _ => Call::Read,
        };
        match self.call(key, call)? {
            Outcome::Read(value) => _ = self.seen.insert(key, value),
            Outcome::Done | Outcome::Swapped(true) => _ = self.seen.insert(key, new),
            Outcome::Swapped(false) => {}
            Outcome::Failed | Outcome::Unknown => thread::sleep(BACKOFF),
        }
        Ok(())
    }

    /// Real load does not let up while a cluster is stuck. Clients that all wait for their answers together would give
    /// it quiet spells, so those of one node spread their calls evenly over the time that a call may take.
    fn await_turn(&self) {
        let Rig { config, board, .. } = self.rig;
        let gap = config.timeout.0 * config.nodes.0.into() / self.rig.clients().into();
        let turn = {
            let mut board = lock(board);
            let next = board.turns.entry(self.node).or_insert_with(Instant::now);
            let turn = Instant::now().max(*next);
            *next = turn + gap;
            turn
        };
        self.sleep_until(turn, |board| board.in_checkup.contains(self.node));
    }

    fn take_break(&mut self) {
        if self.burst > 0 {
            self.burst -= 1;
            return;
        }
        if self.random.one_in(16) {
            self.burst = self.random.below(self.rig.plan.burst);
        }
        let due = Instant::now() + self.rig.config.interval.0 * self.random.below(200) as u32 / 100;
        self.sleep_until(due, |board| board.stage == Stage::Faults && !board.is_rushing);
    }

    /// It wakes sooner once the board no longer says that it `is_waiting`.
    fn sleep_until(&self, due: Instant, is_waiting: impl Fn(&Board) -> bool) {
        while Instant::now() < due && is_waiting(&lock(&self.rig.board)) {
            thread::sleep(TICK.min(due - Instant::now()));
        }
    }

    /// A large value takes several sectors and packets, so a fault can strike in the middle of it.
    fn write_once(&mut self, mut text: String) -> Result<()> {
        let key = format!("w{text}");
        if self.random.chance(self.rig.plan.large_values) {
            let largest = self.rig.config.largest_value.0;
            let length = self.random.between(largest / 4, largest) as usize;
            text.extend((text.len()..length).map(|_| char::from(b'0' + self.random.below(10) as u8)));
        }
        let value = Value::Text(text.into());
        let at = self.rig.journal.now();
        match self.call(&key, Call::Write(value.clone()))? {
            Outcome::Done => lock(&self.rig.ledger).acknowledge(key, Written { value, by: self.id, at }),
            _ => thread::sleep(BACKOFF),
        }
        Ok(())
    }

    fn final_call(&mut self) -> Result<()> {
        let unread = lock(&self.rig.ledger).take(self.node);
        let is_served = if let Some(key) = unread {
            let found = if let Outcome::Read(value) = self.call(&key, Call::Read)? { Some(value) } else { None };
            let is_served = found.is_some();
            lock(&self.rig.ledger).answer(self.node, key, found);
            is_served
        } else if lock(&self.rig.board).owes_write {
            let value = Value::Text(self.new_value().into());
            let is_served = self.call("last", Call::Write(value))? == Outcome::Done;
            lock(&self.rig.board).owes_write &= !is_served;
            is_served
        } else {
            false
        };
        if !is_served {
            thread::sleep(BACKOFF);
        }
        Ok(())
    }

    /// No two calls of a trial have the same value, so a read tells which one it saw.
    fn new_value(&mut self) -> String {
        self.values += 1;
        (self.values * 100 + u64::from(self.id.0)).to_string()
    }

    fn call(&mut self, key: &str, call: Call) -> Result<Outcome> {
        let Self { id, node, rig, .. } = *self;
        let begun = rig.journal.now();
        let operation = rig.journal.invoke(id, node, key, &call);
        let (outcome, remark) = match self.caller.ask(&invocation(key, &call), |line| answer::outcome(&call, line))? {
            Answer::Ok(outcome) => (outcome, None),
            Answer::Fail(remark) => (Outcome::Failed, remark),
            Answer::Info(remark) => (Outcome::Unknown, remark),
        };
        rig.journal.complete(id, operation, &outcome, remark.as_deref());
        if matches!(outcome, Outcome::Failed | Outcome::Unknown) {
            rig.journal.count("calls.failed-or-unknown", 1);
            let trouble = self.caller.trouble(&outcome.to_string(), remark.as_deref());
            lock(&rig.board).troubles.insert(node, trouble);
            return Ok(outcome);
        }
        rig.journal.count("calls.ok", 1);
        let mut board = lock(&rig.board);
        board.answering = board.answering.union(NodeSet::of(node));
        board.working.insert(kind_of(&call));
        if matches!(outcome, Outcome::Done | Outcome::Swapped(true)) {
            let latest = board.last_writes.entry(node).or_default();
            *latest = begun.max(*latest);
        }
        Ok(outcome)
    }
}
