//! The state of the world.

use std::fmt::Display;
use std::hash::Hash;

use super::connections::Stream;
use super::host::Host;
use super::network::{Network, Route};
use super::queue::Queue;
use crate::kernel::address::{Address, ClientId, NodeId};
use crate::kernel::counts::{Counter, Counters};
use crate::kernel::disk::Flush;
use crate::kernel::fingerprint::fingerprint;
use crate::kernel::moment::{Moment, Moments};
use crate::kernel::plan::{Links, Settings};
use crate::kernel::property::Findings;
use crate::kernel::time::Micros;
use crate::kernel::trace::{Event, EventKind, Span, SpanKind, Trace};

/// How many characters of an event a trace keeps.
const LONGEST_TEXT: usize = 2000;

pub struct Envelope<M> {
    pub route: Route,
    pub sent_at: Micros,
    pub message: Box<M>,
}

/// Something that waits for its time.
pub enum Due<M, F> {
    Datagram(Envelope<M>),
    /// The first segment of this stream may arrive.
    Segment(Route),
    /// The two ends try to connect.
    Dial(Route),
    /// For one life of one node.
    Input {
        node: NodeId,
        life: u32,
        input: Input<F>,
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

#[derive(Clone, Copy)]
pub enum Input<F> {
    Boot,
    /// Queued for this reading of the node's clock.
    Alarm(Micros),
    Synced {
        flush: Flush,
        file: Option<F>,
        ticket: u64,
        begun_at: Micros,
    },
    Work,
}

pub struct World<M, F> {
    pub now: Micros,
    /// Checkups change these for a while.
    pub settings: Settings,
    pub queue: Queue<Due<M, F>>,
    pub network: Network,
    /// One for each route, if the links are connections.
    pub(super) streams: Vec<Stream<M>>,
    pub hosts: Vec<Host<F>>,
    pub findings: Findings,
    pub moments: Moments,
    pub counters: Counters,
    /// A hash of what has happened so far.
    pub digest: u64,
    pub trace: Option<Box<Trace>>,
}

impl<M: Clone + Hash + Display, F: Copy + Eq> World<M, F> {
    pub fn new(seed: u64, settings: &Settings, links: Links, moments: &[Moment], trace: Option<Box<Trace>>) -> Self {
        let hosts: Vec<_> = settings.all_nodes().iter().map(|id| Host::new(seed, id, &settings.hosts)).collect();
        let mut counters = Counters::default();
        hosts.iter().for_each(|host| counters.add_if(host.clock.drifts(), Counter::Drift));
        let network = Network::new(seed, settings);
        Self {
            now: 0,
            settings: settings.clone(),
            queue: Queue::new(),
            streams: (0..network.routes()).filter(|_| links == Links::Connections).map(|_| Stream::new()).collect(),
            network,
            hosts,
            findings: Findings::default(),
            moments: Moments::new(moments),
            counters,
            digest: 0,
            trace,
        }
    }

    pub fn has(&self, address: Address) -> bool {
        match address {
            Address::Node(node) => node.index() < self.hosts.len(),
            Address::Client(client) => client.0 < self.settings.clients(),
        }
    }

    /// Notes that a message has reached its recipient.
    pub fn deliver(&mut self, Envelope { route, sent_at, message }: &Envelope<M>) {
        self.counters.add(Counter::Messages);
        self.digest = fingerprint(&(self.digest, self.now, route.to, message));
        self.record(Some(route.to), EventKind::Delivered { from: route.from, sent_at: *sent_at }, message);
    }

    pub fn lose(&mut self, Envelope { route, sent_at, message }: Envelope<M>) {
        self.record(Some(route.to), EventKind::Lost { from: route.from, sent_at }, message);
    }

    pub fn schedule(&mut self, at: Micros, node: NodeId, input: Input<F>) {
        self.queue.push(at, Due::Input { node, life: self.hosts[node.index()].life, input });
    }

    /// Like [`Self::schedule`], for an input that a fault holds up. Healing releases it.
    pub fn postpone(&mut self, at: Micros, node: NodeId, input: Input<F>) {
        self.queue.postpone(at, Due::Input { node, life: self.hosts[node.index()].life, input });
    }

    /// Makes sure that an event is queued for the node's alarm, or for an earlier time.
    #[inline]
    pub fn queue_alarm(&mut self, node: NodeId) {
        let host = &mut self.hosts[node.index()];
        let alarm = host.process.alarm;
        if alarm < host.process.queued_alarm {
            host.process.queued_alarm = alarm;
            let due = host.clock.reaches(alarm).max(self.now + 1);
            self.schedule(due, node, Input::Alarm(alarm));
        }
    }

    /// When a paused node gets to an event that is due now. What piled up is handled in no particular order.
    pub fn resumption(&mut self, address: Address) -> Option<Micros> {
        let Address::Node(id) = address else { return None };
        let host = &mut self.hosts[id.index()];
        (self.now < host.process.paused_until).then(|| host.process.paused_until + host.random.below(100))
    }

    #[inline]
    pub fn record(&mut self, lane: Option<Address>, kind: EventKind, text: impl Display) {
        if let Some(trace) = &mut self.trace {
            let text = format!("{:.LONGEST_TEXT$}", text.to_string());
            trace.events.push(Event { at: self.now, lane, kind, text, state: None, effects: Vec::new() });
        }
    }

    pub fn record_span(&mut self, node: NodeId, kind: SpanKind, from: Micros, to: Micros) {
        if let Some(trace) = &mut self.trace {
            trace.spans.push(Span { node, kind, from, to });
        }
    }

    /// Adds to the trace what `lane` does in response to its latest event.
    #[inline]
    pub fn note_effect(&mut self, lane: Address, effect: impl FnOnce() -> String) {
        if let Some(event) = self.trace.as_mut().and_then(|trace| trace.latest(lane)) {
            event.effects.push(effect());
        }
    }
}
