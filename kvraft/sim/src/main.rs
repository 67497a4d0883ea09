//! Runs kvraft under simulated faults.

use std::process::ExitCode;

fn main() -> ExitCode {
    harness::main::<kvraft_sim::KvRaft>()
}
