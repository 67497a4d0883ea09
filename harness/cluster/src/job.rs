//! One run of `setup`, `workload`, `check` or an order. It is on the network of the clients.

use std::collections::VecDeque;
use std::fmt;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::thread::{self, JoinHandle};

use harness::NodeId;

use crate::config::Template;
use crate::error::{Concerning, Error, Result};
use crate::group::{Group, NOT_FOUND};
use crate::rig::Rig;
use crate::text::{LONGEST_LOG_LINE, clip, lines};

/// So many of its last lines say why it failed.
const LAST_LINES: usize = 5;

pub struct Job {
    pub name: String,
    pub group: Group,
    /// It logs the output, and gives the last lines.
    listener: Option<JoinHandle<VecDeque<String>>>,
}

pub struct Exit {
    pub code: i32,
    last_lines: VecDeque<String>,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exits with status {}", self.code)?;
        self.last_lines.iter().try_for_each(|line| write!(f, "\n{}", clip(line.trim_end(), 300)))
    }
}

/// What `{history}` stands for.
pub fn history_file(rig: &Rig) -> PathBuf {
    rig.scratch.join("history.jsonl")
}

impl Job {
    pub fn start(rig: &Rig, name: &str, template: &Template, node: NodeId) -> Result<Self> {
        let more = [("{history}", history_file(rig).to_string_lossy().into_owned())];
        let mut command = rig.command(template, node, &more, format!("`{name}`"))?;
        let (output, writer) = io::pipe().cannot("create a pipe")?;
        command.stdin(Stdio::null()).stdout(writer.try_clone().cannot("create a pipe")?).stderr(writer);
        // What Python keeps in a buffer would be lost with a job that is killed.
        command.env("PYTHONUNBUFFERED", "1");
        let (group, ()) = Group::start(command, None, || Ok(()))?;
        let (journal, lane, prefix) = (rig.journal.clone(), rig.operator(), name.to_owned());
        let listener = thread::spawn(move || {
            let mut last_lines = VecDeque::new();
            for line in lines(output, LONGEST_LOG_LINE) {
                journal.log(lane.into(), &format!("{prefix}: {line}"));
                if last_lines.len() == LAST_LINES {
                    last_lines.pop_front();
                }
                last_lines.push_back(line);
            }
            last_lines
        });
        Ok(Self { name: name.to_owned(), group, listener: Some(listener) })
    }

    /// How it has ended, if it has. It is an error if its program could not be started.
    pub fn exit(&mut self) -> Result<Option<Exit>> {
        let Some(code) = self.group.exit_code() else { return Ok(None) };
        let last_lines = self.listener.take().and_then(|listener| listener.join().ok()).unwrap_or_default();
        let exit = Exit { code, last_lines };
        if code == i32::from(NOT_FOUND) {
            return Err(Error(format!("`{}` cannot be run: it {exit}", self.name)));
        }
        Ok(Some(exit))
    }
}
