//! Throwaway projects for tests of the command line.

#![allow(dead_code, reason = "each test binary uses its own share of these helpers")]

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A project in a temporary folder, with `mutate`'s cache beside it.
pub struct Project {
    temp: TempDir,
    /// The folder that commands run in.
    pub root: PathBuf,
}

/// What a command did.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// A project of these files, in no git repository.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let temp = TempDir::new().unwrap();
        let root = temp.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        let project = Self { temp, root };
        for (path, text) in files {
            project.write(path, text);
        }
        project
    }

    /// A small cargo package that speaks `jsonl` (see `tests/support/quorum`), with `mutants` declared.
    pub fn quorum(mutants: &str) -> Self {
        let harness = "sources = [\"src/lib.rs\"]\nbudget = 20\n\n\
                       [harness]\nbuild = \"cargo build\"\nrun = \"{exe}\"\nprotocol = \"jsonl\"\n\n";
        Self::new(&[
            ("Cargo.toml", &manifest("quorum")),
            (".gitignore", "/target\n"),
            ("src/lib.rs", include_str!("quorum/lib.rs")),
            ("src/main.rs", include_str!("quorum/main.rs")),
            ("mutants.toml", &format!("{harness}{mutants}")),
        ])
    }

    /// Makes the project a git repository on branch `main`, with everything committed.
    pub fn in_git(self) -> Self {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.commit("Start");
        self
    }

    /// Commits everything, and returns the commit's hash.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Runs git, which must succeed, and returns its trimmed output.
    pub fn git(&self, args: &[&str]) -> String {
        Ran::from(self.program("git").args(args)).exits(0).stdout.trim().to_owned()
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// A path beside the project, which no run copies.
    pub fn outside(&self, path: impl AsRef<Path>) -> PathBuf {
        self.temp.path().canonicalize().unwrap().join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|cause| panic!("cannot read {}: {cause}", path.display()))
    }

    pub fn append(&self, path: &str, text: &str) {
        self.write(path, self.read(path) + text);
    }

    /// Replaces the first `old` in a file, which must hold one.
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no `{old}`");
        self.write(path, text.replacen(old, new, 1));
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// A mutant's row in `reports/matrix.json`.
    pub fn row(&self, name: &str) -> Value {
        let matrix = self.json("reports/matrix.json");
        let row = matrix["mutants"].as_array().unwrap().iter().find(|row| row["name"] == name);
        row.unwrap_or_else(|| panic!("no `{name}` in {matrix:#}")).clone()
    }

    /// Whether `command` succeeds. If it does not, the test says that it was skipped, which in CI is a failure.
    pub fn has_tool(&self, command: &[&str]) -> bool {
        let is_there = self.program(command[0]).args(&command[1..]).output().is_ok_and(|ran| ran.status.success());
        if !is_there {
            assert!(std::env::var_os("CI").is_none(), "CI must have what {command:?} needs");
            // Unlike `eprintln!`, this is shown for a test that passes.
            std::io::stderr().write_all(format!("skipped, since {command:?} fails\n").as_bytes()).unwrap();
        }
        is_there
    }

    /// Runs `mutate` to its end.
    pub fn mutate(&self, args: &[&str]) -> Ran {
        Ran::from(self.command().args(args))
    }

    /// The `mutate` command, for tests that set more than arguments. `Ran::from` runs it.
    pub fn command(&self) -> Command {
        self.program(env!("CARGO_BIN_EXE_mutate"))
    }

    /// Any program, run in the project and shielded from the developer's own settings.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if ["GIT_", "GITHUB_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command.current_dir(&self.root).env("MUTATE_CACHE_DIR", self.outside("cache")).env("NO_COLOR", "1");
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }
}

/// The manifest of a package with no dependencies.
pub fn manifest(name: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n")
}

/// A `[[mutant]]` table with one edit.
pub fn mutant(name: &str, item: &str, find: &str, replace: &str) -> String {
    format!("[[mutant]]\nname = {name:?}\nwhy = \"A test.\"\nin = {item:?}\nfind = {find:?}\nreplace = {replace:?}\n")
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(said, "no `{text}` in stdout:\n{}\nor stderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that neither stream holds `text`.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(!said, "`{text}` in stdout:\n{}\nor stderr:\n{}", self.stdout, self.stderr);
        self
    }
}
