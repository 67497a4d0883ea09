//! Opening, using and breaking connections.

use std::fmt::Display;
use std::hash::Hash;

use super::connections::{Segment, Stream};
use super::network::Route;
use super::state::{Due, Envelope, World};
use crate::kernel::address::{Address, ClientId, NodeId};
use crate::kernel::counts::Counter;
use crate::kernel::time::{Micros, TIMEOUT};

/// How long a connection sends a message again over a cut link, before it breaks.
const RETRANSMISSION: Micros = TIMEOUT;

/// How often a stream that is held up tries again.
const RETRY: Micros = TIMEOUT / 8;

impl<M: Clone + Hash + Display, F: Copy + Eq> World<M, F> {
    pub fn send_segment(&mut self, envelope: Envelope<M>) {
        let route = envelope.route;
        // A node needs no connection to itself.
        let is_open = route.from == route.to || {
            let back = self.stream(route.back());
            back.open.is_some() && back.open == back.believed
        };
        if !is_open {
            return self.lose(envelope);
        }
        let delay = if route.from == route.to {
            Some(1)
        } else {
            self.network.segment_delay(self.now, route, &mut self.counters)
        };
        let Some(delay) = delay else {
            self.lose(envelope);
            return self.disconnect(route);
        };
        let Envelope { message, sent_at, .. } = envelope;
        self.stream(route).segments.push_back((sent_at + delay, Segment::Data { message, sent_at }));
        self.keep_moving(route);
    }

    /// Takes the first segment of the stream, if it gets through now.
    pub fn next_segment(&mut self, route: Route) -> Option<Segment<M>> {
        let now = self.now;
        self.stream(route).is_moving = false;
        let (due, sent_at) = match self.stream(route).segments.front()? {
            (due, Segment::Data { sent_at, .. }) => (*due, Some(*sent_at)),
            (due, Segment::Open(_) | Segment::Close) => (*due, None),
        };
        let is_cut = sent_at.is_some() && self.network.is_cut(now, route);
        if is_cut && sent_at.is_some_and(|sent_at| now > sent_at + RETRANSMISSION) {
            self.time_out(route);
            return None;
        }
        let is_blocked = is_cut || (sent_at.is_some() && self.network.is_held(now, route));
        let later = if is_blocked { Some(due.max(now + RETRY)) } else { self.resumption(route.to) };
        if let Some(at) = later.or((due > now).then_some(due)) {
            self.move_at(route, at);
            return None;
        }
        let stream = self.stream(route);
        let (_, segment) = stream.segments.pop_front()?;
        match segment {
            Segment::Open(number) => stream.believed = Some(number),
            Segment::Close => stream.believed = None,
            Segment::Data { .. } => {}
        }
        self.keep_moving(route);
        Some(segment)
    }

    /// Opens a connection if both ends are `running` and can reach each other. A node that starts dials anew.
    pub fn dial(&mut self, route: Route, running: bool) {
        self.stream(route).is_dialing = false;
        if !running || self.stream(route).open.is_some() {
            return;
        }
        if !self.network.connects(self.now, route) {
            return self.redial(route, TIMEOUT / 2);
        }
        for route in [route, route.back()] {
            let (number, due) = (self.now, self.now + self.latency(route));
            let stream = self.stream(route);
            stream.open = Some(number);
            stream.segments.push_back((due, Segment::Open(number)));
            self.keep_moving(route);
        }
    }

    /// A node that has started connects to all other ends.
    pub fn connect(&mut self, node: NodeId) {
        for route in self.routes_from(node) {
            if route.from != route.to {
                self.redial(route, self.settings.network.latency.max);
            }
        }
    }

    /// A node that stops breaks its connections, and loses what was on its way to it.
    pub fn hang_up(&mut self, node: NodeId) {
        for route in self.routes_from(node) {
            self.disconnect(route);
            let inbound = self.stream(route.back());
            inbound.believed = None;
            let lost = std::mem::take(&mut inbound.segments);
            self.lose_all(route.back(), lost.into_iter().map(|(_, segment)| segment));
        }
    }

    /// The first message of the stream cannot get through, so neither can the rest of its connection's.
    fn time_out(&mut self, route: Route) {
        if !self.stream(route).segments.iter().any(|(_, segment)| matches!(segment, Segment::Close)) {
            self.disconnect(route);
        }
        let segments = &mut self.stream(route).segments;
        let doomed = segments.iter().take_while(|(_, segment)| matches!(segment, Segment::Data { .. })).count();
        let lost: Vec<_> = segments.drain(..doomed).map(|(_, segment)| segment).collect();
        self.lose_all(route, lost);
        self.keep_moving(route);
    }

    fn disconnect(&mut self, route: Route) {
        if self.stream(route).open.is_none() {
            return;
        }
        self.counters.add(Counter::Reset);
        for route in [route, route.back()] {
            // An end hears of it from a reset, or only from a timeout of its own.
            let longest = self.network.random(route).pick(&[self.settings.network.latency.max, TIMEOUT]);
            let due = self.now + self.network.random(route).between(1, longest);
            let index = self.network.index(route);
            let lost = self.streams[index].close(due, self.network.random(route));
            self.lose_all(route, lost);
            self.keep_moving(route);
        }
        self.redial(route, TIMEOUT / 2);
    }

    fn redial(&mut self, route: Route, within: Micros) {
        if !std::mem::replace(&mut self.stream(route).is_dialing, true) {
            let at = self.now + self.network.random(route).between(1, within);
            self.queue.push(at, Due::Dial(route));
        }
    }

    fn keep_moving(&mut self, route: Route) {
        if let Some(&(due, _)) = self.stream(route).segments.front() {
            self.move_at(route, due.max(self.now));
        }
    }

    fn move_at(&mut self, route: Route, at: Micros) {
        if !std::mem::replace(&mut self.stream(route).is_moving, true) {
            // A segment that is looked at too early only waits again.
            self.queue.postpone(at, Due::Segment(route));
        }
    }

    fn lose_all(&mut self, route: Route, segments: impl IntoIterator<Item = Segment<M>>) {
        for segment in segments {
            if let Segment::Data { message, sent_at } = segment {
                self.lose(Envelope { route, sent_at, message });
            }
        }
    }

    /// None, unless the links are connections.
    fn routes_from(&self, node: NodeId) -> Vec<Route> {
        let nodes = self.settings.all_nodes().iter().map(Address::from);
        let ends = nodes.chain((0..self.settings.clients()).map(|client| ClientId(client).into()));
        ends.filter(|_| !self.streams.is_empty()).map(|to| Route { from: node.into(), to }).collect()
    }

    fn latency(&mut self, route: Route) -> Micros {
        self.network.random(route).within(self.settings.network.latency)
    }

    fn stream(&mut self, route: Route) -> &mut Stream<M> {
        &mut self.streams[self.network.index(route)]
    }
}
