//! What the commands print, and why they stop.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::kernel::engine::{Outcome, Run};
use crate::kernel::plan::PlanError;
use crate::kernel::property::Violation;
use crate::kernel::trace::Trace;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("line {line} of the input is not a request such as {{\"seed\":7}}: {cause}")]
    Request { line: usize, cause: serde_json::Error },
    #[error("--first-seed and --seeds go past the last seed, {}", u64::MAX)]
    Seeds,
    #[error("cannot start the threads: {0}")]
    Threads(io::Error),
    #[error(transparent)]
    Stream(#[from] io::Error),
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
    let kinds = run.trace.as_deref().map(Trace::kinds).unwrap_or_default();
    let kinds = kinds.iter().map(|(name, &count)| (name.as_str(), count));
    serializer.collect_map(run.tallies().map(|(name, count)| (name as &str, count)).chain(kinds))
}

/// One write a line, so that the reader wakes once.
pub(super) fn print_line(value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
