use super::shadow::{Change, Link, Shadow};
use super::{Index, Position, RaftNode, Term, USUAL_ENTRIES};
use crate::{NodeId, Property, Witness};

pub(super) const PROPERTY: Property =
    Property { name: "state-machine-safety", claim: "No two nodes commit or apply different entries at one index." };

#[derive(Debug)]
struct Commitment {
    link: Link,
    by: NodeId,
    /// That node's term at the time.
    during: Term,
}

/// The committed log: at each index, the entry that was first committed there.
#[derive(Debug)]
pub(super) struct Committed {
    log: Vec<Commitment>,
    /// Up to where each node's commits have been compared since it started.
    checked: [Index; NodeId::LIMIT as usize],
}

impl Committed {
    pub fn new() -> Self {
        Self { log: Vec::with_capacity(USUAL_ENTRIES), checked: Default::default() }
    }

    #[inline]
    pub fn len(&self) -> Index {
        self.log.len() as Index
    }

    #[inline]
    pub fn link(&self, index: Index) -> Option<&Link> {
        self.log.get((index as usize).wrapping_sub(1)).map(|commitment| &commitment.link)
    }

    /// The last index that was committed before `term`.
    pub fn last_before(&self, term: Term) -> Index {
        self.log.iter().rposition(|commitment| commitment.during < term).map_or(0, |offset| offset as Index + 1)
    }

    /// The first committed entry that `node` does not hold.
    pub fn first_missing_from(&self, node: &Shadow) -> Position {
        let index = (1..self.len()).find(|&index| !node.holds(self, index)).unwrap_or(self.len());
        Position { term: self.link(index).map_or(0, |link| link.entry.term), index }
    }

    /// Checks a new snapshot, and notes which entries must be compared again.
    pub fn review(&mut self, shadow: &Shadow, change: &Change, witness: &mut Witness) {
        let (id, base) = (shadow.id, shadow.status.base);
        if base != change.before.base
            && base.index > 0
            && self.link(base.index).is_none_or(|link| link.entry.term != base.term)
        {
            witness.violate(PROPERTY, format_args!("{id} has a snapshot up to {base}, which was never committed"));
        }
        if let Some(index) = if change.booted { Some(0) } else { change.dropped_after } {
            self.checked[id.index()] = self.checked[id.index()].min(index);
        }
    }

    /// Returns whether the committed log grew.
    #[inline(always)]
    pub fn check<M>(&mut self, shadow: &Shadow, node: &impl RaftNode<M>, witness: &mut Witness) -> bool {
        let (id, status, known) = (shadow.id, &shadow.status, self.len());
        let checked = self.checked[id.index()];
        let decided = status.commit.max(status.applied).min(shadow.len());
        for offset in checked.max(status.base.index).min(known)..decided {
            let (index, link) = (offset + 1, &shadow.log[offset as usize]);
            let Some(first) = self.log.get(offset as usize) else {
                self.log.push(Commitment { link: *link, by: id, during: status.term });
                continue;
            };
            // The node is asked again, since its shadow would miss a change in the middle of the log.
            let entry = if index > status.base.index { node.entry(index) } else { link.entry };
            if entry != first.link.entry {
                report(id, Position { term: entry.term, index }, first, witness);
            }
        }
        self.checked[id.index()] = checked.max(decided);
        self.len() > known
    }
}

#[cold]
fn report(id: NodeId, ours: Position, first: &Commitment, witness: &mut Witness) {
    let (by, theirs) = (first.by, Position { term: first.link.entry.term, ..ours });
    witness.violate(PROPERTY, format_args!("{id} committed {ours} where {by} had committed another, {theirs}"));
}
