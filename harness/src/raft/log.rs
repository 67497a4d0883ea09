//! Copies of logs. They are whole, whatever the nodes have compacted.

use std::fmt::Display;

use super::node::{Entry, Index, Position, Term};
use crate::kernel::{Findings, Mark, Membership, NodeId, Property, fingerprint};

/// An entry, with what follows from the log up to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Link {
    pub entry: Entry,
    /// A fingerprint, so that whole prefixes compare in one step.
    pub prefix: u64,
    /// The latest configuration.
    pub membership: Membership,
}

#[derive(Debug)]
pub(super) struct Log {
    founding: Membership,
    links: Vec<Link>,
}

impl Log {
    pub fn new(founding: Membership) -> Self {
        Self { founding, links: Vec::new() }
    }

    pub fn len(&self) -> Index {
        self.links.len() as Index
    }

    pub fn link(&self, index: Index) -> Option<&Link> {
        self.links.get(index.checked_sub(1)? as usize)
    }

    /// The links after `index`, with their positions.
    #[inline]
    pub fn after(&self, index: Index) -> impl Iterator<Item = (Position, &Link)> {
        let links = (index + 1..).zip(self.links.get(index as usize..).unwrap_or_default());
        links.map(|(index, link)| (Position { term: link.entry.term, index }, link))
    }

    pub fn has(&self, position: Position) -> bool {
        self.link(position.index).is_some_and(|link| link.entry.term == position.term)
    }

    /// Whether the two logs are the same up to `index`.
    pub fn agrees(&self, other: &Self, index: Index) -> bool {
        self.link(index).map(|link| link.prefix) == other.link(index).map(|link| link.prefix)
    }

    /// The latest configuration up to `index`.
    #[inline]
    pub fn membership_at(&self, index: Index) -> Membership {
        self.link(index.min(self.len())).map_or(self.founding, |link| link.membership)
    }

    pub fn push(&mut self, entry: Entry, membership: Membership) {
        let before = self.links.last().map_or(0, |link| link.prefix);
        self.links.push(Link { entry, prefix: fingerprint(&(before, entry)), membership });
    }

    pub fn truncate(&mut self, index: Index) {
        self.links.truncate(index as usize);
    }
}

/// Who first committed an entry.
#[derive(Clone, Copy, Debug)]
pub(super) struct Commitment {
    pub by: NodeId,
    /// That node's term at the time.
    pub during: Term,
    pub step: Mark,
}

/// At each index, the entry that was first committed there.
#[derive(Debug)]
pub(super) struct Committed {
    pub log: Log,
    /// One for each entry.
    pub commitments: Vec<Commitment>,
}

impl Committed {
    pub fn new(founding: Membership) -> Self {
        Self { log: Log::new(founding), commitments: Vec::new() }
    }

    /// Adds the entries of `log` that are new, up to `index`.
    #[inline]
    pub fn extend(&mut self, log: &Log, index: Index, commitment: Commitment) {
        let known = self.log.len();
        for (_, link) in log.after(known).take(index.saturating_sub(known) as usize) {
            self.log.links.push(*link);
            self.commitments.push(commitment);
        }
    }

    /// The newest configuration that is committed.
    pub fn membership(&self) -> Membership {
        self.log.membership_at(self.log.len())
    }

    /// The last index that was committed before `term`.
    pub fn last_before(&self, term: Term) -> Index {
        self.commitments.iter().rposition(|commitment| commitment.during < term).map_or(0, |at| at as Index + 1)
    }

    /// Reports a violation that rests on the commit of the entry at `position`, and points to that commit.
    pub fn blame(&self, position: Position, property: Property, detail: impl Display, findings: &mut Findings) {
        match self.commitments.get((position.index as usize).wrapping_sub(1)) {
            Some(&Commitment { by, during, step }) => findings.violate_after(
                property,
                format_args!("{detail}; {by} committed it in term {during}"),
                &[(step, &format_args!("commits entry {position}"))],
            ),
            None => findings.violate(property, detail),
        }
    }

    /// The first committed entry that `log` does not hold.
    pub fn first_missing_from(&self, log: &Log) -> Position {
        let mut positions = self.log.after(0).map(|(position, _)| position);
        positions.find(|position| !log.agrees(&self.log, position.index)).unwrap_or_default()
    }
}
