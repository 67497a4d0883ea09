use crate::converge::ledger::Ledger;
use crate::converge::system::Contents;
use crate::kernel::{NodeId, Property};

pub const PROPERTY: Property = Property {
    name: "no-lost-update",
    claim: "At rest, each replica shows every acknowledged put, or an update that was later or concurrent. \
            None goes back from a put to what that replaced.",
};

pub fn check_at_rest(ledger: &Ledger, node: NodeId, contents: &Contents) -> Option<String> {
    for (&key, &value) in contents {
        if !ledger.was_put(key, value) {
            return Some(format!("{node} shows k{key} = {value}, which nobody put"));
        }
        if let Some(lost) = ledger.owed_successor(value).filter(|later| !later.is_deletion()) {
            return Some(format!("{node} shows the older k{key} = {value}, though {lost} was acknowledged"));
        }
    }
    let may_be_deleted = |key| ledger.deletions(key).any(|deletion| ledger.owed_successor(deletion.id).is_none());
    let is_missing = |key| !contents.contains_key(&key) && !may_be_deleted(key);
    let lost = ledger.latest_owed().find(|record| is_missing(record.update.key()))?;
    Some(format!("{node} shows no k{}, though {lost} was acknowledged", lost.update.key()))
}

/// This holds at any time, of a system that claims to be monotonic.
pub fn check_running(ledger: &Ledger, node: NodeId, contents: &Contents) -> Option<String> {
    contents.iter().find_map(|(key, &value)| {
        let lost = ledger.seen_successor(node, value).filter(|later| !later.is_deletion())?;
        Some(format!("{node} goes back to k{key} = {value}, though it has seen {lost} replace it"))
    })
}
