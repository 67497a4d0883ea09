//! kvraft as a real server, and its client.
//!
//! `node` owns the [`kvraft::Server`] and feeds it from one queue. Threads do the waiting: `listener` for frames that
//! come in, `peers` for those that go out, and `folder` for the disk. `wire` is what travels.

mod address;
mod batch;
mod calls;
mod client;
mod error;
mod folder;
mod listener;
mod node;
mod peers;
mod serve;
mod wire;

use std::process::ExitCode;

use clap::Parser;

/// A Raft key-value store. It has no authentication and no encryption.
#[derive(Parser)]
#[command(name = "kvraft", version, after_help = AFTER_HELP)]
enum Command {
    /// Run a node
    Serve(serve::Serve),
    #[command(flatten)]
    Call(calls::Command),
}

const AFTER_HELP: &str = "\
Example:
  kvraft serve --data data &
  kvraft put colour blue

Exit codes: 0 done, 1 the key is absent or holds another value, 2 an error, 3 a change whose outcome is unknown.";

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Serve(serve) => serve.run().map(|never| match never {}),
        Command::Call(call) => call.run(),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(error.exit_code())
    })
}
