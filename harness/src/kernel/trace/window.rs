//! The part of a long run that a page shows.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::events::Trace;
use crate::kernel::history::Unexplained;
use crate::kernel::time::Micros;

/// How many events and calls are shown before the first failure, and after it.
const EVENTS: (usize, usize) = (27_000, 3_000);
const OPERATIONS: (usize, usize) = (400, 100);

pub(super) struct Window {
    /// The places of the events to show.
    pub events: BTreeSet<usize>,
    pub start: Micros,
    pub end: Micros,
}

impl Window {
    /// Besides the events around the first failure, or before the end, it has those that the failures rest on, and
    /// those that gave each node the state that it starts in.
    pub fn of(trace: &Trace) -> Self {
        let at = trace.failures.first().map_or(trace.end, |failure| failure.at);
        let range = around(trace.events.partition_point(|event| event.at <= at), trace.events.len(), EVENTS);
        let changes = trace.events[..range.start].iter().enumerate().filter(|(_, event)| event.state.is_some());
        let states: HashMap<_, _> = changes.map(|(place, event)| (event.lane, place)).collect();
        let grounds = trace.failures.iter().flat_map(|failure| &failure.grounds).filter_map(|it| trace.place_of(it));
        Self {
            start: if range.start == 0 { 0 } else { trace.events[range.start].at },
            end: trace.events.get(range.end).map_or(trace.end, |event| event.at),
            events: range.chain(states.into_values()).chain(grounds).collect(),
        }
    }

    /// The places of the operations to show.
    pub fn operations(calls: &Unexplained) -> Range<usize> {
        around(calls.stuck, calls.operations.len(), OPERATIONS)
    }
}

/// As much of `0..length` as has room, with `place` in it.
fn around(place: usize, length: usize, (before, after): (usize, usize)) -> Range<usize> {
    let start = place.saturating_sub(before).min(length.saturating_sub(before + after));
    start..length.min(start + before + after)
}
