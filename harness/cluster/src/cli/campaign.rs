//! Many seeds, and what they did.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::Path;

use serde::Serialize;

use super::archive::Archive;
use super::output::{print, print_json};
use super::pool;
use crate::error::{Error, Result};
use crate::trial::Request;
use crate::verdict::{Outcome, Report};

#[derive(clap::Args)]
pub struct Campaign {
    /// How many seeds to run
    #[arg(long, value_name = "N")]
    seeds: NonZero<u32>,
    /// The first of them
    #[arg(long, value_name = "S", default_value_t = 1)]
    first_seed: u64,
    /// The most trials to run at once. Fewer start while the machine is busy [default: four a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    #[command(flatten)]
    archive: Archive,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Totals {
    runs: u64,
    violations: u64,
    crashes: u64,
    undecided: u64,
    /// The trials that showed a known bug. They are among none of the others.
    ignored: u64,
    /// How many trials broke each property.
    properties: BTreeMap<String, u64>,
    failures: Vec<Failure>,
    counts: BTreeMap<String, u64>,
}

#[derive(Serialize)]
struct Failure {
    seed: u64,
    outcome: Outcome,
    property: Option<String>,
    detail: String,
}

impl Campaign {
    pub fn execute(&mut self, file: &Path) -> Result<bool> {
        let last = self.first_seed.checked_add(u64::from(self.seeds.get()) - 1);
        let last = last.ok_or(Error(format!("--first-seed and --seeds go past the last seed, {}", u64::MAX)))?;
        self.archive.prepare()?;
        let mut reports = Vec::new();
        pool::run(file, (self.first_seed..=last).map(Request::new), self.jobs.map(usize::from), |report| {
            reports.push(self.announce(report)?);
            Ok(ControlFlow::<()>::Continue(()))
        })?;
        reports.sort_by_key(|report| report.seed);
        let mut totals = Totals::default();
        reports.into_iter().for_each(|report| totals.add(report));
        if self.json { print_json(&totals) } else { totals.print() }?;
        Ok(totals.failures.is_empty() && totals.ignored < totals.runs)
    }

    /// Tells of a trial that has ended, and keeps its files.
    fn announce(&mut self, mut report: Report) -> Result<Report> {
        let seed = report.seed;
        let page = report.files.take().map(|files| self.archive.keep(&format!("seed-{seed}"), &files)).transpose()?;
        if !self.json {
            print(format_args!("seed {seed}: {}", report.failures().next().unwrap_or("pass".to_owned())))?;
            page.iter().try_for_each(|page| print(format_args!("  its trace is {}", page.display())))?;
        }
        Ok(report)
    }
}

impl Totals {
    fn add(&mut self, Report { seed, outcome, violations, detail, ignored, counts, .. }: Report) {
        self.runs += 1;
        counts.into_iter().for_each(|(name, count)| *self.counts.entry(name).or_default() += count);
        if ignored.is_some() {
            self.ignored += 1;
            return;
        }
        self.violations += u64::from(outcome == Outcome::Violation);
        self.crashes += u64::from(outcome == Outcome::Crash);
        self.undecided += u64::from(outcome == Outcome::Undecided);
        violations.iter().for_each(|it| *self.properties.entry(it.property.clone()).or_default() += 1);
        let first = violations.into_iter().next().map(|it| (Some(it.property), it.detail));
        let failure = first.or(detail.map(|detail| (None, detail)));
        self.failures.extend(failure.map(|(property, detail)| Failure { seed, outcome, property, detail }));
    }

    fn print(&self) -> Result<()> {
        let Self { runs, violations, crashes, undecided, ignored, properties, counts, .. } = self;
        print("")?;
        counts.iter().try_for_each(|(name, count)| print(format_args!("{count:>14}  {name}")))?;
        print("")?;
        properties.iter().try_for_each(|(name, runs)| print(format_args!("{name} was broken in {runs}")))?;
        for (name, _) in counts.iter().filter(|(_, count)| **count == 0) {
            warning(name).map_or(Ok(()), |warning| print(format_args!("warning: {warning}")))?;
        }
        let ignored = if *ignored > 0 { format!(", {ignored} ignored") } else { String::new() };
        print(format_args!("{runs} runs: {violations} violated, {crashes} crashed, {undecided} undecided{ignored}"))
    }
}

/// What it means that the count of this `name` is 0, if it should not be.
fn warning(name: &str) -> Option<String> {
    if let Some(moment) = name.strip_prefix("moment.") {
        Some(format!("the moment `{moment}` never came"))
    } else if let Some(order) = name.strip_prefix("order.").and_then(|name| name.strip_suffix(".ok")) {
        Some(format!("the order `{order}` never succeeded"))
    } else {
        name.strip_prefix("assertion: ").map(|message| format!("the assertion `{message}` was never met"))
    }
}
