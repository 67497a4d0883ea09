//! Runs async code on tokio, unmodified, in the simulator of [`harness`].
//!
//! Name [`AsyncNode`] as your protocol's node, and give [`AsyncNode::boot`] an async function that starts it. That
//! function gets an [`AsyncIo`], with messages, calls and files to put behind your library's traits for transport and
//! storage. docs/async.md walks through an example.
//!
//! Each node has a runtime of its own, which a crash drops. In each step of the simulator the node's tasks run until
//! all are idle, and the node then asks to be woken for tokio's next timer. Each run has a thread of its own, on which
//! the clocks and the random numbers of the operating system are the simulator's.
//!
//! It works on Linux only.

#![cfg(target_os = "linux")]

mod calls;
mod files;
mod io;
mod journal;
mod machine;
mod node;
mod panics;
mod raft;
mod runtime;
mod stand_ins;

pub use self::calls::CallId;
pub use self::io::{AsyncIo, Notice};
pub use self::journal::AsyncJournal;
pub use self::node::{AsyncNode, Service};
