//! Changes of members and of the leader.

use std::time::Duration;

use harness::{Membership, NodeId, NodeSet, Order};
use harness_tokio::{AsyncIo, Notice};
use openraft::async_runtime::WatchReceiver;
use openraft::{ChangeMembers, EmptyNode, ServerState};

use crate::log::Log;
use crate::network::Raft;
use crate::types::Shared;
use crate::{OpenRaft, members};

/// Carries out orders. One that is refused is given again, if it matters.
pub async fn obey(io: AsyncIo<OpenRaft>, raft: Raft, log: Shared<Log>) {
    loop {
        let Notice::Order(order) = io.notice().await else { continue };
        // An order must not wait unseen: a checkup might meanwhile stop the very nodes that it makes voters.
        if log.lock().holds_up_core {
            continue;
        }
        let Some(current) = led_members(&raft).filter(|members| members.outgoing.is_empty()) else { continue };
        match order {
            Order::Transfer(successor) if successor != io.id() && current.voters.contains(successor) => {
                let _ = raft.trigger().transfer_leader(successor.0).await;
            }
            Order::Transfer(_) => {}
            Order::Reconfigure { voters, learners } => {
                tokio::spawn(reconfigure(raft.clone(), voters, learners));
            }
        }
    }
}

/// Does what openraft leaves to its user: it ends a joint configuration that an earlier leader began, and has a leader
/// that has become a learner hand over.
pub async fn tidy(io: AsyncIo<OpenRaft>, raft: Raft) {
    let id = io.id();
    let untidy = || led_members(&raft).filter(|members| !members.outgoing.is_empty() || members.learners.contains(id));
    let mut metrics = raft.server_metrics();
    for attempt in 0.. {
        while untidy().is_none() {
            let Ok(()) = metrics.changed().await else { return };
        }
        tokio::time::sleep(Duration::from_micros(2 * io.settings().timeout())).await;
        let Some(Membership { voters, outgoing, learners }) = untidy() else { continue };
        if !outgoing.is_empty() {
            tokio::spawn(reconfigure(raft.clone(), voters, learners));
        } else if let Some(NodeId(successor)) = voters.iter().cycle().nth(attempt) {
            let _ = raft.trigger().transfer_leader(successor).await;
        }
    }
}

async fn reconfigure(raft: Raft, voters: NodeSet, learners: NodeSet) {
    let nodes = voters.union(learners).iter().map(|node| (node.0, EmptyNode::new())).collect();
    let changes = vec![ChangeMembers::ReplaceAllNodes(nodes), ChangeMembers::ReplaceAllVoters(members::ids(voters))];
    let _ = raft.change_membership(ChangeMembers::Batch(changes), true).await;
}

/// The members, if this node leads them.
fn led_members(raft: &Raft) -> Option<Membership> {
    let metrics = raft.server_metrics();
    let metrics = metrics.borrow_watched();
    (metrics.state == ServerState::Leader).then(|| members::membership(metrics.membership_config.membership()))
}
