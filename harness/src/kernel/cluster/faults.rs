//! Breaking nodes and links, and mending them.

use super::state::Cluster;
use crate::kernel::address::{NodeId, NodeSet};
use crate::kernel::counts::Counter;
use crate::kernel::oracle::Oracle;
use crate::kernel::plan::{Breakage, Direction, Kind, Trouble};
use crate::kernel::protocol::Protocol;
use crate::kernel::random::Random;
use crate::kernel::time::{Micros, NEVER};
use crate::kernel::trace::SpanKind;
use crate::kernel::world::Route;

impl<P: Protocol, O: Oracle<P>> Cluster<'_, P, O> {
    /// Strikes `victims` from now until `until`. Checkups and actions are no faults, and do nothing here.
    pub fn inflict(&mut self, kind: &Kind, victims: NodeSet, until: Micros) {
        let (now, all) = (self.world.now, self.settings().all_nodes());
        match *kind {
            Kind::Crash | Kind::Kill => victims.iter().for_each(|id| self.crash(id, *kind == Kind::Crash, until)),
            Kind::Rot => {
                for id in victims.iter() {
                    let host = &mut self.world.hosts[id.index()];
                    host.disk.flush();
                    host.has_rot = true;
                    self.crash(id, false, until);
                }
            }
            Kind::Pause => {
                for id in victims.iter().filter(|id| self.nodes[id.index()].is_some()) {
                    self.world.hosts[id.index()].process.paused_until = until;
                    self.world.record_span(id, SpanKind::Paused, now, until);
                }
            }
            Kind::StallDisk | Kind::StallSyncs => {
                for id in victims.iter() {
                    let host = &mut self.world.hosts[id.index()];
                    host.disk_stalled_until = until;
                    host.stalls_syncs_begun_by = if *kind == Kind::StallSyncs { now } else { NEVER };
                    self.world.record_span(id, SpanKind::DiskStalled, now, until);
                }
            }
            Kind::StallWork => {
                for id in victims.iter() {
                    self.world.hosts[id.index()].work_stalled_until = until;
                    self.world.record_span(id, SpanKind::WorkStalled, now, until);
                }
            }
            Kind::Links(trouble, direction) => self.disturb(victims, all, trouble, direction, until),
            Kind::Partition(companions) => {
                let side = victims.union(companions);
                self.disturb(side, all.without(side), Trouble::Cut, Direction::Both, until);
            }
            Kind::CutLink(peer, direction) => self.disturb(victims, NodeSet::of(peer), Trouble::Cut, direction, until),
            Kind::Client(client, trouble, direction) => {
                for id in victims.iter() {
                    self.world.network.disturb(Route::new(id, client), trouble, direction, until);
                }
            }
            Kind::Exile => {
                self.reconnect(self.exiles);
                self.exiles = victims;
                self.disturb(victims, all, Trouble::Cut, Direction::Both, until);
            }
            Kind::Mend => self.mend(victims),
            Kind::Quiet => self.quiet_until = until,
            Kind::Checkup(_) | Kind::Action(_) => {}
        }
    }

    /// Cuts the power of all nodes, and starts them again at once.
    pub fn cut_power(&mut self) {
        let all = self.settings().all_nodes();
        self.tell_fault(format_args!("cut the power of {all}"));
        self.world.counters.add(Counter::PowerLoss);
        self.inflict(&Kind::Crash, all, self.world.now + 1);
    }

    /// Chooses as many `deciders` as a majority can do without, mostly with the node in charge among them, and about
    /// half of the other nodes.
    pub fn minority(&self, deciders: NodeSet, random: &mut Random) -> NodeSet {
        let others = self.settings().all_nodes().without(deciders);
        let mut chosen: NodeSet = others.iter().filter(|_| random.one_in(2)).collect();
        let mut chief = self.observer().chief().filter(|&id| deciders.contains(id) && !random.one_in(3));
        for _ in 0..deciders.len().saturating_sub(1) / 2 {
            let next = chief.take().or_else(|| random.among(deciders.without(chosen).iter()));
            chosen = chosen.union(next.into_iter().collect());
        }
        chosen
    }

    /// Leaves `nodes` broken until the cluster is healed.
    pub fn leave_broken(&mut self, breakage: Breakage, nodes: NodeSet, random: &mut Random) {
        if nodes.is_empty() {
            return;
        }
        self.breakage = Some((breakage, nodes));
        self.tell_fault(format_args!("leave {}", self.condition()));
        self.world.counters.add(Counter::Lasting);
        match breakage {
            Breakage::Down => self.inflict(&Kind::Crash, nodes, NEVER),
            Breakage::Isolated => self.inflict(&Kind::ISOLATE, nodes, NEVER),
            Breakage::StalledDisk => self.inflict(&Kind::StallDisk, nodes, NEVER),
            Breakage::PartialLinks => {
                for node in nodes.iter() {
                    let direction = random.pick(&[Direction::Both, Direction::Inbound, Direction::Outbound]);
                    let spared = random.pick(&[0, 300, 600]);
                    for peer in self.settings().all_nodes().iter().filter(|_| !random.chance(spared)) {
                        self.inflict(&Kind::CutLink(peer, direction), NodeSet::of(node), NEVER);
                    }
                }
            }
        }
    }

    /// What is left broken, in words.
    pub(in crate::kernel) fn condition(&self) -> String {
        match self.breakage {
            None => "no fault".to_owned(),
            Some((Breakage::Down, nodes)) => format!("{nodes} down"),
            Some((Breakage::Isolated, nodes)) => format!("{nodes} isolated"),
            Some((Breakage::StalledDisk, nodes)) => format!("the disk of {nodes} stalled"),
            Some((Breakage::PartialLinks, nodes)) => format!("some links of {nodes} cut"),
        }
    }

    /// Ends every fault, until the checkup is over. Messages that are very late stay so.
    pub fn heal(&mut self) {
        self.tell_stage("all faults end");
        (self.breakage, self.in_checkup) = (None, true);
        self.world.settings = self.settings().calm();
        self.world.network.reset(self.world.settings.network);
        self.mend(self.settings().all_nodes());
    }

    fn mend(&mut self, nodes: NodeSet) {
        for id in nodes.iter() {
            let host = &mut self.world.hosts[id.index()];
            (host.process.paused_until, host.disk_stalled_until, host.work_stalled_until) = (0, 0, 0);
            self.start(id);
        }
        self.reconnect(nodes);
        self.world.queue.recall(self.world.now);
        self.end_spans(|node, _| nodes.contains(node));
    }

    /// Starts the node now, if it is down.
    pub fn start(&mut self, id: NodeId) {
        if self.node(id).is_none() {
            self.crash(id, false, self.world.now);
        }
    }

    /// Brings back the run's own conditions after a checkup.
    pub(in crate::kernel) fn resume(&mut self) {
        self.tell_stage("the faults go on");
        self.in_checkup = false;
        self.world.settings = self.settings().clone();
        self.world.network.reset(self.world.settings.network);
    }

    fn reconnect(&mut self, nodes: NodeSet) {
        for node in nodes.iter() {
            self.settings().all_nodes().iter().for_each(|peer| self.world.network.reconnect(Route::new(node, peer)));
        }
        self.end_spans(|node, kind| matches!(kind, SpanKind::Cut(_)) && nodes.contains(node));
    }

    fn end_spans(&mut self, ends: impl Fn(NodeId, SpanKind) -> bool) {
        let spans = self.world.trace.iter_mut().flat_map(|trace| &mut trace.spans);
        spans.filter(|span| ends(span.node, span.kind)).for_each(|span| span.to = span.to.min(self.world.now));
    }

    fn disturb(&mut self, victims: NodeSet, peers: NodeSet, trouble: Trouble, direction: Direction, until: Micros) {
        for victim in victims.iter() {
            let peers = peers.without(NodeSet::of(victim));
            for peer in peers.iter() {
                self.world.network.disturb(Route::new(victim, peer), trouble, direction, until);
            }
            let kind = if trouble == Trouble::Cut { SpanKind::Cut(peers) } else { SpanKind::Delayed(peers) };
            if !peers.is_empty() {
                self.world.record_span(victim, kind, self.world.now, until);
            }
        }
    }
}
