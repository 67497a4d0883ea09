//! What happened in a run, and its notation as text.

use std::fmt;

use crate::kernel::address::{Address, NodeId, NodeSet};
use crate::kernel::history::Unexplained;
use crate::kernel::time::{Micros, Millis};

/// The state of a node that is not running.
pub const DOWN: &str = "down";

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Says which run this is, such as "seed 7, shrunk".
    pub title: String,
    pub nodes: u8,
    pub clients: u8,
    /// The role of the node in charge, if the system has one.
    pub chief: Option<&'static str>,
    /// In order of time.
    pub events: Vec<Event>,
    /// In order of their start.
    pub spans: Vec<Span>,
    /// Earliest first.
    pub failures: Vec<Failure>,
    /// The panic or the exit that ended the run.
    pub crash: Option<String>,
    /// The calls that have no linearization.
    pub unexplained: Option<Unexplained>,
    pub end: Micros,
}

/// A broken property.
#[derive(Clone, Debug)]
pub struct Failure {
    pub property: String,
    pub claim: String,
    pub detail: String,
    pub at: Micros,
    pub grounds: Vec<Ground>,
}

/// An event that a failure rests on.
#[derive(Clone, Debug)]
pub struct Ground {
    pub lane: Address,
    pub at: Micros,
    /// What the node or the client does there.
    pub deed: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub at: Micros,
    /// Where it happened, unless it concerns the whole run.
    pub lane: Option<Address>,
    pub kind: EventKind,
    pub text: String,
    /// The node's description after the event, if that changed. It begins with the role, and is `down` after a crash.
    pub state: Option<String>,
    /// What the node or client did in response. Only the check of determinism reads this.
    pub effects: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Delivered {
        from: Address,
        sent_at: Micros,
    },
    /// The network lost it, or its recipient was down.
    Lost {
        from: Address,
        sent_at: Micros,
    },
    /// A node's start, timer, finished sync, background work, order or news of a connection.
    Step,
    /// A client begins or ends a call.
    Call,
    /// One line of the story. Its spans show where and for how long.
    Fault,
    /// A stage of the ending begins.
    Stage,
    /// A line that a real process printed.
    Log,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub node: NodeId,
    pub kind: SpanKind,
    pub from: Micros,
    pub to: Micros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    Down,
    Paused,
    DiskStalled,
    WorkStalled,
    /// An fsync window.
    Sync,
    /// Its links with these nodes are cut, in one direction or both.
    Cut(NodeSet),
    /// Its messages to or from these nodes are slowed or held back.
    Delayed(NodeSet),
}

impl Trace {
    /// Ends the record at `end`, and adds a span for each time that a node was down.
    pub fn close(&mut self, end: Micros) {
        self.end = end;
        for node in NodeSet::first(self.nodes).iter() {
            let changes = self.events.iter().filter(|event| event.lane == Some(node.into()) && event.state.is_some());
            let next_times = changes.clone().skip(1).map(|event| event.at).chain([end]);
            let downs = changes.zip(next_times).filter(|(event, _)| event.state.as_deref() == Some(DOWN));
            self.spans.extend(downs.map(|(event, to)| Span { node, kind: SpanKind::Down, from: event.at, to }));
        }
        self.spans.iter_mut().for_each(|span| span.to = span.to.min(end));
        self.spans.sort_by_key(|span| span.from);
    }

    /// The event that `lane` is responding to.
    pub fn latest(&mut self, lane: Address) -> Option<&mut Event> {
        self.events.iter_mut().rfind(|event| event.lane == Some(lane) && !matches!(event.kind, EventKind::Lost { .. }))
    }

    /// The place of the event that `ground` means. Of several at that time, it is the last that changed the state.
    pub(super) fn place_of(&self, ground: &Ground) -> Option<usize> {
        let first = self.events.partition_point(|event| event.at < ground.at);
        let then = (first..).zip(&self.events[first..]).take_while(|(_, event)| event.at == ground.at);
        let own =
            then.filter(|(_, event)| event.lane == Some(ground.lane) && !matches!(event.kind, EventKind::Lost { .. }));
        own.max_by_key(|(_, event)| event.state.is_some()).map(|(place, _)| place)
    }

    /// The faults that struck, in order.
    pub fn story(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(|event| event.kind == EventKind::Fault)
    }
}

/// One event a line, with each violation after the event that showed it.
impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut violations = self.failures.iter().peekable();
        for event in self.events.iter().map(Some).chain([None]) {
            while let Some(violation) =
                violations.next_if(|violation| event.is_none_or(|event| violation.at < event.at))
            {
                writeln!(f, "{:>11}  !! {}: {}", Millis(violation.at), violation.property, violation.detail)?;
            }
            if let Some(event) = event {
                writeln!(f, "{:>11}  {event}", Millis(event.at))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, self.lane) {
            (EventKind::Delivered { from, .. }, Some(to)) => write!(f, "{from} -> {to} {}", self.text)?,
            (EventKind::Lost { from, .. }, Some(to)) => write!(f, "{from} -x {to} {}", self.text)?,
            (EventKind::Fault | EventKind::Stage, _) | (_, None) => write!(f, "** {}", self.text)?,
            (_, Some(lane)) => write!(f, "{lane} {}", self.text)?,
        }
        self.state.iter().try_for_each(|state| write!(f, " => {state}"))
    }
}
