//! Takes connections from clients and from other nodes, with a thread for each.

use std::io::{self, BufReader};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, channel};
use std::thread;
use std::time::Duration;

use crate::node::{ANSWER_LIMIT, Input};
use crate::wire::{self, Frame, Reply};

const MOST_CONNECTIONS: usize = 256;
/// A connection that is silent for so long is closed, since its other end may be gone.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

pub fn spawn(listener: TcpListener, inbox: SyncSender<Input>) {
    thread::spawn(move || {
        // Each connection holds a reference, so the count of those is theirs.
        let inbox = Arc::new(inbox);
        for stream in listener.incoming() {
            match stream {
                Ok(stream) if Arc::strong_count(&inbox) <= MOST_CONNECTIONS => {
                    let inbox = inbox.clone();
                    let _ = thread::Builder::new()
                        .spawn(move || converse(&stream, &inbox).inspect_err(|cause| complain(&stream, cause)));
                }
                Ok(_) => {}
                // There may be no file descriptor left.
                Err(_) => thread::sleep(Duration::from_millis(100)),
            }
        }
    });
}

fn converse(mut stream: &TcpStream, inbox: &SyncSender<Input>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(IDLE_LIMIT))?;
    stream.set_write_timeout(Some(IDLE_LIMIT))?;
    let mut frames = BufReader::new(stream);
    loop {
        match wire::receive(&mut frames)? {
            Frame::Raft { from, to, message } => _ = inbox.send(Input::Raft { from, to, message }),
            Frame::Ask(question) => {
                let (asker, reply) = channel();
                let _ = inbox.send(Input::Ask(question, asker));
                wire::send(&mut stream, &reply.recv_timeout(ANSWER_LIMIT).unwrap_or(Reply::Retry(None)))?;
            }
        }
    }
}

/// Connections that end or break are normal.
fn complain(stream: &TcpStream, cause: &io::Error) {
    if let (io::ErrorKind::InvalidData, Ok(address)) = (cause.kind(), stream.peer_addr()) {
        eprintln!("closing the connection from {address}: {cause}");
    }
}
