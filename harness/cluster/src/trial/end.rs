//! The last stages: all faults end, every node is read, and the cluster is checked at rest.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use harness::NodeSet;
use nix::sys::signal::Signal;

use super::Trial;
use crate::board::Stage;
use crate::error::{Concerning, Result};
use crate::job::history_file;
use crate::patience::Patience;
use crate::properties::{CHECK, REPLICA_CONVERGENCE};
use crate::replicas::Unrest;
use crate::sync::lock;

/// A write that a read misses is read again after so long, since it may only be late.
const SECOND_LOOK: Duration = Duration::from_secs(1);
/// `check` may take so many times `patience`.
const PATIENCES_OF_A_CHECK: u32 = 6;
/// The exit code of a program that SIGKILL has ended, such as one that ran out of memory.
const KILLED: i32 = 128 + Signal::SIGKILL as i32;

impl Trial<'_> {
    /// Ends the faults, and tells whether the cluster then works.
    pub(super) fn heal(&mut self) -> Result<bool> {
        let config = &self.rig.config;
        self.rig.journal.stage("all faults end");
        self.cluster.heal()?;
        // A node that is shutting down has a time limit of its own, which is shorter.
        self.wait_until(2 * config.patience.0, |trial| trial.cluster.is_whole())?;
        self.wait(config.patience.0 / 4, |trial| trial.cluster.orders.len())?;
        self.cluster.orders.clear();
        if config.has_keys() { self.read_all() } else { self.await_ports() }
    }

    fn read_all(&mut self) -> Result<bool> {
        let rig = self.rig;
        let all = rig.config.all_nodes();
        rig.journal.stage("every key is read");
        if rig.config.leader_only {
            lock(&rig.ledger).read_all(all);
        } else {
            all.iter().for_each(|node| lock(&rig.ledger).read_all(NodeSet::of(node)));
        }
        lock(&rig.board).owes_write = true;
        lock(&rig.board).stage = Stage::End;
        let left = |trial: &Self| {
            let unanswered = lock(&rig.ledger).unanswered(trial.cluster.alive());
            unanswered + usize::from(lock(&rig.board).owes_write)
        };
        if !self.wait(rig.config.patience.0, left)? {
            self.report_unserved();
            return Ok(false);
        }
        if !lock(&rig.ledger).misses().is_empty() {
            self.sleep(SECOND_LOOK)?;
            lock(&rig.ledger).read_misses_again();
            self.wait(rig.config.patience.0, left)?;
        }
        Ok(true)
    }

    fn report_unserved(&self) {
        let all = self.rig.config.all_nodes();
        let stuck = self.cluster.nodes_where(|node| lock(&self.rig.ledger).unanswered(NodeSet::of(node.id)) > 0);
        // If only one node answered before the faults, then it may be that only a leader ever does.
        let owing = if self.serving.len() > 1 { stuck.within(self.serving) } else { NodeSet::default() };
        if stuck == all {
            self.stall("with no fault, the cluster did not read its keys", all);
        } else if !owing.is_empty() {
            self.stall(&format!("with no fault, {owing} did not read the keys"), owing);
        } else if lock(&self.rig.board).owes_write {
            self.stall("with no fault, the cluster did not take a write", all);
        } else {
            let what = self.with_trouble(&format!("{stuck} answered none of the last reads"), stuck);
            self.rig.journal.gap(format!("{what}\nhelp: if only a leader serves calls, set `leader_only = true`"));
        }
    }

    /// Without reads and writes of our own, we can only presume when the cluster has recovered.
    fn await_ports(&mut self) -> Result<bool> {
        let config = &self.rig.config;
        let owing = if config.client.is_some() { NodeSet::default() } else { self.serving };
        lock(&self.rig.board).stage = Stage::End;
        if !self.wait(config.patience.0, |trial| owing.without(trial.listening()).len())? {
            let closed = owing.without(self.listening());
            self.stall(&format!("with no fault, {closed} did not open a port again"), closed);
            return Ok(false);
        }
        self.sleep(config.duration.0 / 5)?;
        Ok(true)
    }

    /// Tells whether it comes about that no call is in flight and the replicas agree.
    pub(super) fn come_to_rest(&mut self) -> Result<bool> {
        let rig = self.rig;
        lock(&rig.board).stage = Stage::Rest;
        if !self.wait(rig.config.patience.0 + 2 * rig.config.timeout.0, |_| lock(&rig.board).callers)? {
            rig.journal.gap("the cluster never came to rest, since a call was still in flight".to_owned());
            return Ok(false);
        }
        // Replicas may agree for an instant, while a write that nobody waits for is on its way.
        Ok(!rig.config.has_status() || self.await_agreement()? && self.await_agreement()?)
    }

    fn await_agreement(&mut self) -> Result<bool> {
        let rig = self.rig;
        let since = rig.journal.now();
        let furthest = lock(&rig.replicas).furthest.map_or(0, |(index, _)| index);
        let mut unrest = None;
        self.wait_until(rig.config.patience.0, |trial| {
            unrest = lock(&rig.replicas).unrest(trial.cluster.alive(), since);
            unrest.is_none() || rig.journal.is_broken(REPLICA_CONVERGENCE)
        })?;
        let Some(unrest) = unrest else { return Ok(true) };
        if !rig.journal.is_broken(REPLICA_CONVERGENCE) {
            self.report_unrest(unrest, furthest);
        }
        Ok(false)
    }

    /// No replica had applied more than `furthest` when the wait began.
    fn report_unrest(&self, unrest: Unrest, furthest: u64) {
        let journal = &self.rig.journal;
        let heard = lock(&self.rig.replicas).heard;
        match unrest {
            Unrest::Silent(nodes) if nodes.within(heard).is_empty() => {
                journal.gap(self.with_trouble(&format!("`status` never succeeded at {nodes}"), nodes));
            }
            Unrest::Silent(nodes) => self.stall(&format!("with no fault, {nodes} gave no status"), nodes),
            Unrest::Lagging([(lowest, _), _]) if lowest > furthest => {
                journal.gap("the cluster never came to rest, since its applied index kept rising".to_owned());
            }
            Unrest::Lagging([(lowest, laggard), (highest, _)]) => {
                let what = format!("with no fault, {laggard} did not catch up from index {lowest} to {highest}");
                self.stall(&what, NodeSet::of(laggard));
            }
            Unrest::Diverged(..) if self.cluster.has_crashes() => {}
            Unrest::Diverged(one, other) => {
                journal.violate(
                    REPLICA_CONVERGENCE,
                    format!("with no fault and no call, the hashes of {one} and {other} differ"),
                );
            }
        }
    }

    /// A check could fail for no other reason than that a node is missing, so it needs them all.
    pub(super) fn check(&mut self) -> Result<()> {
        let rig = self.rig;
        let Some(check) = rig.config.check.as_ref().filter(|_| !self.cluster.has_crashes()) else { return Ok(()) };
        rig.journal.stage("the cluster is at rest, and is checked");
        let mut file = File::options().create(true).append(true).open(history_file(rig)).cannot("open the history")?;
        file.write_all(rig.journal.history().as_bytes()).cannot("write the history")?;
        let mut patience = Patience::new(PATIENCES_OF_A_CHECK * rig.config.patience.0);
        match self.run_job("check", check, &mut patience)? {
            Some(exit) if exit.code == 0 || self.cluster.has_crashes() => {}
            Some(exit) if exit.code == KILLED => rig.journal.gap(format!("`check` was killed: it {exit}")),
            Some(exit) => rig.journal.violate(CHECK, format!("`check` {exit}")),
            None => rig.journal.gap(format!("`check` did not end within {PATIENCES_OF_A_CHECK} times `patience`")),
        }
        Ok(())
    }
}
