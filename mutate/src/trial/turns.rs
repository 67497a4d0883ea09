//! Lets trials run side by side, or one with no other.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

/// With whom a trial runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// With any others.
    Shared,
    /// With none. The caller holds [`Turns::exclusive`].
    Alone,
    /// With those that the caller starts, who holds [`Turns::exclusive`].
    Together,
}

/// Is shared by all the trials of one command, on any copy.
#[derive(Default)]
pub(crate) struct Turns {
    lock: RwLock<()>,
    started: AtomicU64,
    ended: AtomicU64,
}

impl Turns {
    /// Waits for the running trials to end, and keeps others from starting while the result lives.
    pub fn exclusive(&self) -> RwLockWriteGuard<'_, ()> {
        self.lock.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` in its turn, and tells whether any other was done at the same time.
    pub(super) fn take<T>(&self, turn: Turn, work: impl FnOnce() -> T) -> (T, bool) {
        let _shared = (turn == Turn::Shared).then(|| self.lock.read().unwrap_or_else(PoisonError::into_inner));
        let ended = self.ended.load(Ordering::SeqCst);
        self.started.fetch_add(1, Ordering::SeqCst);
        let done = work();
        let had_company = self.started.load(Ordering::SeqCst) > ended + 1;
        self.ended.fetch_add(1, Ordering::SeqCst);
        (done, had_company)
    }
}
