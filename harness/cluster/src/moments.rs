//! Things that happen on a node, at which faults can be aimed. Any thread may announce one.

use std::collections::HashSet;
use std::fmt;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use harness::NodeId;

use crate::sync::lock;

/// The longest that a node waits for the fault which is aimed at it. The nemesis may be waiting for that node.
const LONGEST_HOLD: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    Write,
    /// A write that spans several sectors.
    LongWrite,
    Sync,
    Rename,
    /// Its status names it as a new leader.
    Election,
    /// It prints the line that has this name in `[moments]`.
    Line(String),
}

impl Moment {
    /// Whether a node that is at work has it all the time.
    pub fn is_frequent(&self) -> bool {
        matches!(self, Self::Write | Self::LongWrite | Self::Sync | Self::Rename)
    }
}

/// What the node does, to follow its name in a sentence.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write => f.write_str("ends a write"),
            Self::LongWrite => f.write_str("ends a write of several sectors"),
            Self::Sync => f.write_str("begins a sync"),
            Self::Rename => f.write_str("ends a rename"),
            Self::Election => f.write_str("is elected"),
            Self::Line(name) => write!(f, "reaches `{name}`"),
        }
    }
}

/// A moment that was awaited. The thread that announced it stands still until this is dropped.
pub struct Sighting {
    pub moment: Moment,
    pub node: NodeId,
    _hold: Sender<()>,
}

#[derive(Clone)]
pub struct Moments {
    awaited: Arc<Mutex<HashSet<Moment>>>,
    sightings: Sender<Sighting>,
}

impl Moments {
    pub fn new() -> (Self, Receiver<Sighting>) {
        let (sightings, receiver) = channel();
        (Self { awaited: Arc::default(), sightings }, receiver)
    }

    /// Asks for one sighting of each of `moments`, and of no others.
    pub fn set_awaited(&self, moments: HashSet<Moment>) {
        *lock(&self.awaited) = moments;
    }

    pub fn announce(&self, moment: Moment, node: NodeId) {
        let is_awaited = lock(&self.awaited).remove(&moment);
        if is_awaited {
            let (_hold, release) = channel();
            let _ = self.sightings.send(Sighting { moment, node, _hold });
            let _ = release.recv_timeout(LONGEST_HOLD);
        }
    }
}
