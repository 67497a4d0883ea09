//! The way from a command to the process of a trial, and back.

use std::io::{self, Read};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::{env, thread};

use super::output::print_json;
use crate::config::Config;
use crate::error::{Concerning, Error, Result};
use crate::sandbox::{self, own_command};
use crate::trial::{self, Request};
use crate::verdict::Report;

/// The hidden commands of the two steps.
pub const SANDBOX: &str = "__sandbox";
pub const TRIAL: &str = "__trial";

/// The trace page states this as the command that made it.
const REPLAY_VARIABLE: &str = "MUTATE_REPLAY";

/// Runs a trial on the cluster of `file`.
pub fn run(request: &Request, file: &Path) -> Result<Report> {
    let mut command = command(SANDBOX, request, file)?;
    if env::var_os(REPLAY_VARIABLE).is_none() {
        command.env(REPLAY_VARIABLE, replay_command(request, file));
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().cannot("start a trial")?;
    // The trial lives for as long as this is open, so it ends with us however we end.
    let _input = child.stdin.take();
    let output = child.wait_with_output().cannot("wait for a trial")?;
    let ended = |_| Error(format!("the trial of seed {} ended with no result ({})", request.seed, output.status));
    serde_json::from_slice(&output.stdout).map_err(ended)?
}

/// The command with which a user can run the trial again.
pub fn replay_command(request: &Request, file: &Path) -> String {
    let mut words = ["harness-cluster", "replay", "--cluster"].map(String::from).to_vec();
    words.push(file.to_string_lossy().into_owned());
    words.extend(choice(request));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// The first step: makes the sandbox, and passes the request into it.
pub fn in_sandbox(request: &Request, file: &Path) -> Result<()> {
    let inside = |scratch: &Path| {
        let mut command = command(TRIAL, request, file)?;
        command.arg("--scratch").arg(scratch);
        Ok(command)
    };
    sandbox::enter(inside).map(drop).or_else(|error| print_json(&Err::<Report, _>(error)))
}

/// The second step: runs the trial, and prints its result.
pub fn carry_out(request: &Request, file: &Path, scratch: &Path) -> Result<()> {
    thread::spawn(|| {
        let _ = io::stdin().read(&mut [0]);
        process::exit(2);
    });
    sandbox::mount_proc();
    print_json(&Config::load(file).and_then(|config| trial::run(config, request, scratch)))
}

fn command(name: &str, request: &Request, file: &Path) -> Result<Command> {
    let mut command = own_command(name)?;
    command.arg("--cluster").arg(Path::new(".").join(file)).args(choice(request));
    command.args(request.wants_files.then_some("--wants-files"));
    Ok(command)
}

/// The flags that choose the seed and the faults of `request`.
fn choice(request: &Request) -> Vec<String> {
    let mut flags = vec!["--seed".to_owned(), request.seed.to_string()];
    if let Some(faults) = &request.faults {
        flags.push("--faults".to_owned());
        flags.extend(faults.iter().map(usize::to_string));
    }
    flags
}
