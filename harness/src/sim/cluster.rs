//! The nodes: starting them, feeding them, and stopping them.

use std::fmt::Display;

use super::Io;
use super::host::{Process, UNSET};
use super::mail::Envelope;
use super::rarely;
use super::world::{Event, Local, World};
use crate::counts::Counter;
use crate::oracles::{BuiltIn, PROGRESS, RECOVERABILITY};
use crate::trace::{DOWN, EventKind, SpanKind};
use crate::{Address, Micros, Node, NodeId, NodeSet, Oracle, Order, System};

/// The most pieces of background work in a row. The rest waits its turn in the queue.
const WORK_AT_ONCE: usize = 64;

/// A node that asks to run again at once runs a microsecond later. After this many of those it is taken to spin.
const SPIN: Micros = 1000;

pub(super) struct Cluster<'a, S: System> {
    system: &'a S,
    /// `None` while a node is down.
    nodes: Vec<Option<S::Node>>,
    /// What the trace last said of each.
    described: Vec<String>,
}

impl<'a, S: System> Cluster<'a, S> {
    pub fn new(system: &'a S, world: &mut World<S>) -> Self {
        let all = world.settings.all_nodes();
        all.iter().for_each(|id| world.schedule(0, id, Local::Boot));
        Self { system, nodes: all.iter().map(|_| None).collect(), described: vec![String::new(); all.len()] }
    }

    #[inline]
    pub fn is_up(&self, id: NodeId) -> bool {
        self.nodes[id.index()].is_some()
    }

    #[inline]
    pub fn deliver(&mut self, world: &mut World<S>, id: NodeId, envelope: Envelope) {
        let Envelope { from, sent_at, parcel, .. } = envelope;
        if !self.is_up(id) {
            world.lose(envelope);
        } else if let Some(at) = resumption(world, id) {
            world.queue.push(at, Event::Message(envelope));
        } else {
            world.deliver(envelope);
            let syncs = world.hosts[id.index()].process.syncs;
            self.step(world, id, |node, io| {
                let message = io.world.mail.take(parcel);
                node.receive(io, from, message);
            });
            if matches!(from, Address::Node(_)) & (world.now - sent_at > world.settings.network.latency.max) {
                rarely();
                world.witness.announce_built_in(BuiltIn::Late);
                if world.hosts[id.index()].process.syncs > syncs {
                    world.witness.announce_built_in(BuiltIn::LateSync);
                }
            }
        }
    }

    #[inline]
    pub fn handle(&mut self, world: &mut World<S>, id: NodeId, life: u32, input: Local) {
        if life != world.hosts[id.index()].life {
            return;
        }
        if let Some(at) = resumption(world, id) {
            return world.schedule(at, id, input);
        }
        let (now, host) = (world.now, &mut world.hosts[id.index()]);
        match input {
            Local::Boot => self.boot(world, id),
            Local::Alarm(queued) if host.process.queued_alarm != queued => {}
            Local::Alarm(_) => {
                host.process.queued_alarm = UNSET;
                if host.process.alarm <= host.clock.read(now) {
                    host.process.alarm = UNSET;
                    self.own_step(world, id, "timer", |node, io| node.wake(io));
                } else {
                    world.queue_alarm(id);
                }
            }
            Local::Synced { .. } if now < host.stalled_until => {
                let at = host.stalled_until + host.disk.random.within(world.settings.hosts.fsync);
                world.schedule(at, id, input);
            }
            Local::Synced { flush, ticket, begun_at } => {
                let lying = world.settings.hosts.lying_fsync;
                if lying > 0 && host.disk.random.chance(lying) {
                    world.counters.add(Counter::LyingSync);
                } else {
                    host.disk.finish_sync(flush);
                }
                host.process.syncs -= 1;
                world.oracle.synced(id, ticket);
                world.record_span(id, SpanKind::Sync, begun_at, now);
                self.local_step(world, id, "synced", |node, io| node.synced(io, ticket));
            }
            Local::Work => {
                host.process.has_work = false;
                self.own_step(world, id, "works", |node, io| node.work(io));
            }
        }
    }

    /// Gives the order to each of `nodes` that can act on it now.
    pub fn order(&mut self, world: &mut World<S>, nodes: NodeSet, order: Order) {
        for id in nodes.iter() {
            if self.is_up(id) && world.now >= world.hosts[id.index()].process.paused_until {
                self.local_step(world, id, "gets the order", |node, io| node.obey(io, order));
            }
        }
    }

    /// Ends the process, and starts another at `until`. A node that is down already can still lose power.
    pub fn crash(&mut self, world: &mut World<S>, id: NodeId, loses_power: bool, until: Micros) {
        let host = &mut world.hosts[id.index()];
        host.life += 1;
        host.process = Process::default();
        if loses_power {
            host.disk.lose_power(&mut world.counters);
        }
        world.schedule(until, id, Local::Boot);
        world.oracle.crashed(id, loses_power);
        if self.nodes[id.index()].take().is_some() {
            world.record(Some(id.into()), EventKind::Step, "stops");
            self.describe(world, id);
        }
    }

    pub fn finish(&self, world: &mut World<S>) {
        for (id, node) in world.settings.all_nodes().iter().zip(&self.nodes) {
            world.witness.node = Some(id);
            let Some(node) = node else { continue };
            world.oracle.finish(id, node, &mut world.witness);
            let host = &world.hosts[id.index()];
            if host.process.is_idle() {
                self.system.inspect(node, &host.disk.names(), &mut world.witness);
            }
        }
        world.witness.node = None;
    }

    #[cold]
    fn boot(&mut self, world: &mut World<S>, id: NodeId) {
        let files = world.hosts[id.index()].disk.files();
        let files: Vec<_> = files.iter().map(|(file, bytes)| (*file, &bytes[..])).collect();
        world.record(Some(id.into()), EventKind::Step, "starts");
        (world.witness.now, world.witness.node) = (world.now, Some(id));
        world.oracle.booting(id);
        match self.system.boot(&mut Io { id, world }, &files) {
            Ok(node) => self.nodes[id.index()] = Some(node),
            Err(cause) => world.witness.violate(RECOVERABILITY, format_args!("{id} refuses to start: {cause}")),
        }
        self.step(world, id, |_, io| io.world.witness.announce_built_in(BuiltIn::Start));
    }

    /// A step that the node asked for. One that always asks for the next at once would use up the run's events.
    fn own_step(&mut self, world: &mut World<S>, id: NodeId, text: &str, act: impl FnOnce(&mut S::Node, &mut Io<S>)) {
        self.local_step(world, id, text, act);
        if world.hosts[id.index()].process.runs_at(world.now) >= SPIN {
            world
                .witness
                .violate(PROGRESS, format_args!("{id} spins: {SPIN} times in a row, it asks to run again at once"));
            world.is_stuck = true;
        }
    }

    #[inline]
    fn local_step(
        &mut self,
        world: &mut World<S>,
        id: NodeId,
        text: impl Display,
        act: impl FnOnce(&mut S::Node, &mut Io<S>),
    ) {
        world.record(Some(id.into()), EventKind::Step, text);
        self.step(world, id, act);
    }

    #[inline]
    fn step(&mut self, world: &mut World<S>, id: NodeId, act: impl FnOnce(&mut S::Node, &mut Io<S>)) {
        let Some(node) = &mut self.nodes[id.index()] else { return };
        (world.witness.now, world.witness.node) = (world.now, Some(id));
        act(node, &mut Io { id, world });
        Self::conclude(world, id, node);
        if world.trace.is_some() {
            self.describe(world, id);
        }
    }

    /// Shows the node to the oracle, and runs any background work that has no lag.
    fn conclude(world: &mut World<S>, id: NodeId, node: &mut S::Node) {
        for done in 0.. {
            world.oracle.observe(id, node, &mut world.witness);
            let process = &mut world.hosts[id.index()].process;
            if !process.has_work {
                break;
            }
            rarely();
            if world.settings.hosts.work_lag > 0 {
                break;
            }
            if done == WORK_AT_ONCE {
                world.schedule(world.now + 1, id, Local::Work);
                break;
            }
            process.has_work = false;
            node.work(&mut Io { id, world });
        }
        world.queue_alarm(id);
    }

    /// Adds the node's state to the event that changed it.
    #[cold]
    fn describe(&mut self, world: &mut World<S>, id: NodeId) {
        let Some(trace) = &mut world.trace else { return };
        let state = self.nodes[id.index()].as_ref().map_or_else(|| DOWN.to_owned(), Node::describe);
        let mut latest_first = trace.events.iter_mut().rev();
        let cause =
            latest_first.find(|event| event.lane == Some(id.into()) && !matches!(event.kind, EventKind::Lost { .. }));
        if let Some(event) = cause
            && state != self.described[id.index()]
        {
            self.described[id.index()].clone_from(&state);
            event.state = Some(state);
        }
    }
}

/// When a paused node gets to an event that is due now. What piled up is handled in no particular order.
#[inline]
fn resumption<S: System>(world: &mut World<S>, id: NodeId) -> Option<Micros> {
    let host = &mut world.hosts[id.index()];
    if world.now >= host.process.paused_until {
        return None;
    }
    rarely();
    Some(host.process.paused_until + host.random.below(100))
}
