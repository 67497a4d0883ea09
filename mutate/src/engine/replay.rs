//! Shows one seed of one mutant on the user's terminal.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use super::findings::log_folder;
use super::workshop::{Project, Workshop};
use super::{Search, last_results};
use crate::build::Build;
use crate::build::weave::{self, Id, Plan};
use crate::config::{Config, Mutant, Protocol};
use crate::error::{Concerning, Error, Result, Status};
use crate::files::normalize;
use crate::format::{counted, one_line};
use crate::matrix::{MATRIX_FILE, Matrix};
use crate::patch::Sources;
use crate::process::interrupt;
use crate::terminal;
use crate::trial::{Bench, Hunt, Lane, Reference, SeedList, Stop, Tally, Target, is_failure_line, schedule};
use crate::worktree::Seal;

/// Builds `mutant` alone and runs the config's `replay` with `args` added. A run that fails is a finding.
pub(crate) fn replay(config: &Config, mutant: &Mutant, seed: Option<u64>, args: &[String]) -> Result<Status> {
    let (sources, name) = (Sources::load(config)?, one_line(&mutant.name));
    let mutation = match sources.apply(mutant) {
        Ok(mutation) => mutation,
        Err(stale) => return Ok(finding(stale)),
    };
    let project = Project::open(config, &sources)?;
    let supervisor = project.supervisor()?;
    let mut workshop = Workshop::new(&project, &supervisor, &[&mutation])?;
    let id = Id::new(&mutant.name, &mutation.digest());
    let plan = &weave::plan_all(&[(id, &mutation)], |source| project.snapshot.locate(source).to_owned())[0];
    workshop.progress.stage(format_args!("Building {name} alone"));
    let build = match workshop.builder.plain(plan)? {
        Ok(build) => build,
        Err(failure) => {
            workshop.builder.baseline()?;
            workshop.progress.clear();
            return Ok(finding(format_args!("error: mutant `{name}` does not build\n{}", failure.log)));
        }
    };
    let seed = seed.map_or_else(|| first_failing_seed(&workshop, config, mutant, plan, &build), Ok)?;
    workshop.progress.clear();
    terminal::note(format_args!("Replaying {name} on seed {seed}"));

    let here = env::current_dir().cannot("open", Path::new("."))?;
    let args: Vec<_> = args.iter().map(|arg| anchored(arg, &here)).collect();
    let template = config.harness.replay.as_ref().unwrap_or(&config.harness.run);
    let is_worker = config.harness.protocol == Protocol::Jsonl && config.harness.replay.is_none();
    let seal = Seal::new(&project.home)?;
    let (mut has_failed, mut folders) = (false, Vec::new());
    for mut command in workshop.builder.launcher.runs(template, &build.executables, id, seed) {
        supervisor.adopt(command.args(&args));
        folders.extend(command.get_current_dir().map(Path::to_owned));
        let program = PathBuf::from(command.get_program());
        let failed = if is_worker { ask(command, seed) } else { command.status().map(|status| !status.success()) };
        has_failed |= failed.cannot("run", &program)?;
        interrupt::check()?;
    }
    let written: Vec<_> = seal.changes().iter().map(|path| project.home.mirror(path)).collect();
    rescue(&written, &folders, &args, &here, &log_folder(&project.home, &mutant.name))?;
    seal.lift()?;
    Ok(if has_failed { Status::Finding } else { Status::Fine })
}

fn finding(message: impl std::fmt::Display) -> Status {
    terminal::note(message);
    Status::Finding
}

/// The seed of the last results or of the committed matrix if it still fails, and otherwise the first that does.
fn first_failing_seed(
    workshop: &Workshop,
    config: &Config,
    mutant: &Mutant,
    plan: &Plan,
    build: &Build,
) -> Result<u64> {
    let committed = Matrix::load(&config.root.join(&config.reports).join(MATRIX_FILE));
    let matrices = [last_results(config).map(|results| results.matrix), committed];
    let rows = matrices.iter().flatten().filter_map(|matrix| matrix.row(&mutant.name));
    let known = rows.filter(|row| row.edits == mutant.edits_hash()).find_map(|row| row.seed);
    let search = Search { budget: mutant.budget, ..Search::default() };
    let seeds = search.seeds(config);
    if !super::search::is_seeded(config) {
        return Ok(seeds.first_seed);
    }
    let target = Target::unmeasured(plan.id, config.harness.timeout);
    let hunt = |bench: &Bench, seeds: SeedList, end: u64| {
        let (no_reference, mut seed) = (Reference::default(), None);
        let ledger = Hunt::new(Tally::default(), &no_reference, Stop::new(Some(1), true), false);
        schedule(bench, search.jobs(), vec![Lane { target, seeds, end, ledger }], &|_| (), |_, hunt, _| {
            seed = hunt.tally.row().seed;
            Ok(())
        })
        .map(|()| seed)
    };
    let found = workshop.on_bench(build, Some(plan), |bench| {
        if let Some(seed) = known.map(|seed| hunt(bench, SeedList::starting_at(seed), 1)).transpose()?.flatten() {
            return Ok(Some(seed));
        }
        workshop.progress.stage("Looking for a seed that fails");
        hunt(bench, SeedList::new(seeds.first_seed, &config.skip_seeds), seeds.budget)
    })?;
    found.ok_or_else(|| {
        Error::usage(format_args!(
            "mutant `{}` fails on none of {}\nhelp: `--seed N` replays any seed",
            one_line(&mutant.name),
            counted(seeds.budget, "seed")
        ))
    })
}

/// Has a worker run one seed, passes on what it prints, and tells whether the seed failed.
fn ask(mut command: Command, seed: u64) -> io::Result<bool> {
    let mut worker = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    // A worker that dies at once shows in its status, and a reader that has seen enough is no error.
    let _ = worker.stdin.take().map(|mut stdin| writeln!(stdin, r#"{{"seed":{seed}}}"#));
    let mut has_failed = false;
    for line in worker.stdout.take().into_iter().flat_map(|stdout| BufReader::new(stdout).split(b'\n')) {
        let line = line?;
        has_failed |= is_failure_line(&line);
        let _ = io::stdout().write_all(&[&line, b"\n".as_slice()].concat());
    }
    Ok(!worker.wait()?.success() || has_failed)
}

/// An argument as a flag with its `=`, if it has one, and a value that may be a path.
fn split(arg: &str) -> (&str, &str) {
    arg.split_at(if arg.starts_with('-') { arg.find('=').map_or(arg.len(), |at| at + 1) } else { 0 })
}

/// The harness runs in the copy, so a value that is plainly a path of the user's is made absolute.
fn anchored(arg: &str, here: &Path) -> String {
    let (flag, value) = split(arg);
    let path = here.join(value);
    let is_path = path.is_file()
        || matches!(value, "." | "..")
        || (value.contains('/') && path.parent().is_some_and(Path::is_dir));
    if is_path { format!("{flag}{}", path.display()) } else { arg.to_owned() }
}

/// Brings the files that a replay wrote out of the copy. Those that an argument names, and new ones beside the harness,
/// go to the user's folder. The rest might replace the user's own, and go among the mutant's logs.
fn rescue(written: &[PathBuf], folders: &[PathBuf], args: &[String], here: &Path, logs: &Path) -> Result<()> {
    let values: Vec<_> =
        args.iter().map(|arg| normalize(split(arg).1)).filter(|value| value.file_name().is_some()).collect();
    for file in written.iter().filter(|file| file.is_file()) {
        let relative = folders.iter().find_map(|folder| file.strip_prefix(folder).ok());
        let saved = match relative {
            Some(relative) if values.iter().any(|value| relative.starts_with(value)) => here.join(relative),
            Some(relative) if relative.iter().count() == 1 && here.join(relative).symlink_metadata().is_err() => {
                here.join(relative)
            }
            _ => logs.join("replay").join(relative.unwrap_or(Path::new(file.file_name().unwrap_or_default()))),
        };
        saved
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::copy(file, &saved))
            .cannot("write", &saved)?;
        terminal::note(format_args!("Wrote {}", saved.display()));
    }
    Ok(())
}
