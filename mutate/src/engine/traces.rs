//! Has the harness draw the failures of mutants as pages, with the config's `trace` command.

use std::collections::BTreeMap;
use std::fs;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::build::{Build, Builder};
use super::context::Context;
use super::memory::Memory;
use super::options::{Candidate, Search, Selection, Terms};
use super::plan::{Plan, Task};
use super::project::Project;
use super::replay::labels;
use crate::config::Config;
use crate::error::Result;
use crate::format::{counted, one_line};
use crate::language::{Mode, PROBES, SWITCH};
use crate::patch::Sources;
use crate::process::{Event, Kind, Process};
use crate::trial::DEFAULT_MEMORY;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Draws each mutant of `seeds` on its seed, and gives what `keep` makes of each name and page. The woven mutants
/// share a build.
pub(crate) fn draw_traces<T: Send>(
    config: &Config,
    seeds: &BTreeMap<&str, u64>,
    keep: impl Fn(&str, &str) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let Some(template) = config.options.trace.as_ref().filter(|_| !seeds.is_empty()) else { return Ok(Vec::new()) };
    let (sources, selection) = (Sources::load(config)?, Selection::default());
    let (project, terms) = (Project::open(config, &sources)?, Terms::new(config, &Search::default(), &selection));
    let candidates: Vec<_> = config.mutants.iter().map(|it| Candidate::new(it, sources.apply(it))).collect();
    let mut tasks: Vec<_> = candidates.iter().filter_map(|it| Task::new(it, config, &terms, &selection)).collect();
    let memory = Memory::open(&project, &terms, false)?;
    let context = Context::new(&project, terms, &memory)?;
    let draw =
        |builder: &Builder, build: &Build, task: &Task| match page(builder, build, template, task, seeds[task.name])? {
            Some(page) => keep(task.name, &page).map(Some),
            None => {
                context.progress.note(format_args!("note: `trace` drew no page for {}", one_line(task.name)));
                Ok(None)
            }
        };

    let mut builder = Builder::new(&context)?;
    let weaver = builder.weaver(&tasks.iter().map(|task| (task.id, task.mutation)).collect());
    let shared = builder.shared(Plan::new(&tasks, weaver.as_deref(), &context.terms, u64::MAX), weaver.as_deref())?;
    tasks.retain(|task| seeds.contains_key(task.name));
    context.progress.stage(format_args!("Drawing {}", counted(tasks.len() as u64, "trace")));
    let (woven, alone): (Vec<_>, Vec<_>) =
        tasks.iter().partition(|it| shared.plan.modes.get(&it.id) == Some(&Mode::Woven));
    let mut kept: Vec<_> = context
        .pool
        .install(|| woven.par_iter().map(|task| draw(&builder, &shared.build, task)).collect::<Result<_>>())?;
    for task in alone {
        if let Ok(build) = builder.alone(task.mutation)? {
            kept.push(draw(&builder, &build, task)?);
        }
    }
    project.progress.finish();
    Ok(kept.into_iter().flatten().collect())
}

fn page(builder: &Builder, build: &Build, template: &[String], task: &Task, seed: u64) -> Result<Option<String>> {
    let (context, scratch) = (builder.context, builder.context.supervisor.folder()?);
    let file = scratch.path().join("trace.html");
    let words: Vec<_> = template.iter().map(|word| word.replace("{file}", &file.to_string_lossy())).collect();
    for program in builder.launcher.programs(&words, &build.built)? {
        let mut command = builder.launcher.command(&program, &program.args, Some(seed));
        command.env(SWITCH, task.id.to_string()).env(PROBES, scratch.path()).envs(labels(task.name, seed, &[]));
        let memory = context.project.config.harness.memory.unwrap_or(DEFAULT_MEMORY);
        let mut process = Process::start(&context.supervisor, command, Kind::OneShot(memory))?;
        let deadline = Instant::now() + TIME_LIMIT;
        while !matches!(process.next(Some(deadline), &AtomicBool::new(false))?, Event::Ended(_)) {}
    }
    Ok(fs::read_to_string(file).ok())
}
