//! Turns the commands of `[harness]` into commands that run in a copy.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::config::{Harness, Protocol};
use crate::error::{Concerning, Error, Result};
use crate::files::normalize;
use crate::git::working_tree::REPOSITORY_VARIABLES;
use crate::language::{Built, ProgramKind, SEED, TestProgram, Variables};
use crate::process::sandbox::Sandbox;
use crate::worktree::{Snapshot, Worktree};

/// Variables that only tell one terminal or login from another. No command gets them, so they cannot change a result.
const SESSION_VARIABLES: &str = "_ OLDPWD SHLVL WINDOWID STY TMUX_PANE TERM_SESSION_ID ITERM_SESSION_ID KITTY_PID \
    KITTY_WINDOW_ID WEZTERM_PANE ZELLIJ_PANE_ID ALACRITTY_WINDOW_ID GNOME_TERMINAL_SCREEN KONSOLE_DBUS_SESSION \
    STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID DIRENV_WATCHES SSH_CLIENT SSH_CONNECTION SSH_TTY \
    XDG_SESSION_ID SECURITYSESSIONID INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID";

/// Knows where commands run, and with what environment.
pub(crate) struct Launcher<'a> {
    harness: &'a Harness,
    snapshot: &'a Snapshot,
    sandbox: Option<&'a Sandbox>,
    pub tree: PathBuf,
    /// The copy of the config's `dir`.
    pub dir: PathBuf,
    /// Inherited variables that name the user's files, led into the copy.
    redirected: Variables,
    /// What the build and the runs share, so that a `run` that builds finds the build current.
    variables: Variables,
}

impl<'a> Launcher<'a> {
    pub fn new(
        harness: &'a Harness,
        snapshot: &'a Snapshot,
        sandbox: Option<&'a Sandbox>,
        worktree: &Worktree,
        mut variables: Variables,
    ) -> Self {
        // Git must not find a repository above the copy, nor write to the copy for no good.
        variables.insert("GIT_CEILING_DIRECTORIES".into(), worktree.tree().into());
        variables.insert("GIT_OPTIONAL_LOCKS".into(), "0".into());
        let (tree, dir) = (worktree.tree(), worktree.mirror(&snapshot.dir));
        let mut launcher = Self { harness, snapshot, sandbox, tree, dir, redirected: Variables::new(), variables };
        // A tool's home may lie in the project, and is no part of it.
        let inherited = Self::inherited().filter(|(name, _)| !name.ends_with("HOME") && !name.starts_with("MUTATE_"));
        let redirected =
            inherited.filter_map(|(name, value)| Some((name, launcher.redirect_list(value.to_str()?).into())));
        launcher.redirected = redirected.filter(|(name, value)| env::var_os(name).as_ref() != Some(value)).collect();
        launcher
    }

    /// The variables of ours that commands get as they are.
    pub fn inherited() -> impl Iterator<Item = (String, OsString)> {
        let is_passed_on = |name: &str| {
            let mut withheld = SESSION_VARIABLES.split(' ').chain(REPOSITORY_VARIABLES).chain(["PWD", "TMPDIR"]);
            !withheld.any(|withheld| withheld == name)
        };
        env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value))
            .filter(move |it| is_passed_on(&it.0))
    }

    /// The programs that `template` stands for: one for each executable, if it names `{exe}`.
    pub fn programs(&self, template: &[String], built: &Built) -> Result<Vec<TestProgram>> {
        if !template.iter().any(|word| word.contains("{exe}")) {
            return Ok(vec![TestProgram::of(template)]);
        }
        let program = |executable: &TestProgram| {
            let path = executable.start.last().map_or("", String::as_str);
            let words: Vec<_> = template.iter().map(|word| word.replace("{exe}", path)).collect();
            let (start, args, kind) = match template.iter().position(|word| word == "{exe}") {
                Some(0) => (executable.start.clone(), words[1..].to_vec(), executable.kind),
                Some(at) => (words[..=at].to_vec(), words[at + 1..].to_vec(), executable.kind),
                None => (words, Vec::new(), ProgramKind::Other),
            };
            TestProgram { start, args, kind, ..executable.clone() }
        };
        let are_tests = built.executables.iter().all(|executable| executable.folder.is_some());
        let fault = match &built.executables[..] {
            [] => "makes no executable that is known".to_owned(),
            all if all.len() == 1 || are_tests && self.harness.protocol != Protocol::Jsonl => {
                return Ok(all.iter().map(program).collect());
            }
            several => {
                let names =
                    several.iter().filter_map(|executable| Path::new(executable.start.last()?).file_name()?.to_str());
                format!("makes several executables ({})", names.collect::<Vec<_>>().join(", "))
            }
        };
        Err(Error::usage(format_args!(
            "`run` uses `{{exe}}`, but `build` {fault}\nhelp: have `build` make one, or name the program in `run`"
        )))
    }

    /// The command for `program` with `args` in place of its own. A build has no `seed`.
    pub fn command(&self, program: &TestProgram, args: &[String], seed: Option<u64>) -> Command {
        self.command_in(None, program, args, seed)
    }

    /// The same for code that may be mutated, and so must not reach the user's files.
    pub fn confined(&self, program: &TestProgram, args: &[String], seed: Option<u64>) -> Result<Command> {
        // Within the sandbox, a program that is missing would look like one that fails.
        let plain = self.command(program, &[], seed);
        let path = plain.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path.map(OsString::from));
        let (name, folder) = (plain.get_program(), plain.get_current_dir().unwrap_or(&self.dir));
        which::which_in(name, path.or_else(|| env::var_os("PATH")), folder).cannot("run", name.as_ref())?;
        Ok(self.command_in(self.sandbox, program, args, seed))
    }

    fn command_in(
        &self,
        sandbox: Option<&Sandbox>,
        program: &TestProgram,
        args: &[String],
        seed: Option<u64>,
    ) -> Command {
        let fill = |word: &str| seed.map_or(word.to_owned(), |seed| word.replace("{seed}", &seed.to_string()));
        let mut words = program.start.iter().chain(args).map(|word| self.redirect_word(&fill(word)));
        let name = words.next().unwrap_or_default();
        // Systems differ on where a relative program is looked for.
        let name = if name.contains('/') { normalize(self.dir.join(name)) } else { name.into() };
        let mut command = sandbox.map_or_else(|| Command::new(&name), |sandbox| sandbox.command(&name));
        let folder = program.folder.as_ref().unwrap_or(&self.dir);
        command.args(words).current_dir(folder).env("PWD", folder).envs(&self.redirected);
        for name in SESSION_VARIABLES.split(' ').chain(REPOSITORY_VARIABLES) {
            command.env_remove(name);
        }
        let (seeded, fixed): (Vec<_>, Vec<_>) =
            self.harness.env.iter().partition(|(_, value)| value.contains("{seed}"));
        command.envs(fixed.into_iter().map(|(name, value)| (name, self.redirect_list(value))));
        command.envs(program.variables.iter().map(|(name, value)| (name, self.redirect_tool_path(value))));
        for (name, value) in seeded {
            match seed {
                Some(_) => command.env(name, self.redirect_list(&fill(value))),
                None => command.env_remove(name),
            };
        }
        for (name, value) in &self.variables {
            let filled = value.to_str().filter(|_| seed.is_some()).map(|value| fill(&value.replace(SEED, "{seed}")));
            command.env(name, filled.map_or_else(|| value.clone(), OsString::from));
        }
        command
    }

    /// `path`, led into the copy if it names a copied file, or a new one in a copied folder.
    fn redirect(&self, path: &str) -> String {
        let named = Path::new(path);
        let is_new = || named.parent().is_some_and(|it| self.snapshot.holds(it)) && named.symlink_metadata().is_err();
        if named.is_absolute() && (self.snapshot.holds(named) || is_new()) {
            self.mirror(named)
        } else {
            path.to_owned()
        }
    }

    fn redirect_word(&self, word: &str) -> String {
        let (flag, value) = word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1));
        flag.to_owned() + &self.redirect(value)
    }

    fn redirect_list(&self, list: &str) -> String {
        list.split(':').map(|part| self.redirect_word(part)).collect::<Vec<_>>().join(":")
    }

    /// A tool's config may give a path relative to the user's folder, which need not have been copied.
    fn redirect_tool_path(&self, value: &OsStr) -> OsString {
        let (path, cache) = (Path::new(value), self.tree.ancestors().nth(2).unwrap_or(&self.tree));
        let is_users =
            self.snapshot.surrounds(path) && !path.starts_with(cache) && !value.to_string_lossy().contains(':');
        let is_program = || path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok();
        if is_users && (self.snapshot.holds(path) || !is_program()) {
            self.mirror(path).into()
        } else {
            value.to_owned()
        }
    }

    fn mirror(&self, path: &Path) -> String {
        format!("{}{}", self.tree.display(), path.display())
    }
}
