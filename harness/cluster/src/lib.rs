//! The `harness-cluster` command. This library is only its body, and has no API.
//!
//! A command starts one process tree for each trial:
//!
//! ```text
//! campaign, replay or worker
//!   sandbox        makes the user, process, mount and network namespaces
//!     trial        the first process in them: network, disks, faults, workload and checks
//!       group      the first process of one node or one client, in a process namespace of its own
//!         the user's program
//! ```
//!
//! The trial ends when its input does, and the kernel then removes all that is below it. Start reading at `trial`.

#![cfg(target_os = "linux")]

mod adapter;
mod assertions;
mod cli;
mod config;
mod disk;
mod error;
mod group;
mod journal;
mod judge;
mod nemesis;
mod network;
mod node;
mod patience;
mod plan;
mod report;
mod sandbox;
mod sync;
mod trial;
mod workload;

#[doc(hidden)]
pub use cli::main;
