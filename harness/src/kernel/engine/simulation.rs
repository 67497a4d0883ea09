//! A run under way, and its checkups.

use super::run::Strike;
use crate::kernel::counts::Counter;
use crate::kernel::plan::{Breakage, EndingSettings};
use crate::kernel::property::PROGRESS;
use crate::kernel::protocol::Protocol;
use crate::kernel::random::{Concern, Random};
use crate::kernel::time::{Micros, Millis, TIMEOUT};
use crate::kernel::workload::{Checkup, Driven, Progress, Workload};
use crate::kernel::world::Due;

const POLL_INTERVAL: Micros = TIMEOUT / 2;

pub(super) struct Simulation<'a, W: Workload> {
    pub cluster: Driven<'a, W>,
    pub workload: W,
    pub struck: Vec<Strike>,
    /// While one is under way, no fault strikes.
    pub checkup: Option<Underway>,
}

#[derive(Clone, Copy)]
pub(super) struct Underway {
    is_last: bool,
    stage_began_at: Micros,
}

impl<W: Workload> Simulation<'_, W> {
    pub fn begin_checkup(&mut self, breakage: Option<Breakage>, ending: Option<EndingSettings>) {
        let cluster = &mut self.cluster;
        let checkup = Checkup {
            is_last: ending.is_some(),
            breakage: breakage.filter(|&breakage| cluster.protocol().tolerates(breakage)),
            power_loss: ending.is_some_and(|ending| ending.power_loss),
            random: Random::new(cluster.plan.seed, Concern::Checkup(cluster.world.counters.get(Counter::Checkups))),
        };
        self.checkup = Some(Underway { is_last: checkup.is_last, stage_began_at: cluster.now() });
        self.workload.begin_checkup(cluster, checkup);
        cluster.world.queue.push(cluster.now(), Due::Poll);
    }

    /// Moves the checkup on as far as it can go. Returns whether the run goes on: not after the last, or a failed one.
    pub fn poll(&mut self) -> bool {
        let (cluster, Some(checkup)) = (&mut self.cluster, &mut self.checkup) else { return true };
        let missing = loop {
            match self.workload.poll(cluster) {
                Progress::Waiting(missing) => break missing,
                Progress::Failed(missing) => {
                    let detail = format!("with {}, {missing}", cluster.condition());
                    cluster.findings().violate(PROGRESS, detail);
                    return false;
                }
                Progress::Advanced => checkup.stage_began_at = cluster.now(),
                Progress::Done if checkup.is_last => return false,
                Progress::Done => {
                    self.checkup = None;
                    cluster.resume();
                    self.workload.resume(cluster);
                    return true;
                }
            }
        };
        // Catching up may take as many round trips as there were calls, so the limit grows with the run.
        let limit = 150 * TIMEOUT + 8 * cluster.settings().duration;
        let has_time = cluster.now() < checkup.stage_began_at + limit;
        if has_time {
            cluster.world.queue.push(cluster.now() + POLL_INTERVAL, Due::Poll);
        } else {
            let detail = format!("after {} with {}, {missing}", Millis(limit), cluster.condition());
            cluster.findings().violate(PROGRESS, detail);
        }
        has_time
    }
}
