//! Builds the harness in the copy, with mutants woven in or one at a time.

mod cargo;
mod launcher;
mod metadata;
pub(crate) mod weave;
pub(crate) mod wrapper;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crate::config::{Config, Harness, Protocol};
use crate::error::{Concerning, Error, Result};
use crate::files;
use crate::files::normalize;
use crate::process::{Ending, Event, Kind, Lines, Process, Supervisor, Transcript, tail};
use crate::worktree::{Home, Overlay, Snapshot, Worktree};
pub(crate) use cargo::Executable;
use cargo::{BuildCommand, CompileError, Messages};
pub(crate) use launcher::Launcher;
use launcher::names_exe;
pub use metadata::{Dependency, locked_dependencies};
pub(crate) use metadata::{Member, workspace};
use weave::Plan;

/// A mutant's build may take this many times the longest that has succeeded, and at least `MIN_BUILD_LIMIT`.
const BUILD_LIMIT_FACTOR: u32 = 5;
const MIN_BUILD_LIMIT: Duration = Duration::from_secs(30);

/// A harness that is ready to run.
#[derive(Debug, Default)]
pub(crate) struct Build {
    /// What `{exe}` stands for.
    pub(crate) executables: Vec<Executable>,
}

/// Why there is no build.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) errors: Vec<CompileError>,
    /// What to show the user.
    pub(crate) log: String,
    ending: Ending,
    /// Whether the same sources would fail again. Cargo also fails for want of a network or of disk space.
    pub(crate) is_lasting: bool,
}

/// What came of a build that ran to its end.
pub(crate) type Attempt = std::result::Result<Build, Failure>;

/// Runs the config's `build` on the copy.
pub(crate) struct Builder<'a> {
    harness: &'a Harness,
    home: &'a Home,
    supervisor: &'a Supervisor,
    worktree: Worktree<'a>,
    command: Option<BuildCommand>,
    pub(crate) launcher: Launcher<'a>,
}

impl<'a> Builder<'a> {
    /// `originals` has the unmutated text of every file that will be mutated.
    pub(crate) fn new(
        config: &'a Config,
        home: &'a Home,
        snapshot: &'a Snapshot,
        supervisor: &'a Supervisor,
        originals: BTreeMap<PathBuf, Arc<str>>,
    ) -> Result<Self> {
        let (harness, dir) = (&config.harness, normalize(config.root.join(&config.harness.dir)));
        if !snapshot.holds(&dir) || !dir.is_dir() {
            return Err(Error::usage(format_args!("`dir` in [harness] names {}, which is no folder", dir.display())));
        }
        let command = BuildCommand::of(harness);
        if names_exe(&harness.run) && !command.as_ref().is_some_and(|command| command.is_cargo) {
            return Err(Error::usage(
                "`run` uses `{exe}`, but `build` is not a cargo command\nhelp: name the program that it builds in `run`",
            ));
        }
        files::remove(&home.join(weave::REACHED))?;
        for folder in [weave::REACHED, weave::UNSWITCHED] {
            files::make_folder(&home.join(folder))?;
        }
        let launcher = Launcher::new(config, home, snapshot, command.as_ref())?;
        let worktree = Worktree::open(home, snapshot, &dir, originals)?;
        Ok(Self { harness, home, supervisor, worktree, command, launcher })
    }

    /// Without a build of its own, nothing would tell which woven mutant does not compile.
    pub(crate) fn can_weave(&self) -> bool {
        self.command.is_some()
    }

    /// Builds the unmutated code.
    pub(crate) fn baseline(&mut self) -> Result<Build> {
        self.build(&Overlay::new(), None)?.map_err(|failure| {
            Error::Baseline(format!(
                "error: the unmutated project does not build\n{}\n\
                 help: it is built in a copy without git-ignored files; `carry` brings those that it needs",
                failure.log
            ))
        })
    }

    /// Builds mutants that are woven together. Nothing that the compiler evaluates is woven, so there is no limit.
    pub(crate) fn woven(&mut self, overlay: &Overlay) -> Result<Attempt> {
        self.build(overlay, None)
    }

    /// Builds one mutant exactly as declared.
    pub(crate) fn plain(&mut self, plan: &Plan) -> Result<Attempt> {
        let limit = self.limit()?;
        self.build(&weave::plain(plan), Some(limit))
    }

    /// Builds one mutant, and tells whether it has its probes: some targets have no standard library to serve them.
    pub(crate) fn isolated(&mut self, plan: &Plan) -> Result<(Attempt, bool)> {
        let probed = weave::probed(plan, self.home);
        if self.can_weave() && probed != weave::plain(plan) {
            let limit = self.limit()?;
            match self.build(&probed, Some(limit))? {
                Err(failure) if failure.ending != Ending::TimedOut && weave::may_blame_probes(&failure.errors) => {}
                attempt => return Ok((attempt, true)),
            }
        }
        Ok((self.plain(plan)?, false))
    }

    /// Any limit is for a warm build, so in a new copy the unmutated code is built first, with none.
    fn limit(&mut self) -> Result<Duration> {
        if self.command.is_some() && self.longest_build().is_zero() {
            self.baseline()?;
        }
        Ok(self.harness.build_timeout.unwrap_or_else(|| MIN_BUILD_LIMIT.max(self.longest_build() * BUILD_LIMIT_FACTOR)))
    }

    /// Kept between runs, as the first build is the only one that shows what a full build costs.
    fn longest_build(&self) -> Duration {
        let milliseconds = fs::read_to_string(self.home.join("longest-build")).ok().and_then(|text| text.parse().ok());
        Duration::from_millis(milliseconds.unwrap_or(0))
    }

    fn build(&mut self, overlay: &Overlay, limit: Option<Duration>) -> Result<Attempt> {
        self.worktree.sync(overlay)?;
        let Some(command) = &self.command else { return Ok(Ok(Build::default())) };
        let started = Instant::now();
        let mut process = Process::start(self.supervisor, self.launcher.build(command), Kind::Build)?;
        let (mut messages, mut lines, mut transcript) =
            (Messages::default(), Lines::new(256 << 20), Transcript::default());
        let ending = loop {
            match process.next(limit.map(|limit| started + limit), &AtomicBool::new(false))? {
                Event::Stdout(bytes) if command.is_cargo => lines.split(bytes, |line| {
                    if !messages.read(line) {
                        transcript.push(line);
                    }
                }),
                Event::Stdout(bytes) | Event::Stderr(bytes) => transcript.push(bytes),
                Event::Ended(ending) => break ending,
            }
        };
        if !ending.is_success() {
            return Ok(Err(failure(command, ending, messages.errors, &transcript.into_text())));
        }
        if started.elapsed() > self.longest_build() {
            let file = self.home.join("longest-build");
            fs::write(&file, started.elapsed().as_millis().to_string()).cannot("write", &file)?;
        }
        let build = Build { executables: messages.executables(command) };
        self.check(&build)?;
        Ok(Ok(build))
    }

    /// Makes sure that `{exe}` has a meaning.
    fn check(&self, build: &Build) -> Result<()> {
        let are_tests = build.executables.iter().all(|executable| executable.folder.is_some());
        let fault = match &build.executables[..] {
            _ if !names_exe(&self.harness.run) => return Ok(()),
            [] => "no executable".to_owned(),
            [_] => return Ok(()),
            _ if are_tests && self.harness.protocol == Protocol::ExitStatus => return Ok(()),
            several => {
                let names = several.iter().filter_map(|executable| executable.path.file_name()?.to_str());
                format!("several executables ({})", names.collect::<Vec<_>>().join(", "))
            }
        };
        Err(Error::usage(format_args!(
            "`run` uses `{{exe}}`, but `build` makes {fault}\nhelp: choose one with `--bin`, `--example` or `--test`"
        )))
    }
}

fn failure(command: &BuildCommand, ending: Ending, errors: Vec<CompileError>, output: &str) -> Failure {
    let is_in_source = errors.iter().any(|error| !error.labelled.is_empty());
    let log = if ending == Ending::TimedOut {
        "the build timed out; `build_timeout` in [harness] sets the limit".to_owned()
    } else if errors.is_empty() {
        format!("the build {ending}\n{}", tail(output, 60)).trim_end().to_owned()
    } else {
        errors.iter().take(20).map(|error| &*error.text).collect::<Vec<_>>().join("\n\n")
    };
    let is_lasting = !ending.is_signal() && (is_in_source || !command.is_cargo || ending == Ending::TimedOut);
    Failure { errors, log, ending, is_lasting }
}
