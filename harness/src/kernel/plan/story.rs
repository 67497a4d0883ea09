//! Stories: chains of faults, with the details left to the seed.

use std::ops::RangeInclusive;

use super::family::Family;
use super::fault::Target;
use super::technique::Technique;
use crate::kernel::moment::{Moment, Stake};
use crate::kernel::time::Micros;

/// The faults that suit one family of protocols.
#[derive(Clone, Debug, Default)]
pub struct Stories {
    /// They join the themes that every system has.
    pub themes: Vec<Theme>,
    /// What the workload can do, such as give an order. They count among "any fault".
    pub actions: Vec<Family>,
    /// In some seeds, one of these comes with every fault of some stories.
    pub companions: Vec<Step>,
}

/// Stories of one kind. Each seed has a main theme, since a long story needs a cluster that little else has upset.
#[derive(Clone, Debug)]
pub struct Theme {
    /// Its name for `--without`.
    pub technique: Technique,
    /// How often it is the main theme, compared with the others.
    pub weight: usize,
    /// How many seeds in a thousand have it beside their main theme.
    pub odds: u16,
    /// How many of its stories a run of the usual length has.
    pub count: RangeInclusive<u64>,
    /// In each, a step starts when the one before it strikes.
    pub stories: Vec<Vec<Step>>,
}

/// The moment that a step waits for.
#[derive(Clone, Copy, Debug)]
pub enum Cue {
    /// This one.
    Moment(Moment),
    /// One at which this is at stake.
    Stake(Stake),
    /// Any of the seed's favourite moments.
    Any,
}

/// A length of time.
#[derive(Clone, Copy, Debug)]
pub enum Span {
    /// From the first time to the second.
    Between(Micros, Micros),
    /// Up to so many round trips.
    Trips(u64),
    /// None, or within the sync or the round trip that is beginning.
    Moment,
    /// Mostly within a message's flight.
    Brief,
    /// A few timeouts, or for a restart, often within a message's flight.
    Usual,
}

/// One fault or action of a story. If it cannot be drawn for a run, nor can its story, unless the step is optional.
#[derive(Clone, Debug)]
#[must_use]
pub struct Step {
    pub(super) targets: Vec<Target>,
    pub(super) families: Vec<Family>,
    pub(super) cue: Option<Cue>,
    pub(super) is_own: bool,
    pub(super) lag: Span,
    pub(super) lasts: Span,
    pub(super) one_in: u64,
    pub(super) times: RangeInclusive<u64>,
}

impl Step {
    /// One of `families` strikes one of `targets`. With no family, it is any of the seed's. The numbers of nodes are
    /// parts to play: the seed casts them anew for each story.
    pub fn new(targets: impl Into<Vec<Target>>, families: impl Into<Vec<Family>>) -> Self {
        let (targets, families) = (targets.into(), families.into());
        Self {
            targets,
            families,
            cue: None,
            is_own: false,
            lag: Span::Trips(0),
            lasts: Span::Usual,
            one_in: 1,
            times: 1..=1,
        }
    }

    /// This step, striking just as any node has the moment.
    pub fn at(self, cue: Cue) -> Self {
        Self { cue: Some(cue), lag: Span::Moment, ..self }
    }

    /// This step, striking just as its target has the moment.
    pub fn at_own(self, cue: Cue) -> Self {
        Self { is_own: true, ..self.at(cue) }
    }

    /// This step, striking so long after its start or its moment.
    pub fn after(self, lag: Span) -> Self {
        Self { lag, ..self }
    }

    /// This step, with another length than the usual one.
    pub fn lasting(self, lasts: Span) -> Self {
        Self { lasts, ..self }
    }

    /// This step as an optional one, which comes once in `count` tellings.
    pub fn one_in(self, count: u64) -> Self {
        Self { one_in: count, ..self }
    }

    /// This step, so many times in a row.
    pub fn times(self, times: RangeInclusive<u64>) -> Self {
        Self { times, ..self }
    }
}
