//! What a command needs in order to build and run.

use std::cell::Cell;
use std::fs::File;

use super::progress::Progress;
use crate::build::weave::Plan;
use crate::build::{Build, Builder};
use crate::config::Config;
use crate::error::Result;
use crate::mutation::Mutation;
use crate::patch::Sources;
use crate::process::Supervisor;
use crate::trial::{Bench, PanicSites};
use crate::worktree::{Home, Snapshot};

/// A project at one moment, locked against other commands.
pub(super) struct Project<'a> {
    pub(super) config: &'a Config,
    pub(super) sources: &'a Sources,
    pub(super) home: Home,
    pub(super) snapshot: Snapshot,
    lock: File,
}

impl<'a> Project<'a> {
    pub(super) fn open(config: &'a Config, sources: &'a Sources) -> Result<Self> {
        let home = Home::of(config)?;
        let lock = home.lock()?;
        let snapshot = Snapshot::take(&home, config, sources)?;
        Ok(Self { config, sources, home, snapshot, lock })
    }

    pub(super) fn supervisor(&self) -> Result<Supervisor> {
        Supervisor::new(&self.lock)
    }
}

/// Builds a project, and runs what it built.
pub(super) struct Workshop<'a> {
    project: &'a Project<'a>,
    supervisor: &'a Supervisor,
    pub(super) builder: Builder<'a>,
    pub(super) progress: Progress,
    has_warned_of_litter: Cell<bool>,
}

impl<'a> Workshop<'a> {
    /// `mutations` are all that it will build.
    pub(super) fn new(project: &'a Project<'a>, supervisor: &'a Supervisor, mutations: &[&Mutation]) -> Result<Self> {
        let Project { config, home, snapshot, .. } = project;
        let changes = mutations.iter().flat_map(|mutation| &mutation.files);
        let originals = changes.map(|change| (snapshot.locate(&change.path).to_owned(), change.original.clone()));
        let builder = Builder::new(config, home, snapshot, supervisor, originals.collect())?;
        let progress = Progress::new(mutations.len());
        Ok(Self { project, supervisor, builder, progress, has_warned_of_litter: Cell::new(false) })
    }

    /// Runs `trials` on the latest build. `isolated` is its mutant, if it has only one and that is not woven.
    pub(super) fn on_bench<T>(
        &self,
        build: &Build,
        isolated: Option<&Plan>,
        trials: impl FnOnce(&Bench) -> Result<T>,
    ) -> Result<T> {
        let Project { config, home, snapshot, sources, .. } = self.project;
        let sites = PanicSites::new(home, snapshot, sources, isolated);
        let bench = Bench::new(&config.harness, home, &self.builder.launcher, self.supervisor, build, sites)?;
        let found = trials(&bench)?;
        if let Some(file) = bench.close()?.filter(|_| !self.has_warned_of_litter.replace(true)) {
            self.progress.note(format_args!(
                "note: trials that write to the project ({file}) run one at a time; those that use $TMPDIR need not"
            ));
        }
        Ok(found)
    }
}
