//! The second stage: the faults, and whether they have tested anything.

use std::sync::mpsc::Receiver;
use std::thread;
use std::time::Instant;

use harness::Micros;

use super::Trial;
use crate::board::Stage;
use crate::error::Result;
use crate::faults::Nemesis;
use crate::moments::Sighting;
use crate::patience::TICK;
use crate::sync::lock;

impl Trial<'_> {
    /// A trial that has tested too little when its time is up gets as much time again.
    pub(super) fn run_faults(&mut self, sightings: Receiver<Sighting>) -> Result<()> {
        let rig = self.rig;
        rig.config.moments.keys().for_each(|name| rig.journal.count(&format!("moment.{name}"), 0));
        rig.config.orders.keys().for_each(|name| rig.journal.count(&format!("order.{name}.ok"), 0));
        rig.journal.stage("the cluster answers, and the faults begin");
        let began = rig.journal.now();
        lock(&rig.board).stage = Stage::Faults;
        let end = Instant::now() + rig.config.duration.0;
        let last_chance = end + rig.config.duration.0;
        Nemesis::new(rig, &mut self.cluster, sightings).play(end, last_chance)?;
        while Instant::now() < last_chance && !self.gaps(began).is_empty() && !self.cluster.has_crashes() {
            thread::sleep(TICK);
            self.cluster.tick()?;
        }
        self.gaps(began).into_iter().for_each(|gap| rig.journal.gap(gap));
        Ok(())
    }

    /// What has not been tested since the stage `began`.
    fn gaps(&self, began: Micros) -> Vec<String> {
        let config = &self.rig.config;
        let mut gaps = Vec::new();
        let needs_write = config.has_keys() || !config.faults.is_empty();
        if needs_write && self.rig.has_written(self.cluster.first_fault.unwrap_or(began)) == Some(false) {
            gaps.push("no write succeeded under faults".to_owned());
        }
        if !config.faults.is_empty() && self.cluster.first_fault.is_none() {
            gaps.push("no fault struck".to_owned());
        }
        let board = lock(&self.rig.board);
        let failing = config.calls().iter().filter(|kind| !board.working.contains(kind));
        gaps.extend(failing.map(|kind| format!("`{kind}` never succeeded")));
        gaps
    }
}
