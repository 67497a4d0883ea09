//! What every stage of one search is given.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::controls::ControlTotals;
use super::memory::Memory;
use super::options::Terms;
use super::progress::Progress;
use super::project::Project;
use crate::error::{Error, Result};
use crate::language::Id;
use crate::process::Supervisor;
use crate::trial::{Request, Turn, Turns};

/// Why a stage could not go on.
pub(super) enum Halt {
    Error(Error),
    /// Trials that run side by side may have changed each other's results, as this shows.
    Disturbed(String),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(super) type Step<T> = std::result::Result<T, Halt>;

/// The terms of a search, and the means to run it.
pub(super) struct Context<'a> {
    pub project: &'a Project<'a>,
    pub progress: &'a Progress,
    pub memory: &'a Memory<'a>,
    pub terms: Terms,
    pub supervisor: Supervisor,
    pub turns: Turns,
    pub controls: ControlTotals,
    /// Has a thread for each job.
    pub pool: ThreadPool,
    has_halted: AtomicBool,
}

impl<'a> Context<'a> {
    pub fn new(project: &'a Project<'a>, terms: Terms, memory: &'a Memory<'a>) -> Result<Self> {
        let pool = ThreadPoolBuilder::new().num_threads(terms.jobs).build();
        let pool = pool.map_err(|cause| Error::usage(format_args!("cannot start {} jobs: {cause}", terms.jobs)))?;
        let (supervisor, progress) = (Supervisor::new(&project.lock)?, &project.progress);
        Ok(Self {
            project,
            progress,
            memory,
            terms,
            supervisor,
            turns: Turns::default(),
            controls: ControlTotals::default(),
            pool,
            has_halted: false.into(),
        })
    }

    /// The same, with one job.
    pub fn serial(self) -> Result<Self> {
        let Self { project, terms, memory, supervisor, .. } = self;
        drop(supervisor);
        Self::new(project, Terms { jobs: 1, ..terms }, memory)
    }

    /// A trial of `active` among others.
    pub fn request(&self, active: Id, limit: Duration) -> Request<'static> {
        static NEVER: AtomicBool = AtomicBool::new(false);
        let most_stops = self.terms.stop.stops;
        Request {
            active,
            limit,
            startup: limit,
            turn: Turn::Shared,
            wants_origins: true,
            wants_events: false,
            most_stops,
            cancel: &NEVER,
        }
    }

    /// Passes on the end of work that ran beside other work, and has that stop if this could not go on.
    pub fn share<T>(&self, step: Step<T>) -> Step<T> {
        step.inspect_err(|_| self.has_halted.store(true, Ordering::Relaxed))
    }

    pub fn has_halted(&self) -> bool {
        self.has_halted.load(Ordering::Relaxed)
    }
}
