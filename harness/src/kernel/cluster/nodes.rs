//! The nodes: starting them, feeding them, and stopping them.

use super::state::Cluster;
use crate::kernel::address::{Address, NodeId};
use crate::kernel::counts::Counter;
use crate::kernel::event::Event;
use crate::kernel::moment;
use crate::kernel::oracle::Oracle;
use crate::kernel::property::{PROGRESS, RECOVERABILITY};
use crate::kernel::protocol::{Io, Node, Protocol};
use crate::kernel::time::Micros;
use crate::kernel::trace::{DOWN, EventKind, SpanKind};
use crate::kernel::world::{Due, Envelope, Input, Process, UNSET};

/// The most pieces of background work in a row. The rest waits its turn in the queue.
const WORK_AT_ONCE: usize = 64;

/// A node that asks to run again at once runs a microsecond later. After this many of those it is taken to spin.
const SPIN: Micros = 1000;

impl<P: Protocol, O: Oracle<P>> Cluster<'_, P, O> {
    /// Has the node take a step for the workload, if it is up and not paused. `text` names the step in the trace.
    pub fn prompt(&mut self, id: NodeId, text: &str, act: impl FnOnce(&mut P::Node, &mut Io<P>)) {
        if self.node(id).is_some() && self.world.now >= self.world.hosts[id.index()].process.paused_until {
            self.local_step(id, text, act);
        }
    }

    pub(in crate::kernel) fn deliver(&mut self, id: NodeId, envelope: Envelope<P::Message>) {
        if self.node(id).is_none() {
            return self.world.lose(envelope);
        }
        if let Some(at) = self.world.resumption(id.into()) {
            return self.world.queue.postpone(at, Due::Datagram(envelope));
        }
        self.world.deliver(&envelope);
        let Envelope { route, sent_at, message } = envelope;
        let host = &mut self.world.hosts[id.index()];
        let syncs = host.process.syncs;
        if let Address::Node(peer) = route.from {
            host.last_heard = Some(peer);
        }
        self.watchers.notice(id, Event::Received { from: route.from, sent_at, message: &message });
        self.step(id, |node, io| node.receive(io, route.from, *message));
        let world = &mut self.world;
        if matches!(route.from, Address::Node(_)) && world.now - sent_at > world.settings.network.latency.max {
            world.moments.announce(moment::LATE, id);
            if world.hosts[id.index()].process.syncs > syncs {
                world.moments.announce(moment::LATE_SYNC, id);
            }
        }
    }

    pub(in crate::kernel) fn handle(&mut self, id: NodeId, life: u32, input: Input<P::File>) {
        let world = &mut self.world;
        if life != world.hosts[id.index()].life {
            return;
        }
        if let Some(at) = world.resumption(id.into()) {
            return world.postpone(at, id, input);
        }
        let (now, host) = (world.now, &mut world.hosts[id.index()]);
        match input {
            Input::Boot => self.boot(id),
            Input::Alarm(queued) if host.process.queued_alarm != queued => {}
            Input::Alarm(_) => {
                host.process.queued_alarm = UNSET;
                if host.process.alarm <= host.clock.read(now) {
                    host.process.alarm = UNSET;
                    self.watchers.notice(id, Event::Woken);
                    self.own_step(id, "timer", |node, io| node.wake(io));
                } else {
                    world.queue_alarm(id);
                }
            }
            Input::Synced { begun_at, .. }
                if now < host.disk_stalled_until && begun_at <= host.stalls_syncs_begun_by =>
            {
                let at = host.disk_stalled_until + host.disk.random.within(world.settings.hosts.fsync);
                world.postpone(at, id, input);
            }
            Input::Synced { flush, file, ticket, begun_at } => {
                let lying = world.settings.hosts.lying_fsync;
                if lying > 0 && host.disk.random.chance(lying) {
                    world.counters.add(Counter::LyingSync);
                } else {
                    host.disk.finish_sync(flush);
                }
                host.process.syncs -= 1;
                world.record_span(id, SpanKind::Sync, begun_at, now);
                self.watchers.notice(id, Event::Synced { file, ticket });
                self.local_step(id, "synced", |node, io| node.synced(io, ticket));
            }
            Input::Work if now < host.work_stalled_until => {
                let at = host.work_stalled_until;
                world.postpone(at, id, input);
            }
            Input::Work => {
                (host.process.has_work, host.process.is_work_queued) = (false, false);
                self.own_step(id, "works", |node, io| node.work(io));
            }
        }
    }

    /// Ends the process, and starts another at `until`. A node that is down already can still lose power.
    pub(super) fn crash(&mut self, id: NodeId, lost_power: bool, until: Micros) {
        let world = &mut self.world;
        let host = &mut world.hosts[id.index()];
        host.life += 1;
        host.process = Process::default();
        if lost_power {
            host.disk.lose_power(world.settings.hosts.ordered_writes, &mut world.counters);
        }
        world.schedule(until, id, Input::Boot);
        self.watchers.notice(id, Event::Crashed { lost_power });
        if self.nodes[id.index()].take().is_some() {
            world.record(Some(id.into()), EventKind::Step, "stops");
            world.hang_up(id);
            self.describe(id);
        }
    }

    fn boot(&mut self, id: NodeId) {
        let host = &mut self.world.hosts[id.index()];
        let has_rot = std::mem::take(&mut host.has_rot);
        let files =
            if has_rot { host.disk.rotten_files(self.world.settings.hosts.rot_reach) } else { host.disk.files() };
        let files: Vec<_> = files.iter().map(|(file, bytes)| (*file, &bytes[..])).collect();
        self.world.record(Some(id.into()), EventKind::Step, "starts");
        self.watchers.notice(id, Event::Booting);
        let protocol = self.protocol;
        match self.with_io(id, |node, io| protocol.boot(io, &files).map(|started| *node = Some(started))) {
            Err(cause) if has_rot => {
                self.tell_stage(format_args!("{id} refuses its files ({cause}), and they are mended"));
                return self.boot(id);
            }
            Err(cause) => self.world.findings.violate(RECOVERABILITY, format_args!("{id} refuses to start: {cause}")),
            Ok(()) => {}
        }
        self.step(id, |_, io| io.announce(moment::START));
        self.world.connect(id);
    }

    /// A step that the node asked for. One that always asks for the next at once would use up the run's events.
    fn own_step(&mut self, id: NodeId, text: &str, act: impl FnOnce(&mut P::Node, &mut Io<P>)) {
        self.local_step(id, text, act);
        if self.world.hosts[id.index()].process.runs_at(self.world.now) >= SPIN {
            let detail = format_args!("{id} spins: {SPIN} times in a row, it asks to run again at once");
            self.world.findings.violate(PROGRESS, detail);
            self.is_stuck = true;
        }
    }

    fn local_step(&mut self, id: NodeId, text: &str, act: impl FnOnce(&mut P::Node, &mut Io<P>)) {
        self.world.record(Some(id.into()), EventKind::Step, text);
        self.step(id, act);
    }

    /// Also runs any background work that has no lag.
    fn step(&mut self, id: NodeId, act: impl FnOnce(&mut P::Node, &mut Io<P>)) {
        self.observed(id, act);
        for round in 0..=WORK_AT_ONCE {
            let (now, host) = (self.world.now, &mut self.world.hosts[id.index()]);
            if !host.process.has_work || host.process.is_work_queued {
                break;
            }
            if round == WORK_AT_ONCE || now < host.work_stalled_until {
                host.process.is_work_queued = true;
                self.world.schedule(now + 1, id, Input::Work);
            } else {
                host.process.has_work = false;
                self.observed(id, |node, io| node.work(io));
            }
        }
        self.world.queue_alarm(id);
        if self.world.trace.is_some() {
            self.describe(id);
        }
    }

    fn observed(&mut self, id: NodeId, act: impl FnOnce(&mut P::Node, &mut Io<P>)) {
        let clock = self.with_io(id, |node, io| {
            act(node.as_mut()?, io);
            Some(io.now())
        });
        if let Some((node, clock)) = self.nodes[id.index()].as_ref().zip(clock) {
            self.watchers.oracle.notice(id, Event::Stepped { clock, now: self.world.now });
            self.watchers.oracle.observe(id, node, &mut self.world.findings);
            self.watchers.observer.observe(id, node, &mut self.world.moments);
        }
    }

    /// Shows the oracle each node that is up, and the system each that is idle too.
    pub(in crate::kernel) fn finish(&mut self) {
        for (id, node) in self.settings().all_nodes().iter().zip(&self.nodes) {
            let Some(node) = node else { continue };
            let (host, findings) = (&self.world.hosts[id.index()], &mut self.world.findings);
            (findings.now, findings.node) = (self.world.now, Some(id));
            self.watchers.oracle.finish(id, node, findings);
            if host.process.is_idle() {
                self.protocol.inspect(node, &host.disk.names(), findings);
            }
        }
    }

    /// Adds the node's alarm and any new state to its latest event in the trace.
    fn describe(&mut self, id: NodeId) {
        let Some(event) = self.world.trace.as_mut().and_then(|trace| trace.latest(id.into())) else { return };
        let alarm = self.world.hosts[id.index()].process.alarm;
        event.effects.extend((alarm != UNSET).then(|| format!("is to be woken at {alarm}")));
        let state = self.nodes[id.index()].as_ref().map_or_else(|| DOWN.to_owned(), Node::describe);
        if state != self.described[id.index()] {
            self.described[id.index()].clone_from(&state);
            event.state = Some(state);
        }
    }
}
