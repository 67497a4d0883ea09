//! Between the simulator's names for members and those of raft-rs, whose ids begin at 1.

use harness::{Membership, NodeId, NodeSet};
use protobuf::Message as _;
use raft::prelude::{
    ConfChangeSingle, ConfChangeTransition, ConfChangeType, ConfChangeV2, ConfState, Entry, EntryType,
};

pub fn id(node: NodeId) -> u64 {
    u64::from(node.0) + 1
}

pub fn node(id: u64) -> NodeId {
    NodeId((id - 1) as u8)
}

pub fn membership(state: &ConfState) -> Membership {
    let nodes = |ids: &[u64]| ids.iter().copied().map(node).collect::<NodeSet>();
    let learners = nodes(&state.learners).union(nodes(&state.learners_next));
    Membership { voters: nodes(&state.voters), outgoing: nodes(&state.voters_outgoing), learners }
}

/// The change that makes `from` into these voters and learners.
pub fn change(from: Membership, voters: NodeSet, learners: NodeSet, always_joint: bool) -> ConfChangeV2 {
    let steps = [
        (ConfChangeType::AddNode, voters.without(from.voters)),
        (ConfChangeType::AddLearnerNode, learners.without(from.learners)),
        (ConfChangeType::RemoveNode, from.voters.union(from.learners).without(voters.union(learners))),
    ];
    let single = |change_type, node| ConfChangeSingle { change_type, node_id: id(node), ..Default::default() };
    ConfChangeV2 {
        transition: if always_joint { ConfChangeTransition::Implicit } else { ConfChangeTransition::Auto },
        changes: steps.into_iter().flat_map(|(kind, nodes)| nodes.iter().map(move |node| single(kind, node))).collect(),
        ..Default::default()
    }
}

pub fn change_in(entry: &Entry) -> Option<ConfChangeV2> {
    let is_change = entry.entry_type == EntryType::EntryConfChangeV2;
    is_change.then(|| ConfChangeV2::parse_from_bytes(&entry.data).expect("a change of members was written as one"))
}

/// What `change` makes of `before`. The oracle must not ask raft-rs, so this is worked out here.
pub fn after(change: &ConfChangeV2, before: Membership) -> Membership {
    let is_joint = change.changes.len() > 1 || change.transition != ConfChangeTransition::Auto;
    let mut after = Membership { outgoing: if is_joint { before.voters } else { NodeSet::default() }, ..before };
    for single in &change.changes {
        let node = NodeSet::of(node(single.node_id));
        (after.voters, after.learners) = (after.voters.without(node), after.learners.without(node));
        match single.change_type {
            ConfChangeType::AddNode => after.voters = after.voters.union(node),
            ConfChangeType::AddLearnerNode => after.learners = after.learners.union(node),
            ConfChangeType::RemoveNode => {}
        }
    }
    after
}
