//! Playing a plan in virtual time.

mod checkup;
mod clients;
mod cluster;
mod disk;
mod host;
mod io;
mod mail;
mod nemesis;
mod network;
mod panics;
mod queue;
mod run;
mod workload;
mod world;

use self::checkup::{Checkup, Standing};
use self::clients::Clients;
use self::cluster::Cluster;
pub use self::io::Io;
use self::mail::Envelope;
use self::network::Arrival;
pub use self::run::{Outcome, Run};
use self::run::{Remains, Stop, Strike};
use self::world::{Event, World};
use crate::counts::Counter;
use crate::plan::TIMEOUT;
use crate::simulator::Alert;
use crate::{Address, Micros, Moment, NodeSet, Plan, System};

pub(crate) fn play<S: System>(system: &S, moments: &[Moment], plan: &Plan, traced: bool, alert: Alert) -> Run {
    let mut world = World::new(plan, moments, traced);
    let (cluster, clients) = (Cluster::new(system, &mut world), Clients::new(system, plan, &mut world));
    let mut sim = Simulation {
        system,
        plan,
        world,
        cluster,
        clients,
        struck: Vec::new(),
        reconfigured: false,
        exiles: NodeSet::default(),
        checkup: None,
    };
    let stop = panics::catch(|| sim.play(alert)).unwrap_or_else(Stop::Panic);
    let World { now, witness, counters, digest, trace, .. } = sim.world;
    Remains { stop, now, witness, counters, digest, trace, history: sim.clients.history, struck: sim.struck }.judge()
}

/// The most events that may wait at one time.
const MOST_WAITING: usize = 8192;

struct Simulation<'a, S: System> {
    system: &'a S,
    plan: &'a Plan,
    world: World<S>,
    cluster: Cluster<'a, S>,
    clients: Clients<S>,
    struck: Vec<Strike>,
    /// Whether a change of members has been ordered.
    reconfigured: bool,
    exiles: NodeSet,
    /// While one is under way, no fault strikes.
    checkup: Option<Checkup>,
}

impl<S: System> Simulation<'_, S> {
    fn play(&mut self, alert: Alert) -> Stop {
        let settings = &self.plan.settings;
        // About fifty times what a healthy system needs: only a storm of messages gets here.
        let budget = 100_000 + settings.duration / 50;
        let mut stop_at = Micros::MAX;
        self.queue_fault(0);
        self.world.queue.push(settings.duration, Event::End);
        while self.world.counters.get(Counter::Events) < budget && self.world.queue.peak() <= MOST_WAITING {
            let Some((at, event)) = self.world.queue.pop(stop_at) else { return Stop::Finished };
            self.world.now = at;
            self.world.counters.add(Counter::Events);
            match *event {
                Event::Message(envelope) => self.arrive(envelope),
                Event::Local { node, life, input } => self.cluster.handle(&mut self.world, node, life, input),
                Event::Client(id) => self.clients.wake(&mut self.world, id),
                Event::Arm(fault) => {
                    self.arm(fault, None);
                    self.queue_fault(fault + 1);
                }
                Event::Strike { .. } if self.checkup.is_some() => {}
                Event::Strike { fault, subject } => self.strike(fault, subject),
                Event::End if self.checkup.is_some() => self.world.queue.push(at + TIMEOUT, Event::End),
                Event::End => {
                    let Some(ending) = settings.ending else { return Stop::Finished };
                    self.begin(Checkup::last(self, ending));
                }
                Event::Poll => {
                    let Some(mut checkup) = self.checkup.take() else { continue };
                    match checkup.poll(self) {
                        Standing::Over => return Stop::Finished,
                        Standing::Passed => self.resume(),
                        Standing::Waiting => self.checkup = Some(checkup),
                    }
                }
            }
            if !std::mem::take(&mut self.world.witness.has_news) {
                continue;
            }
            rarely();
            while let Some(trigger) = self.world.witness.triggers.pop() {
                self.queue_strike(trigger.fault, Some(trigger.subject));
            }
            if let Some(rivalry) = self.world.witness.rivalry.take() {
                self.clients.probe(&mut self.world, rivalry);
            }
            if let Some(first) = self.world.witness.violations.first() {
                if stop_at == Micros::MAX {
                    alert(first);
                    stop_at = at + settings.aftermath;
                }
                if self.world.is_stuck {
                    return Stop::Finished;
                }
            }
        }
        Stop::Storm
    }

    fn begin(&mut self, checkup: Checkup) {
        self.checkup = Some(checkup);
        self.world.queue.push(self.world.now, Event::Poll);
    }

    #[inline]
    fn arrive(&mut self, envelope: Envelope) {
        let (world, Envelope { to, link, sent_at, .. }) = (&mut self.world, envelope);
        match (world.network.arrive(world.now, sent_at, link), to) {
            (Arrival::Now, Address::Node(id)) => self.cluster.deliver(world, id, envelope),
            (Arrival::Now, Address::Client(id)) => self.clients.deliver(world, id, envelope),
            (Arrival::HeldUntil(at), _) => world.queue.push(at, Event::Message(envelope)),
            (Arrival::Lost, _) => world.lose(envelope),
        }
    }
}

/// Marks a path as rare, so that the compiler lays it out of the way. `std::hint::cold_path` does nothing in an
/// incremental build.
#[cold]
#[inline]
fn rarely() {}
