//! The way from a command to the process of a trial, and back.

use std::io::{self, Read};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::{env, thread};

use super::output::print_json;
use crate::config::Config;
use crate::error::{Concerning, Error, Result};
use crate::sandbox::{self, own_command};
use crate::trial::{self, Order};
use crate::verdict::Report;

/// The hidden commands of the two steps.
pub const SANDBOX: &str = "__sandbox";
pub const TRIAL: &str = "__trial";

/// The trace page states this as the command that made it.
const REPLAY_VARIABLE: &str = "MUTATE_REPLAY";

/// Runs a trial on the cluster of `file`.
pub fn run(order: &Order, file: &Path) -> Result<Report> {
    let mut command = command(SANDBOX, order, file)?;
    if env::var_os(REPLAY_VARIABLE).is_none() {
        command.env(REPLAY_VARIABLE, replay_command(order, file));
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().cannot("start a trial")?;
    // The trial lives for as long as this is open, so it ends with us however we end.
    let _input = child.stdin.take();
    let output = child.wait_with_output().cannot("wait for a trial")?;
    let ended = |_| Error(format!("the trial of seed {} ended with no result ({})", order.seed, output.status));
    serde_json::from_slice(&output.stdout).map_err(ended)?
}

/// The command with which a user can run the trial again.
pub fn replay_command(order: &Order, file: &Path) -> String {
    let mut words = ["harness-cluster", "replay", "--cluster"].map(String::from).to_vec();
    words.push(file.to_string_lossy().into_owned());
    words.extend(choice(order));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// The first step: makes the sandbox, and passes the order into it.
pub fn in_sandbox(order: &Order, file: &Path) -> Result<()> {
    let inside = |scratch: &Path| {
        let mut command = command(TRIAL, order, file)?;
        command.arg("--scratch").arg(scratch);
        Ok(command)
    };
    sandbox::enter(inside).map(drop).or_else(|error| print_json(&Err::<Report, _>(error)))
}

/// The second step: runs the trial, and prints its result.
pub fn carry_out(order: &Order, file: &Path, scratch: &Path) -> Result<()> {
    thread::spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        process::exit(2);
    });
    sandbox::mount_proc();
    print_json(&Config::load(file).and_then(|config| trial::run(config, order, scratch)))
}

fn command(name: &str, order: &Order, file: &Path) -> Result<Command> {
    let mut command = own_command(name)?;
    command.arg("--cluster").arg(Path::new(".").join(file)).args(choice(order));
    command.args(order.wants_files.then_some("--wants-files"));
    Ok(command)
}

/// The flags that choose the seed and the faults of `order`.
fn choice(order: &Order) -> Vec<String> {
    let mut flags = vec!["--seed".to_owned(), order.seed.to_string()];
    if let Some(faults) = &order.faults {
        flags.push("--faults".to_owned());
        flags.extend(faults.iter().map(usize::to_string));
    }
    flags
}
