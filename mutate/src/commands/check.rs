//! `mutate check`

use serde::Serialize;
use serde_json::json;

use crate::config::{Change, Config, Edit, Patch};
use crate::engine::{self, Candidate};
use crate::error::{Result, Status};
use crate::files::write_atomically;
use crate::format::{counted, one_line};
use crate::patch::Sources;
use crate::{propose, terminal};

/// The arguments of `mutate check`.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Check only these mutants
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check only the mutants with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Follow moved and renamed code through git's history, and update the declarations
    #[arg(long)]
    fix: bool,
    /// Also compile the mutants, without running them
    #[arg(long)]
    build: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn execute(self, config: &Config) -> Result<Status> {
        let mutants = config.select(&self.names, &self.tags)?;
        let sources = Sources::load(config)?;
        let repairs = if self.fix { propose::repair(config, &sources, &mutants)? } else { vec![None; mutants.len()] };
        let (mut repaired, mut checked) = (Vec::new(), Vec::new());
        for ((mutant, mutation), repair) in mutants.iter().zip(sources.apply_all(&mutants)).zip(repairs) {
            let error = mutation.err().filter(|_| repair.is_none()).map(|fault| fault.to_string());
            let retargeted = repair.iter().flat_map(|change| changes(&mutant.change, change)).collect();
            checked.push(Checked { name: &mutant.name, applies: error.is_none(), builds: None, error, retargeted });
            repaired.extend(repair.map(|change| (*mutant, change)));
        }
        config.update(repaired.iter().flat_map(|(mutant, change)| mutant.change.edits.iter().zip(&change.edits)))?;
        for patch in repaired.iter().filter_map(|(mutant, change)| new_patch(&mutant.change, change)) {
            write_atomically(&config.root.join(&patch.path), &patch.text)?;
        }
        let stale = checked.iter().filter(|mutant| !mutant.applies).count();
        if self.build {
            build(&Config::load(Some(&config.path))?, &sources, &mut checked)?;
        } else if !repaired.is_empty() {
            terminal::note("note: what was retargeted has not been compiled; `mutate check --build` does that");
        }
        let is_fine = checked.iter().all(|mutant| mutant.error.is_none());
        if self.json { print_json(checked, stale) } else { print(&checked, stale) }?;
        Ok(if is_fine { Status::Fine } else { Status::Finding })
    }
}

/// Compiles each of `checked` that applies, as `config` now declares it.
fn build(config: &Config, sources: &Sources, checked: &mut [Checked]) -> Result<()> {
    let mut applying: Vec<_> = checked.iter_mut().filter(|mutant| mutant.applies).collect();
    let mutants = applying.iter().map(|checked| config.mutant(checked.name)).collect::<Result<Vec<_>>>()?;
    let candidates =
        mutants.iter().zip(sources.apply_all(&mutants)).map(|(mutant, mutation)| Candidate::new(mutant, mutation));
    let logs = engine::build_errors(config, sources, &Vec::from_iter(candidates))?;
    for checked in &mut applying {
        let log = logs.get(checked.name);
        checked.builds = Some(log.is_none());
        checked.error = log.map(|log| format!("error: mutant `{}` does not build\n{log}", one_line(checked.name)));
    }
    Ok(())
}

/// What became of one mutant.
#[derive(Serialize)]
struct Checked<'a> {
    name: &'a str,
    applies: bool,
    /// `None` if it was not compiled.
    builds: Option<bool>,
    error: Option<String>,
    /// What `--fix` changed.
    retargeted: Vec<String>,
}

fn print(checked: &[Checked], stale: usize) -> Result<()> {
    for Checked { name, error, retargeted, .. } in checked {
        error.iter().for_each(|error| terminal::note(format!("{error}\n\n")));
        for change in retargeted {
            terminal::print(format!("retargeted {}: {}", one_line(name), one_line(change)))?;
        }
    }
    let mut outcome = if stale == 0 { "all apply".to_owned() } else { format!("{stale} stale") };
    match checked.iter().filter(|mutant| mutant.builds == Some(false)).count() {
        0 if stale == 0 && checked.iter().any(|mutant| mutant.builds.is_some()) => outcome += " and build",
        0 => {}
        count => outcome += &format!(", {count} unbuildable"),
    }
    terminal::print(format!("{} checked: {outcome}", counted(checked.len() as u64, "mutant")))
}

fn print_json(mut checked: Vec<Checked>, stale: usize) -> Result<()> {
    for error in checked.iter_mut().flat_map(|mutant| &mut mutant.error) {
        *error = anstream::adapter::strip_str(error).to_string();
    }
    terminal::print(format!("{:#}", json!({ "stale": stale, "mutants": checked })))
}

fn new_patch<'a>(old: &Change, new: &'a Change) -> Option<&'a Patch> {
    old.patch.as_ref().zip(new.patch.as_ref()).filter(|(old, new)| old.text != new.text).map(|(_, new)| new)
}

fn changes(old: &Change, new: &Change) -> Vec<String> {
    let patch = new_patch(old, new).map(|patch| format!("rewrote {}", patch.path.display()));
    patch.into_iter().chain(old.edits.iter().zip(&new.edits).flat_map(|(old, new)| differences(old, new))).collect()
}

/// How an edit changed, in a line for its place and one for each other key.
fn differences(old: &Edit, new: &Edit) -> Vec<String> {
    let place = (old.scope() != new.scope()).then(|| format!("{} -> {}", old.scope(), new.scope()));
    let keys =
        old.keys().into_iter().zip(new.keys()).filter(|(old, new)| old != new && !["in", "file"].contains(&old.0));
    let keys = keys.map(|((key, old), (_, new))| {
        let [old, new] = [old, new].map(|value| value.unwrap_or_else(|| "none".to_owned()));
        format!("{key} {old} -> {new}")
    });
    place.into_iter().chain(keys).collect()
}
