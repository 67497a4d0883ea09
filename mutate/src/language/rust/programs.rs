//! Works out how to run what cargo built, as cargo would.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use cargo_metadata::{Artifact, BuildScript, Message};

use super::recording::{Recorded, Role};
use super::{doctests, libtest, shim};
use crate::language::toolchain::{ProgramKind, TestProgram, Variables};

const LIBRARY_PATH: &str = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };

/// What cargo reported of a build.
#[derive(Default)]
pub(super) struct Messages {
    artifacts: Vec<Artifact>,
    scripts: Vec<BuildScript>,
}

impl Messages {
    pub fn read(output: &str) -> Self {
        let mut messages = Self::default();
        for message in Message::parse_stream(output.as_bytes()).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => messages.artifacts.push(artifact),
                Message::BuildScriptExecuted(script) => messages.scripts.push(script),
                _ => {}
            }
        }
        messages
    }

    /// The folders of the packages that were compiled.
    pub fn packages(&self) -> Vec<PathBuf> {
        let folders = self.artifacts.iter().filter_map(|artifact| artifact.manifest_path.parent());
        folders.map(PathBuf::from).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The program that cargo would have run through `runner`. `inherited` are the variables that it did not add.
    pub fn recorded(
        &self,
        recorded: Recorded,
        runner: &[String],
        shims: &Path,
        is_inherited: impl Fn(&str, &str) -> bool,
    ) -> TestProgram {
        let Recorded { role, mut words, folder, variables } = recorded;
        let variables = variables.into_iter().filter(|(name, value)| !is_inherited(name, value));
        let variables = variables.map(|(name, value)| (name, value.into())).collect();
        let mut program = TestProgram { folder: Some(folder.clone()), variables, ..TestProgram::default() };
        if role == Role::Rustdoc {
            // Cargo has told rustdoc of our runner, in place of the user's.
            if let Some(at) = words.iter().position(|word| word == shim::RUNNER).filter(|&at| at > 0) {
                let flag = |nth| format!("{}{}", words[at - 1], if nth == 0 { "" } else { "-arg" });
                let own: Vec<_> = runner.iter().enumerate().flat_map(|(nth, word)| [flag(nth), word.clone()]).collect();
                words.splice(at - 1..=at, own);
            }
            let start = vec![shims.join(shim::RUSTDOC).display().to_string()];
            return TestProgram { start, args: words, kind: ProgramKind::Compiling, ..program };
        }
        let executable = folder.join(words.remove(0)).display().to_string();
        (program.start, program.args) = (runner.iter().chain([&executable]).cloned().collect(), words);
        // A test with `harness = false` is not compiled as a test, and would run if asked for a list.
        let is_it = |artifact: &&Artifact| artifact.executable.as_ref().is_some_and(|path| *path == *executable);
        match role {
            Role::DocTest(name) => program.test = Some(libtest::without_line(&name).to_owned()),
            Role::PanickingDocTest => {
                program
                    .start
                    .splice(..0, ["sh", "-c", r#""$@"; case $? in 0|126|127) exit 1; esac"#, "sh"].map(String::from));
                program.test = Some("doc test - should panic".into());
            }
            Role::MergedDocTests if runner.is_empty() => {
                _ = program.variables.insert(doctests::MERGED.into(), executable.into())
            }
            Role::Tests if self.artifacts.iter().find(is_it).is_none_or(|it| it.profile.test) => {
                program.kind = ProgramKind::Tests
            }
            _ => {}
        }
        program
    }

    /// The executables of a build that ran none: its tests if there are any, and otherwise its programs.
    pub fn executables(&self, runner: &[String], variables: &Variables, dir: &Path) -> Vec<TestProgram> {
        let is_test =
            |artifact: &Artifact| artifact.profile.test || artifact.target.is_test() || artifact.target.is_bench();
        let mut chosen: Vec<_> = self.artifacts.iter().filter(|artifact| artifact.executable.is_some()).collect();
        let only_tests = chosen.iter().any(|artifact| is_test(artifact));
        chosen.retain(|artifact| is_test(artifact) == only_tests);
        chosen.sort_by_key(|artifact| (&artifact.manifest_path, !artifact.target.is_lib(), &artifact.target.name));
        let program = |artifact: &Artifact| {
            let (path, package) = (artifact.executable.as_ref()?, artifact.manifest_path.parent()?);
            let mut variables = variables.clone();
            variables.extend(self.package_variables(artifact)?);
            variables.insert(LIBRARY_PATH.into(), self.library_path(path.as_ref(), dir)?);
            Some(TestProgram {
                start: [runner, &[path.to_string()]].concat(),
                args: Vec::new(),
                folder: only_tests.then(|| package.into()),
                variables,
                kind: if artifact.profile.test { ProgramKind::Tests } else { ProgramKind::Other },
                test: None,
            })
        };
        chosen.into_iter().filter_map(program).collect()
    }

    fn package_variables(&self, artifact: &Artifact) -> Option<Variables> {
        // A package id ends in `#name@version`, or in `/name#version` where its folder has its name.
        let (source, rest) = artifact.package_id.repr.rsplit_once('#')?;
        let (name, version) = rest.split_once('@').unwrap_or((source.rsplit('/').next()?, rest));
        let mut variables = vec![
            ("CARGO".to_owned(), env::var("CARGO").unwrap_or("cargo".into())),
            ("CARGO_MANIFEST_DIR".to_owned(), artifact.manifest_path.parent()?.to_string()),
            ("CARGO_MANIFEST_PATH".to_owned(), artifact.manifest_path.to_string()),
            ("CARGO_PKG_NAME".to_owned(), name.to_owned()),
            ("CARGO_PKG_VERSION".to_owned(), version.to_owned()),
        ];
        for script in self.scripts.iter().filter(|script| script.package_id == artifact.package_id) {
            variables.push(("OUT_DIR".to_owned(), script.out_dir.to_string()));
            variables.extend(script.env.iter().cloned());
        }
        for bin in self.artifacts.iter().filter(|bin| bin.package_id == artifact.package_id && !bin.profile.test) {
            let name = format!("CARGO_BIN_EXE_{}", bin.target.name);
            variables.extend(bin.executable.iter().map(|path| (name.clone(), path.to_string())));
        }
        Some(variables.into_iter().map(|(name, value)| (name, value.into())).collect())
    }

    /// The build's own libraries, and the standard library for a program that links to it dynamically.
    fn library_path(&self, executable: &Path, dir: &Path) -> Option<OsString> {
        let printed = Command::new("rustc").arg("--print=target-libdir").current_dir(dir).output();
        let standard = printed.ok().and_then(|printed| String::from_utf8(printed.stdout).ok()).unwrap_or_default();
        // A search path may start with its kind, as in `native=/opt/lib`. Cargo adds only those of its own making.
        let linked = self.scripts.iter().flat_map(|script| {
            let paths = script.linked_paths.iter().filter_map(|path| path.as_str().splitn(2, '=').last());
            paths.map(PathBuf::from).filter(|path| path.starts_with(&script.out_dir))
        });
        let beside = [executable.with_file_name(""), executable.with_file_name("deps"), standard.trim_end().into()];
        let inherited = env::var_os(LIBRARY_PATH).map(|paths| Vec::from_iter(env::split_paths(&paths)));
        let folders = linked.chain(beside).chain(inherited.into_iter().flatten());
        env::join_paths(folders.filter(|folder| !folder.as_os_str().is_empty())).ok()
    }
}
