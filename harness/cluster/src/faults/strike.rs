//! A fault whose victims are known.

use std::fmt;
use std::net::Ipv4Addr;
use std::time::Duration;

use harness::kernel::Direction;
use harness::kernel::trace::SpanKind;
use harness::{NodeId, NodeSet};

use crate::disk::Failure;
use crate::network::{CLIENTS, Cut, Trouble, address};
use crate::plan::{Fault, Kind};

pub struct Strike {
    /// That of its fault in the plan.
    pub number: usize,
    pub kind: Kind,
    pub victims: NodeSet,
    /// The nodes at the other end of the links that suffer. With none, the clients are.
    peers: NodeSet,
    pub lasts: Duration,
    cut: Cut,
}

/// `node` if it is among `nodes`, and else the next that is.
pub fn next_among(nodes: NodeSet, node: NodeId) -> NodeSet {
    nodes.iter().find(|&other| other >= node).or(nodes.iter().next()).into_iter().collect()
}

impl Strike {
    pub fn new(Fault { number, kind, lasts, cut, .. }: Fault, mut victims: NodeSet, all: NodeSet) -> Self {
        if let Kind::Partition(allies) = kind
            && victims.union(allies) != all
        {
            victims = victims.union(allies);
        }
        let rest = all.without(victims);
        let peers = match kind {
            Kind::CutLink(peer) => next_among(rest, peer),
            Kind::Scatter => victims,
            _ => rest,
        };
        Self { number, kind, victims, peers, lasts, cut }
    }

    /// What it does to the packets from one address to another.
    pub fn troubles(&self) -> Vec<(Ipv4Addr, Ipv4Addr, Trouble)> {
        let (trouble, direction) = match self.kind {
            Kind::Isolate(direction) => (Trouble::Cut(self.cut), direction),
            Kind::Exile | Kind::Partition(_) | Kind::Scatter | Kind::CutLink(_) => {
                (Trouble::Cut(self.cut), Direction::Both)
            }
            Kind::Slow(delay, direction) => (Trouble::Slow(delay), direction),
            _ => return Vec::new(),
        };
        let peers = if self.peers.is_empty() { vec![CLIENTS] } else { self.peers.iter().map(address).collect() };
        let mut troubles = Vec::new();
        for victim in self.victims.iter().map(address) {
            for &peer in &peers {
                troubles.extend((direction != Direction::Inbound).then_some((victim, peer, trouble)));
                troubles.extend((direction != Direction::Outbound).then_some((peer, victim, trouble)));
            }
        }
        troubles
    }

    /// How the trace page shows it on a `victim`.
    pub fn span(&self, victim: NodeId) -> Option<SpanKind> {
        match self.kind {
            Kind::Pause => Some(SpanKind::Paused),
            Kind::Isolate(_) | Kind::Exile | Kind::Partition(_) | Kind::CutLink(_) => Some(SpanKind::Cut(self.peers)),
            Kind::Scatter => Some(SpanKind::Cut(self.peers.without(NodeSet::of(victim)))),
            Kind::Slow(..) => Some(SpanKind::Delayed(self.peers)),
            Kind::Kill | Kind::Stop | Kind::Power(_) | Kind::Disk(_) | Kind::Order(_) => None,
        }
    }
}

impl fmt::Display for Strike {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { victims, peers, cut, .. } = self;
        match &self.kind {
            Kind::Order(name) => return write!(f, "give {victims} the order `{name}`"),
            Kind::Exile => {
                return write!(
                    f,
                    "exile {victims} by {cut} for {} ms, or until the next exile",
                    self.lasts.as_millis()
                );
            }
            Kind::Kill => write!(f, "kill {victims}"),
            Kind::Stop => write!(f, "stop {victims}"),
            Kind::Pause => write!(f, "pause {victims}"),
            Kind::Power(_) => write!(f, "cut the power of {victims}"),
            Kind::Disk(Failure::Full) => write!(f, "fill the disk of {victims}"),
            Kind::Disk(Failure::Writes) => write!(f, "fail writes to the disk of {victims}"),
            Kind::Disk(Failure::Syncs) => write!(f, "fail syncs of the disk of {victims}"),
            Kind::Isolate(Direction::Outbound) => write!(f, "cut the way from {victims} to {peers} by {cut}"),
            Kind::Isolate(Direction::Inbound) => write!(f, "cut the way from {peers} to {victims} by {cut}"),
            Kind::Scatter => write!(f, "cut {victims} off from each other by {cut}"),
            Kind::Isolate(_) | Kind::Partition(_) | Kind::CutLink(_) => {
                write!(f, "cut {victims} off from {peers} by {cut}")
            }
            Kind::Slow(delay, direction) => {
                let way = match direction {
                    Direction::Both => "to and from",
                    Direction::Inbound => "to",
                    Direction::Outbound => "from",
                };
                write!(f, "delay packets {way} {victims} by up to {} ms", delay.as_millis())
            }
        }?;
        if self.lasts == Duration::MAX {
            f.write_str(" until the others take a write")
        } else {
            write!(f, " for {} ms", self.lasts.as_millis())
        }
    }
}
