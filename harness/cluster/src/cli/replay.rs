//! One trial, told or drawn.

use std::iter;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::archive::Archive;
use super::output::{print, print_json, write};
use super::shrink::shrink;
use super::{launch, pool};
use crate::error::Result;
use crate::trial::Request;
use crate::verdict::{Outcome, Report};

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    request: Request,
    /// Run it up to this many times, until it fails [default: 1, or 4 with --shrink]
    #[arg(long, value_name = "N", default_value = "1", default_value_if("shrink", "true", "4"))]
    #[arg(hide_default_value = true)]
    tries: NonZero<usize>,
    /// Leave out each fault without which it fails in the same way, within --tries
    #[arg(long)]
    shrink: bool,
    /// Print every event, with the nodes' logs
    #[arg(long, conflicts_with = "json")]
    trace: bool,
    /// Draw the faults, the calls and the nodes' logs as a self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Save the calls and their answers as a history
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    #[command(flatten)]
    archive: Archive,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn execute(&mut self, file: &Path) -> Result<bool> {
        self.archive.prepare()?;
        self.request.wants_files = true;
        let mut report = launch::run(&self.request, file)?;
        for _ in 1..self.tries.get() {
            if !report.has_failed() {
                report = launch::run(&self.request, file)?;
            }
        }
        if self.shrink && report.has_failed() {
            report = self.shrunk(file, report)?;
        }
        let files = report.files.take().unwrap_or_default();
        self.html.iter().try_for_each(|path| write(path, &files.page))?;
        self.history.iter().try_for_each(|path| write(path, &files.history))?;
        let page = report.has_failed().then(|| self.archive.keep_one_of_many(report.seed, &files)).transpose()?;
        if self.json {
            print_json(&report)?;
        } else {
            if self.trace {
                print(&files.events)?;
            }
            self.tell(file, &report, page)?;
        }
        Ok(report.outcome == Outcome::Pass)
    }

    /// The report of the trial with the fewest faults that fails as `report` says.
    fn shrunk(&mut self, file: &Path, mut report: Report) -> Result<Report> {
        let faults = shrink(report.faults.clone(), |faults| {
            let request = Request { faults: Some(faults.to_vec()), ..Request::new(report.seed) };
            let take = |tried: Report| {
                Ok(if tried.repeats(&report) { ControlFlow::Break(tried) } else { ControlFlow::Continue(()) })
            };
            let Some(smaller) = pool::run(file, iter::repeat_n(request, self.tries.get()), None, take)? else {
                return Ok(None);
            };
            if !self.json {
                print(format_args!("it also fails with the faults {:?}", smaller.faults))?;
            }
            report = smaller;
            Ok(Some(report.faults.clone()))
        })?;
        self.request.faults = Some(faults);
        Ok(report)
    }

    fn tell(&self, file: &Path, report: &Report, page: Option<PathBuf>) -> Result<()> {
        for (number, fault) in report.faults.iter().zip(&report.story) {
            print(format_args!("{number:>3}. {fault}"))?;
        }
        report.failures().try_for_each(|failure| print(format_args!("  !! {failure}")))?;
        let calls = report.counts.get("calls.ok").unwrap_or(&0);
        print(format_args!("\nseed {}: {} ({calls} calls succeeded)", report.seed, report.outcome))?;
        if let Some(page) = page {
            print(format_args!("its trace is {}", self.html.as_ref().unwrap_or(&page).display()))?;
            if self.shrink {
                print(format_args!("to try it again: {}", launch::replay_command(&self.request, file)))?;
            }
        }
        Ok(())
    }
}
