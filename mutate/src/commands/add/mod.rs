//! `mutate add`

mod answer;
mod args;
mod duplicates;
mod prompt;
mod ways;

use std::fs::{self, File};
use std::io::Write;

use answer::Answer;
pub(crate) use args::Args;

use crate::config::{Config, Mutant};
use crate::engine::{self, Candidate, Search};
use crate::error::{Error, Result, Status};
use crate::format::visible;
use crate::matrix::Verdict;
use crate::terminal;

pub(crate) const EXAMPLES: &str = "\
Examples:
  mutate add stale_vote --why 'Votes for a shorter log.' --in on_vote --find '$_ >= self.log.last()' --replace true
  mutate add early_ack --why 'Acknowledges before the sync.' --from-diff
  mutate add lost_vote --why 'Forgets its vote on stepping down.' --revert 9d2a465
  mutate add --suggestion on_append_drop_call_3fa91c

With no arguments on a terminal, it asks.";

/// Enough kills to tell a subtle mutant from a blatant one.
const KILLS: u64 = 20;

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
        answer.duplicates = duplicates::by_text(config, &sources, &mutation);
        if !self.no_run {
            // One test that objects is enough, unless it is to be a certain one.
            let (kills, fail_fast) =
                (self.search.kills.or(Some(KILLS.max(config.kills))), answer.mutant.expect.is_none());
            let search = Search { kills, fail_fast, ..self.search.clone() };
            let results =
                engine::run(config, &sources, &search, &[Candidate::new(&answer.mutant, Ok(mutation.clone()))])?;
            answer.record(&results);
            if results.matrix.mutants[0].verdict == Verdict::Invalid {
                return Ok(answer);
            }
            if answer.duplicates.is_empty() && config.harnesses.len() == 1 {
                answer.duplicates =
                    duplicates::by_behaviour(config, &sources, &search, &answer.mutant, &results.matrix)?;
            }
        }
        declare(config, &answer.mutant)?;
        answer.added = true;
        Ok(answer)
    }
}

/// Writes `mutant` into the config, and its patch beside it, or neither.
fn declare(config: &Config, mutant: &Mutant) -> Result<()> {
    let Some(patch) = mutant.change.patch.as_ref() else { return config.append(mutant) };
    let path = config.root.join(&patch.path);
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(&config.root))?;
        File::create_new(&path)?.write_all(patch.text.as_bytes())
    };
    write().map_err(|cause| Error::io("write", &path, cause))?;
    config.append(mutant).inspect_err(|_| _ = fs::remove_file(&path))
}
