//! Why a node refuses its files.

use super::File;
use crate::Index;

/// Something on disk, or in a snapshot, that no crash can leave. The node must not run on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Corruption {
    /// A record is damaged, or cannot be decoded.
    #[error("`{file}` has an unreadable record at byte {offset}")]
    Record {
        /// The file.
        file: File,
        /// Where the record begins.
        offset: usize,
    },
    /// A record is in a format that this release does not know.
    #[error("`{file}` is in format {version}, which this release cannot read")]
    Version {
        /// The file.
        file: File,
        /// The record's format.
        version: u8,
    },
    /// Entries are missing.
    #[error("the log goes from entry {after} to entry {next}")]
    Gap {
        /// The last index before the gap.
        after: Index,
        /// The first index after it.
        next: Index,
    },
    /// A snapshot does not hold a store.
    #[error("a snapshot's state is unreadable")]
    State,
}
