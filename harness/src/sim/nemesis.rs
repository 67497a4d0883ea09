//! Carrying out the planned faults.

use super::Simulation;
use super::checkup::Checkup;
use super::world::Event;
use crate::counts::Counter;
use crate::plan::{Calls, Direction, Fault, Kind, Start, Target, Trouble};
use crate::trace::{EventKind, Millis, SpanKind};
use crate::{Membership, Micros, Moment, NodeId, NodeSet, Oracle, Order, System};

impl<S: System> Simulation<'_, S> {
    /// Queues the first fault from this place on that has a time of its own.
    pub(super) fn queue_fault(&mut self, from: usize) {
        for (index, fault) in self.plan.faults.iter().enumerate().skip(from) {
            if let Start::At(at) = fault.start {
                return self.world.queue.push(at.max(self.world.now), Event::Arm(index));
            }
        }
    }

    pub(super) fn arm(&mut self, index: usize, subject: Option<NodeId>) {
        match &self.plan.faults[index].aim {
            Some(moment) => self.world.witness.await_moment(moment, index),
            None => self.queue_strike(index, subject),
        }
    }

    pub(super) fn queue_strike(&mut self, fault: usize, subject: Option<NodeId>) {
        self.world.queue.push(self.world.now + self.plan.faults[fault].lag, Event::Strike { fault, subject });
    }

    pub(super) fn strike(&mut self, index: usize, subject: Option<NodeId>) {
        let fault = &self.plan.faults[index];
        let all = self.world.settings.all_nodes();
        let leader = self.world.oracle.leader();
        let focus = subject.or(leader).unwrap_or(NodeId((fault.lasts % all.len() as u64) as u8));
        let chosen = NodeSet::of(focus);
        let victims = match fault.target {
            Target::Subject => chosen,
            Target::Others => all.without(chosen),
            Target::Leader => leader.map_or(chosen, NodeSet::of),
            Target::Node(node) => NodeSet::of(self.existing(node)),
            Target::All => all,
        };
        let kind = self.resolve(fault.kind, focus);
        let counters = &mut self.world.counters;
        counters.add(Counter::Faults);
        counters.add(counter(kind, victims == all));
        counters.add_if(fault.aim.is_some(), Counter::AimedFaults);
        counters.add_if(fault.start == Start::Chained, Counter::ChainedFaults);
        self.struck.push(super::Strike { fault: index, at: self.world.now });
        if self.world.trace.is_some() {
            let cause = subject.zip(fault.aim.as_ref().map(|aim| self.world.witness.moment(aim)));
            self.world.record(None, EventKind::Fault, narrate(fault, kind, cause, victims, all));
        }
        self.inflict(kind, victims, self.world.now + fault.lasts);
        if self.plan.faults.get(index + 1).is_some_and(|next| next.start == Start::Chained) {
            self.arm(index + 1, Some(focus));
        }
    }

    pub(super) fn inflict(&mut self, kind: Kind, victims: NodeSet, until: Micros) {
        let (now, all) = (self.world.now, self.world.settings.all_nodes());
        match kind {
            Kind::Crash | Kind::Kill => {
                victims.iter().for_each(|id| self.cluster.crash(&mut self.world, id, kind == Kind::Crash, until));
            }
            Kind::Pause => {
                for id in victims.iter().filter(|&id| self.cluster.is_up(id)) {
                    self.world.hosts[id.index()].process.paused_until = until;
                    self.world.record_span(id, SpanKind::Paused, now, until);
                }
            }
            Kind::StallDisk => {
                for id in victims.iter() {
                    self.world.hosts[id.index()].stalled_until = until;
                    self.world.record_span(id, SpanKind::DiskStalled, now, until);
                }
            }
            Kind::Links(trouble, direction) => self.disturb(victims, all, trouble, direction, until),
            Kind::Partition(companions) => {
                let side = victims.union(companions);
                self.disturb(side, all.without(side), Trouble::Cut, Direction::Both, until);
            }
            Kind::CutLink(peer, direction) => self.disturb(victims, NodeSet::of(peer), Trouble::Cut, direction, until),
            Kind::Exile => {
                self.recall_exiles();
                self.exiles = victims;
                self.disturb(victims, all, Trouble::Cut, Direction::Both, until);
            }
            Kind::Quiet => self.clients.quiet_until = until,
            Kind::Rush(calls) => self.clients.rush(&mut self.world, calls, until),
            Kind::Reconfigure { voters, learners } => {
                self.reconfigured = true;
                self.cluster.order(&mut self.world, all, Order::Reconfigure { voters, learners });
            }
            Kind::Toggle(node) => self.toggle(NodeSet::of(node)),
            Kind::Checkup(breakage) => self.begin(Checkup::new(self, breakage)),
            Kind::Transfer(successor) => self.cluster.order(&mut self.world, all, Order::Transfer(successor)),
        }
    }

    /// Ends every fault. Messages that are very late stay so.
    pub(super) fn heal(&mut self) {
        let world = &mut self.world;
        world.settings = self.plan.settings.calm();
        world.network.reset(world.settings.network);
        self.clients.in_checkup = true;
        for id in world.settings.all_nodes().iter() {
            let host = &mut world.hosts[id.index()];
            (host.process.paused_until, host.stalled_until) = (0, 0);
            if !self.cluster.is_up(id) {
                self.cluster.crash(world, id, false, world.now);
            }
        }
        world.queue.recall(world.now);
        for span in world.trace.iter_mut().flat_map(|trace| &mut trace.spans) {
            span.to = span.to.min(world.now);
        }
    }

    /// Brings back the run's own conditions after a checkup.
    pub(super) fn resume(&mut self) {
        self.world.record(None, EventKind::Stage, "the faults go on");
        self.world.settings = self.plan.settings.clone();
        self.world.network.reset(self.world.settings.network);
        self.clients.resume(&mut self.world);
    }

    fn recall_exiles(&mut self) {
        let world = &mut self.world;
        for exile in self.exiles.iter() {
            world.settings.all_nodes().iter().for_each(|peer| world.network.reconnect(exile, peer));
        }
        for span in world.trace.iter_mut().flat_map(|trace| &mut trace.spans) {
            if matches!(span.kind, SpanKind::Cut(_)) && self.exiles.contains(span.node) {
                span.to = span.to.min(world.now);
            }
        }
    }

    fn toggle(&mut self, node: NodeSet) {
        self.reconfigured = true;
        for id in self.world.settings.all_nodes().iter() {
            let Some(Membership { voters, learners, .. }) = self.world.oracle.membership(id) else { continue };
            let (voters, learners) = (voters.union(node).without(voters.within(node)), learners.without(node));
            if !voters.is_empty() {
                self.cluster.order(&mut self.world, NodeSet::of(id), Order::Reconfigure { voters, learners });
            }
        }
    }

    fn disturb(&mut self, victims: NodeSet, peers: NodeSet, trouble: Trouble, direction: Direction, until: Micros) {
        for victim in victims.iter() {
            let peers = peers.without(NodeSet::of(victim));
            for peer in peers.iter() {
                if direction != Direction::Inbound {
                    self.world.network.disturb(victim, peer, trouble, until);
                }
                if direction != Direction::Outbound {
                    self.world.network.disturb(peer, victim, trouble, until);
                }
            }
            let kind = if trouble == Trouble::Cut { SpanKind::Cut(peers) } else { SpanKind::Delayed(peers) };
            if !peers.is_empty() {
                self.world.record_span(victim, kind, self.world.now, until);
            }
        }
    }

    /// Fits a fault to this cluster, which shrinking may have made smaller than the one it was drawn for. A peer
    /// or successor that would be the `focus` itself gives way to the next node.
    fn resolve(&self, kind: Kind, focus: NodeId) -> Kind {
        let fit = |nodes: NodeSet| nodes.iter().map(|node| self.existing(node)).collect::<NodeSet>();
        let other = |node: NodeId| self.existing(NodeId(node.0 + u8::from(self.existing(node) == focus)));
        match kind {
            Kind::Partition(companions) => Kind::Partition(fit(companions)),
            Kind::CutLink(peer, direction) => Kind::CutLink(other(peer), direction),
            Kind::Reconfigure { voters, learners } => {
                Kind::Reconfigure { voters: fit(voters), learners: fit(learners).without(fit(voters)) }
            }
            Kind::Transfer(successor) => Kind::Transfer(other(successor)),
            Kind::Toggle(node) => Kind::Toggle(self.existing(node)),
            kind => kind,
        }
    }

    fn existing(&self, node: NodeId) -> NodeId {
        NodeId(node.0 % self.world.settings.all_nodes().len() as u8)
    }
}

fn counter(kind: Kind, hits_all: bool) -> Counter {
    match kind {
        Kind::Crash if hits_all => Counter::PowerLoss,
        Kind::Crash => Counter::Crash,
        Kind::Kill => Counter::Kill,
        Kind::Pause => Counter::Pause,
        Kind::StallDisk => Counter::StallDisk,
        Kind::Links(Trouble::Cut, Direction::Both) => Counter::Isolate,
        Kind::Links(Trouble::Cut, _) => Counter::OneWayCut,
        Kind::Links(Trouble::Slow(_), _) => Counter::Slow,
        Kind::Links(Trouble::Hold, _) => Counter::Hold,
        Kind::Partition(_) => Counter::Partition,
        Kind::CutLink(..) => Counter::CutLink,
        Kind::Exile => Counter::Exile,
        Kind::Quiet => Counter::Quiet,
        Kind::Rush(_) => Counter::Rush,
        Kind::Checkup(_) => Counter::Checkups,
        Kind::Reconfigure { .. } | Kind::Toggle(_) => Counter::Reconfigure,
        Kind::Transfer(_) => Counter::Transfer,
    }
}

/// A fault as a sentence of the story.
fn narrate(fault: &Fault, kind: Kind, cause: Option<(NodeId, Moment)>, victims: NodeSet, all: NodeSet) -> String {
    let way = |direction| match direction {
        Direction::Both => "to and from",
        Direction::Inbound => "to",
        Direction::Outbound => "from",
    };
    let lasts = Millis(fault.lasts);
    let deed = match kind {
        Kind::Crash => format!("cut the power of {victims} for {lasts}"),
        Kind::Kill => format!("kill the process of {victims} for {lasts}"),
        Kind::Pause => format!("pause {victims} for {lasts}"),
        Kind::StallDisk => format!("stall the disk of {victims} for {lasts}"),
        Kind::Links(Trouble::Cut, Direction::Both) => format!("isolate {victims} for {lasts}"),
        Kind::Links(Trouble::Cut, direction) => format!("lose messages {} {victims} for {lasts}", way(direction)),
        Kind::Links(Trouble::Slow(delay), direction) => {
            format!("delay messages {} {victims} by {} for {lasts}", way(direction), Millis(delay))
        }
        Kind::Links(Trouble::Hold, direction) => format!("hold back messages {} {victims} for {lasts}", way(direction)),
        Kind::Partition(companions) => {
            let side = victims.union(companions);
            format!("cut {side} off from {} for {lasts}", all.without(side))
        }
        Kind::CutLink(peer, Direction::Both) => format!("cut the link between {victims} and {peer} for {lasts}"),
        Kind::CutLink(peer, Direction::Inbound) => format!("cut the link from {peer} to {victims} for {lasts}"),
        Kind::CutLink(peer, Direction::Outbound) => format!("cut the link from {victims} to {peer} for {lasts}"),
        Kind::Exile => format!("exile {victims} for {lasts}, or until the next exile"),
        Kind::Quiet => format!("keep the clients quiet for {lasts}"),
        Kind::Rush(Calls::Reads) => format!("have the clients read without a pause for {lasts}"),
        Kind::Rush(Calls::Writes) => format!("have the clients write without a pause for {lasts}"),
        Kind::Checkup(_) => "begin a checkup".to_owned(),
        Kind::Reconfigure { voters, learners } if learners.is_empty() => format!("order the voters {voters}"),
        Kind::Reconfigure { voters, learners } => format!("order the voters {voters} and the learners {learners}"),
        Kind::Toggle(node) => format!("order that {node} is removed if it is a voter, and else made one"),
        Kind::Transfer(successor) => format!("order a transfer of leadership to {successor}"),
    };
    match cause {
        Some((subject, moment)) if fault.lag < 100 => format!("as {subject} {}, {deed}", moment.phrase),
        Some((subject, moment)) => format!("{} after {subject} {}, {deed}", Millis(fault.lag), moment.phrase),
        None => deed,
    }
}
