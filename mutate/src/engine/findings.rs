//! Turns what a campaign found into results, and into a folder of logs for each mutant.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::entrant::Entrant;
use super::memory::Memory;
use super::{Candidate, LOGS};
use crate::error::{Concerning, Result};
use crate::files;
use crate::matrix::{Baseline, Cause, Evidence, Fingerprint, Matrix, Property, Results, Row, Site, Verdict};
use crate::worktree::Home;

/// Where one mutant's logs are.
pub(super) fn log_folder(home: &Home, name: &str) -> PathBuf {
    home.join(LOGS).join(files::safe_name(name))
}

pub(super) fn collect(
    home: &Home,
    memory: &Memory,
    candidates: &[Candidate],
    entrants: &[Entrant],
    (baseline, properties): (Baseline, Vec<Property>),
    fingerprint: Fingerprint,
) -> Result<Results> {
    let by_name: HashMap<_, _> = entrants.iter().map(|entrant| (entrant.name, entrant)).collect();
    files::make_folder(&home.join(LOGS))?;
    files::remove(&home.join(LOGS).join("baseline.log"))?;
    let conclude = |candidate: &Candidate| {
        let mutant = candidate.mutant;
        let folder = log_folder(home, &mutant.name);
        files::remove(&folder)?;
        fs::create_dir(&folder).cannot("create", &folder)?;
        let (row, evidence) = match &candidate.mutation {
            Ok(_) => tried(by_name[&*mutant.name], memory, &folder)?,
            Err(stale) => invalid(Cause::Stale, stale.to_string(), Evidence::default(), &folder.join("stale.log"))?,
        };
        let row = Row {
            name: mutant.name.clone(),
            edits: mutant.edits_hash(),
            why: mutant.why.clone(),
            expect: mutant.expect.clone(),
            origin: mutant.origin.clone(),
            accept: mutant.accept.clone(),
            tags: mutant.tags.clone(),
            budget: mutant.budget,
            ..row
        };
        Ok((row, (mutant.name.clone(), evidence)))
    };
    let (rows, evidence): (Vec<_>, BTreeMap<_, _>) = candidates.par_iter().map(conclude).collect::<Result<_>>()?;
    let sites: BTreeMap<_, _> =
        entrants.iter().map(|entrant| &entrant.mutation.files[0]).map(|file| (&file.path, &file.original)).collect();
    let files = sites.into_iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
    Ok(Results { matrix: Matrix::new(&fingerprint.search, baseline, properties, rows), evidence, files, fingerprint })
}

fn tried(entrant: &Entrant, memory: &Memory, folder: &Path) -> Result<(Row, Evidence)> {
    let file = &entrant.mutation.files[0];
    let site = Some(Site::between(file.path.to_string(), &file.original, &file.mutated()));
    let evidence = Evidence { diff: entrant.mutation.diff(), site, ..Evidence::default() };
    write(&folder.join("mutant.diff"), &evidence.diff)?;
    if let Some(log) = &entrant.unbuildable {
        return invalid(Cause::Unbuildable, log.clone(), evidence, &folder.join("build.log"));
    }
    let (tally, hinted) = entrant.deciding_tally();
    if let Some(witness) = tally.witness() {
        // It is gone only if the user has cleared the cache by hand.
        let _ = fs::copy(memory.output_file(&entrant.digest, witness.seed), folder.join("output.log"));
    }
    let detail = tally.witness().map(|witness| witness.detail.clone()).filter(|detail| !detail.is_empty());
    Ok((tally.row(), Evidence { detail, behaviour: tally.behaviour(), hinted, ..evidence }))
}

fn invalid(cause: Cause, detail: String, evidence: Evidence, log: &Path) -> Result<(Row, Evidence)> {
    let detail = anstream::adapter::strip_str(&detail).to_string();
    write(log, &format!("{detail}\n"))?;
    let row = Row { verdict: Verdict::Invalid, cause: Some(cause), ..Row::default() };
    Ok((row, Evidence { detail: Some(detail), ..evidence }))
}

fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).cannot("write", file)
}
