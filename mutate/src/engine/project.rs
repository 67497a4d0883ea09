//! A project at one moment, and the means to run it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::progress::{Phase, Progress};
use crate::config::Config;
use crate::error::{Concerning, Error, Result};
use crate::files;
use crate::language::{self, Language};
use crate::patch::Sources;
use crate::process::Supervisor;
use crate::process::sandbox::Sandbox;
use crate::worktree::{Cache, ReadLog, Snapshot};

/// The user's files as a command found them, with the cache locked against other commands.
pub(crate) struct Project<'a> {
    pub config: &'a Config,
    pub sources: &'a Sources,
    pub cache: Cache,
    pub snapshot: Snapshot,
    pub read_log: ReadLog,
    pub language: &'static dyn Language,
    pub progress: Progress,
    pub supervisor: Supervisor,
    pub sandbox: Option<Sandbox>,
    _lock: File,
}

impl<'a> Project<'a> {
    /// Trials may write to the places in `outputs`, as to those that the config lists.
    pub fn open(config: &'a Config, sources: &'a Sources, outputs: &[PathBuf]) -> Result<Self> {
        let cache = Cache::of(config)?;
        let lock = cache.lock()?;
        let progress = Progress::new();
        let snapshot = progress.timed(Phase::Copy, || Snapshot::take(&cache, config, sources))?;
        if !snapshot.holds(&snapshot.dir) || !snapshot.dir.is_dir() {
            let dir = snapshot.dir.display();
            return Err(Error::usage(format_args!("`dir` in [harness] names {dir}, which is no folder")));
        }
        let language = language::of_project(&config.harness, &snapshot.paths().collect::<Vec<_>>());
        let supervisor = Supervisor::new(&lock)?;
        files::make_folder(&cache.traces())?;
        let mut writable = [outputs, &[cache.shared.clone(), cache.traces(), supervisor.scratch().to_owned()]].concat();
        // A tool that makes its cache on first use could not do so from within.
        let own_caches = language.caches(&config.harness, &snapshot.dir);
        writable.extend(own_caches.into_iter().filter(|folder| fs::create_dir_all(folder).is_ok()));
        writable.extend(language::caches(&config.harness).into_iter().chain(listed(config)?));
        let read_log = ReadLog::open(&cache);
        let mut project = Self {
            config,
            sources,
            cache,
            snapshot,
            read_log,
            language,
            progress,
            supervisor,
            sandbox: None,
            _lock: lock,
        };
        project.sandbox = project.sandbox(&writable);
        Ok(project)
    }

    fn sandbox(&self, writable: &[PathBuf]) -> Option<Sandbox> {
        // An account with no home of its own may have the root for one.
        let home = dirs::home_dir().filter(|home| home.parent().is_some());
        let sandbox = Sandbox::new(&Vec::from_iter(self.snapshot.tops().iter().cloned().chain(home)), writable);
        if sandbox.is_none() {
            self.progress.note(
                "warning: this system offers neither a mount namespace nor Landlock, so nothing keeps a mutant from \
                 changing your files",
            );
        }
        sandbox
    }
}

/// The config's `writable` places. One that is not there is made, as a folder.
fn listed(config: &Config) -> Result<Vec<PathBuf>> {
    let place = |entry: &String| {
        let in_home = Path::new(entry).strip_prefix("~").ok().zip(dirs::home_dir());
        let path = in_home.map_or_else(|| config.root.join(entry), |(rest, home)| home.join(rest));
        if !path.exists() {
            fs::create_dir_all(&path).cannot("create", &path)?;
        }
        Ok(path)
    };
    config.harness.writable.iter().map(place).collect()
}
