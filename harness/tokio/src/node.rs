//! Async code as a node of the simulator.

use std::fmt::Display;

use harness::kernel::{Address, Io, Micros, Node, NodeId, Order, Protocol, RECOVERABILITY};
use tokio::sync::oneshot;

use crate::calls::CallId;
use crate::io::{AsyncIo, Notice};
use crate::runtime::{self, Runtime};

/// What the function that starts a node returns: handles that keep its tasks alive, and that oracles can read.
pub trait Service<P: Protocol>: 'static {
    /// The node's state on one line, for traces. It begins with the role and any epoch, as in `primary t3 logged=7`.
    fn describe(&self) -> String;

    /// The [call](AsyncIo::call) to which `message` is the reply, if it is one.
    fn reply_to(_message: &P::Message) -> Option<CallId> {
        None
    }
}

/// A node of the protocol `P` that is made of tokio's tasks, and that is known from outside by the service `S`.
pub struct AsyncNode<P: Protocol, S> {
    io: AsyncIo<P>,
    /// It is taken only when the node is dropped.
    runtime: Option<Runtime>,
    start: oneshot::Receiver<Result<S, String>>,
    service: Option<S>,
}

impl<P: Protocol, S: Service<P>> AsyncNode<P, S> {
    /// Starts a node, for [`Protocol::boot`]. `start` spawns its tasks, and may wait for anything meanwhile.
    ///
    /// # Errors
    /// If `start` fails without having waited. A later error breaks `recoverability` all the same.
    pub fn boot<E: Display, F: Future<Output = Result<S, E>> + 'static>(
        io: &mut Io<P>,
        files: &[(P::File, &[u8])],
        start: impl FnOnce(AsyncIo<P>) -> F,
    ) -> Result<Self, String> {
        let (sender, receiver) = oneshot::channel();
        let runtime = Some(Runtime::new(io.id(), io.now(), io.random())?);
        let mut node = Self { io: AsyncIo::new(io, files), runtime, start: receiver, service: None };
        node.run(io, |io, _| {
            let starting = start(io.clone());
            tokio::task::spawn_local(async {
                let _ = sender.send(starting.await.map_err(|cause| format!("{cause:#}")));
            });
        });
        node.finish_start()?;
        Ok(node)
    }

    /// The service, once the function that starts it has returned.
    pub fn service(&self) -> Option<&S> {
        self.service.as_ref()
    }

    /// Calls `act` within the runtime, where it may spawn tasks, and then runs those. Does nothing while the service is
    /// still starting. This is for a workload that hands the node its input in some other way than by a message.
    pub fn prompt(&mut self, io: &mut Io<P>, act: impl FnOnce(&mut S)) {
        self.step(io, |_, service| {
            if let Some(service) = service {
                act(service);
            }
        });
    }

    fn feed(&mut self, io: &mut Io<P>, input: impl FnOnce(&AsyncIo<P>)) {
        self.step(io, |io, _| input(io));
    }

    /// The function that starts the node may return in any step.
    fn step(&mut self, io: &mut Io<P>, act: impl FnOnce(&AsyncIo<P>, Option<&mut S>)) {
        self.run(io, act);
        if let Err(cause) = self.finish_start() {
            let id = io.id();
            io.violate(RECOVERABILITY, format_args!("{id} refuses to start: {cause}"));
        }
    }

    fn run(&mut self, io: &mut Io<P>, act: impl FnOnce(&AsyncIo<P>, Option<&mut S>)) {
        let Some(runtime) = &mut self.runtime else { return };
        let next_timer = runtime.step(io.now(), || act(&self.io, self.service.as_mut()));
        self.io.flush(io);
        io.wake_at(next_timer.unwrap_or(Micros::MAX));
    }

    fn finish_start(&mut self) -> Result<(), String> {
        if let Ok(result) = self.start.try_recv() {
            self.service = Some(result?);
        }
        Ok(())
    }
}

impl<P: Protocol, S: Service<P>> Node<P> for AsyncNode<P, S> {
    fn receive(&mut self, io: &mut Io<P>, from: Address, message: P::Message) {
        let reply_to = S::reply_to(&message);
        self.feed(io, |io| io.deliver(from, message, reply_to));
    }

    fn wake(&mut self, io: &mut Io<P>) {
        self.feed(io, |_| {});
    }

    fn synced(&mut self, io: &mut Io<P>, ticket: u64) {
        self.feed(io, |io| io.finish_sync(ticket));
    }

    fn work(&mut self, io: &mut Io<P>) {
        self.feed(io, AsyncIo::begin_work);
    }

    fn connected(&mut self, io: &mut Io<P>, peer: NodeId) {
        self.feed(io, |io| io.notify(Notice::Connected(peer)));
    }

    fn disconnected(&mut self, io: &mut Io<P>, peer: NodeId) {
        self.feed(io, |io| io.notify(Notice::Disconnected(peer)));
    }

    fn obey(&mut self, io: &mut Io<P>, order: Order) {
        self.feed(io, |io| io.notify(Notice::Order(order)));
    }

    fn describe(&self) -> String {
        self.service.as_ref().map_or_else(|| "starting".to_owned(), S::describe)
    }

    fn enclose<T: Send>(seed: u64, play: impl FnOnce() -> T + Send) -> T {
        runtime::enclose(seed, play)
    }
}

impl<P: Protocol, S> Drop for AsyncNode<P, S> {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.stop(self.service.take());
        }
    }
}
