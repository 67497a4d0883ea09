//! `mutate merge`.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::engine::{self, Search};
use crate::error::{Error, Result, Status};
use crate::matrix::{Results, Supplement};
use crate::{report, terminal};

pub const EXAMPLE: &str = "\
Example:
  mutate run --shard 0/2 --out shards/0
  mutate run --shard 1/2 --out shards/1
  mutate merge shards/*";

/// The arguments of `mutate merge`.
#[derive(Debug, clap::Args)]
pub struct Merge {
    /// The folder that each shard wrote with `--out`
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// Write the results here, which needs no project [default: the project's reports folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Merge {
    pub(super) fn execute(self, config: Option<&Path>) -> Result<Status> {
        let (mut shards, mut supplement) = (Vec::new(), Supplement::default());
        for folder in self.shards {
            let (results, own) = Results::load_with_supplement(&folder)?;
            supplement.merge(own);
            shards.push((folder, results));
        }
        let results = Results::merge_with(shards, &supplement)?;
        let project = project_of(&results, config);
        let (folder, project) = match self.out {
            Some(folder) => results.save_with(&folder, &supplement).map(|()| (folder, project.ok()))?,
            None => project.map(|config| (config.root.join(&config.reports), Some(config)))?,
        };
        report::write_with(&folder, &results.matrix, &supplement)?;
        if let Some(config) = project {
            engine::keep_results_with(&config, &results, &supplement)?;
        }
        terminal::print(format_args!("{}Reports: {}", report::summary_with(&results, &supplement), folder.display()))?;
        Ok(if results.matrix.has_findings() { Status::Finding } else { Status::Fine })
    }
}

/// The project at hand, if these are its results.
fn project_of(results: &Results, config: Option<&Path>) -> Result<Config> {
    let config = Config::load(config)?;
    match engine::fingerprint(&config, &Search::default())?.project_mismatch(&results.fingerprint) {
        Some(what) => Err(Error::usage(format_args!(
            "the shards were made from {what}, so they cannot be this project's reports\n\
             help: write them elsewhere with `--out DIR`"
        ))),
        None => Ok(config),
    }
}
