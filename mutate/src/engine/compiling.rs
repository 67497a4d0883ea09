//! Compiles mutants, and runs nothing.

use std::collections::BTreeMap;

use super::build::Builder;
use super::options::{Candidate, Search, Terms};
use super::plan::Plan;
use super::project::Project;
use super::task::Task;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::format::one_line;
use crate::patch::Sources;
use crate::weave::Mode;

/// The errors of each of `candidates` that the build of some harness refuses, by its name.
pub(crate) fn build_errors(
    config: &Config,
    sources: &Sources,
    candidates: &[Candidate],
) -> Result<BTreeMap<String, String>> {
    let (mut errors, mut has_build) = (BTreeMap::new(), false);
    for layer in config.layers(&[])? {
        let (terms, project) = (Terms::new(&layer, &Search::default())?, Project::open(&layer, sources, &[])?);
        let mut builder = Builder::new(&project)?;
        if !builder.tools.toolchain.has_build() {
            continue;
        }
        has_build = true;
        let mut tasks: Vec<_> = candidates.iter().filter_map(|it| Task::new(it, &layer, &terms)).collect();
        project.progress.start(tasks.len());
        let weaver = builder.weaver(&tasks.iter().map(|task| (task.id, task.mutation)).collect());
        let shared =
            builder.shared(Plan::new(&Vec::from_iter(&mut tasks), weaver.as_ref(), &terms), weaver.as_ref())?;
        for task in tasks.iter().filter(|task| shared.plan.modes.get(&task.id) != Some(&Mode::Woven)) {
            if let Some(log) = shared.unbuildable.get(&task.id) {
                errors.insert(task.name.to_owned(), log.clone());
                continue;
            }
            project.progress.stage(format_args!("Building {} alone", one_line(task.name)));
            if let Err(failure) = builder.alone(task.mutation)? {
                builder.unmutated()?;
                errors.insert(task.name.to_owned(), failure.log);
            }
        }
    }
    if !has_build {
        return Err(Error::usage(
            "the harness has no build, so nothing can be compiled\nhelp: give [harness] a `build`",
        ));
    }
    Ok(errors)
}
