//! The `jsonl` protocol: a hello, then one result for each request.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Error, Search};
use crate::{Outcome, Run, Simulator, Violation};

#[derive(Deserialize)]
struct Request {
    seed: u64,
}

/// A run's result as JSON.
#[derive(Serialize)]
pub(super) struct Report<'a> {
    seed: u64,
    outcome: Outcome,
    digest: String,
    violations: &'a [Violation],
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
    #[serde(serialize_with = "counts")]
    counts: &'a Run,
}

impl<'a> Report<'a> {
    pub fn new(seed: u64, run: &'a Run) -> Self {
        let (digest, detail) = (format!("{:016x}", run.digest), run.detail.as_deref());
        Self { seed, outcome: run.outcome, digest, violations: &run.violations, detail, counts: run }
    }
}

fn counts<S: serde::Serializer>(run: &Run, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(run.tallies())
}

pub(super) fn serve(simulator: &Simulator, search: &Search) -> Result<(), Error> {
    print_line(&json!({ "protocol": 1, "properties": simulator.properties }))?;
    for (line, text) in (1..).zip(io::stdin().lock().lines()) {
        let text = text?;
        if text.trim().is_empty() {
            continue;
        }
        let Request { seed } = serde_json::from_str(&text).map_err(|cause| Error::Request { line, cause })?;
        // If this line cannot be written, neither can the result, and that is reported.
        let mut alert = |violation: &Violation| _ = print_line(&json!({ "seed": seed, "violation": violation }));
        print_line(&Report::new(seed, &simulator.play(&search.plan(simulator, seed), false, &mut alert)))?;
    }
    Ok(())
}

/// One write a line, so that the reader wakes once.
pub(super) fn print_line(value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
