//! Keeps the record of each trial that fails, since it may not fail again.

use std::env;
use std::path::PathBuf;
use std::time::SystemTime;

use super::output::{create, write};
use crate::error::{Concerning, Result};
use crate::verdict::Files;

/// `mutate` names a folder for the traces of each mutant in this variable.
const TRACE_DIR: &str = "MUTATE_TRACE_DIR";

#[derive(clap::Args)]
pub struct Archive {
    /// Where to keep the page, the events and the history of each trial that fails [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Archive {
    /// Fails now, and not after a trial, if the folder that the user has named cannot be made.
    pub fn prepare(&self) -> Result<()> {
        self.out.as_deref().map_or(Ok(()), create)
    }

    /// Saves `files` under names that begin with `stem`, and gives the path of the page.
    pub fn keep(&mut self, stem: &str, Files { page, events, history }: &Files) -> Result<PathBuf> {
        let folder = self.folder()?;
        for (extension, text) in [("html", page), ("log", events), ("jsonl", history)] {
            write(&folder.join(format!("{stem}.{extension}")), text)?;
        }
        Ok(folder.join(format!("{stem}.html")))
    }

    /// The same for a `seed` that may run several times, in several processes.
    pub fn keep_one_of_many(&mut self, seed: u64, files: &Files) -> Result<PathBuf> {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.keep(&format!("seed-{seed}-{}", time.as_micros()), files)
    }

    fn folder(&mut self) -> Result<PathBuf> {
        let folder = match self.out.clone().or_else(|| env::var_os(TRACE_DIR).map(PathBuf::from)) {
            Some(folder) => folder,
            None => tempfile::TempDir::with_prefix("cluster-failures-").cannot("create a temporary folder")?.keep(),
        };
        create(&folder)?;
        Ok(self.out.insert(folder).clone())
    }
}
