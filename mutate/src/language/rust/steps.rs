//! Works out from `build` and `run` which commands make up a build.

use super::cargo::CargoCommand;
use crate::config::Harness;
use crate::language::toolchain::TestProgram;

/// One command of a build.
pub(super) enum Step {
    Other(TestProgram),
    Cargo(CargoCommand),
    /// It would run tests, which our runner records instead.
    Recording(CargoCommand),
}

/// The steps that build what `harness` runs.
pub(super) fn steps(harness: &Harness) -> Vec<Step> {
    let names_exe = harness.run.iter().chain(harness.replay.iter().flatten()).any(|word| word.contains("{exe}"));
    let run = CargoCommand::parse(&harness.run);
    let recorded = run.clone().filter(|run| run.is_bare() && run.takes_runner() && !names_exe);
    let build = match &harness.build {
        Some(words) => Some(CargoCommand::parse(words).filter(|build| names_exe || build.is_build()).ok_or(words)),
        None => run.filter(|_| recorded.is_none()).and_then(|run| run.implied_build()).map(Ok),
    };
    let build = build.map(|build| match build {
        Ok(build) if names_exe && build.is_test() && build.takes_runner() => Step::Recording(build),
        Ok(build) => Step::Cargo(build),
        Err(words) => Step::Other(TestProgram::of(words)),
    });
    build.into_iter().chain(recorded.map(Step::Recording)).collect()
}
