//! One run, explained.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use serde_json::json;

use super::worker::{Report, print_line};
use super::{Error, Search};
use crate::counts::Counter;
use crate::shrink::{Shrunk, Size, shrink};
use crate::trace::{Millis, Trace};
use crate::{Outcome, Run, Settings, Simulator};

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
    search: Search,
}

impl Replay {
    pub fn execute(&self, simulator: &Simulator) -> Result<bool, Error> {
        let (original, mut title) = match &self.plan {
            Some(path) => (simulator.load(path)?, path.display().to_string()),
            None => (
                self.search.plan(simulator, self.seed.unwrap_or_default()),
                format!("seed {}", self.seed.unwrap_or_default()),
            ),
        };
        let whole = self.shrink.then(|| simulator.run(&original));
        let shrunk = whole.as_ref().and_then(|run| Some((Size::of(run), shrink(simulator, &original, run)?)));
        let plan = shrunk.as_ref().map_or(&original, |(_, shrunk)| &shrunk.plan);
        if shrunk.is_some() {
            title += ", shrunk";
        }
        let mut run = simulator.play(plan, true, &mut |_| {});
        let trace = Trace { title, ..*run.trace.take().unwrap_or_default() };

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
                    Some((before, shrunk)) => write_reduction(&mut out, &original.settings, *before, shrunk)?,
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

fn write_reduction(out: &mut impl Write, original: &Settings, before: Size, shrunk: &Shrunk) -> io::Result<()> {
    let measure = |settings: &Settings, size: Size| {
        let Settings { network, hosts, workload, .. } = settings;
        let rate = |per_mille: u16| format!("{}.{}%", per_mille / 10, per_mille % 10);
        [
            ("faults", size.faults.to_string()),
            ("events", size.events.to_string()),
            ("duration", Millis(settings.duration).to_string()),
            ("nodes", settings.all_nodes().len().to_string()),
            ("clients", workload.clients.to_string()),
            ("keys", workload.keys.to_string()),
            ("messages lost", rate(network.loss)),
            ("duplicated", rate(network.duplication)),
            ("very late", rate(network.lateness)),
            ("clock drift", rate((hosts.max_drift_ppm / 1000) as u16)),
            ("work lag", Millis(hosts.work_lag).to_string()),
        ]
    };
    writeln!(out, "A minimal failing run, found in {} runs. It may not be the identical bug.", shrunk.runs)?;
    for ((name, old), (_, new)) in
        measure(original, before).into_iter().zip(measure(&shrunk.plan.settings, shrunk.size))
    {
        if old != new {
            writeln!(out, "  {name:<14}{old:>10} -> {new}")?;
        }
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
