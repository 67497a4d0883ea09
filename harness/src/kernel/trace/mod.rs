//! The record of a run, for people to read. It is plain data, and recording changes nothing in the run.

mod events;
mod kinds;
mod page;
mod window;

pub use self::events::{DOWN, Event, EventKind, Failure, Ground, Span, SpanKind, Trace};
