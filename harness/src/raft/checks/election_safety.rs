use rustc_hash::FxHashMap;

use crate::kernel::{Findings, NodeId, Property};
use crate::raft::node::Term;

pub(super) const PROPERTY: Property = Property { name: "election-safety", claim: "At most one leader per term." };

#[derive(Debug, Default)]
pub(super) struct Leaders(FxHashMap<Term, NodeId>);

impl Leaders {
    pub fn has_won(&self, node: NodeId, term: Term) -> bool {
        self.0.get(&term) == Some(&node)
    }

    /// In no particular order.
    pub fn terms_of(&self, node: NodeId) -> Vec<Term> {
        self.0.iter().filter(|&(_, &leader)| leader == node).map(|(&term, _)| term).collect()
    }

    pub fn forget(&mut self, term: Term) {
        self.0.remove(&term);
    }

    pub fn check(&mut self, elected: NodeId, term: Term, findings: &mut Findings) {
        let first = *self.0.entry(term).or_insert(elected);
        if first != elected {
            findings.violate(PROPERTY, format_args!("{first} and {elected} were both elected in term {term}"));
        }
    }
}
