//! `mutate run`.

use std::fs;
use std::path::{Path, PathBuf};

use super::budgets;
use crate::config::{Config, Mutant};
use crate::engine::{self, Candidate, Search};
use crate::error::{Concerning, Result, Status};
use crate::files;
use crate::format::one_line;
use crate::matrix::{Depth, MATRIX_FILE, Matrix, News, Results, Shard};
use crate::patch::Sources;
use crate::process::interrupt::Deferred;
use crate::{report, terminal};

pub(crate) const EXAMPLES: &str = "\
Examples:
  mutate run --budget 2000
  mutate run figure8 stale_vote --full
  mutate run --shard 0/4 --out shard0
  mutate run --set-budgets
  mutate run --check";

/// The arguments of `mutate run`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The mutants to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Run the mutants with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    #[command(flatten)]
    search: Search,
    /// Run every test and seed for every mutant, also those that never reach it
    #[arg(long)]
    exhaustive: bool,
    /// End a trial at the first test that kills the mutant, so that the matrix names only that one
    #[arg(long)]
    fail_fast: bool,
    /// Run only part K of N, counted from 0; `mutate merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write the reports here, with a fingerprint of what they were made from
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Give the committed reports today's figures in every row, and not only where there is news
    #[arg(long, conflicts_with_all = PARTS)]
    rewrite: bool,
    /// Measure the rare mutants, and declare for each a budget with which the whole matrix repeats with odds of 99%
    #[arg(long, conflicts_with_all = PARTS, conflicts_with = "budget")]
    set_budgets: bool,
    /// Write nothing, and fail if there is news for the committed reports
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    #[arg(conflicts_with_all = PARTS, conflicts_with_all = ["rewrite", "set_budgets"])]
    check: Option<Check>,
}

/// The arguments with which a run leaves the committed reports alone.
const PARTS: [&str; 5] = ["names", "tags", "harnesses", "shard", "out"];

/// What counts as news.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Check {
    /// A declaration, a verdict, a rate that has moved beyond chance, or a property that no longer objects
    All,
    /// Only names, edits and verdicts
    Verdicts,
}

impl Args {
    pub fn execute(self, config: &Config) -> Result<Status> {
        let mut mutants = config.select(&self.names, &self.tags)?;
        if let Some(shard) = self.shard {
            mutants = shard.select(mutants).collect();
        }
        let sources = Sources::load(config)?;
        // Better to fail now than after the run.
        self.out.iter().try_for_each(|out| fs::create_dir_all(out).cannot("create", out))?;
        let reports = config.root.join(&config.reports);
        let committed = Matrix::load(&reports.join(MATRIX_FILE)).unwrap_or_default();
        let search = Search { exhaustive: self.exhaustive, fail_fast: self.fail_fast, ..self.search.clone() };
        let candidates = candidates(&sources, &mutants, &committed);
        let mut results = if self.set_budgets {
            budgets::measure_and_set(config, &sources, &search, &candidates)?
        } else {
            engine::run(config, &sources, &search, &candidates)?
        };
        results.fingerprint.shard = self.shard;
        results.unmutated = report::unmutated(config, &sources);
        engine::keep_results(config, &results)?;
        let folder = self.write(&results, &reports)?;

        terminal::print(report::summary(&results))?;
        if config.mutants.is_empty() {
            terminal::print(
                "The baseline passes. Declare a mutant with `mutate add`, or let `mutate suggest` find some.",
            )?;
        } else {
            terminal::print(format_args!(
                "Diffs, build errors and failing output: {}",
                engine::logs(config)?.display()
            ))?;
        }
        if let Some(folder) = folder {
            terminal::print(format_args!("Reports: {}", folder.display()))?;
        }
        let news =
            if self.check.is_some() { report::news(&reports, &results.matrix, self.depth())? } else { Vec::new() };
        if self.check.is_some() {
            terminal::print(outdated(&reports, &news))?;
        }
        Ok(if results.matrix.has_findings() || !news.is_empty() { Status::Finding } else { Status::Fine })
    }

    fn depth(&self) -> Depth {
        match self.check {
            Some(Check::Verdicts) => Depth::Verdicts,
            _ if self.fail_fast => Depth::FirstFailures,
            _ => Depth::All,
        }
    }

    /// Writes the reports that are asked for, and gives their folder.
    fn write<'p>(&'p self, results: &Results, reports: &'p Path) -> Result<Option<&'p Path>> {
        let is_whole = [&self.names, &self.tags, &self.search.harnesses].iter().all(|chosen| chosen.is_empty());
        let writes_committed = is_whole && self.shard.is_none() && self.check.is_none();
        let Some(folder) = self.out.as_deref().or(writes_committed.then_some(reports)) else { return Ok(None) };
        // The files of a report belong together.
        let _together = (files::lock_folder(folder)?, Deferred::new());
        if self.out.is_some() || self.rewrite || self.set_budgets {
            report::write(folder, &results.matrix)?;
        } else {
            report::update(folder, &results.matrix, self.depth())?;
        }
        self.out.iter().try_for_each(|out| results.save(out))?;
        Ok(Some(folder))
    }
}

fn outdated(reports: &Path, news: &[News]) -> String {
    if news.is_empty() {
        return "The reports are up to date.".to_owned();
    }
    let line = |News { mutant, text }: &News| {
        let name = mutant.as_ref().map(|name| format!("`{name}` ")).unwrap_or_default();
        format!("  {}\n", one_line(&(name + text)))
    };
    format!(
        "The reports in {} are out of date:\n{}help: run the same command without `--check`, and commit them",
        reports.display(),
        String::from_iter(news.iter().map(line))
    )
}

fn candidates<'a>(sources: &Sources, mutants: &[&'a Mutant], committed: &'a Matrix) -> Vec<Candidate<'a>> {
    let candidate = |(mutant, mutation): (&&'a Mutant, _)| Candidate {
        earlier: committed.row(&mutant.name),
        ..Candidate::new(mutant, mutation)
    };
    mutants.iter().zip(sources.apply_all(mutants)).map(candidate).collect()
}
