//! One trial: start the cluster, wait until it answers, run the faults, heal, read every key, and check it at rest.

mod end;
mod faults;
mod start;

use std::path::Path;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Duration;

use harness::{NodeId, NodeSet};

use crate::board::Stage;
use crate::clients;
use crate::config::{Config, Template};
use crate::error::Result;
use crate::faults::Cluster;
use crate::job::{Exit, Job};
use crate::moments::{Moments, Sighting};
use crate::patience::{Patience, TICK};
use crate::plan::Plan;
use crate::properties::PROGRESS;
use crate::rig::Rig;
use crate::sync::lock;
use crate::verdict::{self, Report};

/// One trial to run.
#[derive(Clone, clap::Args)]
pub struct Request {
    /// The seed to run. It fixes the faults and the calls, but not their timing
    #[arg(long, value_name = "N")]
    pub seed: u64,
    /// Keep only these faults of the seed, by the numbers that `replay` shows
    #[arg(long, value_name = "N", num_args = 0.., value_delimiter = ',')]
    pub faults: Option<Vec<usize>>,
    /// Whether the whole record is wanted even if the trial passes.
    #[arg(long, hide = true)]
    pub wants_files: bool,
}

impl Request {
    pub fn new(seed: u64) -> Self {
        Self { seed, faults: None, wants_files: false }
    }
}

/// Runs a trial. The calling process must be the first of a sandbox, whose folder is `scratch`.
pub fn run(config: Config, request: &Request, scratch: &Path) -> Result<Report> {
    let (moments, sightings) = Moments::new();
    let mut plan = Plan::draw(&config, request.seed);
    if let Some(numbers) = &request.faults {
        plan.keep_faults(numbers)?;
    }
    let rig = &Rig::new(config, request.seed, plan, scratch, moments)?;
    let mut trial = Trial { rig, cluster: Cluster::new(rig), serving: NodeSet::default() };
    trial.cluster.tick()?;
    thread::scope(|scope| {
        clients::spawn(scope, rig);
        let result = trial.stages(sightings);
        lock(&rig.board).stage = Stage::Over;
        result
    })?;
    trial.cluster.tick()?;
    let end = rig.journal.now();
    let record = rig.journal.take();
    trial.cluster.shut_down();
    Ok(verdict::judge(rig, record, rig.assertions.read()?, end, request.wants_files))
}

struct Trial<'a> {
    rig: &'a Rig,
    cluster: Cluster<'a>,
    /// The nodes that answered before any fault.
    serving: NodeSet,
}

impl Trial<'_> {
    /// A stage that gives false has told the journal why the trial cannot go on.
    fn stages(&mut self, sightings: Receiver<Sighting>) -> Result<()> {
        if !self.start()? {
            return Ok(());
        }
        self.run_faults(sightings)?;
        if self.heal()? && self.come_to_rest()? {
            self.check()?;
        }
        Ok(())
    }

    /// Waits until nothing is `left` to do, and tells whether that came. Whenever less is left, the `time` starts anew.
    fn wait(&mut self, time: Duration, mut left: impl FnMut(&Self) -> usize) -> Result<bool> {
        let mut least = (usize::MAX, usize::MAX);
        let mut patience = Patience::new(time);
        loop {
            self.cluster.tick()?;
            let (alive, left) = (self.cluster.alive().len(), left(self));
            if (alive, left) < least {
                least = (alive, left);
                // After a crash, the trial has failed in any case.
                patience = Patience::new(if self.cluster.has_crashes() { time / 4 } else { time });
            }
            if left == 0 || alive == 0 || patience.has_run_out() {
                return Ok(left == 0);
            }
            thread::sleep(TICK);
        }
    }

    fn wait_until(&mut self, time: Duration, mut holds: impl FnMut(&Self) -> bool) -> Result<bool> {
        self.wait(time, |trial| usize::from(!holds(trial)))
    }

    fn sleep(&mut self, time: Duration) -> Result<()> {
        self.wait_until(time, |_| false)?;
        Ok(())
    }

    /// Runs a command at the leader, or else at the first node. It gives nothing if `patience` runs out first.
    fn run_job(&mut self, name: &str, template: &Template, patience: &mut Patience) -> Result<Option<Exit>> {
        let mut job = Job::start(self.rig, name, template, self.rig.leader().unwrap_or(NodeId(0)))?;
        loop {
            thread::sleep(TICK);
            let exit = job.exit()?;
            self.cluster.tick()?;
            if exit.is_some() || patience.has_run_out() {
                return Ok(exit);
            }
        }
    }

    /// Reports what `nodes` failed to do with no fault. A cluster that lacks a node owes no progress.
    fn stall(&self, what: &str, nodes: NodeSet) {
        if !self.cluster.has_crashes() {
            let logs: String = nodes.iter().map(|node| self.rig.journal.tail(node.into(), 1)).collect();
            self.rig.journal.violate(PROGRESS, format!("{}{logs}", self.with_trouble(what, nodes)));
        }
    }

    /// `what` did not happen in time, with the last thing that went wrong at one of `nodes`.
    fn with_trouble(&self, what: &str, nodes: NodeSet) -> String {
        let board = lock(&self.rig.board);
        let trouble = nodes.iter().find_map(|node| board.troubles.get(&node)).map(|it| format!("; last, {it}"));
        format!("{what} within {}{}", self.rig.config.patience, trouble.unwrap_or_default())
    }
}
