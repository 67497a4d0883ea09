//! The connections to the other nodes. Raft repeats what is lost, so a message that cannot leave soon is dropped.

use std::net::TcpStream;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use kvraft::NodeId;
use kvraft::raft::Message;

use crate::address::Address;
use crate::wire::{self, Frame};

const QUEUED_MESSAGES: usize = 256;
const TIME_LIMIT: Duration = Duration::from_millis(500);
/// An idle connection is closed here before the other end would, since the next message on it would be lost.
const IDLE_LIMIT: Duration = Duration::from_secs(5);

pub struct Peers {
    own: NodeId,
    /// By the ids of the nodes.
    pub addresses: Vec<Address>,
    queues: Vec<SyncSender<Frame>>,
}

impl Peers {
    pub fn new(own: NodeId, addresses: Vec<Address>) -> Self {
        let start = |address: &Address| {
            let ((queue, frames), address) = (sync_channel(QUEUED_MESSAGES), address.clone());
            thread::spawn(move || deliver(&address, &frames));
            queue
        };
        Self { own, queues: addresses.iter().map(start).collect(), addresses }
    }

    pub fn address(&self, node: NodeId) -> Option<&Address> {
        self.addresses.get(usize::from(node.0))
    }

    pub fn send(&self, to: NodeId, message: Message) {
        if let Some(queue) = self.queues.get(usize::from(to.0)) {
            let _ = queue.try_send(Frame::Raft { from: self.own, to, message });
        }
    }
}

fn deliver(address: &Address, frames: &Receiver<Frame>) {
    let mut connection: Option<TcpStream> = None;
    loop {
        match frames.recv_timeout(IDLE_LIMIT) {
            Ok(frame) => {
                connection = connection.or_else(|| address.connect(TIME_LIMIT).ok());
                match &mut connection {
                    Some(stream) => {
                        if wire::send(stream, &frame).is_err() {
                            connection = None;
                        }
                    }
                    // What has queued up meanwhile is stale.
                    None => frames.try_iter().for_each(drop),
                }
            }
            Err(RecvTimeoutError::Timeout) => connection = None,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}
