//! Builds with the go command, and runs Go's tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use regex::Regex;

use super::command::{GoTest, flag, go, is_go};
use super::recorder;
use super::test_output::{self, Report};
use super::test_runner::Testing;
use crate::error::{Error, Result};
use crate::files::normalize;
use crate::language::text::Commands;
use crate::language::toolchain::{
    Built, CompileError, Location, Output, SEED, Setting, TestCount, TestFailure, TestProgram, TestRunner, Toolchain,
    Variables,
};

/// For every go command, also one that a script starts: no result comes from the cache, vet stops nothing, and the
/// paths in a stack are those of the copy.
/// The compiler reports all its errors, and not only ten, since each may name another woven mutant.
const DEFAULT_FLAGS: &str = "-count=1 -gcflags=-e";
const FORCED_FLAGS: &str = "-vet=off -trimpath=false";

/// With the race detector, each process would otherwise wait a second before it exits.
const RACE_OPTIONS: &str = "atexit_sleep_ms=50";

static ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(\S.*?\.go):([0-9]+):[0-9]+: (.*(?:\n\t.*)*)").expect("the pattern is valid"));

/// The end of the name of a file that is for one system or architecture, by `go tool dist list`.
static PLATFORM: LazyLock<Regex> = LazyLock::new(|| {
    let systems =
        "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows";
    let architectures = "386|amd64|arm|arm64|loong64|mips|mips64|mips64le|mipsle|ppc64|ppc64le|riscv64|s390x|wasm";
    Regex::new(&format!(r"_(?:{systems}|{architectures})\.go$")).expect("the pattern is valid")
});

/// The tools of a project with Go in it.
pub(super) struct GoTools<'a> {
    setting: Setting<'a>,
    /// What `run` is, if it is `go test`.
    test: Option<GoTest>,
    other_languages: Commands,
    variables: Variables,
}

impl<'a> GoTools<'a> {
    pub fn new(setting: Setting<'a>) -> Result<Self> {
        let (harness, other_languages) = (setting.harness, Commands::new(&setting));
        let mut variables = other_languages.variables();
        let mut test = GoTest::read(&harness.run);
        let configured = harness.env.get("GOFLAGS").map(|flags| Ok(flags.replace("{seed}", SEED)));
        match configured.unwrap_or_else(|| go(harness, &setting.users_dir, &["env", "GOFLAGS"])) {
            Ok(own) => {
                variables.insert("GOFLAGS".into(), format!("{DEFAULT_FLAGS} {} {FORCED_FLAGS}", own.trim()).into());
                let own = shlex::split(&own).unwrap_or_default();
                if let Some(test) = test.as_mut().filter(|test| test.runner.is_empty()) {
                    test.runner = flag(&own, "exec").and_then(shlex::split).unwrap_or_default();
                }
                let commands = [&own, &harness.run].into_iter().chain(&harness.build);
                commands
                    .filter_map(|words| flag(words, "overlay"))
                    .try_for_each(|file| check_overlay(&setting, file))?;
            }
            Err(error) if [&harness.run].into_iter().chain(&harness.build).any(|it| is_go(&it[0])) => {
                return Err(error);
            }
            // Another build tool may bring its own Go.
            Err(_) => {}
        }
        if env::var_os("GORACE").is_none() && !harness.env.contains_key("GORACE") {
            variables.insert("GORACE".into(), RACE_OPTIONS.into());
        }
        Ok(Self { test, setting, other_languages, variables })
    }

    /// Where the test programs are kept.
    fn folder(&self) -> PathBuf {
        self.setting.folders.0.join("go-tests")
    }
}

/// Refuses an overlay that names a file of the project by its whole path, since that would not apply to the copy.
fn check_overlay(setting: &Setting, file: &str) -> Result<()> {
    let text = fs::read(setting.users_dir.join(file)).unwrap_or_default();
    let overlay: BTreeMap<String, BTreeMap<PathBuf, String>> = serde_json::from_slice(&text).unwrap_or_default();
    let is_copied = |path: &&PathBuf| path.ancestors().skip(1).any(|folder| setting.files.contains(&folder));
    overlay.values().flat_map(BTreeMap::keys).find(is_copied).map_or(Ok(()), |path| {
        Err(Error::usage(format_args!(
            "the overlay {file} names {} by its whole path, and the tests run in a copy of the project\n\
             help: give that path from the folder in which `go` runs",
            path.display()
        )))
    })
}

impl Toolchain for GoTools<'_> {
    fn variables(&self) -> Variables {
        self.variables.clone()
    }

    fn has_build(&self) -> bool {
        self.test.is_some() || self.other_languages.has_build()
    }

    fn start_build(&self) -> Result<Vec<TestProgram>> {
        let mut commands = self.other_languages.start_build()?;
        if let Some(test) = &self.test {
            commands.push(TestProgram::of(&test.recording(&recorder::install(&self.folder())?)));
        }
        Ok(commands)
    }

    fn built(&self, _: &str) -> Built {
        // A pattern of the user's expects what the go command prints.
        let has_pattern = self.setting.harness.violation.is_some() || self.setting.harness.crash.is_some();
        let test = self.test.as_ref().filter(|test| !(test.prints_json && has_pattern));
        let test_programs = test.map(|test| recorder::programs(&self.folder(), &test.runner));
        Built { test_programs, has_untested_packages: self.test.is_some(), ..Built::default() }
    }

    fn is_self_contained(&self) -> bool {
        self.test.is_some() && !self.other_languages.has_build()
    }

    fn compile_errors(&self, output: &str) -> Vec<CompileError> {
        let error = |found: regex::Captures| {
            let location = Location { file: normalize(self.setting.dir.join(&found[1])), line: found[2].parse().ok()? };
            // The go command gives even a woven function's file by a relative path, and its columns count our probes.
            let file = location.file.strip_prefix(&self.setting.dir).unwrap_or(&location.file);
            let text = format!("{}:{}: {}", file.display(), location.line, &found[3]);
            Some(CompileError { text, locations: vec![location], is_of_code: false })
        };
        let output = test_output::without_json(output);
        let mut errors: Vec<_> = ERROR.captures_iter(&output).filter_map(error).collect();
        // A package is compiled once with its tests and once without.
        errors.sort_by(|one, other| one.text.cmp(&other.text));
        errors.dedup();
        if errors.is_empty() { self.other_languages.compile_errors(&output) } else { errors }
    }

    fn failed_to_compile(&self, output: &str, _: &Path) -> bool {
        let output = test_output::without_json(output);
        let has_failed = |line: &str| line.starts_with("FAIL\t") && line.ends_with(" [build failed]");
        output.lines().any(has_failed) || self.other_languages.failed_to_compile(&output, Path::new(""))
    }

    /// The go command reads a file with a build constraint, but may leave one out by its name alone.
    fn is_compiled_out(&self, file: &Path, _: &Built) -> bool {
        PLATFORM.is_match(&file.to_string_lossy())
    }

    fn failures(&self, output: &str, folder: &Path, was_stopped: bool) -> Vec<TestFailure> {
        let own = test_output::failures(output, folder, was_stopped);
        if own.is_empty() { self.other_languages.failures(output, folder, was_stopped) } else { own }
    }

    fn notable_lines(&self) -> &[Regex] {
        &*test_output::NOTABLE
    }

    fn output_variables(&self, output: Output) -> Variables {
        let mut variables = self.other_languages.output_variables(output);
        // This reaches a `go test` that a script starts.
        let flags =
            self.variables.get("GOFLAGS").and_then(|flags| flags.to_str()).filter(|flags| !flags.contains(SEED));
        let verbose = flags.filter(|_| output != Output::Usual).map(|flags| format!("-test.v {flags}"));
        variables.extend(verbose.map(|flags| ("GOFLAGS".into(), flags.into())));
        variables
    }

    /// Only a verbose program names the tests that pass and those that skip themselves.
    fn counting_output(&self) -> Output {
        Output::Stacks
    }

    fn count_tests(&self, output: &str) -> Option<TestCount> {
        let count = Report::read(&test_output::without_json(output)).count();
        // `TestMain` may end a program before any test has begun.
        if count != TestCount::default() || self.test.is_some() {
            Some(count)
        } else {
            self.other_languages.count_tests(output)
        }
    }

    fn test_runner(&self) -> Option<&dyn TestRunner> {
        Some(&Testing)
    }
}
