//! When a Raft cluster has nothing left to do.

use super::node::Term;
use super::shadow::Shadow;
use crate::kernel::NodeSet;

pub(super) fn leader(nodes: &[Shadow]) -> Option<&Shadow> {
    nodes.iter().filter(|node| node.status.leads).max_by_key(|node| node.status.term)
}

/// Returns the leader's term if it, and every member among `connected`, has applied its whole log.
pub(super) fn check(nodes: &[Shadow], connected: NodeSet) -> Result<Term, String> {
    let leader = leader(nodes).ok_or("there is no leader")?;
    let (term, last) = (leader.status.term, leader.status.last);
    if !leader.membership.outgoing.is_empty() {
        return Err(format!("{} leads, but stays in a joint configuration", leader.id));
    }
    if !leader.membership.voters.contains(leader.id) {
        return Err(format!("{} leads, though it is no voter", leader.id));
    }
    let expected = leader.membership.members().within(connected).union(NodeSet::of(leader.id));
    for Shadow { id, status, .. } in nodes.iter().filter(|node| expected.contains(node.id)) {
        if status.term != term {
            return Err(format!("{id} is in term {} while {} leads term {term}", status.term, leader.id));
        }
        if status.applied != last.index {
            return Err(format!("{id} has applied {} of the leader's {} entries", status.applied, last.index));
        }
    }
    Ok(term)
}
