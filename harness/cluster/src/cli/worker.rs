//! The `jsonl` protocol: a hello, then one result for each request.

use std::io::{self, BufRead};
use std::path::Path;

use serde::Deserialize;
use serde_json::json;

use super::archive::Archive;
use super::launch;
use super::output::{print, print_json};
use crate::config::Config;
use crate::error::{Concerning, Result};
use crate::properties;
use crate::trial::Request;

#[derive(clap::Args)]
pub struct Worker {
    #[command(flatten)]
    archive: Archive,
}

#[derive(Deserialize)]
struct Line {
    seed: u64,
}

impl Worker {
    pub fn serve(&mut self, file: &Path, config: &Config) -> Result<()> {
        self.archive.prepare()?;
        print_json(&json!({ "protocol": 1, "properties": properties::checked(config) }))?;
        for (number, line) in (1..).zip(io::stdin().lock().lines()) {
            let line = line.cannot("read standard input")?;
            if !line.trim().is_empty() {
                let action = format_args!(r#"read line {number} as a request such as {{"seed":7}}"#);
                let Line { seed } = serde_json::from_str(&line).cannot(action)?;
                self.answer(file, seed)?;
            }
        }
        Ok(())
    }

    fn answer(&mut self, file: &Path, seed: u64) -> Result<()> {
        let mut report = launch::run(&Request::new(seed), file)?;
        if let Some(files) = report.files.take()
            && report.has_failed()
        {
            let page = self.archive.keep_one_of_many(seed, &files)?;
            print(format_args!("the trace of this trial is {}", page.display()))?;
        }
        print_json(&report)
    }
}
