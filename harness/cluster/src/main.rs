//! Starts unmodified programs as a cluster, injects faults while clients call it, and checks what they were told.

use std::process::ExitCode;

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    harness_cluster::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> ExitCode {
    eprintln!("error: harness-cluster needs the namespaces of Linux");
    ExitCode::from(2)
}
