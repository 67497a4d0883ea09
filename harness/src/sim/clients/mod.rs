//! Closed-loop clients. All retries of a call are one operation in the history.

mod duties;

use self::duties::Duty;
use super::mail::Envelope;
use super::workload::Workload;
use super::world::{Event, World};
use crate::counts::Counter;
use crate::history::{Call, History, OpId, Outcome};
use crate::plan::Calls;
use crate::random::Concern;
use crate::trace::EventKind;
use crate::{Client, ClientId, Micros, NodeId, Oracle, Plan, Random, Reaction, System};

/// Room for a run of the usual length, so that its history is seldom moved.
const USUAL_CALLS: usize = 512;

struct Attempt {
    operation: OpId,
    duty: Option<Duty>,
    gives_up_at: Micros,
    /// Redirections followed in a row. Stale hints can form a circle.
    hops: u8,
    /// Whether a retry may go to the same node: it is a read, and that node has not turned it away.
    may_insist: bool,
}

struct Caller<C> {
    driver: C,
    random: Random,
    /// Where requests go.
    node: NodeId,
    attempt: Option<Attempt>,
    /// The last is next.
    duties: Vec<Duty>,
    /// When to retry, or to begin the next call.
    due: Option<Micros>,
    /// The times that have an event in the queue, the earliest last. An old one may serve for a later retry.
    queued: Vec<Micros>,
}

pub(super) struct Clients<S: System> {
    callers: Vec<Caller<S::Client>>,
    prober: Option<ClientId>,
    workload: Workload,
    pub history: History,
    /// The final reads, by their index in the history.
    pub audits: Vec<usize>,
    pub quiet_until: Micros,
    rush: Calls,
    rush_until: Micros,
    /// In a checkup clients make only the calls that it asks for, and never give up.
    pub in_checkup: bool,
}

impl<S: System> Clients<S> {
    pub fn new(system: &S, plan: &Plan, world: &mut World<S>) -> Self {
        let settings = plan.settings.workload;
        let caller = |id: ClientId| {
            let mut random = Random::new(plan.seed, Concern::Client(id.0));
            let node = NodeId(random.below(plan.settings.nodes.into()) as u8);
            Caller {
                driver: system.client(id),
                random,
                node,
                attempt: None,
                duties: Vec::new(),
                due: None,
                queued: Vec::new(),
            }
        };
        let mut clients = Self {
            callers: (0..settings.clients).map(ClientId).map(caller).collect(),
            prober: settings.prober.then_some(ClientId(settings.clients - 1)),
            workload: Workload::new(settings.keys),
            history: History::with_capacity(USUAL_CALLS),
            audits: Vec::new(),
            quiet_until: 0,
            rush: Calls::Writes,
            rush_until: 0,
            in_checkup: false,
        };
        clients.resume(world);
        clients
    }

    /// A client that still waits for an answer.
    pub fn busy(&self) -> Option<ClientId> {
        let is_busy = |caller: &Caller<_>| caller.attempt.is_some() || !caller.duties.is_empty();
        self.callers.iter().position(is_busy).map(|index| ClientId(index as u8))
    }

    /// Lets the clients make their own calls.
    pub fn resume(&mut self, world: &mut World<S>) {
        self.in_checkup = false;
        for (id, caller) in (0..).map(ClientId).zip(&mut self.callers) {
            let pause = caller.random.between(1, world.settings.workload.think);
            caller.wake_at(world, id, world.now + pause);
        }
    }

    /// Has every client make only such calls, from now on and with no pause.
    pub fn rush(&mut self, world: &mut World<S>, calls: Calls, until: Micros) {
        (self.rush, self.rush_until, self.quiet_until) = (calls, until, 0);
        for (id, caller) in (0..).map(ClientId).zip(&mut self.callers).filter(|(_, caller)| caller.attempt.is_none()) {
            caller.wake_at(world, id, world.now + 1);
        }
    }

    pub fn wake(&mut self, world: &mut World<S>, id: ClientId) {
        let (now, caller) = (world.now, &mut self.callers[id.index()]);
        caller.queued.pop();
        match (caller.due.take(), &mut caller.attempt) {
            (None, _) => {}
            (Some(due), _) if now < due => caller.wake_at(world, id, due),
            (_, Some(attempt)) if now >= attempt.gives_up_at && !self.in_checkup => {
                caller.move_on(world);
                self.finish(world, id, Outcome::Unknown);
            }
            (_, Some(attempt)) => {
                world.counters.add(Counter::Retries);
                attempt.hops = 0;
                let is_visit = matches!(attempt.duty, Some(Duty::Visit(_)));
                if !(attempt.may_insist && (is_visit || caller.random.chance(world.settings.workload.stubbornness))) {
                    caller.move_on(world);
                }
                caller.send(world, id);
            }
            (_, None) => self.begin(world, id),
        }
    }

    pub fn deliver(&mut self, world: &mut World<S>, id: ClientId, envelope: Envelope) {
        world.deliver(envelope);
        let message = world.mail.take(envelope.parcel);
        let caller = &mut self.callers[id.index()];
        let Some(attempt) = &mut caller.attempt else { return };
        match caller.driver.receive(message) {
            Reaction::Ignore => {}
            Reaction::Finish(outcome) => self.finish(world, id, outcome),
            Reaction::Continue => caller.send(world, id),
            // A duplicate, or the answer of a node that the client has left, must not start a second chain of retries.
            Reaction::Retry(_) if envelope.from != caller.node.into() => {}
            Reaction::Retry(Some(node)) if attempt.hops < 2 && world.has(node.into()) => {
                (attempt.hops, attempt.may_insist) = (attempt.hops + 1, attempt.may_insist && attempt.duty.is_none());
                caller.node = node;
                caller.send(world, id);
            }
            Reaction::Retry(_) => {
                attempt.may_insist = false;
                let retry_after = world.settings.workload.retry_after;
                let pause = caller.random.between(retry_after / 2 + 1, retry_after);
                caller.wake_at(world, id, world.now + pause);
            }
        }
    }

    fn begin(&mut self, world: &mut World<S>, id: ClientId) {
        let settings = world.settings.workload;
        let caller = &mut self.callers[id.index()];
        let index = self.history.operations().len();
        let duty = caller.duties.pop();
        let (key, call) = match &duty {
            Some(Duty::Audit(key) | Duty::ProbeRead(key, _)) => (key.clone(), Call::Read),
            Some(duty) => self.workload.call(index, matches!(duty, Duty::Read | Duty::Visit(_)), &mut caller.random),
            None if self.in_checkup || self.prober == Some(id) => return,
            None if world.now < self.quiet_until => return caller.wake_at(world, id, self.quiet_until),
            None if world.now < self.rush_until => {
                self.workload.call(index, self.rush == Calls::Reads, &mut caller.random)
            }
            None => {
                let reads = (1..=settings.readers).contains(&id.0) || caller.random.chance(settings.reads);
                self.workload.call(index, reads, &mut caller.random)
            }
        };
        match duty.as_ref().and_then(Duty::node) {
            Some(node) => caller.node = node,
            None if caller.random.chance(settings.wander) => caller.wander(world),
            None => {}
        }
        world.record(Some(id.into()), EventKind::Call, format_args!("calls {key} {call}"));
        if duty.is_none() && settings.turnover > 0 && caller.random.chance(settings.turnover) {
            world.counters.add(Counter::NewClients);
            caller.driver.restart();
        }
        caller.driver.begin(&key, &call);
        let (gives_up_at, may_insist) = (world.now + settings.patience, call == Call::Read);
        let operation = self.history.invoke(id.0.into(), key, call, world.now);
        caller.attempt = Some(Attempt { operation, duty, gives_up_at, hops: 0, may_insist });
        caller.send(world, id);
    }

    fn finish(&mut self, world: &mut World<S>, id: ClientId, outcome: Outcome) {
        let caller = &mut self.callers[id.index()];
        let Some(Attempt { operation, duty, .. }) = caller.attempt.take() else { return };
        world.record(Some(id.into()), EventKind::Call, format_args!("returns {outcome}"));
        let took_effect = !matches!(outcome, Outcome::Unknown | Outcome::Failed);
        world.counters.add_if(took_effect, Counter::Ops);
        world.counters.add_if(outcome == Outcome::Unknown, Counter::UnknownOps);
        let begun = &self.history.operations()[operation.index()];
        if took_effect && matches!(duty, Some(Duty::Audit(_))) {
            self.audits.push(operation.index());
        }
        caller.duties.extend(duty.and_then(|duty| duty.sequel(&begun.key, took_effect)));
        self.workload.learn(&begun.key, &begun.call, &outcome);
        self.history.complete(operation, outcome, world.now);
        let think =
            if caller.duties.is_empty() && world.now >= self.rush_until { world.settings.workload.think } else { 0 };
        let pause = caller.random.between(1, think);
        caller.wake_at(world, id, world.now + pause);
    }
}

impl<C> Caller<C> {
    fn send<S: System<Client = C>>(&mut self, world: &mut World<S>, id: ClientId)
    where
        C: Client<S::Message>,
    {
        let parcel = world.mail.put(self.driver.request());
        world.send(id.into(), self.node.into(), parcel);
        self.wake_at(world, id, world.now + world.settings.workload.retry_after);
    }

    /// Turns to another node: half of the time to the leader, as a client with service discovery would.
    fn move_on<S: System>(&mut self, world: &World<S>) {
        match world.oracle.leader() {
            Some(leader) if self.random.one_in(2) => self.node = leader,
            _ => self.wander(world),
        }
    }

    fn wander<S: System>(&mut self, world: &World<S>) {
        self.node = NodeId(self.random.below(world.settings.all_nodes().len() as u64) as u8);
    }

    fn wake_at<S: System>(&mut self, world: &mut World<S>, id: ClientId, at: Micros) {
        self.due = Some(at);
        if self.queued.last().is_none_or(|&queued| at < queued) {
            self.queued.push(at);
            world.queue.push(at, Event::Client(id));
        }
    }
}
