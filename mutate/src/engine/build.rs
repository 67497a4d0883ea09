//! Builds the harness in a copy: with mutants woven in, with one alone, or with none.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::progress::Phase;
use super::project::Project;
use super::unsound::sandbox_advice;
use crate::error::{Error, Result};
use crate::files;
use crate::language::{Built, CompileError, Mutations, Setting, TestProgram, syntaxes};
use crate::mutation::Mutation;
use crate::process::{Ending, Event, Kind, Process, Tether, Time, tail};
use crate::trial::{Launcher, Origins, Runner, Tools};
use crate::weave::{Id, PROBES, SWITCH, Weave, Weaver};
use crate::worktree::{Overlay, Reads, Worktree};

/// A mutant's build may take this many times the longest that has succeeded, and at least `MIN_BUILD_LIMIT`.
const BUILD_LIMIT_FACTOR: u32 = 5;
const MIN_BUILD_LIMIT: Duration = Duration::from_secs(30);
/// What a build prints beyond this on either stream is dropped.
const MOST_OUTPUT: usize = 64 << 20;

/// A harness that is ready to run.
#[derive(Default)]
pub(crate) struct Build {
    pub built: Built,
    pub weave: Weave,
}

/// Why there is no build.
pub(crate) struct BuildFailure {
    pub errors: Vec<CompileError>,
    /// What to show the user.
    pub log: String,
}

/// What came of a build that ran to its end.
pub(crate) type Attempt = std::result::Result<Build, BuildFailure>;

/// One copy of the project, with its tools.
pub(crate) struct Builder<'a> {
    pub project: &'a Project<'a>,
    pub worktree: Worktree<'a>,
    pub tools: Tools<'a>,
    /// Whether it has built a mutant alone. A build may run what it has built, so from then on all are confined.
    is_confined: bool,
    /// Whether trials run the config's command itself, and not the test programs that it would start.
    pub runs_as_written: bool,
}

impl<'a> Builder<'a> {
    pub fn new(project: &'a Project<'a>) -> Result<Self> {
        let worktree = project.progress.timed(Phase::Copy, || {
            let mut worktree = Worktree::open(project.cache.shared.join("0"), &project.snapshot)?;
            worktree.sync_except_sources().map(|()| worktree)
        })?;
        Self::in_worktree(project, worktree)
    }

    /// A builder in the further copy that has this `number`, from 1.
    pub fn sibling(&self, number: usize) -> Result<Self> {
        let folder = self.project.cache.shared.join(number.to_string());
        Self::in_worktree(self.project, self.project.progress.timed(Phase::Copy, || self.worktree.sibling(folder))?)
            .map(|sibling| Self { runs_as_written: self.runs_as_written, ..sibling })
    }

    fn in_worktree(project: &'a Project<'a>, worktree: Worktree<'a>) -> Result<Self> {
        let (harness, folders) = (&project.config.harness, worktree.folders());
        [folders.loaded(), folders.stray_probes(), folders.compilers(), folders.examples()]
            .iter()
            .try_for_each(|folder| files::empty(folder))?;
        files::make_folder(&folders.build_probes())?;
        let toolchain = project.language.toolchain(setting(project, &worktree))?;
        if harness.run.iter().any(|word| word.contains("{exe}")) {
            toolchain.check_executables()?;
        }
        let (sandbox, supervisor) = (project.sandbox.as_ref(), &project.supervisor);
        let launcher = Arc::new(Launcher::new(harness, &project.snapshot, sandbox, &worktree, toolchain.variables()));
        let Project { cache, read_log, .. } = project;
        let tools = Tools { harness, cache, supervisor, read_log, launcher, toolchain: toolchain.into(), folders };
        Ok(Self { project, worktree, tools, is_confined: false, runs_as_written: false })
    }

    pub fn weaver<'m>(&self, mutations: &Mutations<'m>) -> Option<Weaver<'m>> {
        let locate = |source: &_| self.worktree.locate(source);
        self.project.language.weaver(&setting(self.project, &self.worktree), mutations, &locate)
    }

    /// Builds the user's code as it is. That is the control of any build that failed.
    pub fn unmutated(&mut self) -> Result<Build> {
        self.build(&Overlay::new(), None)?.map_err(|failure| {
            Error::Baseline(format!(
                "error: the unmutated project does not build\n{}\n\
                 help: it is built in a copy without git-ignored files; `carry` brings those that it needs{}",
                failure.log,
                if self.is_confined { sandbox_advice(self.project, &failure.log) } else { "" }
            ))
        })
    }

    /// Builds one mutant exactly as declared.
    pub fn alone(&mut self, mutation: &Mutation) -> Result<Attempt> {
        // Any limit is for a warm build, so in a new copy the unmutated code is built first, with none.
        if self.longest_build().is_zero() {
            self.unmutated()?;
        }
        self.is_confined = true;
        let derived = MIN_BUILD_LIMIT.max(self.longest_build() * BUILD_LIMIT_FACTOR);
        let limit = self.project.config.harness.build_timeout.unwrap_or(derived);
        self.build(
            &mutation.files.iter().map(|file| (file.path.clone(), syntaxes::buildable(file))).collect(),
            Some(limit),
        )
    }

    /// Kept between commands, as the first build is the only one that shows what a full build costs.
    fn longest_build(&self) -> Duration {
        self.project.cache.longest("build", Duration::ZERO)
    }

    /// Builds with `overlay` in place of some sources.
    pub fn build(&mut self, overlay: &Overlay, limit: Option<Duration>) -> Result<Attempt> {
        let progress = &self.project.progress;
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
        let (commands, started) = (self.tools.toolchain.start_build()?, Instant::now());
        let mut reads = (!commands.is_empty()).then(|| self.worktree.watch());
        // A compiler knows when the files of its own language change. Nothing would show that it overlooks another.
        let is_blind = reads.as_mut().is_some_and(|reads| reads.so_far().is_none());
        if is_blind && self.worktree.has_changed(|path| syntaxes::of(path).is_none()) {
            self.worktree.renew(|_| true)?;
        }
        let (mut messages, mut failure) = (String::new(), None);
        for command in &commands {
            let ran = self.run_command(command, limit.map_or(Time::UNLIMITED, Time::each));
            // Even a build that is interrupted keeps some of its work.
            self.project.read_log.add(&self.worktree.tree(), reads.iter_mut().flat_map(Reads::possibly))?;
            let (ending, [output, errors]) = ran?;
            if !ending.is_success() {
                failure = Some(self.failure(ending, &output, &errors));
                break;
            }
            messages += &output;
        }
        if let Some(reads) = &mut reads {
            self.worktree.note_reads(reads.so_far())?;
        }
        if let Some(failure) = failure {
            return Ok(Err(failure));
        }
        self.project.cache.longest("build", started.elapsed() + Duration::from_millis(1));
        Ok(Ok(Build { built: self.tools.toolchain.built(&messages), weave: Weave::default() }))
    }

    /// Gives how it ended, and what it printed on each of its two streams.
    fn run_command(&self, program: &TestProgram, limit: Time) -> Result<(Ending, [String; 2])> {
        let launcher = &self.tools.launcher;
        let mut command = if self.is_confined {
            launcher.confined(program, &program.args, None)?
        } else {
            launcher.command(program, &program.args, None)
        };
        command.env(SWITCH, Id::BASELINE.to_string()).env(PROBES, self.worktree.folders().build_probes());
        let mut process = Process::start(&self.project.supervisor, command, Kind::Build)?;
        let mut streams = [Vec::new(), Vec::new()];
        loop {
            let (stream, bytes) = match process.next(limit, &Tether::default())? {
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
        let errors =
            if ending == Ending::TimedOut { Vec::new() } else { self.tools.toolchain.compile_errors(&printed) };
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
    pub fn runner(&self, Build { built, weave }: Build, alone: Option<&'a Mutation>) -> Result<Runner<'a>> {
        let Project { config, snapshot, sources, progress, .. } = self.project;
        let configured = || self.tools.launcher.programs(&config.harness.run, &built);
        let programs = built.test_programs.clone().filter(|_| !self.runs_as_written).map_or_else(configured, Ok)?;
        let checkpoint = progress.timed(Phase::Copy, || self.worktree.checkpoint())?;
        let origins = Origins::new(&self.worktree, snapshot, sources, alone);
        Ok(Runner::new(self.tools.clone(), programs, weave, origins, checkpoint, self.worktree.watch()))
    }

    /// Frees the copy for the next build.
    pub fn finish(&self, runner: Runner) -> Result<()> {
        if let Some(file) = runner.finish()? {
            self.project.progress.note_once(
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

fn setting<'a>(project: &'a Project<'a>, worktree: &Worktree) -> Setting<'a> {
    let (harness, snapshot) = (&project.config.harness, &project.snapshot);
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
