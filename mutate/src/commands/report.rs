//! `mutate report`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::commands::explain::replay_words;
use crate::config::Config;
use crate::engine::Search;
use crate::error::{Error, Result, Status};
use crate::files::{safe_name, write_atomically};
use crate::matrix::Results;
use crate::patch::Sources;
use crate::report::html::Explained;
use crate::report::{html, junit, stryker, unmutated};
use crate::{engine, explain, terminal};

pub(crate) const EXAMPLES: &str = "\
Examples:
  mutate report --format html --out report.html
  mutate report --format html --out report.html --explain
  mutate report --format junit --results merged --out junit.xml";

/// The arguments of `mutate report`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// What to write
    #[arg(long)]
    format: Format,
    /// Where to write it [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// A folder that `run --out` or `merge --out` wrote [default: the project's last results]
    #[arg(long, value_name = "DIR")]
    results: Option<PathBuf>,
    /// For `html`: run `explain` on every mutant, and the config's `trace` command on each one that is caught
    #[arg(long, requires = "out")]
    explain: bool,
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

impl Args {
    pub(super) fn execute(self, config: Option<&Path>) -> Result<Status> {
        let results = match &self.results {
            Some(folder) => Results::load(folder)?,
            None => {
                let config = Config::load(config)?;
                // Sources that no longer load are no reason to withhold the last results.
                let unmutated = Sources::load(&config).map(|sources| unmutated(&config, &sources)).unwrap_or_default();
                Results { unmutated, ..engine::last_results(&config)? }
            }
        };
        let page = self.out.as_ref().filter(|_| self.explain);
        let text = match self.format {
            Format::Html => {
                let explained = page.map(|page| explain_all(config, &results, page)).transpose()?;
                html::render(&results, &explained.unwrap_or_default())
            }
            _ if self.explain => return Err(Error::usage("`--explain` goes only with `--format html`")),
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

/// Explains the mutants of `results` that are still declared as they were. Their traces go in a folder beside `page`.
fn explain_all(file: Option<&Path>, results: &Results, page: &Path) -> Result<Explained> {
    let (config, matrix) = (Config::load(file)?, &results.matrix);
    let rows = config.mutants.iter().filter_map(|mutant| Some((mutant, matrix.row(&mutant.name)?)));
    let (mutants, rows): (Vec<_>, Vec<_>) = rows.filter(|(mutant, row)| mutant.edits_hash() == row.edits).unzip();
    let search = Search {
        budget: Some(matrix.budget).filter(|_| matrix.harnesses.is_empty()),
        first_seed: Some(matrix.first_seed),
        kills: Some(1),
        ..Search::default()
    };
    let explanations = explain::explain(&config, &mutants, &search, &replay_words(file))?;
    // The page has the diff already.
    let texts = explanations.into_iter().map(|mut it| {
        it.diff.clear();
        (it.name.clone(), it.to_string())
    });

    let folder = format!("{}-traces", page.file_stem().unwrap_or_default().to_string_lossy());
    let mut traces = BTreeMap::new();
    for layer in config.layers(&[])? {
        let own = rows.iter().filter(|row| row.harness.is_empty() || row.harness == layer.harness.name);
        let seeds = own.filter_map(|row| Some((row.name.as_str(), row.seed?))).collect();
        traces.extend(engine::draw_traces(&layer, &seeds, |name, trace| {
            let address = format!("{folder}/{}.html", safe_name(name));
            write_atomically(&page.with_file_name(&address), trace).map(|()| (name.to_owned(), address))
        })?);
    }
    Ok(Explained { texts: texts.collect(), traces })
}
