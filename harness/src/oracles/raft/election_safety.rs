use rustc_hash::FxHashMap;

use super::Term;
use crate::{NodeId, Property, Witness};

pub(super) const PROPERTY: Property = Property { name: "election-safety", claim: "At most one leader per term." };

#[derive(Debug, Default)]
pub(super) struct Leaders(FxHashMap<Term, NodeId>);

impl Leaders {
    pub fn has_won(&self, node: NodeId, term: Term) -> bool {
        self.0.get(&term) == Some(&node)
    }

    pub fn check(&mut self, elected: NodeId, term: Term, witness: &mut Witness) {
        let first = *self.0.entry(term).or_insert(elected);
        if first != elected {
            witness.violate(PROPERTY, format_args!("{first} and {elected} were both elected in term {term}"));
        }
    }
}
