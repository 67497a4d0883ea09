//! Plays the stories of a plan.

use std::iter;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use harness::NodeSet;

use super::chain::{Chain, Hit};
use super::cluster::Cluster;
use crate::error::Result;
use crate::moments::{Moment, Sighting};
use crate::patience::{Patience, TICK};
use crate::plan::Story;
use crate::properties::PROGRESS;
use crate::rig::Rig;
use crate::sync::lock;

/// For so long before a story the clients call without a break, so that it finds work in flight.
const RUSH: Duration = Duration::from_millis(60);

pub struct Nemesis<'a, 'rig> {
    rig: &'rig Rig,
    cluster: &'a mut Cluster<'rig>,
    sightings: Receiver<Sighting>,
    chains: Vec<Chain>,
}

impl<'a, 'rig> Nemesis<'a, 'rig> {
    pub fn new(rig: &'rig Rig, cluster: &'a mut Cluster<'rig>, sightings: Receiver<Sighting>) -> Self {
        Self { rig, cluster, sightings, chains: Vec::new() }
    }

    /// Plays as many stories as fit before the `end`. The first may come as late as `last_chance`.
    pub fn play(mut self, end: Instant, last_chance: Instant) -> Result<()> {
        for (place, story) in self.rig.plan.stories.iter().enumerate() {
            let deadline = if place == 0 { last_chance } else { end };
            if story.awaits_recovery {
                self.await_recovery(deadline)?;
            }
            self.wait(deadline.min(Instant::now() + story.delay.saturating_sub(RUSH)), |_| false)?;
            if Instant::now() >= deadline {
                break;
            }
            lock(&self.rig.board).is_rushing = true;
            self.wait(Instant::now() + RUSH.min(story.delay), |_| false)?;
            if story.is_checkup() { self.checkup(story) } else { self.begin(story) }?;
        }
        self.wait(end, |_| false)?;
        self.rig.moments.set_awaited([].into());
        Ok(())
    }

    /// Waits until the stories so far are over, and the cluster has done new work.
    fn await_recovery(&mut self, deadline: Instant) -> Result<()> {
        self.wait(deadline, Self::is_calm)?;
        let (rig, since) = (self.rig, self.rig.journal.now());
        let presumably = Instant::now() + self.slack();
        self.wait(deadline, |_| rig.has_written(since).unwrap_or(Instant::now() > presumably))
    }

    /// A story that waits for a rare moment to begin does not count.
    fn is_calm(&self) -> bool {
        self.cluster.is_whole() && self.chains.iter().all(|chain| chain.due.is_none())
    }

    /// About as long as the cluster takes to recover.
    fn slack(&self) -> Duration {
        self.rig.config.duration.0 / 10
    }

    /// The clients rush on while the story waits for a moment that their calls bring about.
    fn begin(&mut self, story: &Story) -> Result<()> {
        self.chains.push(Chain::new(story));
        self.strike_due(None)?;
        while self.chains.iter().any(|chain| chain.awaits.as_ref().is_some_and(Moment::is_frequent)) {
            self.step()?;
        }
        lock(&self.rig.board).is_rushing = false;
        Ok(())
    }

    /// Strikes a sound cluster with one story, and with nothing else until the other nodes have taken a write.
    fn checkup(&mut self, story: &Story) -> Result<()> {
        let rig = self.rig;
        lock(&rig.board).is_rushing = false;
        if !self.is_calm() || !self.cluster.orders.is_empty() || self.cluster.has_crashes() {
            return Ok(());
        }
        let (all, mut chain) = (rig.config.all_nodes(), Chain::new(story));
        let due = iter::from_fn(|| chain.take_due(all, rig.leader(), Duration::ZERO));
        let strikes: Vec<_> = due.map(|(strike, _)| strike).collect();
        let Some((lasting, passing)) = strikes.split_first() else { return Ok(()) };
        let others = all.without(lasting.victims);
        let shortfall = format!("{others} took no write within {} of this fault: {lasting}", rig.config.patience);
        let time = rig.config.patience.0 + passing.iter().map(|strike| strike.lasts).sum::<Duration>();
        rig.moments.set_awaited([].into());
        rig.journal.count("checkups", 1);
        for strike in strikes {
            rig.journal.fault(strike.number, &strike);
            self.cluster.strike(strike, None)?;
        }
        lock(&rig.board).in_checkup = others;
        let since = rig.journal.now();
        let mut patience = Patience::new(time);
        while !lock(&rig.board).has_written(others, since) && !self.cluster.has_crashes() {
            if patience.has_run_out() {
                rig.journal.violate(PROGRESS, shortfall);
                break;
            }
            thread::sleep(TICK);
            self.cluster.tick()?;
        }
        lock(&rig.board).in_checkup = NodeSet::default();
        self.cluster.heal()
    }

    /// Lets the stories run their course until the `deadline`, or until it `is_ready`.
    fn wait(&mut self, deadline: Instant, is_ready: impl Fn(&Self) -> bool) -> Result<()> {
        while Instant::now() < deadline && !is_ready(self) {
            self.step()?;
        }
        Ok(())
    }

    /// Waits a little, or until a moment comes or a fault is due.
    fn step(&mut self) -> Result<()> {
        self.rig.moments.set_awaited(self.chains.iter().filter_map(|chain| chain.awaits.clone()).collect());
        let dues = self.chains.iter().filter_map(|chain| chain.due);
        let nap = dues.map(|due| due.duration_since(Instant::now())).fold(TICK, Duration::min);
        let sighting = self.sightings.recv_timeout(nap).ok();
        if let Some(Sighting { moment, node, .. }) = &sighting
            && let Some(chain) = self.chains.iter_mut().find(|chain| chain.awaits.as_ref() == Some(moment))
        {
            chain.sight(*node);
        }
        self.strike_due(sighting)?;
        self.cluster.tick()
    }

    fn strike_due(&mut self, mut sighting: Option<Sighting>) -> Result<()> {
        let (rig, slack) = (self.rig, self.slack());
        for chain in &mut self.chains {
            while let Some((strike, hit)) = chain.take_due(rig.config.all_nodes(), rig.leader(), slack) {
                if strike.victims.is_empty() {
                    continue;
                }
                if let Some(Hit { node, moment }) = hit {
                    rig.journal.fault(strike.number, format_args!("as {node} {moment}, {strike}"));
                    rig.journal.count(&format!("{}.aimed", strike.kind.counter()), 1);
                } else {
                    rig.journal.fault(strike.number, &strike);
                }
                self.cluster.strike(strike, sighting.take())?;
            }
        }
        self.chains.retain(|chain| !chain.is_over());
        Ok(())
    }
}
