//! The `jsonl` protocol: a hello, then one result for each request.

use std::io::{self, BufRead, Write};

use serde::Deserialize;
use serde_json::json;

use super::options::Options;
use super::output::{Error, Report, print_line};
use crate::kernel::property::Violation;
use crate::kernel::simulator::Simulator;
use crate::kernel::time::Millis;

#[derive(Deserialize)]
struct Request {
    seed: u64,
    /// Whether the run's events are wanted before its result.
    #[serde(default)]
    trace: bool,
}

pub(super) fn serve(simulator: &Simulator, options: &Options) -> Result<(), Error> {
    let (space, search) = (&simulator.space, options.search(simulator)?);
    let is_ignored = |name| space.ignored.contains(&name) || options.ignore.iter().any(|ignored| ignored == name);
    let properties: Vec<_> = space.properties.iter().filter(|property| !is_ignored(property.name)).collect();
    print_line(&json!({ "protocol": 1, "properties": properties, "traces": true }))?;
    for (line, text) in (1..).zip(io::stdin().lock().lines()) {
        let text = text?;
        if text.trim().is_empty() {
            continue;
        }
        let Request { seed, trace } = serde_json::from_str(&text).map_err(|cause| Error::Request { line, cause })?;
        // If this line cannot be written, neither can the result, and that is reported.
        let mut alert = |violation: &Violation| _ = print_line(&json!({ "seed": seed, "violation": violation }));
        let run = simulator.play(&search.plan(seed)?, trace, &mut alert);
        let events = run.trace.iter().flat_map(|trace| &trace.events);
        let lines = events.map(|event| json!({ "seed": seed, "event": format!("{}  {event}", Millis(event.at)) }));
        io::stdout().write_all(lines.map(|line| format!("{line}\n")).collect::<String>().as_bytes())?;
        print_line(&Report::new(seed, &run))?;
    }
    Ok(())
}
