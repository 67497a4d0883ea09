use rustc_hash::FxHashMap;

use super::Position;
use super::shadow::{Change, Link, Shadow};
use crate::{Property, Witness};

pub(super) const PROPERTY: Property = Property {
    name: "log-matching",
    claim: "Logs that have an entry with the same index and term are identical up to it.",
};

/// The prefix with which each position was first seen, in any log.
#[derive(Debug, Default)]
pub(super) struct Prefixes {
    /// By index. Most indexes only ever have one term.
    first: Vec<Link>,
    rivals: FxHashMap<Position, u64>,
}

impl Prefixes {
    #[inline]
    pub fn check(&mut self, node: &Shadow, change: &Change, witness: &mut Witness) {
        let from = (change.kept as usize).min(self.first.len());
        for (offset, link) in node.log.iter().enumerate().skip(from) {
            let position = Position { term: link.entry.term, index: offset as u64 + 1 };
            let known = match self.first.get(offset) {
                Some(first) if first.entry.term == position.term => first.prefix,
                Some(_) => *self.rivals.entry(position).or_insert(link.prefix),
                None => {
                    self.first.push(*link);
                    link.prefix
                }
            };
            if known != link.prefix {
                let id = node.id;
                witness.violate(
                    PROPERTY,
                    format_args!("{id}'s log up to {position} differs from another with {position}"),
                );
            }
        }
    }
}
