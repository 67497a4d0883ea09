//! Prepares a cargo command, and reads what it reports.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, BuildScript, Message, PackageId, TargetKind};

use crate::config::Harness;
use crate::process::tail;

/// The subcommands that report their work as `cargo build` does.
const BUILDS: [&str; 8] = ["build", "b", "test", "t", "bench", "rustc", "check", "zigbuild"];

/// The command that builds a harness.
pub(super) struct BuildCommand {
    pub(super) words: Vec<String>,
    /// Whether it is cargo's, and prints JSON messages.
    pub(super) is_cargo: bool,
}

impl BuildCommand {
    pub(super) fn of(harness: &Harness) -> Option<Self> {
        let mut words = harness.build.clone().or_else(|| implied_by(&harness.run))?;
        let names_exe = harness.run.iter().chain(harness.replay.iter().flatten()).any(|word| word.contains("{exe}"));
        let Some(at) = subcommand(&words).filter(|&at| names_exe || BUILDS.contains(&&*words[at])) else {
            return Some(Self { words, is_cargo: false });
        };
        // Two builds in one target folder could run each other's code.
        take_option(&mut words, "--target-dir", |folder| Path::new(folder).is_absolute());
        take_option(&mut words, "--message-format", |_| true);
        // A test that failed during the build would pass for a mutant that does not compile.
        if is_test(&words[at]) && !words.iter().any(|word| word == "--no-run") {
            words.insert(at + 1, "--no-run".into());
        }
        words.insert(at + 1, "--message-format=json".into());
        Some(Self { words, is_cargo: true })
    }

    /// The cargo profile that it uses, spelled as in an environment variable.
    pub(super) fn profile(&self) -> String {
        let named = take_option(&mut self.words.clone(), "--profile", |_| true);
        let is_release = self.words.iter().any(|word| word == "--release" || word == "-r");
        named.unwrap_or(if is_release { "release" } else { "dev" }.into()).to_uppercase().replace('-', "_")
    }
}

fn is_test(subcommand: &str) -> bool {
    matches!(subcommand, "test" | "t" | "bench")
}

/// Where a cargo command has its subcommand.
fn subcommand(words: &[String]) -> Option<usize> {
    let cargo = words.iter().position(|word| Path::new(word).ends_with("cargo") || word == "cross")?;
    let is_value = |at: usize| matches!(&*words[at - 1], "--config" | "--color" | "-Z" | "-C");
    (cargo + 1..words.len()).find(|&at| !words[at].starts_with(['+', '-']) && !is_value(at))
}

/// The build that `cargo test` or `cargo run` does first. Apart, it tells a compile error from a failing test.
fn implied_by(run: &[String]) -> Option<Vec<String>> {
    let mut words: Vec<_> =
        run.iter().take_while(|word| *word != "--").filter(|word| !word.contains("{seed}")).cloned().collect();
    let at = subcommand(&words).filter(|_| !words.iter().any(|word| word == "--doc"))?;
    if matches!(&*words[at], "run" | "r") {
        words[at] = "build".into();
    } else if !is_test(&words[at]) {
        return None;
    }
    Some(words)
}

/// Removes an option whose value is `unwanted`, and returns the value.
fn take_option(words: &mut Vec<String>, name: &str, unwanted: impl Fn(&str) -> bool) -> Option<String> {
    let (place, value) = words.iter().enumerate().find_map(|(at, word)| match word.strip_prefix(name)? {
        "" => Some((at..at + 2, words.get(at + 1)?.clone())),
        rest => Some((at..at + 1, rest.strip_prefix('=')?.to_owned())),
    })?;
    unwanted(&value).then(|| words.drain(place)).map(|_| value)
}

/// A program that cargo built.
#[derive(Clone, Debug)]
pub(crate) struct Executable {
    pub(crate) path: PathBuf,
    /// For a test, the folder of its package, in which cargo would run it.
    pub(crate) folder: Option<PathBuf>,
    /// What cargo would add to its environment.
    pub(crate) variables: Vec<(String, OsString)>,
    /// Where it may find dynamic libraries.
    pub(crate) libraries: Vec<PathBuf>,
}

/// An error of the compiler's.
#[derive(Debug)]
pub(crate) struct CompileError {
    /// Such as `E0308`, or empty.
    pub(crate) code: String,
    pub(crate) message: String,
    /// As the compiler prints it.
    pub(crate) text: String,
    /// Where it is, and the macro calls that led there.
    pub(crate) primary: Vec<Span>,
    /// Those places, and the others that it labels.
    pub(crate) labelled: Vec<Span>,
    /// The places that its notes point to.
    pub(crate) noted: Vec<Span>,
}

/// Where a compile error points.
#[derive(Debug)]
pub(crate) struct Span {
    /// The offset in its file.
    pub(crate) byte: usize,
    /// A hash of its line, since woven lines are too long to keep.
    pub(crate) line: u64,
}

impl Span {
    pub(crate) fn line_hash(line: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(line.trim_start_matches('\u{feff}').as_bytes());
        hasher.finish()
    }

    fn all<'a>(spans: impl Iterator<Item = &'a DiagnosticSpan>) -> Vec<Self> {
        let calls =
            |span| std::iter::successors(Some(span), |span: &&DiagnosticSpan| Some(&span.expansion.as_ref()?.span));
        let read = |span: &DiagnosticSpan| {
            Some(Self { byte: span.byte_start as usize, line: Self::line_hash(&span.text.first()?.text) })
        };
        spans.flat_map(calls).filter_map(read).collect()
    }
}

/// What cargo has said so far.
#[derive(Default)]
pub(super) struct Messages {
    pub(super) errors: Vec<CompileError>,
    programs: Vec<Artifact>,
    scripts: BTreeMap<PackageId, BuildScript>,
}

impl Messages {
    /// Tells whether `line` was a message.
    pub(super) fn read(&mut self, line: &[u8]) -> bool {
        match serde_json::from_slice(line) {
            Ok(Message::CompilerArtifact(artifact)) if artifact.executable.is_some() => self.programs.push(artifact),
            Ok(Message::BuildScriptExecuted(script)) => _ = self.scripts.insert(script.package_id.clone(), script),
            Ok(Message::CompilerMessage(said)) if said.message.level == DiagnosticLevel::Error => {
                self.add(said.message)
            }
            Ok(_) => {}
            Err(_) => return false,
        }
        true
    }

    fn add(&mut self, error: Diagnostic) {
        let text = tail(error.rendered.as_ref().unwrap_or(&error.message), 60);
        // A library and its tests are compiled apart, and give the same errors.
        if !self.errors.iter().any(|known| known.text == text) {
            self.errors.push(CompileError {
                code: error.code.map(|code| code.code).unwrap_or_default(),
                message: error.message,
                text,
                primary: Span::all(error.spans.iter().filter(|span| span.is_primary)),
                labelled: Span::all(error.spans.iter()),
                noted: Span::all(error.children.iter().flat_map(|note| &note.spans)),
            });
        }
    }

    /// The test executables if there are any, and otherwise the programs, in the order in which cargo runs them.
    pub(super) fn executables(&self, command: &BuildCommand) -> Vec<Executable> {
        let runs_tests = subcommand(&command.words).is_some_and(|at| is_test(&command.words[at]));
        // A test with `harness = false` is not compiled as a test, and is known by its kind alone.
        let is_test =
            |program: &&Artifact| program.profile.test || program.target.is_test() || program.target.is_bench();
        let only_tests = runs_tests || self.programs.iter().any(|program| is_test(&program));
        let mut chosen: Vec<_> = self.programs.iter().filter(|program| !only_tests || is_test(program)).collect();
        chosen.sort_by_key(|program| {
            let kinds = [TargetKind::Bin, TargetKind::Test, TargetKind::Bench, TargetKind::Example];
            (
                &program.manifest_path,
                kinds.into_iter().position(|kind| program.target.is_kind(kind)),
                &program.target.name,
            )
        });
        chosen.into_iter().filter_map(|program| self.describe(program, only_tests)).collect()
    }

    fn describe(&self, program: &Artifact, is_test: bool) -> Option<Executable> {
        let path = PathBuf::from(program.executable.clone()?);
        let package = program.manifest_path.parent()?;
        let mut variables = vec![
            ("CARGO_MANIFEST_DIR".to_owned(), package.into()),
            ("CARGO_MANIFEST_PATH".to_owned(), program.manifest_path.clone().into()),
        ];
        // A package id ends in `#name@version`, or in `/name#version` where its folder has its name.
        if let Some((source, rest)) = program.package_id.repr.rsplit_once('#') {
            let (name, version) = rest.split_once('@').unwrap_or((source.rsplit('/').next()?, rest));
            variables.extend([("CARGO_PKG_NAME".into(), name.into()), ("CARGO_PKG_VERSION".into(), version.into())]);
        }
        if let Some(script) = self.scripts.get(&program.package_id) {
            variables.push(("OUT_DIR".into(), script.out_dir.clone().into()));
            variables.extend(script.env.iter().map(|(name, value)| (name.clone(), value.into())));
        }
        for bin in self.programs.iter().filter(|bin| bin.package_id == program.package_id && !bin.profile.test) {
            variables.push((format!("CARGO_BIN_EXE_{}", bin.target.name), bin.executable.clone()?.into()));
        }
        // A search path may start with its kind, as in `native=/opt/lib`.
        let linked = self.scripts.values().flat_map(|script| &script.linked_paths);
        let linked: BTreeSet<PathBuf> =
            linked.filter_map(|path| Some(path.as_str().splitn(2, '=').last()?.into())).collect();
        let beside = [path.with_file_name(""), path.with_file_name("deps")];
        let libraries = linked.into_iter().chain(beside).collect();
        Some(Executable { path, folder: is_test.then(|| package.into()), variables, libraries })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cargo_run_implies_its_build() {
        let implied = |run| implied_by(&shlex::split(run).unwrap()).map(|words| words.join(" "));
        assert_eq!(implied("cargo +beta run -r -- {seed}").as_deref(), Some("cargo +beta build -r"));
        assert_eq!(implied("cargo test --test sim case_{seed}").as_deref(), Some("cargo test --test sim"));
        assert_eq!(implied("cargo test --doc"), None);
        assert_eq!(implied("make test"), None);
    }
}
