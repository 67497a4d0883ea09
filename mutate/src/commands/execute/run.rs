//! `mutate run`.

use std::fs;
use std::path::PathBuf;

use crate::config::{Config, Mutant};
use crate::engine::{self, Candidate, Search, Selection};
use crate::error::{Concerning, Result, Status};
use crate::files;
use crate::matrix::{MATRIX_FILE, Matrix, Shard};
use crate::patch::Sources;
use crate::process::interrupt::Deferred;
use crate::report::{self, Check};
use crate::terminal;

/// The arguments of `mutate run`.
#[derive(Debug, clap::Args)]
pub struct Run {
    /// The mutants to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Run the mutants with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    selection: Selection,
    /// Run only part K of N, counted from 0; `mutate merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write the reports here, with a fingerprint of what they were made from
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write nothing, and fail if the committed reports are out of date
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    #[arg(conflicts_with_all = ["names", "tags", "shard", "out"])]
    check: Option<Check>,
}

impl Run {
    pub(crate) fn execute(self, config: &Config) -> Result<Status> {
        let mut mutants = config.select(&self.names, &self.tags)?;
        if let Some(shard) = self.shard {
            mutants = shard.select(mutants).collect();
        }
        let sources = Sources::load(config)?;
        // Better to fail now than after the run.
        self.out.iter().try_for_each(|out| fs::create_dir_all(out).cannot("create", out))?;
        let reports = config.root.join(&config.reports);
        let committed = Matrix::load(&reports.join(MATRIX_FILE)).map(|matrix| matrix.mutants).unwrap_or_default();
        let selection = self.selection.after(committed.iter().map(|row| (row.name.as_str(), row)));
        let (mut results, mut supplement) =
            engine::run_with(config, &sources, &self.search, &selection, &candidates(&sources, &mutants))?;
        results.fingerprint.shard = self.shard;
        supplement.unmutated = report::unmutated(config, &sources);
        engine::keep_results_with(config, &results, &supplement)?;

        let is_whole = self.names.is_empty() && self.tags.is_empty() && self.shard.is_none();
        let folder = self.out.as_ref().or((is_whole && self.check.is_none()).then_some(&reports));
        if let Some(folder) = folder {
            // The files of a report belong together.
            let _together = (files::lock_folder(folder)?, Deferred::new());
            report::write_with(folder, &results.matrix, &supplement)?;
            self.out.iter().try_for_each(|out| results.save_with(out, &supplement))?;
        }

        terminal::print(report::summary_with(&results, &supplement))?;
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
        let outdated =
            self.check.map(|check| report::outdated_with(&reports, &results.matrix, &supplement, check)).transpose()?;
        if let Some(outdated) = &outdated {
            terminal::print(outdated.as_deref().unwrap_or("The reports are up to date."))?;
        }
        Ok(if results.matrix.has_findings() || outdated.flatten().is_some() { Status::Finding } else { Status::Fine })
    }
}

fn candidates<'a>(sources: &Sources, mutants: &[&'a Mutant]) -> Vec<Candidate<'a>> {
    mutants.iter().zip(sources.apply_all(mutants)).map(|(mutant, mutation)| Candidate::new(mutant, mutation)).collect()
}
