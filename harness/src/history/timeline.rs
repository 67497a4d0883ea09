//! One key's operations, reduced to what the search needs.

use rustc_hash::FxHashMap;

use super::values::{State, Values};
use super::{Call, Moment, OpId, Operation, Outcome, Value};

/// What an operation, with the answer it got, does to the key or says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Effect<'a> {
    /// The key held this: a read.
    Is(State),
    /// The key did not hold this: a cas that did not swap.
    IsNot(State),
    /// An answer that the call cannot give.
    Impossible,
    Write(State),
    Append(&'a str),
    Swap {
        expected: State,
        new: State,
    },
}

impl Effect<'_> {
    /// Whether it only looks at the key, and finds `state` to be what it saw.
    pub fn confirms(self, state: State) -> bool {
        match self {
            Self::Is(seen) => state == seen,
            Self::IsNot(seen) => state != seen,
            _ => false,
        }
    }

    /// Whether it changes the key.
    pub fn changes(self) -> bool {
        self.is_blind() || matches!(self, Self::Swap { .. })
    }

    /// Whether it succeeds in any state.
    pub fn is_blind(self) -> bool {
        matches!(self, Self::Write(_) | Self::Append(_))
    }
}

/// The call or the answer of an operation whose outcome is known.
#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub operation: OpId,
    pub is_answer: bool,
    /// A number that no other operation has while this one is in flight.
    pub slot: usize,
    pub effect: Effect<'a>,
}

/// A call whose outcome is unknown: the search may guess that it took effect.
pub(super) struct Unknown<'a> {
    /// How many events precede the call.
    pub since: usize,
    pub effect: Effect<'a>,
    /// The previous unknown call with the same effect. Either would do, so the earlier is always used first.
    pub twin: Option<usize>,
}

pub(super) struct Timeline<'a> {
    pub values: Values<'a>,
    pub events: Vec<Event<'a>>,
    pub unknowns: Vec<Unknown<'a>>,
    /// The most operations in flight at once.
    pub width: usize,
    /// How many events precede the answer of the last cas that did not swap. After it, only seen values are of use.
    pub last_mismatch: Option<usize>,
}

impl<'a> Timeline<'a> {
    pub fn new(operations: &'a [Operation], moments: &[Moment]) -> Self {
        let called = moments.iter().filter_map(|moment| match moment {
            Moment::Invoked(id) => Some(&operations[id.index()]),
            Moment::Completed(_) => None,
        });
        let mut timeline = Self {
            values: values_of(called),
            events: Vec::with_capacity(moments.len()),
            unknowns: Vec::new(),
            width: 0,
            last_mismatch: None,
        };
        let mut in_flight: Vec<Event> = Vec::new();
        let mut free_slots = Vec::new();
        for &moment in moments {
            match moment {
                Moment::Invoked(id) => {
                    let operation = &operations[id.index()];
                    let Some(effect) = timeline.effect_of(operation) else { continue };
                    if operation.outcome == Outcome::Unknown {
                        timeline.unknowns.push(Unknown { since: timeline.events.len(), effect, twin: None });
                        continue;
                    }
                    let slot = free_slots.pop().unwrap_or(in_flight.len());
                    let call = Event { operation: id, is_answer: false, slot, effect };
                    in_flight.push(call);
                    timeline.events.push(call);
                    timeline.width = timeline.width.max(in_flight.len());
                    if timeline.width > super::search::MAX_WIDTH {
                        break;
                    }
                }
                Moment::Completed(id) => {
                    let Some(place) = in_flight.iter().position(|call| call.operation == id) else { continue };
                    let call = in_flight.swap_remove(place);
                    free_slots.push(call.slot);
                    if matches!(call.effect, Effect::IsNot(_)) {
                        timeline.last_mismatch = Some(timeline.events.len());
                    }
                    timeline.events.push(Event { is_answer: true, ..call });
                }
            }
        }
        timeline.pair_twins();
        timeline
    }

    /// The state that `effect` makes of `state`, if it is a change and can happen there.
    pub fn apply(&self, effect: Effect, state: State) -> Option<State> {
        match effect {
            Effect::Write(new) => Some(new),
            Effect::Append(suffix) => Some(self.values.append(state, suffix)),
            Effect::Swap { expected, new } => (state == expected).then_some(new),
            Effect::Is(_) | Effect::IsNot(_) | Effect::Impossible => None,
        }
    }

    /// None for an operation that neither tells nor changes anything.
    fn effect_of(&self, operation: &'a Operation) -> Option<Effect<'a>> {
        let state = |value| self.values.state(value);
        Some(match (&operation.call, &operation.outcome) {
            (_, Outcome::Failed) | (Call::Read, Outcome::Unknown) => return None,
            (Call::Read, Outcome::Read(value)) => Effect::Is(state(value)),
            (Call::Write(value), Outcome::Done | Outcome::Unknown) => Effect::Write(state(value)),
            (Call::Append(suffix), Outcome::Unknown) if !self.values.may_be_seen(suffix) => {
                Effect::Write(State::UNSEEN)
            }
            (Call::Append(suffix), Outcome::Done | Outcome::Unknown) => Effect::Append(suffix),
            (Call::Cas { expected, .. }, Outcome::Swapped(false)) => Effect::IsNot(state(expected)),
            (Call::Cas { expected, new }, Outcome::Swapped(true)) if expected == new => Effect::Is(state(expected)),
            (Call::Cas { expected, new }, Outcome::Swapped(true) | Outcome::Unknown) => {
                Effect::Swap { expected: state(expected), new: state(new) }
            }
            _ => Effect::Impossible,
        })
    }

    /// Drops the unknown calls that can explain nothing, and links the equal ones among the rest.
    fn pair_twins(&mut self) {
        self.unknowns.retain(|unknown| match unknown.effect {
            Effect::Write(State::UNSEEN) | Effect::Swap { new: State::UNSEEN, .. } => {
                Some(unknown.since) <= self.last_mismatch
            }
            _ => true,
        });
        let mut latest = FxHashMap::default();
        for (index, unknown) in self.unknowns.iter_mut().enumerate() {
            unknown.twin = latest.insert(unknown.effect, index);
        }
    }
}

fn values_of<'a>(operations: impl Iterator<Item = &'a Operation>) -> Values<'a> {
    let mut compared = Vec::new();
    let mut written_scalars = Vec::new();
    let mut appends = false;
    for operation in operations.filter(|operation| operation.outcome != Outcome::Failed) {
        if let (Call::Cas { expected: value, .. }, _) | (_, Outcome::Read(value)) =
            (&operation.call, &operation.outcome)
        {
            compared.push(value);
        }
        match &operation.call {
            Call::Append(_) => appends = true,
            Call::Write(new) | Call::Cas { new, .. } if matches!(new, Value::Bool(_) | Value::Number(_)) => {
                written_scalars.push(new);
            }
            _ => {}
        }
    }
    if appends {
        compared.append(&mut written_scalars);
    }
    Values::new(&compared, appends)
}
