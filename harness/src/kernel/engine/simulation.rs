//! A run under way, and its checkups.

use super::rest::Rest;
use super::run::Strike;
use crate::kernel::checkup::{Checkup, Shortfall, Stage};
use crate::kernel::counts::Counter;
use crate::kernel::plan::{Breakage, EndingSettings};
use crate::kernel::property::PROGRESS;
use crate::kernel::protocol::Protocol;
use crate::kernel::random::{Concern, Random};
use crate::kernel::time::{Micros, Millis, TIMEOUT};
use crate::kernel::workload::{Driven, Workload};
use crate::kernel::world::Due;

const POLL_INTERVAL: Micros = TIMEOUT / 2;

pub(super) struct Simulation<'a, W: Workload> {
    pub cluster: Driven<'a, W>,
    pub workload: W,
    pub struck: Vec<Strike>,
    /// While one is under way, no fault strikes.
    pub checkup: Option<Underway<W::Stage>>,
}

pub(super) struct Underway<S> {
    checkup: Checkup<S>,
    goal: Goal,
    stage_began_at: Micros,
    /// How long the stage may take.
    limit: Micros,
}

/// What the stage in hand waits for.
enum Goal {
    Nothing,
    Rest(Rest),
    Own,
}

impl<S> Underway<S> {
    /// Goes from stage to stage, until one has to wait or none is left.
    fn advance<W: Workload<Stage = S>>(&mut self, cluster: &mut Driven<W>, workload: &mut W) -> Result<(), Shortfall> {
        loop {
            match &mut self.goal {
                Goal::Nothing => {}
                Goal::Rest(rest) => rest.pursue(cluster, workload)?,
                Goal::Own => workload.pursue(cluster)?,
            }
            let Some(stage) = self.checkup.stages.pop_front() else { return Ok(()) };
            self.goal = Goal::Nothing;
            self.stage_began_at = cluster.now();
            // Catching up may take a round trip, or a round of background work, for each request that there was.
            self.limit = 150 * TIMEOUT + (8 * cluster.settings().duration).max(cluster.requests * TIMEOUT / 2);
            match stage {
                Stage::Heal => cluster.heal(),
                Stage::Break(breakage) => {
                    let random = &mut self.checkup.random;
                    let minority = cluster.minority(cluster.membership().voters, random);
                    workload.before_break(cluster, minority, random);
                    cluster.leave_broken(breakage, minority, random);
                }
                Stage::Rest(length) => self.goal = Goal::Rest(Rest::new(length)),
                Stage::PowerLoss => cluster.cut_power(),
                Stage::Finish => cluster.finish(),
                Stage::Own(stage) => {
                    workload.enter(cluster, stage, &mut self.checkup);
                    self.goal = Goal::Own;
                }
            }
        }
    }
}

impl<W: Workload> Simulation<'_, W> {
    pub fn begin_checkup(&mut self, breakage: Option<Breakage>, ending: Option<EndingSettings>) {
        let cluster = &mut self.cluster;
        let mut checkup = Checkup {
            is_last: ending.is_some(),
            breakage: breakage.filter(|&breakage| cluster.protocol().tolerates(breakage)),
            power_loss: ending.is_some_and(|ending| ending.power_loss),
            random: Random::new(cluster.plan.seed, Concern::Checkup(cluster.world.counters.get(Counter::Checkups))),
            stages: [Stage::Heal].into(),
        };
        self.workload.plan_checkup(&mut checkup);
        self.checkup = Some(Underway { checkup, goal: Goal::Nothing, stage_began_at: cluster.now(), limit: 0 });
        cluster.world.queue.push(cluster.now(), Due::Poll);
    }

    /// Moves the checkup on as far as it can go. Returns whether the run goes on: not after the last, or a failed one.
    pub fn poll(&mut self) -> bool {
        let (cluster, Some(underway)) = (&mut self.cluster, &mut self.checkup) else { return true };
        let missing = match underway.advance(cluster, &mut self.workload) {
            Err(Shortfall::Waiting(missing)) => missing,
            Err(Shortfall::Failed(missing)) => {
                let detail = format!("with {}, {missing}", cluster.condition());
                cluster.findings().violate(PROGRESS, detail);
                return false;
            }
            Ok(()) if underway.checkup.is_last => return false,
            Ok(()) => {
                self.checkup = None;
                cluster.resume();
                self.workload.resume(cluster);
                return true;
            }
        };
        let limit = underway.limit;
        let has_time = cluster.now() < underway.stage_began_at + limit;
        if has_time {
            cluster.world.queue.push(cluster.now() + POLL_INTERVAL, Due::Poll);
        } else {
            let detail = format!("after {} with {}, {missing}", Millis(limit), cluster.condition());
            cluster.findings().violate(PROGRESS, detail);
        }
        has_time
    }
}
