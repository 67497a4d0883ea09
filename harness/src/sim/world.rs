//! Everything in a run but the nodes and the clients.

use std::fmt::Display;

use super::disk::Flush;
use super::host::Host;
use super::network::Network;
use super::queue::Queue;
use crate::counts::{Counter, Counters};
use crate::fingerprint::Digest;
use crate::trace::{self, EventKind, Span, SpanKind, Trace};
use crate::{Address, ClientId, Micros, Moment, NodeId, Oracle, Plan, Settings, System, Witness};

pub(super) enum Event<M> {
    Message {
        from: Address,
        to: Address,
        sent_at: Micros,
        message: M,
    },
    /// For one life of one node.
    Local {
        node: NodeId,
        life: u32,
        input: Local,
    },
    /// A client's pause or wait is over.
    Client(ClientId),
    /// The start of the fault at this place in the plan has come.
    Arm(usize),
    Strike {
        fault: usize,
        subject: Option<NodeId>,
    },
    /// The time for faults is over.
    End,
    /// A checkup takes a look.
    Poll,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Local {
    Boot,
    /// Queued for this reading of the node's clock.
    Alarm(Micros),
    Synced {
        flush: Flush,
        ticket: u64,
        begun_at: Micros,
    },
    Work,
}

pub(super) struct World<S: System> {
    pub now: Micros,
    /// Checkups change these for a while.
    pub settings: Settings,
    pub queue: Queue<Event<S::Message>>,
    pub network: Network,
    pub hosts: Vec<Host<S::File>>,
    pub oracle: S::Oracle,
    pub witness: Witness,
    pub counters: Counters,
    pub digest: Digest,
    pub trace: Option<Box<Trace>>,
    /// Time no longer moves, so the run must end.
    pub is_stuck: bool,
}

impl<S: System> World<S> {
    pub fn new(Plan { seed, settings, .. }: &Plan, moments: &[Moment], traced: bool) -> Self {
        let hosts: Vec<_> = settings.all_nodes().iter().map(|id| Host::new(*seed, id, &settings.hosts)).collect();
        let mut counters = Counters::default();
        hosts.iter().for_each(|host| counters.add_if(host.clock.drifts(), Counter::Drift));
        let trace = || Trace { nodes: hosts.len() as u8, clients: settings.workload.clients, ..Trace::default() };
        Self {
            now: 0,
            settings: settings.clone(),
            queue: Queue::new(),
            network: Network::new(*seed, settings),
            trace: traced.then(|| Box::new(trace())),
            hosts,
            oracle: S::Oracle::new(settings),
            witness: Witness::new(moments),
            counters,
            digest: Digest::default(),
            is_stuck: false,
        }
    }

    #[inline]
    pub fn has(&self, address: Address) -> bool {
        match address {
            Address::Node(node) => node.index() < self.hosts.len(),
            Address::Client(client) => client.0 < self.settings.workload.clients,
        }
    }

    #[inline(always)]
    pub fn send(&mut self, from: Address, to: Address, message: S::Message) {
        let sent_at = self.now;
        let Some(transit) = self.network.send(sent_at, from, to, &mut self.counters) else {
            return self.record(Some(to), EventKind::Lost { from, sent_at }, &message);
        };
        if transit.duplicated {
            self.duplicate(from, to, &message);
        }
        self.queue.push(transit.arrival, Event::Message { from, to, sent_at, message });
    }

    /// The copy has a fate of its own.
    #[cold]
    fn duplicate(&mut self, from: Address, to: Address, message: &S::Message) {
        if let Some(transit) = self.network.send(self.now, from, to, &mut self.counters) {
            self.counters.add(Counter::Duplicated);
            let arrival = transit.arrival + self.network.echo_delay(from, to);
            self.queue.push(arrival, Event::Message { from, to, sent_at: self.now, message: message.clone() });
        }
    }

    #[inline]
    pub fn schedule(&mut self, at: Micros, node: NodeId, input: Local) {
        self.queue.push(at, Event::Local { node, life: self.hosts[node.index()].life, input });
    }

    /// Makes sure that an event is queued for the node's alarm, or for an earlier time.
    #[inline]
    pub fn queue_alarm(&mut self, node: NodeId) {
        let host = &self.hosts[node.index()];
        if let Some(alarm) = host.process.alarm
            && host.process.queued_alarm.is_none_or(|queued| alarm < queued)
        {
            self.queue_alarm_for(node, alarm);
        }
    }

    #[inline(never)]
    fn queue_alarm_for(&mut self, node: NodeId, alarm: Micros) {
        let host = &mut self.hosts[node.index()];
        host.process.queued_alarm = Some(alarm);
        let due = host.clock.reaches(alarm).max(self.now + 1);
        self.schedule(due, node, Local::Alarm(alarm));
    }

    #[inline]
    pub fn record(&mut self, lane: Option<Address>, kind: EventKind, text: impl Display) {
        if let Some(trace) = &mut self.trace {
            record(trace, self.now, lane, kind, &text);
        }
    }

    pub fn record_span(&mut self, node: NodeId, kind: SpanKind, from: Micros, to: Micros) {
        if let Some(trace) = &mut self.trace {
            trace.spans.push(Span { node, kind, from, to });
        }
    }
}

#[cold]
fn record(trace: &mut Trace, at: Micros, lane: Option<Address>, kind: EventKind, text: &dyn Display) {
    trace.events.push(trace::Event { at, lane, kind, text: text.to_string(), state: None });
}
