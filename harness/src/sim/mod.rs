//! Playing a plan in virtual time.

mod clients;
mod cluster;
mod disk;
mod ending;
mod host;
mod io;
mod nemesis;
mod network;
mod panics;
mod queue;
mod workload;
mod world;

use std::hash::{Hash, Hasher};

use serde::Serialize;

use self::clients::Clients;
use self::cluster::Cluster;
use self::ending::Ending;
pub use self::io::Io;
use self::network::Arrival;
use self::world::{Event, World};
use crate::counts::{Counter, Counters};
use crate::history::Verdict;
use crate::oracles::LINEARIZABILITY;
use crate::trace::{EventKind, Trace};
use crate::{Address, Counts, Micros, Plan, System, Violation};

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Every property held.
    Pass,
    /// A property was broken, whatever happened afterwards.
    Violation,
    /// The system panicked.
    Crash,
    /// The run or the check of its history outgrew its budget.
    Undecided,
}

/// The result of playing a plan.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub outcome: Outcome,
    /// The first violation of each property that it broke, earliest first.
    pub violations: Vec<Violation>,
    /// The panic that ended it, or why it is undecided.
    pub detail: Option<String>,
    /// A hash of every message delivered, with its time, and of the result.
    pub digest: u64,
    pub(crate) end: Micros,
    pub(crate) counters: Counters,
    moments: Vec<(&'static str, u64)>,
    pub(crate) struck: Vec<Strike>,
    pub(crate) trace: Option<Box<Trace>>,
}

/// A planned fault that struck.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strike {
    /// Its place in the plan.
    pub fault: usize,
    pub at: Micros,
}

impl Run {
    /// What the run did.
    pub fn counts(&self) -> Counts {
        self.tallies().collect()
    }

    /// The same, in an order that is fixed for each system.
    pub(crate) fn tallies(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.counters.named().chain(self.moments.iter().copied())
    }
}

impl<S: System> Plan<S> {
    /// Plays the plan. The result is the same every time.
    pub fn run(&self) -> Run {
        self.play(false, &mut |_| {})
    }

    /// `alert` hears of the first violation at once, in case the process does not live to the end of the run.
    pub(crate) fn play(&self, traced: bool, alert: &mut dyn FnMut(&Violation)) -> Run {
        let mut world = World::new(self, traced);
        let (cluster, clients) = (Cluster::new(&self.system, &mut world), Clients::new(self, &mut world));
        let mut sim = Simulation { plan: self, world, cluster, clients, struck: Vec::new(), reconfigured: false };
        let stop = panics::catch(|| sim.play(alert)).unwrap_or_else(Stop::Panic);
        sim.conclude(stop)
    }
}

enum Stop {
    Finished,
    Panic(String),
    OutOfEvents(u64),
}

struct Simulation<'a, S: System> {
    plan: &'a Plan<S>,
    world: World<S>,
    cluster: Cluster<'a, S>,
    clients: Clients<S>,
    struck: Vec<Strike>,
    /// Whether a change of members has been ordered.
    reconfigured: bool,
}

impl<S: System> Simulation<'_, S> {
    fn play(&mut self, alert: &mut dyn FnMut(&Violation)) -> Stop {
        let settings = &self.plan.settings;
        // About fifty times what a healthy system needs: only a storm of messages gets here.
        let budget = 200_000 + settings.duration / 20;
        let mut ending: Option<Ending> = None;
        let mut stop_at = None;
        self.queue_fault(0);
        self.world.queue.push(settings.duration, Event::Poll);
        while let Some((at, event)) = self.world.queue.pop() {
            if stop_at.is_some_and(|stop_at| at > stop_at) {
                break;
            }
            self.world.now = at;
            self.world.counters.add(Counter::Events);
            if self.world.counters.get(Counter::Events) > budget {
                return Stop::OutOfEvents(budget);
            }
            match event {
                Event::Message { from, to, sent_at, message } => self.arrive(from, to, sent_at, message),
                Event::Local { node, life, input } => self.cluster.handle(&mut self.world, node, life, input),
                Event::Client(id) => self.clients.wake(&mut self.world, id),
                Event::Arm(_) | Event::Strike { .. } if ending.is_some() => {}
                Event::Arm(fault) => {
                    self.arm(fault);
                    self.queue_fault(fault + 1);
                }
                Event::Strike { fault, subject } => self.strike(fault, subject),
                Event::Poll => {
                    let Some(wanted) = settings.ending else { break };
                    let begin = || Ending::new(self.plan.seed, wanted, &self.plan.system, self.reconfigured);
                    if !ending.get_or_insert_with(begin).poll(self) {
                        break;
                    }
                }
            }
            while let Some(trigger) = self.world.witness.triggers.pop() {
                self.queue_strike(trigger.fault, Some(trigger.subject));
            }
            if let Some(first) = self.world.witness.violations.first()
                && stop_at.is_none()
            {
                alert(first);
                stop_at = Some(at + settings.aftermath);
            }
        }
        Stop::Finished
    }

    #[inline]
    fn arrive(&mut self, from: Address, to: Address, sent_at: Micros, message: S::Message) {
        let world = &mut self.world;
        match (world.network.arrive(world.now, from, to), to) {
            (Arrival::Now, Address::Node(id)) => self.cluster.deliver(world, from, id, sent_at, message),
            (Arrival::Now, Address::Client(id)) => self.clients.deliver(world, from, id, sent_at, message),
            (Arrival::HeldUntil(at), _) => world.queue.push(at, Event::Message { from, to, sent_at, message }),
            (Arrival::Lost, _) => world.record(Some(to), EventKind::Lost { from, sent_at }, &message),
        }
    }

    /// Checks the history, however the run stopped.
    fn conclude(self, stop: Stop) -> Run {
        let World { now, mut witness, counters, mut digest, mut trace, .. } = self.world;
        let history = self.clients.history;
        let verdict = history.check();
        let mut unplaceable = None;
        if let Verdict::Violation { key, operation } = &verdict {
            let call = &history.operations()[operation.index()];
            (witness.now, witness.node) = (call.completed_at.unwrap_or(now), None);
            let (client, what, outcome) = (call.process, &call.call, &call.outcome);
            let detail =
                format_args!("no order of the calls on {key} explains c{client}'s {what}, which gave {outcome}");
            witness.violate(LINEARIZABILITY, detail);
            unplaceable = Some(*operation);
        }
        let moments = witness.counts().collect();
        let mut violations = witness.violations;
        violations.sort_by_key(|violation| violation.at);
        let (outcome, detail) = match stop {
            Stop::Panic(message) => (Outcome::Crash, Some(message)),
            Stop::OutOfEvents(budget) => (Outcome::Undecided, Some(format!("the run took over {budget} events"))),
            Stop::Finished if verdict == Verdict::Undecided => {
                (Outcome::Undecided, Some("the check of the history ran out of steps".to_owned()))
            }
            Stop::Finished => (Outcome::Pass, None),
        };
        if let Some(trace) = &mut trace {
            trace.violations.clone_from(&violations);
            trace.crash = detail.clone().filter(|_| outcome == Outcome::Crash);
            (trace.history, trace.unplaceable) = (history, unplaceable);
            trace.close(now);
        }
        let outcome = if violations.is_empty() { outcome } else { Outcome::Violation };
        (now, outcome as u8).hash(&mut digest);
        violations.iter().for_each(|violation| violation.property.hash(&mut digest));
        Run {
            outcome,
            violations,
            detail,
            digest: digest.finish(),
            end: now,
            counters,
            moments,
            struck: self.struck,
            trace,
        }
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Pass => "pass",
            Self::Violation => "violation",
            Self::Crash => "crash",
            Self::Undecided => "undecided",
        })
    }
}
