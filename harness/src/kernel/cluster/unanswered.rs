//! The requests that nodes owe an answer. A client's retries would hide one that is dropped.

use crate::kernel::address::{Address, ClientId, NodeId, NodeSet};
use crate::kernel::event::Event;
use crate::kernel::protocol::Protocol;

/// For each node, the requests by their clients and ids.
#[derive(Debug, Default)]
pub struct Unanswered([Vec<(ClientId, u64)>; NodeId::LIMIT as usize]);

impl Unanswered {
    #[inline(always)]
    pub fn notice<P: Protocol>(&mut self, node: NodeId, event: &Event<P>) {
        let owed = &mut self.0[node.index()];
        match *event {
            Event::Received { from: Address::Client(client), message, .. } => {
                owed.extend(P::request_id(message).map(|id| (client, id)));
            }
            // One answer serves all copies of a request. So does passing it on to another node.
            Event::Sent { to, message } => {
                let Some(id) = P::request_id(message) else { return };
                let is_served = |client: ClientId| to == client.into() || matches!(to, Address::Node(_));
                owed.retain(|&(client, request)| request != id || !is_served(client));
            }
            Event::Crashed { .. } => owed.clear(),
            _ => {}
        }
    }

    /// Says which of `nodes` owes an answer, if any does.
    pub fn check(&self, nodes: NodeSet) -> Result<(), String> {
        let owed = nodes.iter().find_map(|node| Some((node, self.0[node.index()].first()?.0)));
        owed.map_or(Ok(()), |(node, client)| Err(format!("{node} never answers a request of {client}")))
    }
}
