//! `mutate add`

mod advice;
mod answer;
mod prompt;
mod twins;
mod ways;

use std::fs::{self, File};
use std::io::Write;

use answer::Answer;

use crate::config::{Change, Config, Mutant};
use crate::engine::{self, Candidate, Search};
use crate::error::{Error, Result, Status};
use crate::format::visible;
use crate::matrix::Verdict;
use crate::terminal;

/// Enough kills to tell a subtle mutant from a blatant one.
const KILLS: u64 = 20;

/// The arguments of `mutate add`.
#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("edit").multiple(true).conflicts_with("other_way"))]
#[command(group = clap::ArgGroup::new("other_way"))]
pub struct Args {
    /// The new mutant's name
    #[arg(value_parser = words)]
    name: Option<String>,
    /// The mistake, in one sentence
    #[arg(long, value_name = "TEXT", value_parser = words, allow_hyphen_values = true)]
    why: Option<String>,
    /// The item to search, such as Follower::on_append [default: all of `sources`]
    #[arg(long = "in", value_name = "PATH", value_parser = words, group = "edit")]
    item: Option<String>,
    /// The file to search
    #[arg(long, value_parser = words, group = "edit")]
    file: Option<String>,
    /// An expression, a run of statements or a match arm [default: the item's whole body]
    #[arg(long, value_name = "CODE", value_parser = words, allow_hyphen_values = true, group = "edit")]
    find: Option<String>,
    /// What takes its place; '' deletes it
    #[arg(long, value_name = "CODE", allow_hyphen_values = true, group = "edit")]
    replace: Option<String>,
    /// Which of several matches, from 1
    #[arg(long, value_name = "N", group = "edit")]
    nth: Option<std::num::NonZeroUsize>,
    /// Take the defect from your uncommitted changes to `sources`, which stay as they are
    #[arg(long, group = "other_way")]
    from_diff: bool,
    /// Plant again the bug that this commit fixed
    #[arg(long, value_name = "COMMIT", group = "other_way")]
    revert: Option<String>,
    /// Adopt one of the mutants that `mutate suggest` listed
    #[arg(long, value_name = "NAME", group = "other_way")]
    suggestion: Option<String>,
    /// The property that should catch it, or `panic`
    #[arg(long, value_name = "PROPERTY", value_parser = words)]
    expect: Option<String>,
    /// Where the mistake was really made
    #[arg(long, value_name = "TEXT", value_parser = words)]
    origin: Option<String>,
    /// Why it may survive
    #[arg(long, value_name = "TEXT", value_parser = words)]
    accept: Option<String>,
    /// An area that it belongs to; may be repeated
    #[arg(long = "tag", value_name = "TAG", value_parser = words)]
    tags: Vec<String>,
    /// Only check that it applies: build and run nothing
    #[arg(long)]
    no_run: bool,
    /// Print the answer as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Search")]
    search: Search,
}

fn words(text: &str) -> std::result::Result<String, &'static str> {
    if text.trim().is_empty() { Err("it must not be empty") } else { Ok(text.to_owned()) }
}

impl Args {
    pub(super) fn execute(mut self, config: Result<Config>) -> Result<Status> {
        let status = config.and_then(|config| {
            prompt::fill_in(&mut self, &config)?;
            let answer = self.add(&config)?;
            if self.json { terminal::print(format!("{:#}", answer.to_json())) } else { answer.print(&config) }?;
            Ok(answer.status())
        });
        if let (Err(error), true) = (&status, self.json) {
            let refusal = serde_json::json!({ "name": self.name, "added": false, "error": error.to_string() });
            terminal::print(format!("{refusal:#}"))?;
        }
        status
    }

    fn add(&self, config: &Config) -> Result<Answer> {
        let (sources, mut answer) = ways::propose(self, config)?;
        let mutation = match sources.apply(&answer.mutant) {
            Ok(mutation) => mutation,
            Err(stale) => return Ok(answer.stale(&sources, stale)),
        };
        answer.diff = mutation.diff();
        if !self.json {
            terminal::print(visible(&answer.diff) + "\n")?;
        }
        answer.twins = twins::by_text(config, &sources, &mutation);
        if !self.no_run {
            let search = Search { kills: self.search.kills.or(Some(KILLS.max(config.kills))), ..self.search.clone() };
            let results =
                engine::run(config, &sources, &search, &[Candidate::new(&answer.mutant, Ok(mutation.clone()))])?;
            answer.record(&results);
            if results.matrix.mutants[0].verdict == Verdict::Invalid {
                return Ok(answer);
            }
            if answer.twins.is_empty() {
                answer.twins = twins::by_behaviour(config, &sources, &search, &answer.mutant, &results.matrix)?;
            }
        }
        declare(config, &answer.mutant)?;
        answer.added = true;
        Ok(answer)
    }
}

/// Writes `mutant` into the config, and its patch beside it, or neither.
fn declare(config: &Config, mutant: &Mutant) -> Result<()> {
    let Change::Patch(patch) = &mutant.change else { return config.append(mutant) };
    let path = config.root.join(&patch.path);
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(&config.root))?;
        File::create_new(&path)?.write_all(patch.text.as_bytes())
    };
    write().map_err(|cause| Error::io("write", &path, cause))?;
    config.append(mutant).inspect_err(|_| _ = fs::remove_file(&path))
}
