//! The fate of each message.

use super::rarely;
use crate::counts::{Counter, Counters};
use crate::plan::{NetworkSettings, TIMEOUT, Trouble};
use crate::random::{Concern, PerMille};
use crate::{Address, Micros, NodeId, Random, Settings};

/// One direction between two ends. Its troubles expire by themselves.
struct Link {
    random: Random,
    cut_until: Micros,
    held_until: Micros,
    slow_until: Micros,
    slowness: Micros,
    last_arrival: Micros,
}

#[derive(Clone, Copy)]
pub(super) struct LinkId(u16);

/// A message on its way.
pub(super) struct Transit {
    pub arrival: Micros,
    pub duplicated: bool,
}

/// What becomes of a message that is due.
pub(super) enum Arrival {
    Now,
    Lost,
    HeldUntil(Micros),
}

pub(super) struct Network {
    settings: NetworkSettings,
    nodes: u8,
    /// Nodes, then clients.
    ends: u8,
    links: Vec<Link>,
}

impl Network {
    pub fn new(seed: u64, settings: &Settings) -> Self {
        let nodes = settings.all_nodes().len();
        let ends = nodes + usize::from(settings.workload.clients);
        let link = |index: usize| Link {
            random: Random::new(seed, Concern::Link((index / ends) as u8, (index % ends) as u8)),
            cut_until: 0,
            held_until: 0,
            slow_until: 0,
            slowness: 0,
            last_arrival: 0,
        };
        let links = (0..ends * ends).map(link).collect();
        Self { settings: settings.network, nodes: nodes as u8, ends: ends as u8, links }
    }

    /// When a message sent `now` arrives, if it does, and whether a duplicate follows.
    #[inline]
    pub fn send(&mut self, now: Micros, id: LinkId, counters: &mut Counters) -> Option<Transit> {
        let NetworkSettings { latency, loss, duplication, lateness, .. } = self.settings;
        let link = &mut self.links[id.index()];
        if now < link.cut_until {
            return None;
        }
        // One draw decides it all: half of it the latency, and a quarter each of the two rolls.
        let bits = link.random.bits();
        let (fate, punctuality) = (roll(bits as u16), roll((bits >> 16) as u16));
        if fate < loss {
            rarely();
            counters.add(Counter::Dropped);
            return None;
        }
        let duplicated = fate - loss < duplication;
        if punctuality < lateness {
            rarely();
            counters.add(Counter::Late);
            return Some(Transit { arrival: now + link.random.spread(TIMEOUT / 8, 16 * TIMEOUT), duplicated });
        }
        let slowness = if now < link.slow_until { link.slowness } else { 0 };
        let arrival = now + slowness + latency.min + (((bits >> 32) * (latency.max - latency.min + 1)) >> 32);
        counters.add_if(arrival < link.last_arrival, Counter::Reordered);
        link.last_arrival = arrival;
        Some(Transit { arrival, duplicated })
    }

    /// How much later than a message of its own a duplicate is: some come only when the answer is on its way.
    pub fn echo_delay(&mut self, id: LinkId) -> Micros {
        let NetworkSettings { latency, stragglers, .. } = self.settings;
        let random = &mut self.links[id.index()].random;
        if stragglers > 0 && random.chance(stragglers / 2) { random.spread(latency.max, 8 * latency.max) } else { 0 }
    }

    /// A trouble also strikes the messages that were on their way. One that is late already is past any cut.
    #[inline]
    pub fn arrive(&mut self, now: Micros, sent_at: Micros, id: LinkId) -> Arrival {
        let NetworkSettings { latency, stragglers, .. } = self.settings;
        let link = &mut self.links[id.index()];
        if now >= link.cut_until && now > link.held_until {
            return Arrival::Now;
        }
        rarely();
        if now < link.cut_until && now - sent_at <= latency.max {
            if link.random.chance(stragglers) {
                Arrival::HeldUntil(now + latency.max + link.random.between(TIMEOUT, 5 * TIMEOUT))
            } else {
                Arrival::Lost
            }
        } else if now <= link.held_until {
            Arrival::HeldUntil(link.held_until + link.random.within(latency))
        } else {
            Arrival::Now
        }
    }

    pub fn disturb(&mut self, from: NodeId, to: NodeId, trouble: Trouble, until: Micros) {
        let index = self.index(from, to);
        let link = &mut self.links[index];
        match trouble {
            Trouble::Cut => link.cut_until = link.cut_until.max(until),
            Trouble::Hold => link.held_until = link.held_until.max(until),
            Trouble::Slow(slowness) => (link.slow_until, link.slowness) = (until, slowness),
        }
    }

    pub fn reconnect(&mut self, one: NodeId, other: NodeId) {
        for index in [self.index(one, other), self.index(other, one)] {
            self.links[index].cut_until = 0;
        }
    }

    pub fn connects(&self, now: Micros, one: NodeId, other: NodeId) -> bool {
        let is_open = |from: NodeId, to: NodeId| now >= self.links[self.index(from, to)].cut_until;
        is_open(one, other) && is_open(other, one)
    }

    /// Ends all troubles, and goes on with these odds.
    pub fn reset(&mut self, settings: NetworkSettings) {
        self.settings = settings;
        for link in &mut self.links {
            (link.cut_until, link.held_until, link.slow_until) = (0, 0, 0);
        }
    }

    #[inline]
    pub fn link(&self, from: Address, to: Address) -> LinkId {
        let end = |address| match address {
            Address::Node(node) => node.index(),
            Address::Client(client) => usize::from(self.nodes) + client.index(),
        };
        LinkId((end(from) * usize::from(self.ends) + end(to)) as u16)
    }

    fn index(&self, from: NodeId, to: NodeId) -> usize {
        self.link(from.into(), to.into()).index()
    }
}

impl LinkId {
    #[inline]
    fn index(self) -> usize {
        self.0.into()
    }
}

#[inline]
fn roll(bits: u16) -> PerMille {
    ((u32::from(bits) * 1000) >> 16) as PerMille
}
