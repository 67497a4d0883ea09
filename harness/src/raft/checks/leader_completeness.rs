use crate::kernel::{Findings, Property};
use crate::raft::log::Committed;
use crate::raft::shadow::Shadow;

pub(super) const PROPERTY: Property =
    Property { name: "leader-completeness", claim: "A leader has every entry that was committed in an earlier term." };

/// Late votes can elect a leader whose term is already over. It owes nothing to what later terms committed.
pub(super) fn check(leader: &Shadow, committed: &Committed, findings: &mut Findings) {
    let (id, term) = (leader.id, leader.status.term);
    let owed = committed.last_before(term);
    if !leader.log.agrees(&committed.log, owed) {
        let lacking = committed.first_missing_from(&leader.log);
        let detail = format_args!("{id} was elected in term {term} without committed entry {lacking}");
        committed.blame(lacking, PROPERTY, detail, findings);
    }
}
