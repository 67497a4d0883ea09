//! The event loop.

use super::panics;
use super::run::{Run, Stop};
use super::simulation::Simulation;
use crate::kernel::address::Address;
use crate::kernel::cluster::Cluster;
use crate::kernel::counts::Counter;
use crate::kernel::history::Verdict;
use crate::kernel::plan::{Plan, Space};
use crate::kernel::property::{LINEARIZABILITY, Violation};
use crate::kernel::protocol::{Node, Protocol};
use crate::kernel::time::{Micros, TIMEOUT};
use crate::kernel::trace::Trace;
use crate::kernel::workload::Workload;
use crate::kernel::world::{Arrival, Due, Envelope, Route, Segment, World};

/// Hears of a run's first violation at once, in case the process does not live to the end of the run.
pub type Alert<'a> = &'a mut (dyn FnMut(&Violation) + Send);

type Message<W> = <<W as Workload>::Protocol as Protocol>::Message;

/// The most events that may wait at one time.
const MOST_WAITING: usize = 8192;

pub fn play<W: Workload>(protocol: &W::Protocol, space: &Space, plan: &Plan, traced: bool, alert: Alert) -> Run {
    let settings = &plan.settings;
    let (nodes, clients) = (settings.all_nodes().len() as u8, settings.clients());
    let trace = traced.then(|| Box::new(Trace { nodes, clients, chief: space.chief, ..Trace::default() }));
    let mut world = World::new(plan.seed, settings, protocol.links(), &space.moments, trace);
    world.findings.ignored = space.ignored.iter().map(|&name| name.to_owned()).chain(settings.ignore.clone()).collect();
    let mut cluster = Cluster::new(protocol, plan, world, W::COUNTS);
    let mut sim = Simulation { workload: W::new(&mut cluster), cluster, struck: Vec::new(), checkup: None };
    let stop = panics::catch(|| sim.play(alert)).unwrap_or_else(Stop::Panic);

    let Simulation { mut cluster, workload, struck, .. } = sim;
    workload.judge(cluster.findings());
    let has_model = space.properties.contains(&LINEARIZABILITY) && cluster.findings().wants(LINEARIZABILITY.name);
    let verdict = if has_model { workload.linearize() } else { Verdict::Linearizable };
    Run::judge(cluster, stop, verdict, struck)
}

impl<W: Workload> Simulation<'_, W> {
    fn play(&mut self, alert: Alert) -> Stop {
        let settings = self.cluster.settings();
        let mut stop_at = None;
        self.workload.resume(&mut self.cluster);
        self.queue_fault(0);
        self.cluster.world.queue.push(settings.duration, Due::End);
        loop {
            let world = &mut self.cluster.world;
            // About fifty times what a healthy system needs: only a storm of messages gets here. It grows through the
            // checkups, so that a busy system that is stuck fails them before it runs out.
            let budget = 100_000 + settings.duration.max(world.now) / 50;
            if world.counters.get(Counter::Events) >= budget || world.queue.len() > MOST_WAITING {
                return Stop::Storm;
            }
            let Some((at, due)) = world.queue.pop(stop_at.unwrap_or(Micros::MAX)) else { return Stop::Finished };
            world.now = at;
            world.counters.add(Counter::Events);
            if !self.handle(due) {
                return Stop::Finished;
            }
            while let Some(trigger) = self.cluster.world.moments.triggers.pop() {
                self.queue_strike(trigger.fault, Some(trigger.subject));
            }
            self.workload.follow_up(&mut self.cluster);
            if let Some(first) = self.cluster.world.findings.violations().first().filter(|_| stop_at.is_none()) {
                alert(first);
                stop_at = Some(at + settings.aftermath);
            }
            if self.cluster.is_stuck {
                return Stop::Finished;
            }
        }
    }

    /// Returns whether the run goes on.
    fn handle(&mut self, due: Due<Message<W>, <W::Protocol as Protocol>::File>) -> bool {
        let cluster = &mut self.cluster;
        match due {
            Due::Datagram(envelope) => {
                match cluster.world.network.arrive(cluster.now(), envelope.sent_at, envelope.route) {
                    Arrival::Now => self.deliver(envelope),
                    Arrival::HeldUntil(at) => cluster.world.queue.push(at, Due::Datagram(envelope)),
                    Arrival::Lost => cluster.world.lose(envelope),
                }
            }
            Due::Segment(route) => self.receive_segment(route),
            Due::Dial(route) => {
                let is_running = |end| !matches!(end, Address::Node(id) if cluster.node(id).is_none());
                let running = is_running(route.from) && is_running(route.to);
                cluster.world.dial(route, running);
            }
            Due::Input { node, life, input } => cluster.handle(node, life, input),
            Due::Client(id) => self.workload.wake(cluster, id),
            Due::Arm(fault) => {
                self.arm(fault, None);
                self.queue_fault(fault + 1);
            }
            Due::Strike { .. } if self.checkup.is_some() => {}
            Due::Strike { fault, subject } => self.strike(fault, subject),
            Due::End if self.checkup.is_some() => cluster.world.queue.push(cluster.now() + TIMEOUT, Due::End),
            Due::End => {
                let Some(ending) = &cluster.settings().ending else { return false };
                self.begin_checkup(ending.common.breakage, Some(ending.common));
            }
            Due::Poll => return self.poll(),
        }
        true
    }

    fn receive_segment(&mut self, route: Route) {
        let cluster = &mut self.cluster;
        match (cluster.world.next_segment(route), route.from, route.to) {
            (Some(Segment::Data { message, sent_at }), ..) => self.deliver(Envelope { route, sent_at, message }),
            (Some(Segment::Open(_)), Address::Node(peer), Address::Node(id)) => {
                cluster.prompt(id, &format!("is connected to {peer}"), |node, io| node.connected(io, peer));
            }
            (Some(Segment::Close), Address::Node(peer), Address::Node(id)) => {
                cluster.prompt(id, &format!("loses its connection to {peer}"), |node, io| node.disconnected(io, peer));
            }
            _ => {}
        }
    }

    fn deliver(&mut self, envelope: Envelope<Message<W>>) {
        match envelope.route.to {
            Address::Node(id) => self.cluster.deliver(id, envelope),
            Address::Client(id) => {
                self.cluster.world.deliver(&envelope);
                self.workload.receive(&mut self.cluster, id, envelope.route.from, *envelope.message);
            }
        }
    }
}
