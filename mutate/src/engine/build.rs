//! Builds the harness in a copy: with mutants woven in, with one alone, or with none.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::context::Context;
use super::progress::Phase;
use crate::error::{Error, Result};
use crate::files;
use crate::language::{
    Built, CompileError, Id, Mutations, PROBES, SWITCH, Setting, TestProgram, Toolchain, Weave, Weaver, syntaxes,
};
use crate::mutation::Mutation;
use crate::process::{Ending, Event, Kind, Process, tail};
use crate::trial::{Launcher, Origins, Parts, Runner, Suite};
use crate::worktree::{Overlay, Reads, Worktree};

/// A mutant's build may take this many times the longest that has succeeded, and at least `MIN_BUILD_LIMIT`.
const BUILD_LIMIT_FACTOR: u32 = 5;
const MIN_BUILD_LIMIT: Duration = Duration::from_secs(30);
/// What a build prints beyond this on either stream is dropped.
const MOST_OUTPUT: usize = 64 << 20;

/// A harness that is ready to run.
#[derive(Default)]
pub(super) struct Build {
    pub built: Built,
    pub weave: Weave,
}

/// Why there is no build.
pub(super) struct BuildFailure {
    pub errors: Vec<CompileError>,
    /// What to show the user.
    pub log: String,
}

/// What came of a build that ran to its end.
pub(super) type Attempt = std::result::Result<Build, BuildFailure>;

/// One copy of the project, with its tools.
pub(super) struct Builder<'a> {
    pub context: &'a Context<'a>,
    pub worktree: Worktree<'a>,
    pub toolchain: Box<dyn Toolchain + 'a>,
    pub launcher: Launcher<'a>,
}

impl<'a> Builder<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let project = context.project;
        let worktree = context.progress.timed(Phase::Copy, || {
            let mut worktree = Worktree::open(project.cache.shared.join("0"), &project.snapshot)?;
            worktree.sync_except_sources().map(|()| worktree)
        })?;
        Self::in_worktree(context, worktree)
    }

    /// A builder in the further copy that has this `number`, from 1.
    pub fn sibling(&self, number: usize) -> Result<Self> {
        let folder = self.context.project.cache.shared.join(number.to_string());
        Self::in_worktree(self.context, self.context.progress.timed(Phase::Copy, || self.worktree.sibling(folder))?)
    }

    fn in_worktree(context: &'a Context<'a>, worktree: Worktree<'a>) -> Result<Self> {
        let (project, folders) = (context.project, worktree.folders());
        [folders.loaded(), folders.stray_probes(), folders.compilers()]
            .iter()
            .try_for_each(|folder| files::empty(folder))?;
        files::make_folder(&folders.build_probes())?;
        let toolchain = project.language.toolchain(setting(context, &worktree))?;
        if project.config.harness.run.iter().any(|word| word.contains("{exe}")) {
            toolchain.check_executables()?;
        }
        let launcher = Launcher::new(&project.config.harness, &project.snapshot, &worktree, toolchain.variables());
        Ok(Self { context, worktree, toolchain, launcher })
    }

    pub fn weaver<'m>(&self, mutations: &Mutations<'m>) -> Option<Box<dyn Weaver + 'm>> {
        let locate = |source: &_| self.worktree.locate(source);
        self.context.project.language.weaver(&setting(self.context, &self.worktree), mutations, &locate)
    }

    /// Builds the user's code as it is. That is the control of any build that failed.
    pub fn unmutated(&mut self) -> Result<Build> {
        self.build(&Overlay::new(), None)?.map_err(|failure| {
            Error::Baseline(format!(
                "error: the unmutated project does not build\n{}\n\
                 help: it is built in a copy without git-ignored files; `carry` brings those that it needs",
                failure.log
            ))
        })
    }

    /// Builds one mutant exactly as declared.
    pub fn alone(&mut self, mutation: &Mutation) -> Result<Attempt> {
        // Any limit is for a warm build, so in a new copy the unmutated code is built first, with none.
        if self.longest_build().is_zero() {
            self.unmutated()?;
        }
        let derived = MIN_BUILD_LIMIT.max(self.longest_build() * BUILD_LIMIT_FACTOR);
        let limit = self.context.project.config.harness.build_timeout.unwrap_or(derived);
        self.build(
            &mutation.files.iter().map(|file| (file.path.clone(), syntaxes::buildable(file))).collect(),
            Some(limit),
        )
    }

    /// Kept between commands, as the first build is the only one that shows what a full build costs.
    fn longest_build(&self) -> Duration {
        self.context.project.cache.longest("build", Duration::ZERO)
    }

    /// Builds with `overlay` in place of some sources.
    pub fn build(&mut self, overlay: &Overlay, limit: Option<Duration>) -> Result<Attempt> {
        let progress = self.context.progress;
        progress.timed(Phase::Copy, || self.worktree.sync(overlay))?;
        let attempt = progress.timed(Phase::Build, || self.run_commands(limit))?;
        if attempt.is_err() || !self.worktree.take_overlooked() {
            return Ok(attempt);
        }
        // The build tool has not been told that it depends on a file, and has kept what it made of the old text.
        self.worktree.renew(|_| true)?;
        progress.timed(Phase::Build, || self.run_commands(limit))
    }

    fn run_commands(&mut self, limit: Option<Duration>) -> Result<Attempt> {
        let (commands, started) = (self.toolchain.start_build()?, Instant::now());
        let sources: Vec<_> = self.context.project.snapshot.sources().map(|it| self.worktree.locate(it)).collect();
        let reads = (!commands.is_empty()).then(|| Reads::watch(&sources));
        let (mut messages, mut failure) = (String::new(), None);
        for command in &commands {
            let (ending, [output, errors]) = self.run_command(command, limit.map(|limit| started + limit))?;
            if !ending.is_success() {
                failure = Some(self.failure(ending, &output, &errors));
                break;
            }
            messages += &output;
        }
        if let Some(reads) = reads {
            self.worktree.note_reads(reads.finish().map(|(read, _)| read).as_ref())?;
        }
        if let Some(failure) = failure {
            return Ok(Err(failure));
        }
        self.context.project.cache.longest("build", started.elapsed() + Duration::from_millis(1));
        Ok(Ok(Build { built: self.toolchain.built(&messages), weave: Weave::default() }))
    }

    /// Gives how it ended, and what it printed on each of its two streams.
    fn run_command(&self, program: &TestProgram, deadline: Option<Instant>) -> Result<(Ending, [String; 2])> {
        let mut command = self.launcher.command(program, &program.args, None);
        command.env(SWITCH, Id::BASELINE.to_string()).env(PROBES, self.worktree.folders().build_probes());
        let mut process = Process::start(&self.context.supervisor, command, Kind::Build)?;
        let mut streams = [Vec::new(), Vec::new()];
        loop {
            let (stream, bytes) = match process.next(deadline, &AtomicBool::new(false))? {
                Event::Stdout(bytes) => (&mut streams[0], bytes),
                Event::Stderr(bytes) => (&mut streams[1], bytes),
                Event::Ended(ending) => {
                    let text =
                        |bytes: Vec<u8>| anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
                    return Ok((ending, streams.map(text)));
                }
            };
            stream.extend(bytes.iter().take(MOST_OUTPUT - stream.len()));
        }
    }

    fn failure(&self, ending: Ending, output: &str, errors: &str) -> BuildFailure {
        // A line of JSON is a message for us, and not for the user.
        let printed: String =
            output.split_inclusive('\n').filter(|line| !line.starts_with("{\"")).chain([errors]).collect();
        let errors = if ending == Ending::TimedOut { Vec::new() } else { self.toolchain.compile_errors(&printed) };
        let log = if ending == Ending::TimedOut {
            "the build timed out; `build_timeout` in [harness] sets the limit".to_owned()
        } else if errors.is_empty() {
            format!("the build {ending}\n{}", tail(&printed, 60)).trim_end().to_owned()
        } else {
            errors.iter().take(20).map(|error| tail(&error.text, 60)).collect::<Vec<_>>().join("\n\n")
        };
        BuildFailure { errors, log }
    }

    /// Makes the latest build ready for trials. `alone` is its mutant, if it has only that one.
    pub fn runner<'r>(
        &'r self,
        build: &'r Build,
        suite: Option<&Suite>,
        alone: Option<&'r Mutation>,
    ) -> Result<Runner<'r>> {
        let (context, project) = (self.context, self.context.project);
        let test_programs = build.built.test_programs.clone().filter(|_| suite.is_none_or(|it| !it.is_as_configured));
        let is_as_configured = test_programs.is_none();
        let harness = &project.config.harness;
        let programs = test_programs.map_or_else(|| self.launcher.programs(&harness.run, &build.built), Ok)?;

        let parts = Parts {
            harness,
            options: &project.config.options,
            launcher: &self.launcher,
            toolchain: &*self.toolchain,
            supervisor: &context.supervisor,
            turns: &context.turns,
            origins: Origins::new(&self.worktree, &project.snapshot, project.sources, alone),
            weave: &build.weave,
            suite: suite
                .filter(|suite| suite.fits(&programs))
                .cloned()
                .unwrap_or_else(|| Suite { is_as_configured, ..Suite::whole(&programs) }),
            programs,
            is_serial: context.terms.jobs == 1,
        };
        Ok(Runner::new(parts, context.progress.timed(Phase::Copy, || self.worktree.checkpoint())?))
    }

    /// Frees the copy for the next build.
    pub fn finish(&self, runner: Runner) -> Result<()> {
        if let Some(file) = runner.finish()? {
            self.context.progress.note_once(
                "writes",
                format_args!(
                    "note: trials that write to the project ({}) run one at a time; those that use $TMPDIR need not",
                    file.display()
                ),
            );
        }
        Ok(())
    }
}

fn setting<'a>(context: &Context<'a>, worktree: &Worktree) -> Setting<'a> {
    let (harness, snapshot) = (&context.project.config.harness, &context.project.snapshot);
    Setting {
        harness,
        users_dir: snapshot.dir.clone(),
        dir: worktree.mirror(&snapshot.dir),
        tree: worktree.tree(),
        folders: worktree.folders(),
        files: snapshot.originals().collect(),
        mutable: snapshot.sources().map(|source| worktree.locate(source)).collect(),
    }
}
