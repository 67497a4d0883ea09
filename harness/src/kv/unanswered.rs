//! The requests that nodes owe an answer. A client's retries would hide one that is dropped.

use crate::kernel::{Address, ClientId, NodeId, NodeSet};

/// For each node, the requests by their clients and ids.
#[derive(Debug, Default)]
pub(super) struct Unanswered([Vec<(ClientId, u64)>; NodeId::LIMIT as usize]);

impl Unanswered {
    pub fn receive(&mut self, node: NodeId, client: ClientId, id: u64) {
        self.0[node.index()].push((client, id));
    }

    /// One answer serves all copies of a request. So does passing it on to another node.
    pub fn send(&mut self, node: NodeId, to: Address, id: u64) {
        let is_served = |client: ClientId| to == client.into() || matches!(to, Address::Node(_));
        self.0[node.index()].retain(|&(client, owed)| owed != id || !is_served(client));
    }

    pub fn crash(&mut self, node: NodeId) {
        self.0[node.index()].clear();
    }

    /// Says which of `nodes` owes an answer, if any does.
    pub fn check(&self, nodes: NodeSet) -> Result<(), String> {
        let owed = nodes.iter().find_map(|node| Some((node, self.0[node.index()].first()?.0)));
        owed.map_or(Ok(()), |(node, client)| Err(format!("{node} never answers a request of {client}")))
    }
}
