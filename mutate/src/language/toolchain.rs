//! How a language builds a harness, runs some of its tests, and reads what they print.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::folders::Folders;
use crate::config::Harness;
use crate::error::{Error, Result};

/// Variables to add to an environment.
pub(crate) type Variables = BTreeMap<String, OsString>;

/// The copy of a project that a toolchain works in.
pub(crate) struct Setting<'a> {
    pub harness: &'a Harness,
    /// The user's folder that the config's `dir` names.
    pub users_dir: PathBuf,
    /// Its copy.
    pub dir: PathBuf,
    /// The top of the copy.
    pub tree: PathBuf,
    pub folders: Folders,
    /// The files that were copied, where the user has them.
    pub files: Vec<&'a Path>,
    /// The copies of the files that may be mutated.
    pub mutable: Vec<PathBuf>,
}

/// A command. Its words may still hold `{seed}`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TestProgram {
    /// The executable, after any program that it is run through.
    pub start: Vec<String>,
    pub args: Vec<String>,
    /// Where it runs, if not in the config's `dir`.
    pub folder: Option<PathBuf>,
    pub variables: Variables,
    pub kind: ProgramKind,
    /// The name of the test, if it is just one.
    pub test: Option<String>,
}

/// What is known of how a program works.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ProgramKind {
    #[default]
    Other,
    /// It may list its tests, and run some of them.
    Tests,
    /// It compiles its tests as it runs them, and so reads the sources.
    Compiling,
}

impl TestProgram {
    /// The command that `words` spell.
    pub fn of(words: &[String]) -> Self {
        let (start, args) = words.split_at(1);
        Self { start: start.to_vec(), args: args.to_vec(), ..Self::default() }
    }
}

/// What a build made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Built {
    /// What `{exe}` stands for.
    pub executables: Vec<TestProgram>,
    /// The programs that `run` would start, where it is a test runner that does nothing else.
    pub test_programs: Option<Vec<TestProgram>>,
    /// The folders of the packages that were compiled.
    pub packages: Vec<PathBuf>,
    /// Whether the build takes in packages that no test uses. Their code is then unreached, and not missing.
    pub has_untested_packages: bool,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    /// An absolute path.
    pub file: PathBuf,
    pub line: usize,
}

/// An error of a compiler's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CompileError {
    /// As the compiler prints it.
    pub text: String,
    /// Where it is, and then the other places that it points to.
    pub locations: Vec<Location>,
}

/// A failed test, or a program that died of an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TestFailure {
    pub test: Option<String>,
    pub message: String,
    pub trace: Trace,
}

/// Where a failure came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trace {
    /// The test said so itself, as by returning an error.
    Test,
    /// The calls that led to it, the innermost first.
    Stack(Vec<Location>),
    /// The place that it reports, which `may_be_callers` and not its own.
    Place { location: Location, may_be_callers: bool },
    /// The place that it reports, and the calls that led to it.
    PlaceAndStack(Location, Vec<Location>),
    /// The runtime ended the program, since it was making no progress.
    Hang,
    /// The program died while it printed its stack, as it may once its memory is corrupt.
    Interrupted,
    /// The output does not say.
    Hidden,
}

/// What a process of tests shows of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    /// It may hold back what they print, which is much faster if that is a lot. That is lost if the process dies.
    Captured,
    /// All that they print, at once.
    Shown,
    /// That, and the stack of each failure.
    Traced,
}

/// What became of one of several tests that a process was asked to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum TestResult<'a> {
    Passed,
    /// With what it printed.
    Failed(&'a str),
    /// The process ended during it, after it had printed this.
    Unfinished(&'a str),
    NotStarted,
}

/// The tools that build and run one copy of a project.
pub(crate) trait Toolchain: Send + Sync {
    /// What every command needs in its environment.
    fn variables(&self) -> Variables {
        Variables::new()
    }

    /// Whether anything is built before the harness runs.
    fn has_build(&self) -> bool;

    /// Discards what it kept of the last build, and gives the commands of the next, in order.
    fn start_build(&self) -> Result<Vec<TestProgram>>;

    /// What those commands made, given what they printed on standard output.
    fn built(&self, _output: &str) -> Built {
        Built::default()
    }

    /// Refuses `{exe}`, unless those commands say which executables they make.
    fn check_executables(&self) -> Result<()> {
        Err(Error::usage(
            "`run` uses `{exe}`, but `build` does not say which program it makes\nhelp: name that program in `run`",
        ))
    }

    /// Whether a build writes only to its own copy, so that several copies can be in use at once.
    fn is_self_contained(&self) -> bool {
        false
    }

    /// The errors in what a build printed.
    fn compile_errors(&self, output: &str) -> Vec<CompileError>;

    /// Whether a trial that printed `output`, and left its marks in `probes`, failed because code did not compile.
    fn failed_to_compile(&self, output: &str, probes: &Path) -> bool;

    /// Whether the copy's `file`, which the build did not read, is left out only by the build's conditions.
    fn is_compiled_out(&self, _file: &Path, _built: &Built) -> bool {
        false
    }

    /// The failures in what a program printed in `folder`. If it `was_stopped`, its last error is not what ended it.
    fn failures(&self, output: &str, folder: &Path, was_stopped: bool) -> Vec<TestFailure>;

    /// The lines to keep from a flood of output, since failures are read from them.
    fn notable_lines(&self) -> &[Regex] {
        &[]
    }

    /// Variables that have failures print their traces, or that spare them the time.
    fn trace_variables(&self, _wants_traces: bool) -> Variables {
        Variables::new()
    }

    /// How many tests passed, if `output` says.
    fn tests_passed(&self, _output: &str) -> Option<u64> {
        None
    }

    /// Whether `output` tells of tests that began and never came to their end.
    fn is_cut_short(&self, _output: &str) -> bool {
        false
    }

    /// How to run only some of a program's tests, if the language has a way.
    fn test_runner(&self) -> Option<&dyn TestRunner> {
        None
    }
}

/// Lists and picks the tests of a program whose kind is [`ProgramKind::Tests`].
pub(crate) trait TestRunner: Sync {
    /// The arguments that list the tests that `args` would run, unless those are not understood.
    fn list_args(&self, args: &[String]) -> Option<Vec<String>>;

    /// The names in a listing, in the order in which the tests run; none if `output` is not one.
    fn listed(&self, output: &str) -> Vec<String>;

    /// Whether [`Output::Captured`] holds anything back.
    fn captures(&self) -> bool;

    /// The arguments that run only `tests`. With `in_turn`, they print what [`TestRunner::results`] reads.
    fn select_args(&self, args: &[String], tests: &[&str], in_turn: Option<Output>) -> Vec<String>;

    /// What became of each of `tests`.
    fn results<'a>(&self, output: &'a str, tests: &[&str]) -> Vec<TestResult<'a>>;

    /// How `test` failed in `folder`: once, or once for each of its parts. None if it gave no sign of an error.
    fn test_failures(&self, test: &str, result: &TestResult, folder: &Path) -> Vec<TestFailure>;
}
