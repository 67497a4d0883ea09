//! Turns the commands of `[harness]` into commands that run in the copy.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::cargo::{BuildCommand, Executable};
use super::weave::{Id, SWITCH};
use super::wrapper;
use crate::config::{Config, Harness, Protocol};
use crate::error::{Concerning, Result};
use crate::files;
use crate::files::normalize;
use crate::git::working_tree::REPOSITORY_VARIABLES;
use crate::worktree::{CargoConfig, Home, Snapshot};

const LIBRARY_PATH: &str = if cfg!(target_os = "macos") { "DYLD_FALLBACK_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };

/// Knows where commands run, and with what environment.
pub(crate) struct Launcher<'a> {
    harness: &'a Harness,
    home: &'a Home,
    snapshot: &'a Snapshot,
    /// The copy of the config's `dir`.
    pub(crate) dir: PathBuf,
    /// What the build and the runs share, so that a `run` that calls cargo finds the build current.
    variables: Vec<(String, OsString)>,
    /// The `[env]` of cargo's config.
    cargo_variables: Vec<(String, PathBuf)>,
    toolchain_libraries: OnceLock<Option<PathBuf>>,
}

impl<'a> Launcher<'a> {
    pub(super) fn new(
        config: &'a Config,
        home: &'a Home,
        snapshot: &'a Snapshot,
        build: Option<&BuildCommand>,
    ) -> Result<Self> {
        let harness = &config.harness;
        let users_dir = normalize(config.root.join(&harness.dir));
        let cargo_config = CargoConfig::at(&users_dir);
        let own_wrapper = home.join(wrapper::NAME);
        files::link(&own_wrapper, &env::current_exe().cannot("find", Path::new("mutate"))?)?;
        let chained = harness.env.get("RUSTC_WRAPPER").map(PathBuf::from).or_else(|| cargo_config.rustc_wrapper());
        let mut variables: Vec<(String, OsString)> = vec![
            ("CARGO_TARGET_DIR".into(), home.target().into()),
            ("CARGO_BUILD_BUILD_DIR".into(), home.target().into()),
            ("RUSTC_WRAPPER".into(), own_wrapper.into()),
            (
                wrapper::CHAINED.into(),
                chained.filter(|chained| !chained.ends_with(wrapper::NAME)).unwrap_or_default().into(),
            ),
            // Git must not find a repository above the copy, and these two would write to the copy for no good.
            ("GIT_CEILING_DIRECTORIES".into(), home.path().into()),
            ("GIT_OPTIONAL_LOCKS".into(), "0".into()),
            ("PYTHONDONTWRITEBYTECODE".into(), "1".into()),
        ];
        variables.extend(overridden_toolchain(&users_dir).map(|name| ("RUSTUP_TOOLCHAIN".into(), name.into())));
        // A backtrace tells a failed assertion from a panic in the mutable code. It needs lines, and nothing more.
        if let Some(build) = build.filter(|_| harness.protocol == Protocol::ExitStatus && harness.violation.is_none()) {
            let profile = build.profile();
            variables.push((format!("CARGO_PROFILE_{profile}_DEBUG"), "line-tables-only".into()));
            variables.push((format!("CARGO_PROFILE_{profile}_STRIP"), "none".into()));
        }
        let (dir, cargo_variables) = (home.mirror(&users_dir), cargo_config.variables());
        Ok(Self { harness, home, snapshot, dir, variables, cargo_variables, toolchain_libraries: OnceLock::new() })
    }

    pub(super) fn build(&self, build: &BuildCommand) -> Command {
        let mut command = self.command(build.words.iter().map(|word| self.redirect(word)), &self.dir);
        self.configure(&mut command, None);
        command.env_remove(SWITCH);
        command
    }

    /// The commands that run `template` on one seed: one for each executable, if it names `{exe}`.
    pub(crate) fn runs(&self, template: &[String], executables: &[Executable], active: Id, seed: u64) -> Vec<Command> {
        let run = |executable: Option<&Executable>| {
            let path = executable.map(|executable| executable.path.to_string_lossy()).unwrap_or_default();
            let fill =
                |word: &String| self.redirect(&word.replace("{seed}", &seed.to_string())).replace("{exe}", &path);
            let folder = executable.and_then(|executable| executable.folder.as_ref()).unwrap_or(&self.dir);
            let mut command = self.command(template.iter().map(fill), folder);
            if let Some(executable) = executable {
                command.envs(
                    self.cargo_variables.iter().map(|(name, value)| (name, self.redirect(&value.to_string_lossy()))),
                );
                command.envs(executable.variables.iter().map(|(name, value)| (name, value)));
                command.env("CARGO", env::var_os("CARGO").unwrap_or("cargo".into()));
                command.env(LIBRARY_PATH, self.library_path(executable));
            }
            self.configure(&mut command, Some(seed));
            command.env(SWITCH, active.to_string());
            command
        };
        if names_exe(template) { executables.iter().map(Some).map(run).collect() } else { vec![run(None)] }
    }

    fn command(&self, mut words: impl Iterator<Item = String>, folder: &Path) -> Command {
        let program = words.next().unwrap_or_default();
        // Systems differ on where a relative program is looked for.
        let mut command =
            Command::new(if program.contains('/') { normalize(self.dir.join(program)) } else { program.into() });
        command.args(words).current_dir(folder).env("PWD", folder);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    fn configure(&self, command: &mut Command, seed: Option<u64>) {
        for (name, value) in &self.harness.env {
            match seed {
                Some(seed) => command.env(name, self.redirect(&value.replace("{seed}", &seed.to_string()))),
                None if value.contains("{seed}") => command.env_remove(name),
                None => command.env(name, self.redirect(value)),
            };
        }
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
    }

    /// `word`, led into the copy if it is an absolute path to something copied.
    fn redirect(&self, word: &str) -> String {
        let (flag, value) = word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1));
        let path = Path::new(value);
        if self.snapshot.holds(path) { format!("{flag}{}", self.home.mirror(path).display()) } else { word.to_owned() }
    }

    /// As cargo sets it: the build's own libraries, and the standard library that a proc macro's tests link to.
    fn library_path(&self, executable: &Executable) -> OsString {
        let toolchain = self.toolchain_libraries.get_or_init(|| {
            let printed = Command::new("rustc").arg("--print=target-libdir").current_dir(&self.dir).output().ok()?;
            Some(String::from_utf8(printed.stdout).ok()?.trim_end().into())
        });
        let inherited = env::var_os(LIBRARY_PATH);
        let own = executable.libraries.iter().filter(|folder| folder.starts_with(self.home.path())).chain(toolchain);
        let folders: Vec<_> = own.map(|folder| folder.as_os_str()).chain(inherited.as_deref()).collect();
        folders.join(OsStr::new(":"))
    }
}

/// The toolchain that `rustup override` ties to the user's folder, and so not to its copy.
fn overridden_toolchain(folder: &Path) -> Option<String> {
    let shown = Command::new("rustup").args(["show", "active-toolchain"]).current_dir(folder).output().ok()?;
    let shown = String::from_utf8(shown.stdout).ok().filter(|shown| shown.contains("directory override"))?;
    shown.split_whitespace().next().map(String::from)
}

/// Whether a command runs what cargo built.
pub(crate) fn names_exe(template: &[String]) -> bool {
    template.iter().any(|word| word.contains("{exe}"))
}
