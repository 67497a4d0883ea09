//! Everything in a run but the nodes and the clients.

use std::fmt::Display;
use std::hash::Hash;

use super::disk::Flush;
use super::host::Host;
use super::mail::{Envelope, Mail, Parcel};
use super::network::Network;
use super::queue::Queue;
use crate::counts::{Counter, Counters};
use crate::fingerprint::Digest;
use crate::trace::{self, EventKind, Span, SpanKind, Trace};
use crate::{Address, ClientId, Micros, Moment, NodeId, Oracle, Plan, Settings, System, Witness};

#[derive(Clone, Copy, Default)]
pub(super) enum Event {
    Message(Envelope),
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
    #[default]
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
    pub queue: Queue<Event>,
    pub mail: Mail<S::Message>,
    pub network: Network,
    /// Only those of [`Settings::all_nodes`] are in use.
    pub hosts: [Host<S::File>; NodeId::LIMIT as usize],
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
        let hosts = std::array::from_fn(|id| Host::new(*seed, NodeId(id as u8), &settings.hosts));
        let nodes = settings.all_nodes().len();
        let mut counters = Counters::default();
        hosts[..nodes].iter().for_each(|host| counters.add_if(host.clock.drifts(), Counter::Drift));
        let trace = || Trace { nodes: nodes as u8, clients: settings.workload.clients, ..Trace::default() };
        Self {
            now: 0,
            settings: settings.clone(),
            queue: Queue::new(),
            mail: Mail::new(),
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
            Address::Node(node) => node.0 < self.settings.nodes + self.settings.spares,
            Address::Client(client) => client.0 < self.settings.workload.clients,
        }
    }

    #[inline]
    pub fn send(&mut self, from: Address, to: Address, parcel: Parcel) {
        let (link, sent_at) = (self.network.link(from, to), self.now);
        // One value for all three uses would take a detour over the stack.
        let envelope = || Envelope { from, to, link, sent_at, parcel };
        let Some(transit) = self.network.send(sent_at, link, &mut self.counters) else {
            return self.lose(envelope());
        };
        if transit.duplicated {
            self.duplicate(envelope());
        }
        self.queue.push(transit.arrival, Event::Message(envelope()));
    }

    /// Notes that a message has reached its recipient.
    #[inline(always)]
    pub fn deliver(&mut self, Envelope { from, to, sent_at, parcel, .. }: Envelope) {
        let message = self.mail.read(parcel);
        self.counters.add(Counter::Messages);
        let (Address::Node(NodeId(recipient)) | Address::Client(ClientId(recipient))) = to;
        (self.now << u8::BITS | u64::from(recipient), message).hash(&mut self.digest);
        if let Some(trace) = &mut self.trace {
            record(trace, self.now, Some(to), EventKind::Delivered { from, sent_at }, message);
        }
    }

    #[cold]
    pub fn lose(&mut self, Envelope { from, to, sent_at, parcel, .. }: Envelope) {
        let message = self.mail.take(parcel);
        self.record(Some(to), EventKind::Lost { from, sent_at }, message);
    }

    /// The copy has a fate of its own.
    #[cold]
    fn duplicate(&mut self, original: Envelope) {
        if let Some(transit) = self.network.send(self.now, original.link, &mut self.counters) {
            self.counters.add(Counter::Duplicated);
            let arrival = transit.arrival + self.network.echo_delay(original.link);
            let parcel = self.mail.put(self.mail.read(original.parcel).clone());
            self.queue.push(arrival, Event::Message(Envelope { parcel, ..original }));
        }
    }

    #[inline(always)]
    pub fn schedule(&mut self, at: Micros, node: NodeId, input: Local) {
        self.queue.push(at, Event::Local { node, life: self.hosts[node.index()].life, input });
    }

    /// Makes sure that an event is queued for the node's alarm, or for an earlier time.
    #[inline]
    pub fn queue_alarm(&mut self, node: NodeId) {
        let process = &self.hosts[node.index()].process;
        if process.alarm < process.queued_alarm {
            self.queue_alarm_for(node, process.alarm);
        }
    }

    #[cold]
    fn queue_alarm_for(&mut self, node: NodeId, alarm: Micros) {
        let host = &mut self.hosts[node.index()];
        host.process.queued_alarm = alarm;
        let due = host.clock.reaches(alarm).max(self.now + 1);
        self.schedule(due, node, Local::Alarm(alarm));
    }

    #[inline]
    pub fn record(&mut self, lane: Option<Address>, kind: EventKind, text: impl Display) {
        if let Some(trace) = &mut self.trace {
            record(trace, self.now, lane, kind, &text);
        }
    }

    #[inline]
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
