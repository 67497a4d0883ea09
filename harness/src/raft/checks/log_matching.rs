use rustc_hash::FxHashMap;

use crate::kernel::{Findings, Mark, Property};
use crate::raft::node::{Index, Position, Term};
use crate::raft::shadow::Shadow;

pub(super) const PROPERTY: Property = Property {
    name: "log-matching",
    claim: "Logs that have an entry with the same index and term are identical up to it.",
};

/// The prefix with which each position was first seen in any log, and the step that showed it.
#[derive(Debug, Default)]
pub(super) struct Prefixes(FxHashMap<Position, (u64, Mark)>);

impl Prefixes {
    /// Checks the entries after `kept`.
    pub fn check(&mut self, node: &Shadow, kept: Index, findings: &mut Findings) {
        let id = node.id;
        for (position, link) in node.log.after(kept) {
            let (prefix, step) = *self.0.entry(position).or_insert((link.prefix, findings.mark()));
            if prefix != link.prefix {
                let detail = format_args!("{id}'s log up to {position} differs from another with {position}");
                findings.violate_after(PROPERTY, detail, &[(step, &format_args!("is the first to hold {position}"))]);
            }
        }
    }

    pub fn forget(&mut self, term: Term) {
        self.0.retain(|position, _| position.term != term);
    }
}
