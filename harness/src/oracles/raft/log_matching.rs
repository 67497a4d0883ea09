use rustc_hash::FxHashMap;

use super::shadow::{Link, Shadow};
use super::{Index, Position, USUAL_ENTRIES};
use crate::{NodeId, Property, Witness};

pub(super) const PROPERTY: Property = Property {
    name: "log-matching",
    claim: "Logs that have an entry with the same index and term are identical up to it.",
};

/// The prefix with which each position was first seen, in any log.
#[derive(Debug)]
pub(super) struct Prefixes {
    /// By index. Most indexes only ever have one term.
    first: Vec<Link>,
    rivals: FxHashMap<Position, u64>,
}

impl Prefixes {
    pub fn new() -> Self {
        Self { first: Vec::with_capacity(USUAL_ENTRIES), rivals: FxHashMap::default() }
    }

    /// Checks the entries after `kept`.
    #[inline(always)]
    pub fn check(&mut self, node: &Shadow, kept: Index, witness: &mut Witness) {
        let from = (kept as usize).min(self.first.len());
        for (offset, link) in (from..).zip(&node.log[from..]) {
            let position = Position { term: link.entry.term, index: offset as u64 + 1 };
            let known = match self.first.get(offset) {
                Some(first) if first.entry.term == position.term => first.prefix,
                Some(_) => self.rival(position, link.prefix),
                None => {
                    self.first.push(*link);
                    link.prefix
                }
            };
            if known != link.prefix {
                report(node.id, position, witness);
            }
        }
    }

    #[cold]
    fn rival(&mut self, position: Position, prefix: u64) -> u64 {
        *self.rivals.entry(position).or_insert(prefix)
    }
}

#[cold]
fn report(id: NodeId, position: Position, witness: &mut Witness) {
    witness.violate(PROPERTY, format_args!("{id}'s log up to {position} differs from another with {position}"));
}
