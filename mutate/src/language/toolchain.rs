//! How a language builds a harness, runs some of its tests, and reads what they print.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::folders::Folders;
use crate::config::Harness;
use crate::error::{Error, Result};

/// Stands for `{seed}` in a build, where a tool may check that a flag has a number.
pub(crate) const SEED: &str = "4611686018427387847";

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
    /// Whether it is known to follow from the code alone, and so from no outage.
    pub is_of_code: bool,
}

/// A failed test, or a program that died of an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TestFailure {
    pub test: Option<String>,
    pub message: String,
    pub trace: Trace,
    /// The panics of its other threads and tasks, and those that it caught, the earliest first.
    pub earlier: Vec<Panic>,
}

impl TestFailure {
    pub fn new(test: Option<&str>, message: impl Into<String>, trace: Trace) -> Self {
        Self { test: test.map(str::to_owned), message: message.into(), trace, earlier: Vec::new() }
    }
}

/// A panic that did not end its test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Panic {
    pub location: Location,
    pub message: String,
    pub trace: Trace,
}

/// How many tests ran to a pass, and how many were left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TestCount {
    pub passed: u64,
    pub skipped: u64,
}

impl TestCount {
    pub fn plus(self, other: Self) -> Self {
        Self { passed: self.passed.saturating_add(other.passed), skipped: self.skipped.saturating_add(other.skipped) }
    }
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
    /// The test had not ended when the program was stopped, by its runtime or by us.
    Hang,
    /// The program died while it printed its stack, as it may once its memory is corrupt.
    Interrupted,
    /// The output does not say.
    Hidden,
}

/// What a process of tests is asked to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Output {
    /// What the user's command has it show.
    #[default]
    Usual,
    /// Also the stack of each failure.
    Stacks,
    /// Also all that each test prints, at once and under its name, so that nothing is lost if the process dies.
    Traced,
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

    /// The same for a failed program that is just one `test`.
    fn failures_of(&self, _test: &str, output: &str, folder: &Path) -> Vec<TestFailure> {
        self.failures(output, folder, false)
    }

    /// The lines to keep from a flood of output, since failures are read from them.
    fn notable_lines(&self) -> &[Regex] {
        &[]
    }

    /// Where anything panicked in `output`, whatever came of it.
    fn panics(&self, _output: &str, _folder: &Path) -> Vec<Location> {
        Vec::new()
    }

    /// Variables that have a program give such `output`.
    fn output_variables(&self, output: Output) -> Variables;

    /// The least output from which tests can be counted.
    fn counting_output(&self) -> Output {
        Output::Usual
    }

    /// How many tests there were, if `output` says.
    fn count_tests(&self, output: &str) -> Option<TestCount>;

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

    /// `args`, changed to give such `output` and to run only `tests`, if any are named.
    fn args(&self, args: &[String], tests: &[String], output: Output) -> Vec<String>;
}
