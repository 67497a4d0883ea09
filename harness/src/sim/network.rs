//! The fate of each message.

use crate::counts::{Counter, Counters};
use crate::plan::{NetworkSettings, TIMEOUT, Trouble};
use crate::random::Concern;
use crate::{Address, ClientId, Micros, NodeId, Random};

const ENDS: usize = (NodeId::LIMIT + ClientId::LIMIT) as usize;

/// One direction between two ends. Its troubles expire by themselves.
struct Link {
    random: Random,
    cut_until: Micros,
    held_until: Micros,
    slow_until: Micros,
    slowness: Micros,
    last_arrival: Micros,
}

/// What becomes of a message that is due.
pub(super) enum Arrival {
    Now,
    Lost,
    HeldUntil(Micros),
}

pub(super) struct Network {
    settings: NetworkSettings,
    links: Vec<Link>,
}

impl Network {
    pub fn new(seed: u64, settings: NetworkSettings) -> Self {
        let link = |index| Link {
            random: Random::new(seed, Concern::Link(index as u8)),
            cut_until: 0,
            held_until: 0,
            slow_until: 0,
            slowness: 0,
            last_arrival: 0,
        };
        Self { settings, links: (0..ENDS * ENDS).map(link).collect() }
    }

    /// When a message sent `now` arrives, and when its duplicate does.
    #[inline]
    pub fn send(&mut self, now: Micros, from: Address, to: Address, counters: &mut Counters) -> [Option<Micros>; 2] {
        let NetworkSettings { latency, loss, duplication, lateness } = self.settings;
        let link = &mut self.links[index(from, to)];
        if now < link.cut_until {
            return [None, None];
        }
        let fate = link.random.below(1000) as u16;
        if fate < loss {
            counters.add(Counter::Dropped);
            return [None, None];
        }
        let mut arrival = || {
            let mut at = now + link.random.within(latency) + if now < link.slow_until { link.slowness } else { 0 };
            if lateness > 0 && link.random.chance(lateness) {
                counters.add(Counter::Late);
                return Some(at + link.random.spread(TIMEOUT / 8, 16 * TIMEOUT));
            }
            at = at.max(link.held_until);
            counters.add_if(at < link.last_arrival, Counter::Reordered);
            link.last_arrival = at;
            Some(at)
        };
        if fate - loss >= duplication {
            return [arrival(), None];
        }
        let both = [arrival(), arrival()];
        counters.add(Counter::Duplicated);
        both
    }

    /// A trouble also strikes the messages that were already on their way.
    #[inline]
    pub fn arrive(&mut self, now: Micros, from: Address, to: Address) -> Arrival {
        let link = &mut self.links[index(from, to)];
        if now < link.cut_until {
            Arrival::Lost
        } else if now <= link.held_until {
            Arrival::HeldUntil(link.held_until + link.random.within(self.settings.latency))
        } else {
            Arrival::Now
        }
    }

    pub fn disturb(&mut self, from: NodeId, to: NodeId, trouble: Trouble, until: Micros) {
        let link = &mut self.links[index(from.into(), to.into())];
        match trouble {
            Trouble::Cut => link.cut_until = link.cut_until.max(until),
            Trouble::Hold => link.held_until = link.held_until.max(until),
            Trouble::Slow(slowness) => (link.slow_until, link.slowness) = (until, slowness),
        }
    }

    pub fn connects(&self, now: Micros, one: NodeId, other: NodeId) -> bool {
        let is_open = |from: NodeId, to: NodeId| now >= self.links[index(from.into(), to.into())].cut_until;
        is_open(one, other) && is_open(other, one)
    }

    /// From here on every message arrives, once and in good time.
    pub fn heal(&mut self) {
        self.settings = NetworkSettings { loss: 0, duplication: 0, lateness: 0, ..self.settings };
        for link in &mut self.links {
            (link.cut_until, link.held_until, link.slow_until) = (0, 0, 0);
        }
    }
}

#[inline]
fn index(from: Address, to: Address) -> usize {
    let end = |address| match address {
        Address::Node(node) => node.index(),
        Address::Client(client) => usize::from(NodeId::LIMIT) + client.index(),
    };
    end(from) * ENDS + end(to)
}
