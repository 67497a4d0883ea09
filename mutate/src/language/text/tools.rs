//! Builds and runs with the commands that the config gives, whatever they are.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::python;
use crate::config::{Config, FILE_NAME, Harness};
use crate::error::{Error, Result};
use crate::files::normalize;
use crate::language::interface::{FirstConfig, Language, Locate, Mutations};
use crate::language::packaging::{Dependency, Packaging};
use crate::language::toolchain::{
    CompileError, Location, Output, Setting, TestCount, TestFailure, TestProgram, Toolchain, Variables,
};
use crate::weave::Weaver;

const PYTEST_OPTIONS: &str = "PYTEST_ADDOPTS";
const C_HEADERS: [&str; 7] = ["h", "hh", "hpp", "hxx", "inc", "inl", "def"];
const C_SOURCES: [&str; 4] = ["c", "cc", "cpp", "cxx"];

/// A compile error as the common compilers and interpreters print it. The first group is the file, the second the line.
static ERRORS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        r"(?m)^(\S+?):([0-9]+):(?:[0-9]+:)? (?:fatal )?error: .*$",
        r"(?m)^(\S+?):([0-9]+): undefined reference to .*$",
        r"(?m)^(\S+?)\(([0-9]+),[0-9]+\): error .*$",
        r"(?m)^\[ERROR\] (\S+?):\[([0-9]+),[0-9]+\] .*$",
        r"(?m)^# .*\n(\S+?):([0-9]+):[0-9]+: .*$",
        r#"(?m)^E? *File "(.+)", line ([0-9]+)\n(?:E?  .*\n)*E? *(?:Syntax|Indentation|Tab)Error.*$"#,
        r"(?m)^(?:file://)?(/\S+?):([0-9]+)\n.*\n.*\n\n?SyntaxError.*$",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    .into()
});

/// Any language that has no folder of its own.
pub(crate) struct Text;

impl Packaging for Text {
    /// Many a Makefile does not know which files include a header, and would leave its mutant out of the build.
    fn may_affect(&self, changed: &Path, other: &Path) -> bool {
        let is =
            |path: &Path, kinds: &[&str]| path.extension().is_some_and(|own| kinds.iter().any(|kind| own == *kind));
        is(changed, &C_HEADERS) && is(other, &C_SOURCES)
    }

    /// By the Cache Directory Tagging Specification.
    fn is_build_folder(&self, folder: &Path) -> bool {
        folder.join("CACHEDIR.TAG").exists()
    }
}

impl Language for Text {
    fn first_config(&self, root: &Path) -> Result<FirstConfig> {
        Err(Error::usage(format_args!(
            "there is no Cargo.toml or go.mod in {} or above it\n\
             help: for any other build, write {FILE_NAME} yourself:\n\n\
             sources = [\"src\"]\n\n[harness]\nbuild = \"make\"\nrun = \"./test {{seed}}\"\nviolation = 'FAIL (?<property>.+)'",
            root.display()
        )))
    }

    fn dependencies(&self, _: &Config) -> Result<Vec<Dependency>> {
        Err(Error::usage(
            "`dependencies` needs a Cargo.toml or a go.mod, in the folder where the harness runs or above it\n\
             help: set `dir` in [harness], or name the code in `sources` instead",
        ))
    }

    fn identity(&self, _: &Harness, _: &Path) -> Vec<String> {
        Vec::new()
    }

    fn toolchain<'a>(&self, setting: Setting<'a>) -> Result<Box<dyn Toolchain + 'a>> {
        Ok(Box::new(Commands::new(&setting)))
    }

    fn weaver<'a>(&self, _: &Setting, _: &Mutations<'a>, _: Locate) -> Option<Weaver<'a>> {
        None
    }
}

/// The config's own commands. Other languages fall back on these for code that is not theirs.
pub(crate) struct Commands {
    build: Option<TestProgram>,
    dir: PathBuf,
    mutable: Vec<PathBuf>,
    pytest_options: String,
}

impl Commands {
    pub fn new(setting: &Setting) -> Self {
        let build = setting.harness.build.as_deref().map(TestProgram::of);
        let pytest_options = setting.harness.env.get(PYTEST_OPTIONS).cloned().or(env::var(PYTEST_OPTIONS).ok());
        let pytest_options = pytest_options.unwrap_or_default();
        Self { build, dir: setting.dir.clone(), mutable: setting.mutable.clone(), pytest_options }
    }

    /// Whether an error lies in a file that may be mutated. A compiler may name it from any folder.
    pub fn is_in_mutable_file(&self, error: &CompileError) -> bool {
        let is_mutable = |place: &Location| {
            let named = place.file.strip_prefix(&self.dir).unwrap_or(&place.file);
            self.mutable.iter().any(|file| file.ends_with(named))
        };
        error.locations.iter().any(is_mutable)
    }
}

impl Toolchain for Commands {
    /// Python would write compiled modules to the copy, which would make trials run one at a time.
    fn variables(&self) -> Variables {
        [("PYTHONDONTWRITEBYTECODE".to_owned(), "1".into())].into()
    }

    fn has_build(&self) -> bool {
        self.build.is_some()
    }

    fn start_build(&self) -> Result<Vec<TestProgram>> {
        Ok(self.build.iter().cloned().collect())
    }

    fn compile_errors(&self, output: &str) -> Vec<CompileError> {
        let error = |found: regex::Captures| {
            let location = Location { file: normalize(self.dir.join(&found[1])), line: found[2].parse().ok()? };
            Some(CompileError { text: found[0].to_owned(), locations: vec![location], is_of_code: false })
        };
        ERRORS.iter().flat_map(|pattern| pattern.captures_iter(output)).filter_map(error).collect()
    }

    fn failed_to_compile(&self, output: &str, _: &Path) -> bool {
        self.compile_errors(output).iter().any(|error| self.is_in_mutable_file(error))
    }

    fn failures(&self, output: &str, folder: &Path, was_stopped: bool) -> Vec<TestFailure> {
        python::failures(output, folder, was_stopped)
    }

    /// pytest reports only at its end, so it must end at its first failure if a later test may hang.
    fn output_variables(&self, output: Output) -> Variables {
        let options = format!("{} -x", self.pytest_options);
        (output == Output::Traced).then(|| (PYTEST_OPTIONS.to_owned(), options.into())).into_iter().collect()
    }

    fn count_tests(&self, output: &str) -> Option<TestCount> {
        python::count(output)
    }
}
