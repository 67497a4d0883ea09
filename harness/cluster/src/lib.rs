//! The `harness-cluster` command. This library is only its body, and has no API.
//!
//! A command starts one process tree for each trial:
//!
//! ```text
//! campaign, replay or worker
//!   sandbox        makes the user, process, mount and network namespaces
//!     trial        the first process in them: network, disks, faults, workload and checks
//!       group      the first process of one of the user's commands, in a process namespace of its own
//!         the user's program
//! ```
//!
//! The trial ends when its input does, and the kernel then removes all that is below it. Start reading at `trial`.

#![cfg(target_os = "linux")]

mod assertions;
mod board;
mod cli;
mod clients;
mod config;
mod disk;
mod error;
mod faults;
mod group;
mod history;
mod job;
mod journal;
mod ledger;
mod load;
mod moments;
mod network;
mod node;
mod patience;
mod plan;
mod properties;
mod replicas;
mod rig;
mod sandbox;
mod sync;
mod text;
mod trial;
mod verdict;

#[doc(hidden)]
pub use cli::main;
