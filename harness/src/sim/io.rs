//! A node's only way to the outside.

use super::disk::Flush;
use super::host::Host;
use super::mail::Parcel;
use super::world::{Local, World};
use crate::oracles::BuiltIn;
use crate::{Address, Micros, Moment, NodeId, Oracle, Random, Settings, System};

/// The clock, the network and the disk, as one node sees them. No call blocks.
pub struct Io<'a, S: System> {
    pub(super) id: NodeId,
    pub(super) world: &'a mut World<S>,
}

impl<S: System> Io<'_, S> {
    /// This node.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// The conditions of the run.
    pub fn settings(&self) -> &Settings {
        &self.world.settings
    }

    /// This node's monotonic clock. It may drift, and runs on while the process is paused.
    #[inline]
    pub fn now(&self) -> Micros {
        self.world.hosts[self.id.index()].clock.read(self.world.now)
    }

    /// This node's source of randomness.
    pub fn random(&mut self) -> &mut Random {
        &mut self.host().entropy
    }

    /// Sends a message, which may be lost, repeated, delayed or overtaken. One to an unknown address is lost.
    #[inline(always)]
    pub fn send(&mut self, to: impl Into<Address>, message: S::Message) {
        let parcel = self.world.mail.put(message);
        self.post(to.into(), parcel);
    }

    fn post(&mut self, to: Address, parcel: Parcel) {
        if !self.world.has(to) {
            return drop(self.world.mail.take(parcel));
        }
        if let Address::Client(_) = to {
            self.world.witness.announce_built_in(BuiltIn::Reply);
        }
        self.world.oracle.sent(self.id, to, self.world.mail.read(parcel));
        self.world.send(self.id.into(), to, parcel);
    }

    /// Asks for one call of [`Node::wake`](crate::Node::wake), at `time` by this node's clock or later. It takes the
    /// place of any earlier request.
    #[inline]
    pub fn wake_at(&mut self, time: Micros) {
        self.host().process.alarm = time;
    }

    /// Asks for one call of [`Node::work`](crate::Node::work), at once or after a while.
    #[inline]
    pub fn defer(&mut self) {
        let (now, lag) = (self.world.now, self.world.settings.hosts.work_lag);
        let host = self.host();
        if !std::mem::replace(&mut host.process.has_work, true) && lag > 0 {
            let at = now + host.random.between(1, lag);
            self.world.schedule(at, self.id, Local::Work);
        }
    }

    /// Counts a moment of [`System::MOMENTS`], at which a fault may now strike.
    #[inline]
    pub fn announce(&mut self, moment: Moment) {
        self.world.witness.announce(moment);
    }

    /// Writes into a file, which is created if need be.
    #[inline]
    pub fn write(&mut self, file: S::File, offset: usize, bytes: Vec<u8>) {
        std::hash::Hash::hash(&(offset, bytes.len()), &mut self.world.digest);
        self.host().disk.write(file, offset, bytes);
    }

    /// Sets the length of a file, which is created if need be.
    pub fn set_length(&mut self, file: S::File, length: usize) {
        self.host().disk.set_length(file, length);
    }

    /// Renames a file, over any other of that name.
    pub fn rename(&mut self, from: S::File, to: S::File) {
        self.host().disk.rename(from, to);
    }

    /// Removes a file, if it is there.
    pub fn remove(&mut self, file: S::File) {
        self.host().disk.remove(file);
    }

    /// Begins to make the bytes written to a file so far durable, but not its name.
    /// [`Node::synced`](crate::Node::synced) gets the ticket when that is done. Syncs may finish in any order.
    #[inline]
    pub fn sync(&mut self, file: S::File, ticket: u64) {
        let flush = self.host().disk.begin_sync(file);
        self.await_flush(flush, ticket);
    }

    /// Like [`Self::sync`], for the files created, renamed and removed so far.
    pub fn sync_folder(&mut self, ticket: u64) {
        let flush = self.host().disk.begin_folder_sync();
        self.await_flush(flush, ticket);
    }

    #[inline]
    fn await_flush(&mut self, flush: Flush, ticket: u64) {
        let (now, fsync) = (self.world.now, self.world.settings.hosts.fsync);
        let host = self.host();
        host.process.syncs += 1;
        let at = now + host.disk.random.within(fsync);
        self.world.schedule(at, self.id, Local::Synced { flush, ticket, begun_at: now });
        self.world.oracle.syncing(self.id, ticket);
        self.world.witness.announce_built_in(BuiltIn::Sync);
    }

    #[inline]
    fn host(&mut self) -> &mut Host<S::File> {
        &mut self.world.hosts[self.id.index()]
    }
}
