//! `mutate check`

use crate::config::{Config, Edit};
use crate::error::{Result, Status};
use crate::files::write_atomically;
use crate::format::{counted, one_line};
use crate::patch::Sources;
use crate::{propose, terminal};

/// The arguments of `mutate check`.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Check only these mutants
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check only the mutants with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Follow moved and renamed code through git's history, and update the declarations
    #[arg(long)]
    fix: bool,
}

impl Args {
    pub(super) fn execute(self, config: &Config) -> Result<Status> {
        let mutants = config.select(&self.names, &self.tags)?;
        let sources = Sources::load(config)?;
        let repairs = if self.fix { propose::repair(config, &sources, &mutants)? } else { vec![None; mutants.len()] };
        let (mut repaired, mut stale) = (Vec::new(), 0);
        for ((mutant, mutation), repair) in mutants.iter().zip(sources.apply_all(&mutants)).zip(repairs) {
            if let Some(change) = repair {
                repaired.push((*mutant, change));
            } else if let Err(fault) = mutation {
                terminal::note(format!("{fault}\n\n"));
                stale += 1;
            }
        }
        config.update(repaired.iter().flat_map(|(mutant, change)| mutant.change.edits().iter().zip(change.edits())))?;
        for (mutant, change) in &repaired {
            let name = one_line(&mutant.name);
            if let Some((_, new)) = mutant.change.patch().zip(change.patch()).filter(|(old, new)| old.text != new.text)
            {
                write_atomically(&config.root.join(&new.path), &new.text)?;
                terminal::print(format!("retargeted {name}: rewrote {}", one_line(&new.path.to_string_lossy())))?;
            }
            for difference in
                mutant.change.edits().iter().zip(change.edits()).flat_map(|(old, new)| differences(old, new))
            {
                terminal::print(format!("retargeted {name}: {}", one_line(&difference)))?;
            }
        }
        let all = counted(mutants.len() as u64, "mutant");
        if stale == 0 {
            terminal::print(format!("{all} checked: all apply"))?;
            return Ok(Status::Fine);
        }
        terminal::print(format!("{all} checked: {stale} stale"))?;
        Ok(Status::Finding)
    }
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
