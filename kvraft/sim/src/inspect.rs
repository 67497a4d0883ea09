//! What kvraft's settings promise of a node at rest.

use harness::{Findings, Property};
use kvraft::Snapshots;
use kvraft::storage::File;

use crate::node::Node;

pub const BOUNDED_STORAGE: Property = Property {
    name: "bounded-storage",
    claim: "A node at rest keeps no more entries, snapshots and expired sessions than its settings call for.",
};

/// An entry counts while it is in memory or in the log's file.
pub fn check_storage(node: &Node, files: &[File], settings: Snapshots, findings: &mut Findings) {
    let entries = node.server.applied().saturating_sub(node.server.raft().log().base().index.min(node.file_base));
    let snapshots = files.iter().filter(|file| matches!(file, File::Snapshot(_))).count();
    if entries >= settings.every + settings.trailing_entries || snapshots > settings.backups + 1 {
        let detail = format_args!("a node keeps {entries} applied entries and {snapshots} snapshots");
        findings.violate(BOUNDED_STORAGE, detail);
    }
}
