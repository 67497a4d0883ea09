//! The nodes, with the faults and the orders that are under way on them.

use std::time::Duration;

use harness::{Micros, NodeSet};

use super::strike::Strike;
use crate::error::Result;
use crate::job::Job;
use crate::moments::Sighting;
use crate::node::Node;
use crate::plan::Kind;
use crate::rig::Rig;
use crate::sync::lock;

pub struct Cluster<'a> {
    pub nodes: Vec<Node<'a>>,
    /// When the first fault struck.
    pub first_fault: Option<Micros>,
    rig: &'a Rig,
    /// Each with the time at which it struck.
    active: Vec<(Strike, Micros)>,
    pub orders: Vec<Job>,
}

impl<'a> Cluster<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        let nodes = rig.config.all_nodes().iter().map(|id| Node::new(id, rig)).collect();
        Self { nodes, first_fault: None, rig, active: Vec::new(), orders: Vec::new() }
    }

    pub fn nodes_where(&self, holds: impl Fn(&Node) -> bool) -> NodeSet {
        self.nodes.iter().filter(|node| holds(node)).map(|node| node.id).collect()
    }

    /// The nodes that have not crashed.
    pub fn alive(&self) -> NodeSet {
        self.nodes_where(|node| !node.has_crashed)
    }

    pub fn has_crashes(&self) -> bool {
        self.nodes.iter().any(|node| node.has_crashed)
    }

    /// Whether no fault is under way, and each node is up unless it has crashed.
    pub fn is_whole(&self) -> bool {
        self.active.is_empty() && self.nodes.iter().all(|node| node.is_up() || node.has_crashed)
    }

    /// Notes what has ended by itself, ends the faults whose time is up, and starts the nodes that may run. Call it
    /// often. It also passes on any error of a client.
    pub fn tick(&mut self) -> Result<()> {
        lock(&self.rig.board).error.clone().map_or(Ok(()), Err)?;
        self.rig.assertions.count_opens();
        self.nodes.iter_mut().try_for_each(Node::watch)?;
        for mut order in std::mem::take(&mut self.orders) {
            match order.exit()? {
                Some(exit) => self.rig.journal.count(&format!("order.{}.ok", order.name), (exit.code == 0).into()),
                None => self.orders.push(order),
            }
        }
        let now = self.rig.journal.now();
        self.end(|strike, since| Duration::from_micros(now - since) >= strike.lasts)
    }

    /// Ends every fault.
    pub fn heal(&mut self) -> Result<()> {
        self.end(|_, _| true)
    }

    /// The node of the `sighting` goes on only once the fault has struck.
    pub(super) fn strike(&mut self, strike: Strike, sighting: Option<Sighting>) -> Result<()> {
        let rig = self.rig;
        rig.journal.count(&strike.kind.counter(), 1);
        let mut victims: Vec<_> = self.nodes.iter_mut().filter(|node| strike.victims.contains(node.id)).collect();
        match &strike.kind {
            Kind::Order(name) => {
                for node in victims {
                    self.orders.push(Job::start(rig, name, &rig.config.orders[name], node.id)?);
                }
                return Ok(());
            }
            Kind::Power(loss) => {
                // The network goes first, so that nothing is heard of what a node does after its disk has gone.
                victims.iter().for_each(|node| rig.switch.unplug(node.id));
                victims.iter().flat_map(|node| &node.disk).for_each(|disk| disk.cut_power(*loss));
                victims.iter().for_each(|node| node.kill());
                drop(sighting);
                victims.iter_mut().for_each(|node| node.lose_power());
                rig.journal.count("fault.power.all-nodes", (strike.victims == rig.config.all_nodes()).into());
            }
            Kind::Kill => {
                victims.iter().for_each(|node| node.kill());
                drop(sighting);
                victims.iter_mut().for_each(|node| node.stop("is killed"));
            }
            Kind::Stop => victims.iter_mut().for_each(|node| node.terminate()),
            Kind::Exile => self.end(|earlier, _| earlier.kind == Kind::Exile)?,
            _ => {}
        }
        let now = rig.journal.now();
        self.first_fault.get_or_insert(now);
        self.active.push((strike, now));
        self.settle()
    }

    fn end(&mut self, is_over: impl Fn(&Strike, Micros) -> bool) -> Result<()> {
        for (strike, since) in self.active.extract_if(.., |(strike, since)| is_over(strike, *since)) {
            for node in strike.victims.iter() {
                strike.span(node).into_iter().for_each(|span| self.rig.journal.span(node, span, since));
            }
        }
        self.settle()
    }

    /// Brings the nodes, their disks and the network to the state that the active faults call for.
    fn settle(&mut self) -> Result<()> {
        let strikes = || self.active.iter().map(|(strike, _)| strike);
        self.rig.switch.set_troubles(strikes().flat_map(Strike::troubles).collect());
        for node in &mut self.nodes {
            let kinds: Vec<_> =
                strikes().filter(|strike| strike.victims.contains(node.id)).map(|it| &it.kind).collect();
            node.set_disk_failure(
                kinds.iter().find_map(|kind| if let Kind::Disk(it) = kind { Some(*it) } else { None }),
            );
            if !kinds.iter().any(|kind| kind.keeps_down()) {
                node.start()?;
            }
            node.set_paused(kinds.contains(&&Kind::Pause));
        }
        Ok(())
    }

    /// Ends all nodes at once, so that none sees another go.
    pub fn shut_down(&mut self) {
        self.orders.clear();
        self.nodes.iter().for_each(Node::kill);
        self.nodes.iter_mut().for_each(|node| node.stop("is shut down"));
    }
}
