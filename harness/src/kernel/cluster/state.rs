//! What a workload sees of a run.

use std::collections::VecDeque;
use std::fmt::Display;

use super::watchers::Watchers;
use crate::kernel::address::{Address, ClientId, NodeId, NodeSet};
use crate::kernel::counts::Counter;
use crate::kernel::fingerprint::fingerprint;
use crate::kernel::membership::Membership;
use crate::kernel::observer::Observer;
use crate::kernel::oracle::Oracle;
use crate::kernel::plan::{Breakage, Links, Plan, Settings};
use crate::kernel::property::Findings;
use crate::kernel::protocol::{Effect, Protocol};
use crate::kernel::time::Micros;
use crate::kernel::trace::EventKind;
use crate::kernel::world::{Envelope, Input, Route, World};

/// The nodes of one run of the protocol `P`, and the world around them. The oracle `O` is shown each of their steps.
pub struct Cluster<'a, P: Protocol, O> {
    pub(in crate::kernel) plan: &'a Plan,
    pub(in crate::kernel) world: World<P::Message, P::File>,
    pub(super) protocol: &'a P,
    pub(super) links: Links,
    /// `None` while a node is down.
    pub(super) nodes: Vec<Option<P::Node>>,
    pub(in crate::kernel) watchers: Watchers<P, O>,
    /// What the node that is taking a step has asked for.
    pub(super) effects: VecDeque<Effect<P::Message, P::File>>,
    /// What the trace last said of each node.
    pub(super) described: Vec<String>,
    pub(super) exiles: NodeSet,
    /// The node that has last accepted an order. It is for the workload to clear.
    pub acceptor: Option<NodeId>,
    /// What a checkup has left broken.
    pub(in crate::kernel) breakage: Option<(Breakage, NodeSet)>,
    pub(in crate::kernel) quiet_until: Micros,
    /// How many the clients have sent.
    pub(in crate::kernel) requests: u64,
    pub(in crate::kernel) in_checkup: bool,
    /// A node spins, so time no longer moves and the run must end.
    pub(in crate::kernel) is_stuck: bool,
    /// The workload's own tallies.
    pub(in crate::kernel) counts: Vec<(&'static str, u64)>,
}

impl<'a, P: Protocol, O> Cluster<'a, P, O> {
    pub(in crate::kernel) fn new(
        protocol: &'a P,
        plan: &'a Plan,
        mut world: World<P::Message, P::File>,
        counts: &[&'static str],
    ) -> Self
    where
        O: Oracle<P>,
    {
        let all = plan.settings.all_nodes();
        all.iter().for_each(|id| world.schedule(0, id, Input::Boot));
        Self {
            plan,
            world,
            protocol,
            links: protocol.links(),
            nodes: all.iter().map(|_| None).collect(),
            watchers: Watchers::new(&plan.settings),
            effects: VecDeque::new(),
            described: vec![String::new(); all.len()],
            exiles: NodeSet::default(),
            acceptor: None,
            breakage: None,
            quiet_until: 0,
            requests: 0,
            in_checkup: false,
            is_stuck: false,
            counts: counts.iter().map(|&name| (name, 0)).collect(),
        }
    }

    /// The system, with its settings for this run.
    pub fn protocol(&self) -> &'a P {
        self.protocol
    }

    /// The conditions of the run.
    pub fn settings(&self) -> &'a Settings {
        &self.plan.settings
    }

    /// The true time.
    pub fn now(&self) -> Micros {
        self.world.now
    }

    /// What tells the workload what the nodes are doing.
    pub fn observer(&self) -> &dyn Observer<P> {
        &*self.watchers.observer
    }

    /// The same, to take something from it.
    pub fn observer_mut(&mut self) -> &mut dyn Observer<P> {
        &mut *self.watchers.observer
    }

    /// The members as the node in charge sees them, or else the founders.
    pub fn membership(&self) -> Membership {
        let seen = self.observer().chief().and_then(|chief| self.observer().membership(chief));
        seen.unwrap_or(Membership::of(self.settings().founders()))
    }

    /// Where the workload reports what it finds.
    pub fn findings(&mut self) -> &mut Findings {
        (self.world.findings.now, self.world.findings.node) = (self.world.now, None);
        &mut self.world.findings
    }

    /// The node, if it is up.
    pub fn node(&self, id: NodeId) -> Option<&P::Node> {
        self.nodes[id.index()].as_ref()
    }

    /// Whether the node is up, and waits for no sync and no background work.
    pub fn is_idle(&self, id: NodeId) -> bool {
        self.node(id).is_some() && self.world.hosts[id.index()].process.is_idle()
    }

    /// Whether the link between two nodes is cut in neither direction.
    pub fn connects(&self, one: NodeId, other: NodeId) -> bool {
        self.world.network.connects(self.world.now, Route::new(one, other))
    }

    /// Whether a checkup is under way. Then no fault strikes, and clients make only the calls that it asks for.
    pub fn in_checkup(&self) -> bool {
        self.in_checkup
    }

    /// The nodes that the checkup has left broken.
    pub fn broken(&self) -> NodeSet {
        self.breakage.map(|(_, nodes)| nodes).unwrap_or_default()
    }

    /// Adds one to a tally of the workload's.
    ///
    /// # Panics
    /// If [`Workload::COUNTS`](crate::kernel::Workload::COUNTS) does not list it.
    pub fn count(&mut self, name: &str) {
        let found = self.counts.iter_mut().find(|(known, _)| *known == name);
        found.unwrap_or_else(|| panic!("the tally `{name}` is missing from COUNTS")).1 += 1;
    }

    /// Says in the trace that a stage of a checkup begins.
    pub fn tell_stage(&mut self, text: impl Display) {
        self.world.record(None, EventKind::Stage, text);
    }

    /// Counts a fault that is not in the plan, and adds it to the run's story.
    pub fn tell_fault(&mut self, text: impl Display) {
        self.world.counters.add(Counter::Faults);
        self.world.record(None, EventKind::Fault, text);
    }

    pub(in crate::kernel) fn send_request(&mut self, client: ClientId, node: NodeId, message: P::Message) {
        self.requests += 1;
        self.send(client.into(), node.into(), Box::new(message));
    }

    pub(super) fn send(&mut self, from: Address, to: Address, message: Box<P::Message>) {
        self.world.note_effect(from, || format!("sends {to} {message} (hash {:x})", fingerprint(&message)));
        let envelope = Envelope { route: Route { from, to }, sent_at: self.world.now, message };
        match self.links {
            Links::Datagrams => self.world.send_datagram(envelope),
            Links::Connections => self.world.send_segment(envelope),
        }
    }
}
