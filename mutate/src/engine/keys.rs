//! Says what results were made from: exactly, to remember them, and portably, to compare them between machines.

use std::collections::BTreeMap;
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::config::{Config, Harness};
use crate::hash::Hash;
use crate::matrix::{Fingerprint, Seeds};
use crate::worktree::{CargoConfig, Snapshot};

/// Variables that differ between two shells or two CI jobs for reasons of their own. Any other may reach a build or a
/// test, and counts.
const SESSION_VARIABLES: &str = "_ PWD OLDPWD SHLVL COLUMNS LINES COLORTERM DISPLAY WINDOWID STY PS1 PS2 HOSTNAME \
    NO_COLOR FORCE_COLOR LS_COLORS TMPDIR MAKEFLAGS MAKELEVEL MFLAGS CARGO_MAKEFLAGS CARGO_TARGET_DIR \
    CARGO_BUILD_TARGET_DIR CARGO_BUILD_BUILD_DIR CARGO_BUILD_JOBS INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID \
    SECURITYSESSIONID RUST_BACKTRACE RUST_RECURSION_COUNT";
const SESSION_PREFIXES: &str = "TERM TMUX SSH_ XDG_SESSION DBUS_ VSCODE_ ITERM_ KITTY_ WEZTERM_ KONSOLE_ ALACRITTY_ \
    GNOME_ ZELLIJ DIRENV_ STARSHIP_ ATUIN_ CLICOLOR CARGO_TERM_ GIT_ GITHUB_ RUNNER_ ACTIONS_ CI_ SLURM MUTATE_ \
    NEXTEST PYTEST_ HYPERFINE_";

pub(super) fn fingerprint(config: &Config, snapshot: &Snapshot, search: Seeds) -> Fingerprint {
    let declarations = config.mutants.iter().fold(Hash::default(), |hash, mutant| {
        let optional =
            [&mutant.expect, &mutant.origin, &mutant.accept, &mutant.budget.map(|budget| budget.to_string())];
        let required = [&mutant.name, &mutant.why, &mutant.edits_hash()];
        optional.into_iter().fold(hash.and_all(required), Hash::and_all).and_all(&mutant.tags)
    });
    Fingerprint {
        sources: Hash::of(snapshot.portable_hash()).and_all(&config.sources).and_all(&config.dependencies).hex(),
        harness: harness_hash(&config.harness).hex(),
        declarations: declarations.hex(),
        search,
        catalogue: config.mutants.iter().map(|mutant| mutant.name.clone()).collect(),
        shard: None,
    }
}

/// A hash of all that could change a trial, but for the mutant and the seed.
pub(super) fn circumstances(config: &Config, snapshot: &Snapshot) -> String {
    let dir = config.root.join(&config.harness.dir);
    harness_hash(&config.harness)
        .and(snapshot.content_hash())
        // These decide whose fault a panic is.
        .and_all(&config.sources)
        .and_all(CargoConfig::at(&dir).texts())
        .and_all(toolchain(&config.harness, &dir))
        .and_all(environment())
        .hex()
}

fn harness_hash(harness: &Harness) -> Hash {
    // Spelled out, so that a new key cannot be forgotten here.
    let Harness {
        build,
        run,
        replay: _,
        protocol,
        env,
        dir,
        violation,
        crash,
        properties,
        timeout,
        build_timeout,
        memory,
    } = harness;
    Hash::of(format!("{protocol:?} {timeout:?} {build_timeout:?} {memory:?}"))
        .and_all(build.iter().flatten())
        .and_all(run)
        .and_all(env.iter().flat_map(|(name, value)| [name, value]))
        .and(dir.as_os_str().as_bytes())
        .and_all(violation.iter().map(|pattern| pattern.as_str()))
        .and_all(crash.iter().map(|pattern| pattern.as_str()))
        .and_all(properties)
}

/// The version of rustc, and the identity of ourselves and of the other programs that do the work.
fn toolchain(harness: &Harness, dir: &Path) -> Vec<String> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    // `cargo +nightly` picks a toolchain, and rustc takes the same word.
    rustc.args(harness.build.as_ref().unwrap_or(&harness.run).get(1).filter(|word| word.starts_with('+')));
    let version = rustc.arg("-vV").current_dir(dir).envs(&harness.env).output().map(|output| output.stdout);
    let named = harness.build.iter().chain([&harness.run]).map(|words| words[0].clone());
    let programs = named.chain(["CC", "CXX"].into_iter().flat_map(env::var)).chain(["cc".into(), "c++".into()]);
    let identify = |path: PathBuf| {
        path.metadata().ok().map(|file| format!("{} {} {}", file.len(), file.mtime(), file.mtime_nsec()))
    };
    let identities = programs.filter_map(|program| installed(&program)).chain(env::current_exe()).filter_map(identify);
    identities.chain([String::from_utf8_lossy(&version.unwrap_or_default()).into_owned()]).collect()
}

/// Where a program is, unless it is one of the project's own.
fn installed(program: &str) -> Option<PathBuf> {
    if program.contains('/') {
        return program.starts_with('/').then(|| program.into());
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn environment() -> impl Iterator<Item = Vec<u8>> {
    let is_of_session = |name: &str| {
        SESSION_VARIABLES.split_whitespace().any(|variable| name == variable)
            || SESSION_PREFIXES.split_whitespace().any(|prefix| name.starts_with(prefix))
    };
    let variables: BTreeMap<_, _> =
        env::vars_os().filter(|(name, _)| !is_of_session(&name.to_string_lossy())).collect();
    variables.into_iter().flat_map(|(name, value)| [name.into_encoded_bytes(), value.into_encoded_bytes()])
}
