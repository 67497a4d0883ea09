//! What is settled before a mutant's first trial.

use std::time::Duration;

use super::seeds::SeedList;
use super::tally::Reach;
use crate::weave::Id;

/// So many crashes end an ordinary search.
pub(crate) const MOST_CRASHES: u64 = 100;

/// How all mutants of one search are judged.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub seeds: SeedList,
    /// The config's limit on a process.
    pub timeout: Option<Duration>,
    /// Whether every program runs whole, even where the mutant cannot change it.
    pub is_exhaustive: bool,
    /// Whether a seed ends at the first test that kills.
    pub fails_fast: bool,
    /// Whether the harness does not repeat, so that trials are compared with controls and not replayed.
    pub is_sampled: bool,
    /// Whether it is a survey of rough candidates, in which a crash is not worth a build.
    pub is_impatient: bool,
}

/// When the search of a mutant ends before its budget does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stop {
    pub kills: u64,
    /// From so many seeds on, one kill is enough.
    pub seeds: u64,
    pub crashes: u64,
    /// Processes that had to be stopped, each of which costs the whole time limit or memory cap.
    pub stops: u64,
}

impl Stop {
    /// `kills` is `None` for the whole budget. A mutant's own budget goes past the common `budget` only to find a kill.
    /// Sampled trials are slow, and their crashes have outnumbered the control's.
    pub fn new(kills: Option<u64>, budget: u64, is_impatient: bool, is_sampled: bool) -> Self {
        let crashes = match kills {
            _ if is_impatient => 5,
            None => u64::MAX,
            Some(_) if is_sampled => 8,
            Some(_) => MOST_CRASHES,
        };
        let seeds = if kills.is_some() { budget } else { u64::MAX };
        Self { kills: kills.unwrap_or(u64::MAX), seeds, crashes, stops: if is_impatient { 1 } else { 3 } }
    }
}

/// What is known of one mutant.
#[derive(Clone, Debug)]
pub(crate) struct Facts {
    pub id: Id,
    /// Its number of seeds; 0 if it is only to be built.
    pub budget: u64,
    pub stop: Stop,
    /// On so many of them the unmutated code must pass. The user has not asked for any beyond.
    pub promised: u64,
    /// The seed and the test that killed it before, which go first.
    pub hint: Option<u64>,
    pub killer: Option<String>,
    /// Whether it is behind a switch in the shared build, and so needs no build of its own.
    pub is_woven: bool,
    /// What to make of probes that stay silent.
    pub reach: Reach,
}
