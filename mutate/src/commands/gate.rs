//! `mutate gate`.

use std::path::{Path, PathBuf};

use crate::commands::suggestions;
use crate::config::Config;
use crate::engine::{self, Search};
use crate::error::{Error, Result, Status};
use crate::files::write_atomically;
use crate::gate::{self, Base, Judgement, github};
use crate::matrix::Results;
use crate::patch::Sources;
use crate::terminal;

pub(crate) const EXAMPLES: &str = "\
Examples:
  mutate gate --base origin/main
  mutate gate --base origin/main --suggest
  mutate gate --base-results main/matrix.json --results merged/matrix.json --strict";

/// The arguments of `mutate gate`.
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("against").required(true))]
pub(crate) struct Args {
    /// Compare with the matrix committed at the merge base of HEAD and this ref
    #[arg(long, value_name = "REF", group = "against")]
    base: Option<String>,
    /// Compare with this matrix.json
    #[arg(long, value_name = "FILE", group = "against")]
    base_results: Option<PathBuf>,
    /// Judge this matrix.json, from `run --out` or `merge --out` with the same search flags. Only what luck may have hidden is run
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Also try mutants on the lines that the change touches, and warn of those that survive
    #[arg(long, conflicts_with = "base_results")]
    suggest: bool,
    /// Also run the mutants that survived at the base, to tell whether the reports should now call them caught
    #[arg(long, conflicts_with = "results")]
    with_survivors: bool,
    /// Also write the answer to this file
    #[arg(long, value_name = "FILE")]
    comment: Option<PathBuf>,
    #[command(flatten)]
    search: Search,
}

impl Args {
    pub(super) fn execute(self, config: Option<&Path>) -> Result<Status> {
        let config = Config::load(config)?;
        let base = match (&self.base, &self.base_results) {
            (Some(reference), _) => Base::at_merge_base(&config, reference)?,
            (None, file) => Base::from_results(file.as_ref().expect("clap requires one of the two"))?,
        };
        let base = base.within(&config.layers(&self.search.harnesses)?);
        let results = match &self.results {
            Some(file) => self.decide(&config, &base, self.load_results(&config, file)?)?,
            None => gate::run(&config, &base, &self.search, &Vec::from_iter(&config.mutants), self.with_survivors)?,
        };
        let mut judgement = Judgement::new(&config, &base, &results, self.strict)?;
        if self.suggest {
            judgement.add_suggestions(self.try_suggestions(&config)?.as_ref());
        }
        if github::is_active() {
            github::publish(&config, &judgement)?;
        } else {
            terminal::print(judgement.to_markdown())?;
        }
        if let Some(file) = &self.comment {
            write_atomically(file, &judgement.to_markdown())?;
        }
        Ok(if judgement.passes() { Status::Fine } else { Status::Finding })
    }

    /// Runs further the mutants of `results` that luck may have hidden, unless the gate fails in any case.
    fn decide(&self, config: &Config, base: &Base, mut results: Results) -> Result<Results> {
        let judgement = Judgement::new(config, base, &results, false)?;
        let names = judgement.undecided();
        if names.is_empty() || !judgement.passes() {
            return Ok(results);
        }
        match gate::run(config, base, &self.search, &config.select(&names, &[])?, false) {
            Ok(further) => results.replace_rows(further),
            // The machine that judges saved results need not be one that can run the harness.
            Err(error @ (Error::Usage(_) | Error::Baseline(_))) => {
                terminal::note(format_args!("note: what is undecided cannot be run further here:\n{error}"));
            }
            Err(error) => return Err(error),
        }
        Ok(results)
    }

    fn try_suggestions(&self, config: &Config) -> Result<Option<Results>> {
        let sources = Sources::load(config)?;
        let suggestions = suggestions::undeclared(config, &sources, Vec::new(), self.base.as_deref())?;
        // Only whether each one survives matters here.
        let search = Search { kills: Some(1), full: false, fresh: true, ..self.search.clone() };
        suggestions::try_all(config, &sources, search, &suggestions)
    }

    /// Reads results, and refuses any that a run of this working tree with these flags would not have given.
    fn load_results(&self, config: &Config, file: &Path) -> Result<Results> {
        let results = Results::load(file)?;
        results.require_complete(file)?;
        let declared = config.mutants.iter().map(|mutant| mutant.edits_hash());
        let other_edits = !declared.eq(results.matrix.mutants.iter().map(|row| row.edits.clone()));
        let mismatch = engine::mismatch(config, Some(&self.search), &results.fingerprint)?;
        match mismatch.or_else(|| other_edits.then(|| "other edits".to_owned())) {
            Some(what) => Err(Error::usage(format_args!(
                "the results in {} were made from {what}\n\
                 help: make them from this working tree, and give `run` and `gate` the same search flags",
                file.display()
            ))),
            None => Ok(results),
        }
    }
}
