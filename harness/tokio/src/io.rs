//! The network and the disk, as a node's tasks see them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use harness::kernel::{Address, Io, Moment, NodeId, Order, Property, Protocol, Settings};
use tokio::sync::{mpsc, oneshot};

use crate::calls::{CallId, Calls};
use crate::files::Files;

/// Something that a node is told, other than a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The workload's operator gives an order.
    Order(Order),
    /// With [`Links::Connections`](harness::Links::Connections): a new connection to this peer is open.
    Connected(NodeId),
    /// The connection to this peer broke.
    Disconnected(NodeId),
}

/// The network and the disk of one node. It is the [`Io`] of async code: any task may keep a clone.
pub struct AsyncIo<P: Protocol>(Arc<Shared<P>>);

struct Shared<P: Protocol> {
    id: NodeId,
    settings: Settings,
    messages: Queue<(Address, P::Message)>,
    notices: Queue<Notice>,
    state: Mutex<State<P>>,
}

type Effect<P> = Box<dyn FnOnce(&mut Io<P>) + Send>;

struct State<P: Protocol> {
    /// What the tasks have asked for in the step in hand.
    effects: Vec<Effect<P>>,
    files: Files<P::File>,
    calls: Calls<P::Message>,
    next_ticket: u64,
    syncs: BTreeMap<u64, oneshot::Sender<()>>,
    deferred: Vec<oneshot::Sender<()>>,
}

impl<P: Protocol<Message: Send, File: Send>> AsyncIo<P> {
    /// This node.
    pub fn id(&self) -> NodeId {
        self.0.id
    }

    /// The conditions of the run, as they were when this process started.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Sends a message. [`Links`](harness::Links) says what may become of it.
    pub fn send(&self, to: impl Into<Address>, message: P::Message) {
        let to = to.into();
        self.ask(move |io| io.send(to, message));
    }

    /// Waits for the next message that is no [reply](crate::Service::reply_to). None is lost if this is cancelled.
    pub async fn receive(&self) -> (Address, P::Message) {
        self.0.messages.pop().await
    }

    /// Sends `peer` the message that `request` makes, once, and waits for the [reply](crate::Service::reply_to).
    ///
    /// # Errors
    /// If no reply comes within `timeout`, or the connection breaks. The peer may have got the request all the same.
    pub async fn call(
        &self,
        peer: NodeId,
        timeout: Duration,
        request: impl FnOnce(CallId) -> P::Message,
    ) -> io::Result<P::Message> {
        let (id, reply) = self.state().calls.begin(peer);
        self.send(peer, request(id));
        tokio::time::timeout(timeout, reply).await?.map_err(|_| ErrorKind::ConnectionReset.into())
    }

    /// Waits for the next notice. None is lost if this is cancelled.
    pub async fn notice(&self) -> Notice {
        self.0.notices.pop().await
    }

    /// Waits until background work may run: at once, or after a while that faults can stretch.
    pub async fn defer(&self) {
        let (done, wait) = oneshot::channel();
        self.state().deferred.push(done);
        self.ask(|io| io.defer());
        let _ = wait.await;
    }

    /// Counts one of the system's moments, at which a fault may now strike.
    pub fn announce(&self, moment: Moment) {
        self.ask(move |io| io.announce(moment));
    }

    /// Reports that one of the system's properties is broken. The node runs on.
    pub fn violate(&self, property: Property, detail: impl Display) {
        let detail = detail.to_string();
        self.ask(move |io| io.violate(property, detail));
    }

    /// The names of the node's files.
    pub fn files(&self) -> Vec<P::File> {
        self.state().files.names()
    }

    /// What the file holds, if it is there. That includes what is not durable.
    pub fn read(&self, file: P::File) -> Option<Vec<u8>> {
        self.state().files.read(file).map(<[u8]>::to_vec)
    }

    /// Writes into a file, which is created if need be.
    pub fn write(&self, file: P::File, offset: usize, bytes: Vec<u8>) {
        self.state().files.write(file, offset, &bytes);
        self.ask(move |io| io.write(file, offset, bytes));
    }

    /// Sets the length of a file, which is created if need be.
    pub fn set_length(&self, file: P::File, length: usize) {
        self.state().files.open(file).resize(length, 0);
        self.ask(move |io| io.set_length(file, length));
    }

    /// Renames a file, over any other of that name.
    pub fn rename(&self, from: P::File, to: P::File) {
        self.state().files.rename(from, to);
        self.ask(move |io| io.rename(from, to));
    }

    /// Removes a file, if it is there.
    pub fn remove(&self, file: P::File) {
        self.state().files.remove(file);
        self.ask(move |io| io.remove(file));
    }

    /// Begins at once to make the bytes written to a file so far durable, but not its name. The future ends when that
    /// is done. Syncs may finish in any order.
    pub fn sync(&self, file: P::File) -> impl Future<Output = ()> + Send + use<P> {
        self.state().files.open(file);
        self.begin_sync(Some(file))
    }

    /// Like [`Self::sync`], for the files created, renamed and removed so far.
    pub fn sync_folder(&self) -> impl Future<Output = ()> + Send + use<P> {
        self.begin_sync(None)
    }

    fn begin_sync(&self, file: Option<P::File>) -> impl Future<Output = ()> + Send + use<P> {
        let (done, wait) = oneshot::channel();
        let mut state = self.state();
        let ticket = state.next_ticket;
        state.next_ticket += 1;
        state.syncs.insert(ticket, done);
        state.effects.push(Box::new(move |io| match file {
            Some(file) => io.sync(file, ticket),
            None => io.sync_folder(ticket),
        }));
        async { wait.await.unwrap_or_default() }
    }

    fn ask(&self, effect: impl FnOnce(&mut Io<P>) + Send + 'static) {
        self.state().effects.push(Box::new(effect));
    }
}

/// The simulator's side.
impl<P: Protocol> AsyncIo<P> {
    pub(crate) fn new(io: &mut Io<P>, files: &[(P::File, &[u8])]) -> Self {
        let state = State {
            effects: Vec::new(),
            files: Files::new(files),
            calls: Calls::new(io.random().bits()),
            next_ticket: 0,
            syncs: BTreeMap::new(),
            deferred: Vec::new(),
        };
        Self(Arc::new(Shared {
            id: io.id(),
            settings: io.settings().clone(),
            messages: Queue::new(),
            notices: Queue::new(),
            state: Mutex::new(state),
        }))
    }

    pub(crate) fn deliver(&self, from: Address, message: P::Message, reply_to: Option<CallId>) {
        match reply_to {
            Some(id) => self.state().calls.finish(id, message),
            None => self.0.messages.push((from, message)),
        }
    }

    pub(crate) fn notify(&self, notice: Notice) {
        if let Notice::Disconnected(peer) = notice {
            self.state().calls.disconnect(peer);
        }
        self.0.notices.push(notice);
    }

    pub(crate) fn finish_sync(&self, ticket: u64) {
        if let Some(done) = self.state().syncs.remove(&ticket) {
            let _ = done.send(());
        }
    }

    pub(crate) fn begin_work(&self) {
        for done in self.state().deferred.drain(..) {
            let _ = done.send(());
        }
    }

    /// Hands the simulator what the tasks have asked for.
    pub(crate) fn flush(&self, io: &mut Io<P>) {
        self.state().effects.drain(..).for_each(|effect| effect(io));
    }

    fn state(&self) -> MutexGuard<'_, State<P>> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<P: Protocol> Clone for AsyncIo<P> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// A channel that any task may read.
struct Queue<T> {
    sender: mpsc::UnboundedSender<T>,
    receiver: tokio::sync::Mutex<mpsc::UnboundedReceiver<T>>,
}

impl<T> Queue<T> {
    fn new() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: receiver.into() }
    }

    fn push(&self, item: T) {
        let _ = self.sender.send(item);
    }

    async fn pop(&self) -> T {
        self.receiver.lock().await.recv().await.expect("the queue holds a sender")
    }
}
