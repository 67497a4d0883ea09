//! What the runs in a shared build show of whether its switches and probes work.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::build::Builder;
use super::inclusion;
use super::task::Task;
use crate::language::Built;
use crate::mutation::SourcePath;
use crate::trial::Runner;
use crate::verdict::Reach;
use crate::weave::{Hits, Reason};
use crate::worktree::Reads;

pub(super) struct Signs<'s> {
    builder: &'s Builder<'s>,
    runner: &'s Runner<'s>,
    built: &'s Built,
    /// The copies of the woven files that tests have read as text.
    read: BTreeSet<PathBuf>,
    unswitched: Hits,
    pub never_loaded: BTreeSet<SourcePath>,
}

impl<'s> Signs<'s> {
    pub fn gather(builder: &'s Builder<'s>, runner: &'s Runner<'s>, built: &'s Built, reads: &mut Reads) -> Self {
        let (read, unswitched) = (reads.so_far().cloned().unwrap_or_default(), runner.unswitched());
        let never_loaded = inclusion::never_loaded(builder, built, &runner.weave);
        Self { builder, runner, built, read, unswitched, never_loaded }
    }

    /// Corrects what `task` was told by the weaver. Gives the reason, if it turns out to need a build of its own.
    pub fn inform(&self, task: &mut Task) -> Option<Reason> {
        let obstacle = self.obstacle(task);
        if obstacle == Some(Reason::RunsUnswitched) {
            task.facts.reach = Reach::Reached;
        } else if obstacle.is_some() || self.is_unheard(task) {
            task.facts.reach = Reach::Unknown;
        }
        if !task.facts.is_woven {
            return None;
        }
        task.facts.is_woven = obstacle.is_none();
        if task.facts.is_woven {
            task.tally.unread = self.doubt(task);
        }
        obstacle
    }

    /// Whether the conditions of the build leave out every file that it changes.
    pub fn is_compiled_out(&self, task: &Task) -> bool {
        let is_unused = |path| self.never_loaded.contains(path) && !self.builder.worktree.is_built(path);
        task.mutation.files.iter().all(|file| is_unused(&file.path)) && self.doubt(task).is_none()
    }

    /// Why the shared build would play the baseline for `task`, whatever the switch says.
    pub fn obstacle(&self, task: &Task) -> Option<Reason> {
        if self.unswitched.contains_key(&task.id) {
            return Some(Reason::RunsUnswitched);
        }
        let mut copies = task.mutation.files.iter().map(|file| self.builder.worktree.locate(&file.path));
        copies.any(|copy| self.read.contains(&copy)).then_some(Reason::IsReadAsText)
    }

    /// Whether some of its code was built, and may have run where its probes could not report.
    pub fn is_unheard(&self, task: &Task) -> bool {
        let mut paths = task.mutation.files.iter().map(|file| &file.path);
        paths.any(|path| self.never_loaded.contains(path) && self.builder.worktree.is_built(path))
    }

    /// Why its text may not have been in what ran.
    pub fn doubt(&self, task: &Task) -> Option<String> {
        let doubts = inclusion::doubts(self.builder, self.built, &self.runner.weave, task.mutation, &self.never_loaded);
        doubts.into_iter().next().map(|(_, reason)| reason)
    }
}
