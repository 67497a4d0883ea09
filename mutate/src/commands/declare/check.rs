//! `mutate check`

use crate::config::Config;
use crate::error::{Result, Status};
use crate::format::{counted, one_line};
use crate::patch::Sources;
use crate::terminal;

/// The arguments of `mutate check`.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Check only these mutants
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Check only the mutants with this tag; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Retarget each mutant whose code has moved and has exactly one match elsewhere
    #[arg(long)]
    fix: bool,
}

impl Args {
    pub(super) fn execute(self, config: &Config) -> Result<Status> {
        let mutants = config.select(&self.names, &self.tags)?;
        let sources = Sources::load(config)?;
        let (mut retargeted, mut stale) = (Vec::new(), 0);
        for (mutant, mutation) in mutants.iter().zip(sources.apply_all(&mutants)) {
            let Err(fault) = mutation else { continue };
            if let Some(fixed) = self.fix.then(|| crate::propose::retarget(&sources, mutant)).flatten() {
                retargeted.push((*mutant, fixed));
            } else {
                terminal::note(format!("{fault}\n\n"));
                stale += 1;
            }
        }
        let edits = retargeted.iter().flat_map(|(mutant, fixed)| mutant.change.edits().iter().zip(fixed));
        config.retarget(edits)?;
        for (mutant, fixed) in &retargeted {
            for (old, new) in mutant.change.edits().iter().zip(fixed).filter(|(old, new)| old.scope() != new.scope()) {
                terminal::print(format!("retargeted {}: {} -> {}", one_line(&mutant.name), old.scope(), new.scope()))?;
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
