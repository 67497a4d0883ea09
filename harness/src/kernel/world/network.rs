//! The fate of each message.

use crate::kernel::address::Address;
use crate::kernel::counts::{Counter, Counters};
use crate::kernel::plan::{Direction, NetworkSettings, Settings, Trouble};
use crate::kernel::random::{Concern, PerMille, Random};
use crate::kernel::time::{Micros, TIMEOUT};

/// A break or a long delay holds up a whole connection, so it is this many times rarer than a datagram's loss or delay.
const RARER: u64 = 8;

/// The state of one route. Its troubles expire by themselves.
struct Link {
    random: Random,
    cut_until: Micros,
    held_until: Micros,
    slow_until: Micros,
    slowness: Micros,
    last_arrival: Micros,
}

/// One direction between two ends.
#[derive(Clone, Copy)]
pub struct Route {
    pub from: Address,
    pub to: Address,
}

impl Route {
    pub fn new(from: impl Into<Address>, to: impl Into<Address>) -> Self {
        Self { from: from.into(), to: to.into() }
    }

    pub fn back(self) -> Self {
        Self { from: self.to, to: self.from }
    }
}

/// A message on its way.
pub struct Transit {
    pub arrival: Micros,
    pub duplicated: bool,
}

/// What becomes of a message that is due.
pub enum Arrival {
    Now,
    Lost,
    HeldUntil(Micros),
}

pub struct Network {
    settings: NetworkSettings,
    nodes: u8,
    /// Nodes, then clients.
    ends: u8,
    links: Vec<Link>,
}

impl Network {
    pub fn new(seed: u64, settings: &Settings) -> Self {
        let nodes = settings.all_nodes().len();
        let ends = nodes + usize::from(settings.clients());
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
    pub fn send(&mut self, now: Micros, route: Route, counters: &mut Counters) -> Option<Transit> {
        let NetworkSettings { latency, loss, duplication, lateness, .. } = self.settings;
        let link = self.link(route);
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
    pub fn echo_delay(&mut self, route: Route) -> Micros {
        let NetworkSettings { latency, stragglers, .. } = self.settings;
        let random = &mut self.link(route).random;
        if stragglers > 0 && random.chance(stragglers / 2) { random.spread(latency.max, 8 * latency.max) } else { 0 }
    }

    /// A trouble also strikes the messages that were on their way. One that is late already is past any cut.
    pub fn arrive(&mut self, now: Micros, sent_at: Micros, route: Route) -> Arrival {
        let NetworkSettings { latency, stragglers, .. } = self.settings;
        let link = self.link(route);
        if now >= link.cut_until && now > link.held_until {
            return Arrival::Now;
        }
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

    pub fn disturb(&mut self, outbound: Route, trouble: Trouble, direction: Direction, until: Micros) {
        for (route, spared) in [(outbound, Direction::Inbound), (outbound.back(), Direction::Outbound)] {
            let link = self.link(route);
            match trouble {
                _ if direction == spared => {}
                Trouble::Cut => link.cut_until = link.cut_until.max(until),
                Trouble::Hold => link.held_until = link.held_until.max(until),
                Trouble::Slow(slowness) => (link.slow_until, link.slowness) = (until, slowness),
            }
        }
    }

    pub fn reconnect(&mut self, route: Route) {
        self.link(route).cut_until = 0;
        self.link(route.back()).cut_until = 0;
    }

    /// Whether the route is cut in neither direction.
    pub fn connects(&self, now: Micros, route: Route) -> bool {
        [route, route.back()].into_iter().all(|route| now >= self.links[self.index(route)].cut_until)
    }

    /// How long a segment of a connection takes, or `None` if the connection breaks. A lost segment is sent again.
    pub fn segment_delay(&mut self, now: Micros, route: Route, counters: &mut Counters) -> Option<Micros> {
        let NetworkSettings { latency, loss, lateness, .. } = self.settings;
        let link = self.link(route);
        let mut delay = link.random.within(latency) + if now < link.slow_until { link.slowness } else { 0 };
        if link.random.chance(loss) {
            counters.add(Counter::Dropped);
            if link.random.one_in(RARER) {
                return None;
            }
            delay += 2 * latency.max;
        }
        if link.random.chance(lateness) && link.random.one_in(RARER) {
            counters.add(Counter::Late);
            delay += link.random.spread(TIMEOUT / 8, 2 * TIMEOUT);
        }
        Some(delay)
    }

    pub fn is_cut(&self, now: Micros, route: Route) -> bool {
        now < self.links[self.index(route)].cut_until
    }

    pub fn is_held(&self, now: Micros, route: Route) -> bool {
        now < self.links[self.index(route)].held_until
    }

    pub fn random(&mut self, route: Route) -> &mut Random {
        &mut self.link(route).random
    }

    /// Ends all troubles, and goes on with these odds.
    pub fn reset(&mut self, settings: NetworkSettings) {
        self.settings = settings;
        for link in &mut self.links {
            (link.cut_until, link.held_until, link.slow_until) = (0, 0, 0);
        }
    }

    /// A different number for each route, below [`Self::routes`].
    pub fn index(&self, Route { from, to }: Route) -> usize {
        let end = |address| match address {
            Address::Node(node) => node.index(),
            Address::Client(client) => usize::from(self.nodes) + client.index(),
        };
        end(from) * usize::from(self.ends) + end(to)
    }

    pub fn routes(&self) -> usize {
        self.links.len()
    }

    fn link(&mut self, route: Route) -> &mut Link {
        let index = self.index(route);
        &mut self.links[index]
    }
}

fn roll(bits: u16) -> PerMille {
    ((u32::from(bits) * 1000) >> 16) as PerMille
}
