//! A project at one moment.

use std::fs::File;

use super::progress::{Phase, Progress};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::language::{self, Language};
use crate::patch::Sources;
use crate::worktree::{Cache, Snapshot};

/// The user's files as a command found them, with the cache locked against other commands.
pub(super) struct Project<'a> {
    pub config: &'a Config,
    pub sources: &'a Sources,
    pub cache: Cache,
    pub snapshot: Snapshot,
    pub language: &'static dyn Language,
    pub progress: Progress,
    pub lock: File,
}

impl<'a> Project<'a> {
    pub fn open(config: &'a Config, sources: &'a Sources) -> Result<Self> {
        let cache = Cache::of(config)?;
        let lock = cache.lock()?;
        let progress = Progress::new();
        let snapshot = progress.timed(Phase::Copy, || Snapshot::take(&cache, config, sources))?;
        if !snapshot.holds(&snapshot.dir) || !snapshot.dir.is_dir() {
            let dir = snapshot.dir.display();
            return Err(Error::usage(format_args!("`dir` in [harness] names {dir}, which is no folder")));
        }
        let language = language::of_project(&config.harness, &snapshot.paths().collect::<Vec<_>>());
        Ok(Self { config, sources, cache, snapshot, language, progress, lock })
    }
}
