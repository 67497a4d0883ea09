//! What Raft must remember, as bytes.
//!
//! The ballot, the log and the snapshots each have a writer that keeps one sync under way. A crash may keep, lose or
//! tear whatever is not synced, names included; each writer is built so that recovery still finds all that it had
//! reported durable. Synced data may rot: recovery then takes a second copy, or refuses to start.

mod ballot_file;
mod corruption;
mod disk;
mod files;
mod log_file;
mod record;
mod recovery;
mod snapshot_files;

pub use self::corruption::Corruption;
pub use self::disk::{DiskRequest, File, ForeignFile, Ticket};
pub(crate) use self::files::Files;
pub(crate) use self::recovery::recover;
