//! Shows one seed of one mutant on the user's terminal.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use super::build::{Build, Builder};
use super::options::{Search, Terms};
use super::project::Project;
use super::results::{known_row, log_folder};
use crate::config::{Config, Mutant, Protocol};
use crate::error::{Concerning, Error, Result, Status};
use crate::files::normalize;
use crate::format::{counted, one_line};
use crate::mutation::Mutation;
use crate::patch::Sources;
use crate::process::{Tether, Time, interrupt};
use crate::terminal;
use crate::trial::{Assertions, OUTPUT_VARIABLE, Request, is_failure_line};
use crate::verdict::Shape;

/// The limit on a seed while one that fails is looked for, with no baseline to go by.
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// That search gives up on a kill after so many crashes.
const MOST_CRASHES: usize = 5;

/// Builds `mutant` alone and runs the config's `replay` with `args` added. A run that fails is a finding.
pub(crate) fn replay(config: &Config, mutant: &Mutant, seed: Option<u64>, args: &[String]) -> Result<Status> {
    let (sources, name) = (Sources::load(config)?, one_line(&mutant.name));
    let mutation = match sources.apply(mutant) {
        Ok(mutation) => mutation,
        Err(stale) => return Ok(finding(stale)),
    };
    let here = env::current_dir().cannot("open", Path::new("."))?;
    let args: Vec<_> = args.iter().map(|arg| anchored(arg, &here)).collect();
    // The user has asked that these places be written to.
    let paths = args.iter().map(|arg| Path::new(split(arg).1)).filter(|path| path.is_absolute());
    let outputs: Vec<_> = paths.filter_map(|path| Some(path.ancestors().find(|it| it.exists())?.to_owned())).collect();
    let project = Project::open(config, &sources, &outputs)?;
    let mut builder = Builder::new(&project)?;
    project.progress.stage(format_args!("Building {name} alone"));
    let build = match builder.alone(&mutation)? {
        Ok(build) => build,
        Err(failure) => {
            builder.unmutated()?;
            project.progress.clear();
            return Ok(finding(format_args!("error: mutant `{name}` does not build\n{}", failure.log)));
        }
    };
    let built = build.built.clone();
    let seed = seed.map_or_else(|| first_failing_seed(&builder, build, mutant, &mutation), Ok)?;
    project.progress.clear();
    terminal::note(format_args!("Replaying {name} on seed {seed}"));

    let template = config.harness.replay.as_ref().unwrap_or(&config.harness.run);
    let is_worker = config.harness.protocol == Protocol::Jsonl && config.harness.replay.is_none();
    let (checkpoint, scratch) = (builder.worktree.checkpoint()?, project.supervisor.folder()?);
    let assertions = scratch.path().join("assertions.jsonl");
    let (mut has_failed, mut folders) = (false, Vec::new());
    for program in builder.tools.launcher.programs(template, &built)? {
        let mut command = builder.tools.launcher.confined(&program, &program.args, Some(seed))?;
        project.supervisor.adopt(command.args(&args).envs(labels(&mutant.name, seed, &args)));
        command.envs((config.harness.protocol == Protocol::Antithesis).then_some((OUTPUT_VARIABLE, &assertions)));
        folders.extend(command.get_current_dir().map(Path::to_owned));
        let program = PathBuf::from(&program.start[0]);
        let failed = if is_worker { ask(command, seed) } else { command.status().map(|status| !status.success()) };
        has_failed |= failed.cannot("run", &program)?;
        interrupt::check()?;
    }
    for (_, message) in Assertions::read(&assertions).broken {
        terminal::print(one_line(&message))?;
        has_failed = true;
    }
    if !has_failed && !config.harness.is_deterministic {
        terminal::note("note: this run passed, and the harness does not repeat, so another may fail");
    }
    rescue(&checkpoint.changes(), &folders, &args, &here, &log_folder(&project.cache, &mutant.name))?;
    checkpoint.release()?;
    Ok(if has_failed { Status::Finding } else { Status::Fine })
}

/// The variables that tell a harness what it replays, for the title of its trace.
pub(super) fn labels(name: &str, seed: u64, args: &[String]) -> [(&'static str, String); 2] {
    let seed = seed.to_string();
    let args = ["--"].into_iter().filter(|_| !args.is_empty()).chain(args.iter().map(String::as_str));
    let command = shlex::try_join(["mutate", "replay", name, "--seed", &seed].into_iter().chain(args));
    [("MUTATE_MUTANT", name.replace('\0', "")), ("MUTATE_REPLAY", command.unwrap_or_default())]
}

fn finding(message: impl std::fmt::Display) -> Status {
    terminal::note(message);
    Status::Finding
}

/// The seed of the last results or of the committed matrix if it still fails, and otherwise the first that does.
fn first_failing_seed<'a>(builder: &Builder<'a>, build: Build, mutant: &Mutant, mutation: &'a Mutation) -> Result<u64> {
    let config = builder.project.config;
    let Terms { rules, budget, .. } =
        Terms::new(config, &Search { budget: mutant.budget_in(&config.harness), ..Search::default() })?;
    let known = known_row(config, mutant)
        .and_then(|row| row.in_harness(&config.harness.name, config.is_at_first_harness())?.seed);
    if !config.harness.is_seeded() || rules.is_sampled {
        return Ok(known.unwrap_or(rules.seeds.at(0)));
    }
    builder.project.progress.stage("Looking for a seed that fails");
    let (runner, shape, tether) = (builder.runner(build, Some(mutation))?, Shape::default(), Tether::default());
    let request = Request::new(&shape, Time::each(rules.timeout.unwrap_or(TIME_LIMIT)), &tether);
    let seeds: Vec<_> = known.into_iter().chain((0..budget).map(|position| rules.seeds.at(position))).collect();
    let (mut left, mut failed) = (&seeds[..], Vec::new());
    while !left.is_empty() && failed.len() < MOST_CRASHES {
        let all = runner.run(request, left)?;
        left = &left[all.len()..];
        let Some(run) = all.into_iter().map(|observed| observed.run).find(|run| run.has_failed()) else { break };
        let is_enough = Some(run.seed) == known || !run.broken().is_empty();
        failed.insert(if is_enough { 0 } else { failed.len() }, run.seed);
        if is_enough || run.was_stopped {
            break;
        }
    }
    builder.finish(runner)?;
    failed.first().copied().ok_or_else(|| {
        let (name, seeds) = (one_line(&mutant.name), counted(budget, "seed"));
        Error::usage(format_args!("mutant `{name}` fails on none of {seeds}\nhelp: `--seed N` replays any seed"))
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
        has_failed |= is_failure_line(&line, seed);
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
