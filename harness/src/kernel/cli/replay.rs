//! One run, explained.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use serde_json::json;

use super::options::Options;
use super::output::{Error, Report, print_line};
use crate::kernel::counts::Counter;
use crate::kernel::engine::{Outcome, Run};
use crate::kernel::plan::{Plan, leaves};
use crate::kernel::shrink::{Shrunk, Size, shrink};
use crate::kernel::simulator::Simulator;
use crate::kernel::time::Millis;
use crate::kernel::trace::Trace;

#[derive(Args)]
#[command(group(ArgGroup::new("run").required(true).multiple(true).args(["seed", "plan"])))]
pub(super) struct Replay {
    /// The seed to run
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run a saved plan instead of the seed
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Reduce a failure to a minimal failing run, show that one, and save its plan
    #[arg(long)]
    shrink: bool,
    /// Where to save the plan [default with --shrink: minimal-<seed>.json]
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Print every event
    #[arg(long, conflicts_with = "json")]
    trace: bool,
    /// Draw the run as a self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Replay {
    pub fn execute(&self, simulator: &Simulator) -> Result<bool, Error> {
        let seed = self.seed.unwrap_or_default();
        let (original, mut title) = match &self.plan {
            Some(path) => (self.options.amend(simulator, simulator.load(path)?)?, path.display().to_string()),
            None => (self.options.search(simulator)?.plan(seed)?, format!("seed {seed}")),
        };
        let whole = self.shrink.then(|| simulator.run(&original));
        let shrunk = whole.as_ref().and_then(|run| Some((Size::of(run), shrink(simulator, &original, run)?)));
        let plan = shrunk.as_ref().map_or(&original, |(_, shrunk)| &shrunk.plan);
        if shrunk.is_some() {
            title += ", shrunk";
        }
        let mut run = simulator.play(plan, true, &mut |_| {});
        let mut trace = Trace { title, ..*run.trace.take().unwrap_or_default() };
        for failure in &mut trace.failures {
            let property = simulator.space.properties.iter().find(|property| property.name == failure.property);
            failure.claim = property.map_or("", |property| property.claim).to_owned();
        }

        let saved = self.save.clone().or(shrunk.as_ref().map(|_| format!("minimal-{}.json", original.seed).into()));
        saved.iter().try_for_each(|path| write(path, &plan.to_json()))?;
        self.html.iter().try_for_each(|path| write(path, &trace.to_html()))?;

        let mut out = io::BufWriter::new(io::stdout());
        match &shrunk {
            Some((before, Shrunk { size, failure, runs, .. })) if self.json => {
                let story: Vec<_> = trace.story().map(|event| &event.text).collect();
                let plan = saved.map(|path| path.display().to_string());
                print_line(&json!({
                    "property": failure, "before": before, "after": size, "runs": runs, "story": story, "plan": plan,
                }))?;
            }
            None if self.json => print_line(&Report::new(plan.seed, &run))?,
            _ => {
                if self.trace {
                    writeln!(out, "{trace}")?;
                }
                match &shrunk {
                    Some((before, shrunk)) => write_reduction(&mut out, &original, *before, shrunk)?,
                    None if self.shrink => writeln!(out, "The run does not fail, so there is nothing to shrink.\n")?,
                    None => {}
                }
                write_story(&mut out, &trace, &run)?;
                if let Some(path) = saved {
                    writeln!(out, "Saved as {}; `replay --plan` runs it again.", path.display())?;
                }
            }
        }
        out.flush()?;
        Ok(run.outcome == Outcome::Pass)
    }
}

fn write(path: &Path, text: &str) -> Result<(), Error> {
    std::fs::write(path, text).map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

/// The size of the run, and each setting that shrinking changed, by the name that `--set` takes.
fn write_reduction(out: &mut impl Write, original: &Plan, before: Size, shrunk: &Shrunk) -> io::Result<()> {
    writeln!(out, "A minimal failing run, found in {} runs. It may not be the identical bug.", shrunk.runs)?;
    let (old, new) = (leaves(original), leaves(&shrunk.plan));
    let sizes = [("faults", before.faults, shrunk.size.faults), ("events", before.events, shrunk.size.events)];
    let sizes = sizes.map(|(name, old, new)| (name, old.to_string(), new.to_string()));
    let settings = old.iter().filter_map(|(path, old)| Some((&path[..], old.to_string(), new.get(path)?.to_string())));
    for (name, old, new) in sizes.into_iter().chain(settings).filter(|(_, old, new)| old != new) {
        writeln!(out, "  {name:<22}{old:>10} -> {new}")?;
    }
    writeln!(out)
}

/// The faults and the violations, in order of time.
fn write_story(out: &mut impl Write, trace: &Trace, run: &Run) -> io::Result<()> {
    let faults = (1..).zip(trace.story()).map(|(number, fault)| (fault.at, format!("{number}."), fault.text.clone()));
    let violations = run
        .violations
        .iter()
        .map(|violation| (violation.at, "!!".into(), format!("{}: {}", violation.property, violation.detail)));
    let stop = run.detail.iter().map(|detail| (run.end, "!!".into(), detail.clone()));
    let mut lines: Vec<_> = faults.chain(violations).chain(stop).collect();
    lines.sort_by_key(|&(at, ..)| at);
    for (at, mark, text) in lines {
        writeln!(out, "{mark:>4} {:>10}  {text}", Millis(at))?;
    }
    let (events, ops) = (run.counters.get(Counter::Events), run.counters.get(Counter::Ops));
    writeln!(out, "\n{}: {} ({events} events, {ops} operations, digest {:016x})", trace.title, run.outcome, run.digest)
}
