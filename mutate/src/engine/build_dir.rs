//! A copy of the project with the build that it holds, and the work that is done there.

use std::collections::BTreeSet;
use std::thread;

use super::build::Builder;
use super::inclusion;
use crate::error::Result;
use crate::language::{CompileError, Location, TestProgram};
use crate::mutation::{FileChange, Mutation, SourcePath};
use crate::trial::{Observed, Request, Runner};
use crate::verdict::Build;

/// How many runs of one process are started at once to see whether they collide.
const CROWD: usize = 3;

pub(crate) struct BuildDir<'a> {
    pub builder: Builder<'a>,
    /// `None` before the first build, and after one that failed.
    pub runner: Option<Runner<'a>>,
}

/// What a mutant's own build is measured against.
pub(crate) struct Shared {
    pub programs: Vec<TestProgram>,
    pub never_loaded: BTreeSet<SourcePath>,
}

impl<'a> BuildDir<'a> {
    pub fn new(builder: Builder<'a>) -> Self {
        Self { builder, runner: None }
    }

    pub fn build_unmutated(&mut self) -> Result<Build> {
        self.release()?;
        let build = self.builder.unmutated()?;
        self.runner = Some(self.builder.runner(build, None)?);
        Ok(Build::Control)
    }

    pub fn build_alone(&mut self, mutation: &'a Mutation, shared: &Shared) -> Result<Build> {
        self.release()?;
        let build = match self.builder.alone(mutation)? {
            Ok(build) => build,
            Err(failure) if self.is_to_blame(mutation, &failure.errors) => {
                return Ok(Build::Rejected { log: failure.log });
            }
            Err(failure) => return Ok(Build::Failed { names_errors: !failure.errors.is_empty(), log: failure.log }),
        };
        let doubts = inclusion::doubts(&self.builder, &build.built, &build.weave, mutation, &shared.never_loaded);
        let (files, reasons): (Vec<_>, Vec<_>) = doubts.into_iter().unzip();
        let runner = self.runner.insert(self.builder.runner(build, Some(mutation))?);
        runner.unread = files;
        let role = |program: &TestProgram| (program.kind, program.test.clone());
        let has_usual_programs = runner.programs.iter().map(role).eq(shared.programs.iter().map(role));
        Ok(Build::Done { unread: reasons.into_iter().next(), has_usual_programs })
    }

    /// Whether `errors` are all where `mutation` begins to change a file, and one follows from the code alone.
    fn is_to_blame(&self, mutation: &Mutation, errors: &[CompileError]) -> bool {
        let start =
            |file: &FileChange| Location { file: self.builder.worktree.locate(&file.path), line: file.first_line() };
        let starts: Vec<_> = mutation.files.iter().map(start).collect();
        errors.iter().any(|error| error.is_of_code) && errors.iter().all(|error| starts.contains(&error.locations[0]))
    }

    /// Undoes what trials have written, so that the copy can be built in again.
    pub fn release(&mut self) -> Result<()> {
        self.runner.take().map_or(Ok(()), |runner| self.builder.finish(runner))
    }
}

/// Makes several runs of `seed` at once, and gives them as one.
pub(super) fn crowd(runner: &Runner, request: Request, seed: u64) -> Result<Vec<Observed>> {
    let start = || runner.run(request, &[seed]);
    let all = thread::scope(|scope| [(); CROWD].map(|()| scope.spawn(start)).map(|thread| thread.join()));
    let all = all.into_iter().map(|runs| runs.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    let runs = all.collect::<Result<Vec<_>>>()?.into_iter().flatten();
    Ok(Vec::from_iter(runs.max_by_key(|observed| observed.run.has_failed())))
}
