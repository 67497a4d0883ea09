//! Carrying out what a node asked for.

use super::state::Cluster;
use crate::kernel::address::{Address, NodeId};
use crate::kernel::counts::Counter;
use crate::kernel::event::Event;
use crate::kernel::fingerprint::fingerprint;
use crate::kernel::moment;
use crate::kernel::oracle::Oracle;
use crate::kernel::protocol::{Effect, Io, Protocol};
use crate::kernel::time::TIMEOUT;
use crate::kernel::world::Input;

impl<P: Protocol, O: Oracle<P>> Cluster<'_, P, O> {
    /// Lets `act` use the node's [`Io`], and then carries out what it asked for.
    pub(super) fn with_io<T>(&mut self, id: NodeId, act: impl FnOnce(&mut Option<P::Node>, &mut Io<P>) -> T) -> T {
        let world = &mut self.world;
        (world.findings.now, world.findings.node) = (world.now, Some(id));
        let host = &mut world.hosts[id.index()];
        let mut io = Io {
            id,
            now: host.clock.read(world.now),
            settings: &world.settings,
            alarm: &mut host.process.alarm,
            random: &mut host.entropy,
            findings: &mut world.findings,
            effects: &mut self.effects,
        };
        let result = act(&mut self.nodes[id.index()], &mut io);
        while let Some(effect) = self.effects.pop_front() {
            self.carry_out(id, effect);
        }
        result
    }

    fn carry_out(&mut self, id: NodeId, effect: Effect<P::Message, P::File>) {
        let world = &mut self.world;
        let host = &mut world.hosts[id.index()];
        match effect {
            Effect::Send(to, message) => self.post(id, to, message),
            Effect::Defer => {
                let lag = world.settings.hosts.work_lag;
                if !std::mem::replace(&mut host.process.has_work, true) && lag > 0 {
                    host.process.is_work_queued = true;
                    let at = world.now + host.random.between(1, lag);
                    world.schedule(at, id, Input::Work);
                }
            }
            Effect::Announce(moment) => world.moments.announce(moment, id),
            Effect::Accept(order) => {
                self.acceptor = Some(id);
                self.watchers.notice(id, Event::Accepted(order));
            }
            Effect::Write { file, offset, bytes } => {
                let length = bytes.len();
                world.digest = fingerprint(&(world.digest, offset, length));
                world.note_effect(id.into(), || format!("writes {length} bytes (hash {:x})", fingerprint(&bytes)));
                world.hosts[id.index()].disk.write(file, offset, bytes);
                self.watchers.notice(id, Event::Wrote(file));
            }
            Effect::SetLength(file, length) => host.disk.set_length(file, length),
            Effect::Rename { from, to } => host.disk.rename(from, to),
            Effect::Remove(file) => host.disk.remove(file),
            Effect::Sync { file, ticket } => {
                let flush = match file {
                    Some(file) => host.disk.begin_sync(file),
                    None => host.disk.begin_folder_sync(),
                };
                host.process.syncs += 1;
                let (now, hosts, random) = (world.now, world.settings.hosts, &mut host.disk.random);
                let synced = Input::Synced { flush, file, ticket, begun_at: now };
                if hosts.slow_syncs > 0 && random.chance(hosts.slow_syncs) {
                    let at = now + random.spread(TIMEOUT / 4, 4 * TIMEOUT);
                    world.counters.add(Counter::SlowSync);
                    world.postpone(at, id, synced);
                } else {
                    let at = now + random.within(hosts.fsync);
                    world.schedule(at, id, synced);
                }
                world.moments.announce(moment::SYNC, id);
                self.watchers.notice(id, Event::Syncing { file, ticket });
            }
        }
    }

    fn post(&mut self, id: NodeId, to: Address, message: Box<P::Message>) {
        if !self.world.has(to) {
            return;
        }
        if let Address::Client(_) = to {
            self.world.moments.announce(moment::REPLY, id);
        }
        self.watchers.notice(id, Event::Sent { to, message: &message });
        self.send(id.into(), to, message);
    }
}
