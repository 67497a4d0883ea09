//! The fate of each message.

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
    nodes: usize,
    /// Nodes, then clients.
    ends: usize,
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
        Self { settings: settings.network, nodes, ends, links: (0..ends * ends).map(link).collect() }
    }

    /// When a message sent `now` arrives, if it does, and whether a duplicate follows.
    #[inline]
    pub fn send(&mut self, now: Micros, from: Address, to: Address, counters: &mut Counters) -> Option<Transit> {
        let NetworkSettings { latency, loss, duplication, lateness, .. } = self.settings;
        let index = self.index(from, to);
        let link = &mut self.links[index];
        if now < link.cut_until {
            return None;
        }
        // One draw decides it all: half of it the latency, and a quarter each of the two rolls.
        let bits = link.random.bits();
        let (fate, punctuality) = (roll(bits as u16), roll((bits >> 16) as u16));
        if fate < loss {
            counters.add(Counter::Dropped);
            return None;
        }
        let duplicated = fate - loss < duplication;
        if punctuality < lateness {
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
    pub fn echo_delay(&mut self, from: Address, to: Address) -> Micros {
        let NetworkSettings { latency, stragglers, .. } = self.settings;
        let index = self.index(from, to);
        let random = &mut self.links[index].random;
        if stragglers > 0 && random.chance(stragglers / 2) { random.spread(latency.max, 8 * latency.max) } else { 0 }
    }

    /// A trouble also strikes the messages that were on their way. One that is late already is past any cut.
    #[inline]
    pub fn arrive(&mut self, now: Micros, sent_at: Micros, from: Address, to: Address) -> Arrival {
        let NetworkSettings { latency, stragglers, .. } = self.settings;
        let index = self.index(from, to);
        let link = &mut self.links[index];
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
        let index = self.index(from.into(), to.into());
        let link = &mut self.links[index];
        match trouble {
            Trouble::Cut => link.cut_until = link.cut_until.max(until),
            Trouble::Hold => link.held_until = link.held_until.max(until),
            Trouble::Slow(slowness) => (link.slow_until, link.slowness) = (until, slowness),
        }
    }

    pub fn reconnect(&mut self, one: NodeId, other: NodeId) {
        for index in [self.index(one.into(), other.into()), self.index(other.into(), one.into())] {
            self.links[index].cut_until = 0;
        }
    }

    pub fn connects(&self, now: Micros, one: NodeId, other: NodeId) -> bool {
        let is_open = |from: NodeId, to: NodeId| now >= self.links[self.index(from.into(), to.into())].cut_until;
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
    fn index(&self, from: Address, to: Address) -> usize {
        let end = |address| match address {
            Address::Node(node) => node.index(),
            Address::Client(client) => self.nodes + client.index(),
        };
        end(from) * self.ends + end(to)
    }
}

#[inline]
fn roll(bits: u16) -> PerMille {
    ((u32::from(bits) * 1000) >> 16) as PerMille
}
