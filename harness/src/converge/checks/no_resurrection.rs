use crate::converge::ledger::Ledger;
use crate::converge::system::Contents;
use crate::kernel::{NodeId, Property};

pub const PROPERTY: Property = Property {
    name: "no-resurrection",
    claim: "At rest, no replica shows a value that was deleted. None goes back to a value that it has deleted itself.",
};

pub fn check_at_rest(ledger: &Ledger, node: NodeId, contents: &Contents) -> Option<String> {
    contents.iter().find_map(|(key, &value)| {
        let deletion = ledger.owed_successor(value).filter(|later| later.is_deletion())?;
        Some(format!("{node} shows k{key} = {value}, though {deletion} removed it"))
    })
}

/// This holds at any time, of a system that claims to be monotonic.
pub fn check_running(ledger: &Ledger, node: NodeId, contents: &Contents) -> Option<String> {
    contents.iter().find_map(|(key, &value)| {
        let deletion = ledger.seen_successor(node, value).filter(|later| later.is_deletion())?;
        Some(format!("{node} goes back to k{key} = {value}, though {deletion} removed it"))
    })
}
