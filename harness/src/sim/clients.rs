//! Closed-loop clients. All retries of a call are one operation in the history.

use std::hash::Hash;

use smol_str::SmolStr;

use super::workload::Workload;
use super::world::{Event, World};
use crate::counts::Counter;
use crate::history::{Call, History, OpId, Outcome};
use crate::random::Concern;
use crate::trace::EventKind;
use crate::{Address, Client, ClientId, Micros, NodeId, Plan, Random, Reaction, System};

/// A call that a checkup requires to succeed.
#[derive(Clone, Debug)]
enum Duty {
    Write,
    Read,
    Audit(SmolStr),
}

struct Attempt {
    operation: OpId,
    duty: Option<Duty>,
    gives_up_at: Micros,
    /// Redirections followed in a row. Stale hints can form a circle.
    hops: u8,
    /// Whether the node that has the request has said nothing.
    unanswered: bool,
}

struct Caller<C> {
    driver: C,
    random: Random,
    /// Where requests go.
    node: NodeId,
    /// The node that last took a write, and the one that did before it. That one may still believe that it leads.
    servers: [NodeId; 2],
    /// A key to read back from the latter.
    probe: Option<SmolStr>,
    attempt: Option<Attempt>,
    /// The last is next.
    duties: Vec<Duty>,
    /// When to retry, or to begin the next call.
    due: Option<Micros>,
    /// The earliest time that has an event in the queue.
    queued: Option<Micros>,
}

pub(super) struct Clients<S: System> {
    callers: Vec<Caller<S::Client>>,
    workload: Workload,
    pub history: History,
    /// The final reads, by their index in the history.
    pub audits: Vec<usize>,
    pub quiet_until: Micros,
    /// In a checkup clients make only the calls that it asks for, and never give up.
    pub in_checkup: bool,
}

impl<S: System> Clients<S> {
    pub fn new(system: &S, plan: &Plan, world: &mut World<S>) -> Self {
        let settings = plan.settings.workload;
        let caller = |id: ClientId| {
            let mut random = Random::new(plan.seed, Concern::Client(id.0));
            let node = NodeId(random.below(plan.settings.nodes.into()) as u8);
            let driver = system.client(id);
            let mut caller = Caller {
                driver,
                random,
                node,
                servers: [node; 2],
                probe: None,
                attempt: None,
                duties: Vec::new(),
                due: None,
                queued: None,
            };
            let pause = caller.random.between(1, settings.think);
            caller.wake_at(world, id, pause);
            caller
        };
        Self {
            callers: (0..settings.clients).map(ClientId).map(caller).collect(),
            workload: Workload::new(settings.keys),
            history: History::default(),
            audits: Vec::new(),
            quiet_until: 0,
            in_checkup: false,
        }
    }

    /// A client that still waits for an answer.
    pub fn busy(&self) -> Option<ClientId> {
        let is_busy = |caller: &Caller<_>| caller.attempt.is_some() || !caller.duties.is_empty();
        self.callers.iter().position(is_busy).map(|index| ClientId(index as u8))
    }

    /// Lets the clients go on after a checkup.
    pub fn resume(&mut self, world: &mut World<S>) {
        self.in_checkup = false;
        for (id, caller) in (0..).map(ClientId).zip(&mut self.callers) {
            let pause = caller.random.between(1, world.settings.workload.think);
            caller.wake_at(world, id, world.now + pause);
        }
    }

    /// Has each client write and then read.
    pub fn require_service(&mut self, world: &mut World<S>) {
        for id in (0..self.callers.len() as u8).map(ClientId) {
            self.assign(world, id, Duty::Read);
            self.assign(world, id, Duty::Write);
        }
    }

    /// Has every ledger read.
    pub fn require_audit(&mut self, world: &mut World<S>) {
        for (id, ledger) in (0..self.callers.len() as u8).cycle().zip(self.workload.ledgers.clone()) {
            self.assign(world, ClientId(id), Duty::Audit(ledger));
        }
    }

    pub fn wake(&mut self, world: &mut World<S>, id: ClientId) {
        let (now, caller) = (world.now, &mut self.callers[id.index()]);
        if caller.queued.take_if(|queued| *queued == now).is_none() {
            return;
        }
        match (caller.due.take(), &mut caller.attempt) {
            (None, _) => {}
            (Some(due), _) if now < due => caller.wake_at(world, id, due),
            (_, Some(attempt)) if now >= attempt.gives_up_at && !self.in_checkup => {
                self.finish(world, id, Outcome::Unknown)
            }
            (_, Some(attempt)) => {
                attempt.hops = 0;
                world.counters.add(Counter::Retries);
                if !(std::mem::replace(&mut attempt.unanswered, true)
                    && caller.random.chance(world.settings.workload.stubbornness))
                {
                    caller.wander(world);
                }
                caller.send(world, id);
            }
            (_, None) => self.begin(world, id),
        }
    }

    pub fn deliver(&mut self, world: &mut World<S>, from: Address, id: ClientId, sent_at: Micros, message: S::Message) {
        world.counters.add(Counter::Messages);
        (world.now, id, &message).hash(&mut world.digest);
        world.record(Some(id.into()), EventKind::Delivered { from, sent_at }, &message);
        let caller = &mut self.callers[id.index()];
        let Some(attempt) = &mut caller.attempt else { return };
        match caller.driver.receive(message) {
            Reaction::Ignore => {}
            Reaction::Finish(outcome) => self.finish(world, id, outcome),
            Reaction::Continue => caller.send(world, id),
            // A duplicate, or the answer of a node that the client has left, must not start a second chain of retries.
            Reaction::Retry(_) if from != caller.node.into() => {}
            Reaction::Retry(Some(node)) if attempt.hops < 2 && world.settings.all_nodes().contains(node) => {
                attempt.hops += 1;
                caller.node = node;
                caller.send(world, id);
            }
            Reaction::Retry(_) => {
                attempt.unanswered = false;
                let retry_after = world.settings.workload.retry_after;
                let pause = caller.random.between(retry_after / 8 + 1, retry_after / 2);
                caller.wake_at(world, id, world.now + pause);
            }
        }
    }

    fn assign(&mut self, world: &mut World<S>, id: ClientId, duty: Duty) {
        let caller = &mut self.callers[id.index()];
        caller.duties.push(duty);
        if caller.attempt.is_none() {
            caller.wake_at(world, id, world.now + 1);
        }
    }

    fn begin(&mut self, world: &mut World<S>, id: ClientId) {
        let settings = world.settings.workload;
        let caller = &mut self.callers[id.index()];
        let index = self.history.operations().len();
        let duty = caller.duties.pop();
        let probe = caller.probe.take().filter(|_| !self.in_checkup);
        let [usual, former] = caller.servers;
        if probe.is_some() {
            caller.node = former;
        } else if caller.random.chance(settings.wander) {
            caller.wander(world);
        } else if id.0 + settings.readers < settings.clients {
            caller.node = usual;
        }
        let (key, call) = match &duty {
            Some(Duty::Audit(ledger)) => (ledger.clone(), Call::Read),
            Some(duty) => self.workload.call(index, matches!(duty, Duty::Read), &mut caller.random),
            None if self.in_checkup => return,
            None if world.now < self.quiet_until => return caller.wake_at(world, id, self.quiet_until),
            None if let Some(key) = probe => (key, Call::Read),
            None => {
                let reads = id.0 + settings.readers >= settings.clients || caller.random.chance(settings.reads);
                self.workload.call(index, reads, &mut caller.random)
            }
        };
        world.record(Some(id.into()), EventKind::Call, format_args!("calls {key} {call}"));
        caller.driver.begin(&key, &call);
        let operation = self.history.invoke(id.0.into(), key, call, world.now);
        caller.attempt =
            Some(Attempt { operation, duty, gives_up_at: world.now + settings.patience, hops: 0, unanswered: true });
        caller.send(world, id);
    }

    fn finish(&mut self, world: &mut World<S>, id: ClientId, outcome: Outcome) {
        let caller = &mut self.callers[id.index()];
        let Some(Attempt { operation, duty, .. }) = caller.attempt.take() else { return };
        world.record(Some(id.into()), EventKind::Call, format_args!("returns {outcome}"));
        let took_effect = !matches!(outcome, Outcome::Unknown | Outcome::Failed);
        world.counters.add_if(took_effect, Counter::Ops);
        world.counters.add_if(outcome == Outcome::Unknown, Counter::UnknownOps);
        match duty {
            Some(Duty::Audit(_)) if took_effect => self.audits.push(operation.index()),
            Some(duty) if !took_effect => caller.duties.push(duty),
            _ => {}
        }
        let begun = &self.history.operations()[operation.index()];
        self.workload.learn(&begun.key, &begun.call, &outcome);
        if begun.call != Call::Read {
            caller.note_write(took_effect, world);
            caller.probe =
                (took_effect && caller.random.chance(world.settings.workload.probes)).then(|| begun.key.clone());
        }
        self.history.complete(operation, outcome, world.now);
        let think =
            if (self.in_checkup && took_effect) || caller.probe.is_some() { 0 } else { world.settings.workload.think };
        let pause = caller.random.between(1, think);
        caller.wake_at(world, id, world.now + pause);
    }
}

impl<C> Caller<C> {
    fn send<S: System<Client = C>>(&mut self, world: &mut World<S>, id: ClientId)
    where
        C: Client<S::Message>,
    {
        world.send(id.into(), self.node.into(), self.driver.request());
        self.wake_at(world, id, world.now + world.settings.workload.retry_after);
    }

    fn note_write<S: System>(&mut self, took_effect: bool, world: &World<S>) {
        if !took_effect {
            self.wander(world);
        }
        if self.node != self.servers[0] {
            self.servers = [self.node, self.servers[0]];
        }
    }

    fn wander<S: System>(&mut self, world: &World<S>) {
        self.node = NodeId(self.random.below(world.hosts.len() as u64) as u8);
    }

    fn wake_at<S: System>(&mut self, world: &mut World<S>, id: ClientId, at: Micros) {
        self.due = Some(at);
        if self.queued.is_none_or(|queued| at < queued) {
            self.queued = Some(at);
            world.queue.push(at, Event::Client(id));
        }
    }
}
