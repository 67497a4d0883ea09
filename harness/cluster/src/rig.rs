//! What all the parts of a trial share.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use harness::{ClientId, Micros, NodeId, Random};

use crate::assertions::AssertionFiles;
use crate::board::{Board, Stage};
use crate::config::{Config, Template};
use crate::error::Result;
use crate::group::Group;
use crate::journal::Journal;
use crate::ledger::Ledger;
use crate::moments::Moments;
use crate::network::{Switch, address};
use crate::plan::{NETWORK_STREAM, Plan};
use crate::replicas::Replicas;
use crate::sync::lock;

pub struct Rig {
    pub config: Config,
    pub seed: u64,
    pub plan: Plan,
    /// A folder in memory, which only this trial sees.
    pub scratch: PathBuf,
    pub journal: Journal,
    pub switch: Switch,
    pub moments: Moments,
    pub assertions: AssertionFiles,
    pub board: Mutex<Board>,
    pub ledger: Mutex<Ledger>,
    pub replicas: Mutex<Replicas>,
}

impl Rig {
    pub fn new(config: Config, seed: u64, plan: Plan, scratch: &Path, moments: Moments) -> Result<Self> {
        Ok(Self {
            journal: Journal::new(&config.ignore),
            switch: Switch::new(Random::stream(seed, NETWORK_STREAM))?,
            assertions: AssertionFiles::new(&scratch.join("assertions"))?,
            scratch: scratch.to_owned(),
            board: Mutex::default(),
            ledger: Mutex::default(),
            replicas: Mutex::default(),
            config,
            seed,
            plan,
            moments,
        })
    }

    pub fn stage(&self) -> Stage {
        lock(&self.board).stage
    }

    /// How many clients there are. Each node has one for the last reads, even if it has none before them.
    pub fn clients(&self) -> u8 {
        if self.config.has_keys() { self.plan.clients.max(self.config.nodes.0) } else { 0 }
    }

    /// The lane in the trace of all the user's programs that are neither nodes nor clients.
    pub fn operator(&self) -> ClientId {
        ClientId(self.clients())
    }

    pub fn leader(&self) -> Option<NodeId> {
        lock(&self.replicas).leader()
    }

    /// Whether a write has succeeded after `time`, if there is a way to tell.
    pub fn has_written(&self, time: Micros) -> Option<bool> {
        if self.config.has_keys() {
            return Some(lock(&self.board).has_written(self.config.all_nodes(), time));
        }
        lock(&self.replicas).furthest.map(|(_, seen)| seen > time)
    }

    /// One of the user's commands, for `node`. It has the usual placeholders, and `more`.
    pub fn command(
        &self,
        template: &Template,
        node: NodeId,
        more: &[(&str, String)],
        author: String,
    ) -> Result<Command> {
        let hosts: Vec<_> = self.config.all_nodes().iter().map(|node| address(node).to_string()).collect();
        let usual = [
            ("{n}", node.0.to_string()),
            ("{host}", address(node).to_string()),
            ("{hosts}", hosts.join(",")),
            ("{seed}", self.seed.to_string()),
        ];
        let mut command = Group::command(&template.fill(&[&usual[..], more].concat()), &self.config.folder)?;
        self.assertions.offer(&mut command, author)?;
        Ok(command)
    }
}
