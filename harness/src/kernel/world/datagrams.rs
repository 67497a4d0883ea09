//! Sending datagrams.

use std::fmt::Display;
use std::hash::Hash;

use super::state::{Due, Envelope, World};
use crate::kernel::counts::Counter;

impl<M: Clone + Hash + Display, F: Copy + Eq> World<M, F> {
    pub fn send_datagram(&mut self, envelope: Envelope<M>) {
        let route = envelope.route;
        let Some(transit) = self.network.send(self.now, route, &mut self.counters) else { return self.lose(envelope) };
        // The copy has a fate of its own.
        if transit.duplicated
            && let Some(copy) = self.network.send(self.now, route, &mut self.counters)
        {
            self.counters.add(Counter::Duplicated);
            let arrival = copy.arrival + self.network.echo_delay(route);
            self.queue.push(arrival, Due::Datagram(Envelope { message: envelope.message.clone(), ..envelope }));
        }
        self.queue.push(transit.arrival, Due::Datagram(envelope));
    }
}
