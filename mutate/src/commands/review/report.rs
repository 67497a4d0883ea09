//! `mutate report`.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::error::{Result, Status};
use crate::files::write_atomically;
use crate::matrix::Results;
use crate::patch::Sources;
use crate::report::{html, junit, stryker, unmutated};
use crate::{engine, terminal};

pub const EXAMPLE: &str = "\
Examples:
  mutate report --format html --out report.html
  mutate report --format junit --results merged --out junit.xml";

/// The arguments of `mutate report`.
#[derive(Debug, clap::Args)]
pub struct Report {
    /// What to write
    #[arg(long)]
    format: Format,
    /// Where to write it [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// A folder that `run --out` or `merge --out` wrote [default: the project's last results]
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// One self-contained page, for reviewers
    Html,
    /// JUnit XML, for CI dashboards
    Junit,
    /// JSON in the mutation-testing-report-schema
    Stryker,
}

impl Report {
    pub(super) fn execute(self, config: Option<&Path>) -> Result<Status> {
        let (results, unmutated) = match &self.results {
            Some(folder) => Results::load_with_unmutated(folder)?,
            None => {
                let config = Config::load(config)?;
                // Sources that no longer load are no reason to withhold the last results.
                let unmutated = Sources::load(&config).map(|sources| unmutated(&config, &sources)).unwrap_or_default();
                (engine::last_results(&config)?, unmutated)
            }
        };
        let text = match self.format {
            Format::Html => html::render_with(&results, &unmutated),
            Format::Junit => junit::render(&results),
            Format::Stryker => stryker::render(&results),
        };
        let (covered, declared) = (results.matrix.mutants.len(), results.fingerprint.catalogue.len());
        if covered < declared {
            terminal::note(format_args!("warning: these results cover only {covered} of {declared} mutants"));
        }
        match &self.out {
            Some(file) => write_atomically(file, &text)?,
            None => terminal::print(text)?,
        }
        Ok(Status::Fine)
    }
}
