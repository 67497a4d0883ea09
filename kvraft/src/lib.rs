//! A Raft key-value store with no I/O in its core.
//!
//! A [`Server`] is a state machine. Its host feeds it messages, client requests, the time and finished syncs, and
//! then carries out what it left in its [`Outbox`]: messages, responses and disk requests. A [`Client`] is the other
//! end, and makes retries safe. Neither opens a socket or a file, or reads a clock.
//!
//! - [`raft`] orders commands: elections, replication, reads, snapshots and membership changes. It looks into no
//!   command, and knows no file.
//! - [`storage`] turns what Raft must remember into bytes, and recovers it after a crash.
//! - [`kv`] is the replicated state: keys, values and client sessions.
//!
//! One rule holds everywhere: nothing is promised before it is durable. A section sign (§) cites "In Search of an
//! Understandable Consensus Algorithm (Extended Version)" by Ongaro and Ousterhout; "thesis" is Ongaro's dissertation.

mod client;
mod command;
mod ids;
pub mod kv;
mod limits;
mod protocol;
pub mod raft;
mod server;
mod settings;
pub mod storage;

pub use client::{Client, Operation, Step};
pub use ids::{Index, Micros, NodeId, NodeSet, Position, Term};
pub use limits::Limits;
pub use protocol::{Answer, Caller, ClientId, Query, Request, Response};
pub use server::{Outbox, Server, StartError};
pub use settings::{Lease, Settings, Snapshots};
