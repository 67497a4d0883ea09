//! Lets trials share a copy for as long as they only read it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use crate::error::Result;
use crate::language::Id;
use crate::worktree::Checkpoint;

/// A copy in which trials run.
pub(super) struct SharedCopy {
    checkpoint: RwLock<Checkpoint>,
    /// The mutants, or the baseline, with each test under which it was seen to write to the copy.
    writers: Mutex<HashSet<(Id, usize)>>,
    first_written: OnceLock<PathBuf>,
}

impl SharedCopy {
    pub fn new(checkpoint: Checkpoint) -> Self {
        Self { checkpoint: RwLock::new(checkpoint), writers: Mutex::default(), first_written: OnceLock::new() }
    }

    /// Frees the copy for the next build, and names a file that trials wrote to it, if they did.
    pub fn release(self) -> Result<Option<PathBuf>> {
        self.checkpoint.into_inner().unwrap_or_else(PoisonError::into_inner).release()?;
        Ok(self.first_written.into_inner())
    }

    /// A run counts only if no trial wrote to the copy meanwhile.
    pub fn sharing<T>(&self, active: Id, tests: &[usize], work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        let is_writer = |&test: &usize| {
            let writers = self.writers.lock().unwrap_or_else(PoisonError::into_inner);
            writers.contains(&(active, test)) || writers.contains(&(Id::BASELINE, test))
        };
        let checkpoint = self.checkpoint.read().unwrap_or_else(PoisonError::into_inner);
        if tests.iter().any(is_writer) || !checkpoint.is_intact() {
            return Ok(None);
        }
        work().map(|done| checkpoint.is_intact().then_some(done))
    }

    /// Runs `tests` with the copy to themselves, and undoes what they wrote.
    pub fn exclusively<T>(&self, active: Id, tests: &[usize], work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut checkpoint = self.checkpoint.write().unwrap_or_else(PoisonError::into_inner);
        checkpoint.restore()?;
        let done = work()?;
        if !checkpoint.is_intact() {
            let mut writers = self.writers.lock().unwrap_or_else(PoisonError::into_inner);
            writers.extend(tests.iter().map(|&test| (active, test)));
            self.first_written
                .get_or_init(|| checkpoint.changes().into_iter().next().unwrap_or("a temporary file".into()));
            checkpoint.restore()?;
        }
        Ok(done)
    }
}
