//! `mutate merge`.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::error::{Error, Result, Status};
use crate::matrix::{Depth, Results};
use crate::{engine, report, terminal};

pub(crate) const EXAMPLES: &str = "\
Example:
  mutate run --shard 0/2 --out shards/0
  mutate run --shard 1/2 --out shards/1
  mutate merge shards/*";

/// The arguments of `mutate merge`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The folder that each shard wrote with `--out`
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// Write the results here, which needs no project [default: the project's reports folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Give the project's reports today's figures in every row, and not only where there is news
    #[arg(long, conflicts_with = "out")]
    rewrite: bool,
}

impl Args {
    pub(super) fn execute(self, config: Option<&Path>) -> Result<Status> {
        let load = |folder: PathBuf| Results::load(&folder).map(|results| (folder, results));
        let results = Results::merge(self.shards.into_iter().map(load).collect::<Result<_>>()?)?;
        let project = project_of(&results, config);
        let (folder, project) = match self.out {
            Some(folder) => {
                results.save(&folder)?;
                report::write(&folder, &results.matrix)?;
                (folder, project.ok())
            }
            None => {
                let config = project?;
                let folder = config.root.join(&config.reports);
                if self.rewrite {
                    report::write(&folder, &results.matrix)?;
                } else {
                    report::update(&folder, &results.matrix, Depth::All)?;
                }
                (folder, Some(config))
            }
        };
        if let Some(config) = project {
            engine::keep_results(&config, &results)?;
        }
        terminal::print(format_args!("{}Reports: {}", report::summary(&results), folder.display()))?;
        Ok(if results.matrix.has_findings() { Status::Finding } else { Status::Fine })
    }
}

/// The project at hand, if these are its results.
fn project_of(results: &Results, config: Option<&Path>) -> Result<Config> {
    let config = Config::load(config)?;
    if results.fingerprint.search.harnesses.contains(" --harness ") {
        return Err(Error::usage(
            "the shards ran only some harnesses, so they cannot be this project's reports\n\
             help: write them elsewhere with `--out DIR`",
        ));
    }
    match engine::mismatch(&config, None, &results.fingerprint)? {
        Some(what) => Err(Error::usage(format_args!(
            "the shards were made from {what}, so they cannot be this project's reports\n\
             help: write them elsewhere with `--out DIR`"
        ))),
        None => Ok(config),
    }
}
