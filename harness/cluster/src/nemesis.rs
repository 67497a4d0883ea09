//! Carries out the faults of a plan, and ends them.

use std::sync::mpsc::channel;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use harness::kernel::trace::{EventKind, SpanKind};
use harness::{Micros, NodeId, NodeSet};

use crate::disk::{Aim, Loss};
use crate::error::Result;
use crate::journal::Journal;
use crate::network::Switch;
use crate::node::Node;
use crate::plan::{Fault, Kind};
use crate::sync::lock;
use crate::workload::Board;

/// How often the nodes are looked at.
pub const TICK: Duration = Duration::from_millis(10);
/// A power cut that has waited so long for its aim strikes without it.
const LONGEST_AIM: Duration = Duration::from_millis(200);
/// For so long before a fault the clients call without a break, so that it finds work in flight.
const RUSH: Duration = Duration::from_millis(60);

pub struct Nemesis<'a> {
    pub nodes: Vec<Node<'a>>,
    switch: &'a Switch,
    journal: &'a Journal,
    /// The faults that are under way, each with the time at which it struck.
    active: Vec<(Fault, Micros)>,
}

impl<'a> Nemesis<'a> {
    pub fn new(nodes: Vec<Node<'a>>, switch: &'a Switch, journal: &'a Journal) -> Self {
        Self { nodes, switch, journal, active: Vec::new() }
    }

    /// Notes the nodes that have ended by themselves.
    pub fn watch(&mut self) -> Result<()> {
        self.nodes.iter_mut().try_for_each(Node::watch)
    }

    /// Plays as many of `faults` as fit in `duration`.
    pub fn play(&mut self, faults: &[Fault], duration: Duration, board: &Mutex<Board>) -> Result<()> {
        let (end, writes) = (Instant::now() + duration, || lock(board).writes);
        for fault in faults {
            if fault.awaits_recovery {
                self.wait(end, |nemesis| nemesis.active.is_empty())?;
                let before = writes();
                self.wait(end, |_| writes() > before)?;
            }
            let due = Instant::now() + fault.delay;
            self.wait(end.min(due - RUSH.min(fault.delay)), |_| false)?;
            if Instant::now() < end {
                lock(board).is_rushing = true;
                self.wait(due, |_| false)?;
                self.strike(*fault)?;
                lock(board).is_rushing = false;
            }
        }
        self.wait(end, |_| false)
    }

    /// Lets faults run their course until the `deadline`, or until it `is_ready`.
    fn wait(&mut self, deadline: Instant, is_ready: impl Fn(&Self) -> bool) -> Result<()> {
        while Instant::now() < deadline && !is_ready(self) {
            thread::sleep(TICK);
            self.watch()?;
            let now = self.journal.now();
            self.end(|fault, since| since + fault.lasts.as_micros() as Micros <= now)?;
        }
        Ok(())
    }

    /// Ends every fault, and starts each node that is down.
    pub fn heal(&mut self) -> Result<()> {
        self.end(|_, _| true)?;
        self.settle()
    }

    fn strike(&mut self, mut fault: Fault) -> Result<()> {
        if let Kind::Power { aim, loss } = fault.kind {
            fault.kind = Kind::Power { aim: self.cut_power(fault.victims, aim, loss), loss };
        }
        self.journal.tell(EventKind::Fault, fault);
        self.journal.count(fault.kind.counter(), 1);
        self.active.push((fault, self.journal.now()));
        let mut victims: Vec<_> = self.nodes.iter_mut().filter(|node| fault.victims.contains(node.id)).collect();
        match fault.kind {
            Kind::Kill | Kind::Power { .. } => {
                victims.iter().for_each(|node| node.kill());
                victims
                    .iter_mut()
                    .for_each(|node| if fault.kind == Kind::Kill { node.stop("is killed") } else { node.lose_power() });
            }
            Kind::Pause | Kind::Partition { .. } => {}
        }
        self.settle()
    }

    /// Cuts the network and then the disk of each victim, so that nothing is heard of what it does after its disk has
    /// gone. Gives the aim, if that was hit.
    fn cut_power(&self, victims: NodeSet, aim: Option<Aim>, loss: Loss) -> Option<Aim> {
        let disks: Vec<_> = victims.iter().filter_map(|id| self.nodes[id.index()].disk.clone()).collect();
        let (switch, own_disks, (struck, has_struck)) = (self.switch.clone(), disks.clone(), channel());
        let strike = Arc::new(move || {
            victims.iter().for_each(|id| switch.unplug(id));
            own_disks.iter().for_each(|disk| disk.cut_power(loss));
            let _ = struck.send(());
        });
        let hit = aim.filter(|&aim| {
            disks.iter().for_each(|disk| disk.aim(Some((aim, strike.clone()))));
            has_struck.recv_timeout(LONGEST_AIM).is_ok()
        });
        disks.iter().for_each(|disk| disk.aim(None));
        strike();
        self.journal.count("fault.power.aimed", hit.is_some().into());
        self.journal.count("fault.power.all-nodes", (victims.len() == self.nodes.len()).into());
        hit
    }

    fn end(&mut self, is_over: impl Fn(&Fault, Micros) -> bool) -> Result<()> {
        let over: Vec<_> = self.active.extract_if(.., |(fault, since)| is_over(fault, *since)).collect();
        for &(fault, since) in &over {
            let span = match fault.kind {
                Kind::Pause => SpanKind::Paused,
                Kind::Partition { others, .. } => SpanKind::Cut(others),
                Kind::Kill | Kind::Power { .. } => continue,
            };
            fault.victims.iter().for_each(|node| self.journal.span(node, span, since));
        }
        if over.is_empty() { Ok(()) } else { self.settle() }
    }

    /// Brings the nodes and the network to the state that the active faults call for.
    fn settle(&mut self) -> Result<()> {
        let faults = || self.active.iter().map(|(fault, _)| fault);
        self.switch.set_cuts(faults().flat_map(cuts));
        for node in &mut self.nodes {
            let kinds: Vec<_> =
                faults().filter(|fault| fault.victims.contains(node.id)).map(|fault| fault.kind).collect();
            if !kinds.iter().any(|kind| matches!(kind, Kind::Kill | Kind::Power { .. })) {
                node.start()?;
            }
            node.set_paused(kinds.contains(&Kind::Pause));
        }
        Ok(())
    }
}

/// From which node to which a fault drops packets.
fn cuts(fault: &Fault) -> Vec<(NodeId, NodeId)> {
    let Kind::Partition { others, is_one_way } = fault.kind else { return Vec::new() };
    let pairs = fault.victims.iter().flat_map(|victim| others.iter().map(move |other| (victim, other)));
    pairs.clone().chain(pairs.map(|(from, to)| (to, from)).filter(|_| !is_one_way)).collect()
}
