//! A node's disk: a file system in memory that knows what has been synced.
//!
//! As in POSIX, syncing a file makes its bytes durable, and syncing a folder the names in it. Nothing becomes durable
//! by itself. `content` is one file, `tree` has the folders, `device` adds power, and `fuse` serves it to the node.

mod content;
mod device;
mod fuse;
#[cfg(test)]
mod tests;
mod tree;

pub use content::Loss;
pub use device::{Aim, Disk};
pub use fuse::Connection;
