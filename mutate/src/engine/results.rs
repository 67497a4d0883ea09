//! Turns tallies into results, and into a folder of logs for each mutant.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::memory::{Memory, Summary};
use super::options::Candidate;
use super::project::Project;
use super::task::Task;
use crate::config::{Config, Mutant};
use crate::error::{Concerning, Error, Result};
use crate::files;
use crate::matrix::{
    Cause, Crash, Evidence, FINGERPRINT_FILE, Fingerprint, MATRIX_FILE, Matrix, Results, Row, Site, Verdict,
};
use crate::process::tail;
use crate::verdict::Witness;
use crate::worktree::Cache;

/// The lines of a failure's message that the evidence quotes.
const QUOTED_LINES: usize = 8;

/// Keeps `results` for [`last_results`].
pub(crate) fn keep_results(config: &Config, results: &Results) -> Result<()> {
    let folder = Cache::of(config)?.results();
    let _lock = files::lock_folder(&folder)?;
    results.save(&folder)
}

/// The results that were last kept for this project.
pub(crate) fn last_results(config: &Config) -> Result<Results> {
    let folder = Cache::of(config)?.results();
    if !folder.join(FINGERPRINT_FILE).exists() {
        return Err(Error::usage("this project has no results yet\nhelp: `mutate run` makes them"));
    }
    Results::load(&folder)
}

/// The row of `mutant`, as it is now declared, in the last results or else in the committed matrix.
pub(crate) fn known_row(config: &Config, mutant: &Mutant) -> Option<Row> {
    let committed = Matrix::load(&config.root.join(&config.reports).join(MATRIX_FILE));
    let matrices = [last_results(config).map(|results| results.matrix), committed];
    let rows = matrices.iter().flatten().filter_map(|matrix| matrix.row(&mutant.name));
    rows.filter(|row| row.edits == mutant.edits_hash())
        .min_by_key(|row| (row.seed.is_none(), Reverse(row.harnesses.len())))
        .cloned()
}

/// The folder with each tried mutant's diff, build errors and first failing output.
pub(crate) fn logs(config: &Config) -> Result<PathBuf> {
    Ok(Cache::of(config)?.logs())
}

/// Where one mutant's logs are.
pub(super) fn log_folder(cache: &Cache, name: &str) -> PathBuf {
    cache.logs().join(files::safe_name(name))
}

pub(super) fn collect(
    Project { cache, config, .. }: &Project,
    memory: &Memory,
    candidates: &[Candidate],
    tasks: &[Task],
    Summary { baseline, properties, .. }: Summary,
    fingerprint: Fingerprint,
) -> Result<Results> {
    let by_name: HashMap<_, _> = tasks.iter().map(|task| (task.name, task)).collect();
    files::make_folder(&cache.logs())?;
    files::remove(&cache.logs().join("baseline.log"))?;
    let conclude = |candidate: &Candidate| {
        let mutant = candidate.mutant;
        let folder = log_folder(cache, &mutant.name);
        // The logs of an earlier harness stay, unless this one has its own.
        if config.is_at_first_harness() {
            files::remove(&folder)?;
        }
        files::make_folder(&folder)?;
        let (row, evidence) = match &candidate.mutation {
            Ok(_) => tried(by_name[&*mutant.name], memory, &folder)?,
            Err(stale) => {
                invalid(Some(Cause::Stale), stale.to_string(), Evidence::default(), &folder.join("stale.log"))?
            }
        };
        let row = Row {
            name: mutant.name.clone(),
            edits: mutant.edits_hash(),
            why: mutant.why.clone(),
            expect: mutant.expect.clone(),
            origin: mutant.origin.clone(),
            accept: mutant.accept.clone(),
            tags: mutant.tags.clone(),
            is_harmless: mutant.is_harmless,
            budget: mutant.budget_in(&config.harness),
            ..row
        };
        Ok((row, (mutant.name.clone(), evidence)))
    };
    let (rows, evidence): (Vec<_>, BTreeMap<_, _>) = candidates.par_iter().map(conclude).collect::<Result<_>>()?;
    let sites: BTreeMap<_, _> =
        tasks.iter().map(|task| &task.mutation.files[0]).map(|file| (&file.path, &file.original)).collect();
    let files = sites.into_iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
    let crashes = tasks.iter().filter_map(crash).collect();
    let mut matrix = Matrix::new(&fingerprint.search, baseline, properties, rows);
    matrix.is_seedless = !config.harness.is_seeded();
    Ok(Results { matrix, fingerprint, evidence, files, crashes, ..Results::default() })
}

fn tried(task: &Task, memory: &Memory, folder: &Path) -> Result<(Row, Evidence)> {
    let file = &task.mutation.files[0];
    let site = Some(Site::between(file.path.to_string(), &file.original, &file.mutated()));
    let evidence = Evidence { diff: task.mutation.diff(), site, ..Evidence::default() };
    write(&folder.join("mutant.diff"), &evidence.diff)?;
    let tally = task.deciding();
    let row = tally.row();
    if let Some(log) = tally.unbuildable.as_ref().or(tally.unread.as_ref()).filter(|_| row.verdict == Verdict::Invalid)
    {
        return invalid(row.cause, log.clone(), evidence, &folder.join("build.log"));
    }
    if let Some(witness) = tally.witness() {
        // It is not there if the run printed nothing.
        let _ = fs::copy(memory.output_file(task, witness.seed), folder.join("output.log"));
    }
    let detail = tally.witness().map(head).filter(|detail| !detail.is_empty());
    let behaviour = tally.behaviour.map(|hash| format!("{hash:016x}"));
    Ok((row, Evidence { detail, behaviour, hinted: tally.is_killed() && !task.tally.is_killed(), ..evidence }))
}

fn head(witness: &Witness) -> String {
    tail(&witness.first().message.lines().take(QUOTED_LINES).collect::<Vec<_>>().join("\n"), QUOTED_LINES)
}

/// The first crash of a mutant that was killed as well.
fn crash(task: &Task) -> Option<(String, Crash)> {
    let witness = task.tally.first_crash.as_ref().filter(|_| task.tally.is_killed())?;
    Some((task.name.to_owned(), Crash { seed: witness.seed, cause: witness.first().cause()?, detail: head(witness) }))
}

fn invalid(cause: Option<Cause>, detail: String, evidence: Evidence, log: &Path) -> Result<(Row, Evidence)> {
    let detail = anstream::adapter::strip_str(&detail).to_string();
    write(log, &format!("{detail}\n"))?;
    let row = Row { verdict: Verdict::Invalid, cause, ..Row::default() };
    Ok((row, Evidence { detail: Some(detail), ..evidence }))
}

fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).cannot("write", file)
}
