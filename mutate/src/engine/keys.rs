//! Says what results were made from: exactly, to remember them, and portably, to compare them between machines.

use std::collections::BTreeMap;
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::options::Search;
use super::project::Project;
use crate::config::{Config, Harness, Protocol};
use crate::error::Result;
use crate::files::normalize;
use crate::hash::Hash;
use crate::matrix::{Fingerprint, Seeds};
use crate::patch::Sources;
use crate::trial::Launcher;
use crate::worktree::{Cache, Snapshot};

/// The extensions of programs that need not be executable.
const SCRIPTS: [&str; 7] = ["sh", "bash", "py", "js", "rb", "pl", "jar"];

pub(super) fn fingerprint(config: &Config, snapshot: &Snapshot, search: Seeds) -> Fingerprint {
    let declarations = config.mutants.iter().fold(Hash::default(), |hash, mutant| {
        let optional =
            [&mutant.expect, &mutant.origin, &mutant.accept, &mutant.budget.map(|budget| budget.to_string())];
        let required = [&mutant.name, &mutant.why, &mutant.edits_hash()];
        let hash = optional.into_iter().fold(hash.and_all(required), Hash::and_all).and_all(&mutant.tags);
        // Saved results hold this hash, so these add to it only where they are set.
        let budgets = mutant.budgets.iter().map(|(harness, budget)| format!("{harness} {budget}"));
        budgets.chain(mutant.is_harmless.then(|| "harmless".to_owned())).fold(hash, Hash::and)
    });
    Fingerprint {
        sources: Hash::of(snapshot.portable_hash()).and_all(&config.sources).and_all(&config.dependencies).hex(),
        harness: harnesses_hash(config).hex(),
        declarations: declarations.hex(),
        search,
        catalogue: config.mutants.iter().map(|mutant| mutant.name.clone()).collect(),
        ..Fingerprint::default()
    }
}

/// What results with this fingerprint were made from that the working tree is not, if anything. Without a `search`, any
/// seeds will do.
pub(crate) fn mismatch(config: &Config, search: Option<&Search>, theirs: &Fingerprint) -> Result<Option<String>> {
    let snapshot = Snapshot::take(&Cache::of(config)?, config, &Sources::load(config)?)?;
    let ours = fingerprint(config, &snapshot, search.map_or_else(|| theirs.search.clone(), |it| it.seeds(config)));
    let is_here = |name: &String, hash: &String| {
        snapshot.portable(&normalize(config.root.join(name))).is_some_and(|(_, own)| own == *hash)
    };
    let absent = theirs.untracked.iter().find(|(name, hash)| !is_here(name, hash));
    Ok(ours
        .mismatch(theirs)
        .or(absent.map(|(name, _)| format!("{name}, which git does not track and this checkout lacks"))))
}

/// A hash of all that could change a trial, but for the mutant, the seed and what is in the project's files.
pub(super) fn circumstances(Project { config, snapshot, language, .. }: &Project) -> String {
    // Any variable that a command gets may reach a build or a test.
    let variables: BTreeMap<_, _> = Launcher::inherited().collect();
    harness_hash(&config.harness)
        .and_all(snapshot.hashes().map(|(path, _)| path.as_os_str().as_bytes()))
        // These decide whose fault a panic is.
        .and_all(&config.sources)
        .and_all(language.identity(&config.harness, &snapshot.dir))
        .and_all(installed_files(&config.harness, snapshot))
        .and_all(variables.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]))
        .hex()
}

/// A hash of the harnesses, and of how mutants go through them.
fn harnesses_hash(config: &Config) -> Hash {
    let add = |hash: Hash, harness: &Harness| {
        hash.and(format!("{:?}", (&harness.name, harness.budget))).and(harness_hash(harness).hex())
    };
    match &config.harnesses[..] {
        [only] => harness_hash(only),
        all => all.iter().fold(Hash::default(), add),
    }
}

fn harness_hash(harness: &Harness) -> Hash {
    // Spelled out, so that a new key cannot be forgotten here.
    let Harness {
        name: _,
        budget: _,
        keys: _,
        build,
        run,
        replay: _,
        trace: _,
        protocol,
        is_deterministic,
        env,
        dir,
        violation,
        crash,
        properties,
        timeout,
        build_timeout,
        memory,
        writable,
    } = harness;
    // Saved results hold this hash, so a key that has its default must add nothing to it.
    let (protocol, assertions) = match protocol {
        Protocol::Antithesis => (&Protocol::ExitStatus, " antithesis"),
        protocol => (protocol, ""),
    };
    let sampled = if *is_deterministic { "" } else { " sampled" };
    let writable: String = writable.iter().map(|place| format!(" {place:?}")).collect();
    Hash::of(format!("{protocol:?} {timeout:?} {build_timeout:?} {memory:?}{sampled}{assertions}{writable}"))
        .and_all(build.iter().flatten())
        .and_all(run)
        .and_all(env.iter().flat_map(|(name, value)| [name, value]))
        .and(dir.as_os_str().as_bytes())
        .and_all(violation.iter().map(|pattern| pattern.as_str()))
        .and_all(crash.iter().map(|pattern| pattern.as_str()))
        .and_all(properties)
}

/// The identity of ourselves, and of each program or other file outside the project that the commands name.
fn installed_files(harness: &Harness, snapshot: &Snapshot) -> Vec<String> {
    let words = harness.build.iter().flatten().chain(&harness.run).cloned();
    let compilers = ["CC", "CXX"].into_iter().flat_map(env::var).chain(["cc".into(), "c++".into()]);
    let files = words.chain(compilers).filter_map(|word| installed(&word)).filter(|path| !snapshot.holds(path));
    let identify = |path: PathBuf| {
        // A file that is not a program may be the harness's own log.
        let file = path.metadata().ok().filter(|file| file.is_file())?;
        let is_code =
            file.mode() & 0o111 != 0 || path.extension().is_some_and(|it| SCRIPTS.iter().any(|kind| it == *kind));
        is_code.then(|| format!("{} {} {}", file.len(), file.mtime(), file.mtime_nsec()))
    };
    files.chain(env::current_exe()).filter_map(identify).collect()
}

/// Where a file is that a word of a command names, unless it is one of the project's own.
fn installed(word: &str) -> Option<PathBuf> {
    if word.contains('/') {
        return word.starts_with('/').then(|| word.into());
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(word)).find(|path| path.is_file())
}
