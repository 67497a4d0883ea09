//! Has the harness draw the failures of mutants as pages, with the config's `trace` command.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use rayon::prelude::*;

use super::build::{Build, Builder};
use super::options::{Candidate, Search, Terms};
use super::plan::Plan;
use super::project::Project;
use super::replay::labels;
use super::task::Task;
use crate::config::Config;
use crate::error::Result;
use crate::format::{counted, one_line};
use crate::patch::Sources;
use crate::process::{Event, Kind, Process, Tether, Time};
use crate::trial::DEFAULT_MEMORY;
use crate::weave::{Mode, PROBES, SWITCH};

const TIME_LIMIT: Time = Time::each(Duration::from_secs(600));

/// Draws each mutant of `seeds` on its seed, and gives what `keep` makes of each name and page. The woven mutants
/// share a build.
pub(crate) fn draw_traces<T: Send>(
    config: &Config,
    seeds: &BTreeMap<&str, u64>,
    keep: impl Fn(&str, &str) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let Some(template) = config.harness.trace.as_ref().filter(|_| !seeds.is_empty()) else { return Ok(Vec::new()) };
    let (sources, terms) = (Sources::load(config)?, Terms::new(config, &Search::default())?);
    let project = Project::open(config, &sources, &[])?;
    let candidates: Vec<_> = config.mutants.iter().map(|it| Candidate::new(it, sources.apply(it))).collect();
    let mut tasks: Vec<_> = candidates.iter().filter_map(|it| Task::new(it, config, &terms)).collect();
    let draw =
        |builder: &Builder, build: &Build, task: &Task| match page(builder, build, template, task, seeds[task.name])? {
            Some(page) => keep(task.name, &page).map(Some),
            None => {
                project.progress.note(format_args!("note: `trace` drew no page for {}", one_line(task.name)));
                Ok(None)
            }
        };

    let mut builder = Builder::new(&project)?;
    let weaver = builder.weaver(&tasks.iter().map(|task| (task.id, task.mutation)).collect());
    let shared = builder.shared(Plan::new(&Vec::from_iter(&mut tasks), weaver.as_ref(), &terms), weaver.as_ref())?;
    tasks.retain(|task| seeds.contains_key(task.name));
    project.progress.stage(format_args!("Drawing {}", counted(tasks.len() as u64, "trace")));
    let (woven, alone): (Vec<_>, Vec<_>) =
        tasks.iter().partition(|it| shared.plan.modes.get(&it.id) == Some(&Mode::Woven));
    let mut kept: Vec<_> = woven.par_iter().map(|task| draw(&builder, &shared.build, task)).collect::<Result<_>>()?;
    for task in alone {
        if let Ok(build) = builder.alone(task.mutation)? {
            kept.push(draw(&builder, &build, task)?);
        }
    }
    project.progress.finish();
    Ok(kept.into_iter().flatten().collect())
}

fn page(builder: &Builder, build: &Build, template: &[String], task: &Task, seed: u64) -> Result<Option<String>> {
    let (project, scratch) = (builder.project, builder.project.supervisor.folder()?);
    let file = scratch.path().join("trace.html");
    let words: Vec<_> = template.iter().map(|word| word.replace("{file}", &file.to_string_lossy())).collect();
    for program in builder.tools.launcher.programs(&words, &build.built)? {
        let mut command = builder.tools.launcher.confined(&program, &program.args, Some(seed))?;
        command.env(SWITCH, task.id.to_string()).env(PROBES, scratch.path()).envs(labels(task.name, seed, &[]));
        let memory = project.config.harness.memory.unwrap_or(DEFAULT_MEMORY);
        let mut process = Process::start(&project.supervisor, command, Kind::OneShot(memory))?;
        while !matches!(process.next(TIME_LIMIT, &Tether::default())?, Event::Ended(_)) {}
    }
    Ok(fs::read_to_string(file).ok())
}
