//! The `jsonl` protocol: a long-lived worker answers a line for each seed.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::mem;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::exit_status::crash;
use super::{Outcome, Target, Trial};
use crate::error::{Error, Result};
use crate::matrix::{Cause, Property};
use crate::process::{Ending, Event, Lines, Process, Transcript};

const VERSION: u64 = 1;

/// A longer line is noise.
const LONGEST_LINE: usize = 4 << 20;

/// Any line of the protocol. `Counts` lets a mutant's counters, most of each line, go unread.
#[derive(Deserialize)]
struct Line<Counts> {
    protocol: Option<u64>,
    properties: Option<Vec<Claim>>,
    seed: Option<u64>,
    outcome: Option<Said>,
    digest: Option<Value>,
    detail: Option<Value>,
    violation: Option<Violation>,
    violations: Option<Vec<Violation>>,
    counts: Option<Counts>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Claim {
    Name(String),
    Full { name: String, claim: Option<String> },
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Said {
    Pass,
    Violation,
    Crash,
    Undecided,
}

#[derive(Deserialize)]
struct Violation {
    property: String,
    detail: Option<Value>,
}

/// Whether `line` reports that a seed failed.
pub(crate) fn is_failure_line(line: &[u8]) -> bool {
    serde_json::from_slice::<Line<IgnoredAny>>(line)
        .is_ok_and(|line| line.violation.is_some() || matches!(line.outcome, Some(Said::Violation | Said::Crash)))
}

/// A harness process that serves seeds.
pub(super) struct Worker<'a> {
    process: Process<'a>,
    lines: Lines,
    listener: Listener,
    has_ended: bool,
}

/// Makes trials of a worker's lines.
struct Listener {
    reads_counts: bool,
    hello: Option<(u64, Vec<Property>)>,
    /// The seeds that were asked for and are not yet answered.
    awaited: VecDeque<u64>,
    answers: Vec<Trial>,
    /// What the running seed has printed and announced.
    transcript: Transcript<'static>,
    early: Vec<Violation>,
    /// When the process or the running seed started, and when the last protocol line came.
    started: Instant,
    heard: Instant,
}

impl<'a> Worker<'a> {
    pub(super) fn new(process: Process<'a>, target: Target) -> Self {
        let listener = Listener {
            reads_counts: target.is_baseline(),
            hello: None,
            awaited: VecDeque::new(),
            answers: Vec::new(),
            transcript: Transcript::default(),
            early: Vec::new(),
            started: Instant::now(),
            heard: Instant::now(),
        };
        Self { process, lines: Lines::new(LONGEST_LINE), listener, has_ended: false }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub(super) fn properties(&self) -> Option<&[Property]> {
        self.listener.hello.as_ref().map(|(_, properties)| &properties[..])
    }

    /// Asks for all of `seeds` at once, so that the worker never waits for us. If it dies, the trials end with that of
    /// the seed it died on; if it is cancelled, before it.
    pub(super) fn run(&mut self, seeds: &[u64], target: Target, cancel: &AtomicBool) -> Result<Vec<Trial>> {
        let Self { process, lines, listener, has_ended } = self;
        let mut requests = String::new();
        seeds.iter().for_each(|seed| _ = writeln!(requests, r#"{{"seed":{seed}}}"#));
        process.send(&requests);
        listener.awaited.extend(seeds);
        (listener.started, listener.heard) = (Instant::now(), Instant::now());
        while !listener.awaited.is_empty() && !*has_ended {
            let limit = if listener.hello.is_some() { target.timeout } else { target.startup };
            match process.next(Some(listener.heard + limit), cancel)? {
                Event::Stdout(bytes) => lines.split(bytes, |line| listener.hear(line)),
                Event::Stderr(bytes) => listener.transcript.push(bytes),
                Event::Ended(ending) => {
                    *has_ended = true;
                    listener.hear(&lines.take_rest());
                    if ending != Ending::Cancelled && !listener.awaited.is_empty() {
                        listener.mourn(ending);
                    }
                }
            }
            if let Some((version, _)) = listener.hello.as_ref().filter(|(version, _)| *version != VERSION) {
                return Err(Error::usage(format_args!(
                    "the harness speaks version {version} of the `jsonl` protocol, and this release version {VERSION}"
                )));
            }
        }
        Ok(mem::take(&mut listener.answers))
    }
}

impl Listener {
    fn hear(&mut self, text: &[u8]) {
        self.transcript.push(text);
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start();
        if !text.starts_with(b"{") {
            return;
        }
        if self.reads_counts {
            let numbers = |counts: BTreeMap<String, Value>| {
                counts.into_iter().filter_map(|(name, count)| Some((name, count.as_u64()?))).collect()
            };
            self.take(text, numbers);
        } else {
            self.take(text, |_: IgnoredAny| BTreeMap::new());
        }
    }

    fn take<'t, Counts: Deserialize<'t>>(&mut self, text: &'t [u8], counts: impl Fn(Counts) -> BTreeMap<String, u64>) {
        let Ok(line) = serde_json::from_slice::<Line<Counts>>(text) else { return };
        if self.hello.is_none() {
            let declare = |claim| match claim {
                Claim::Name(name) => Property::declared(name, ""),
                Claim::Full { name, claim } => Property::declared(name, claim.unwrap_or_default()),
            };
            if let Some(version) = line.protocol {
                self.hello = Some((version, line.properties.into_iter().flatten().map(declare).collect()));
                self.heard = Instant::now();
            }
            return;
        }
        if line.seed.is_none() || line.seed.as_ref() != self.awaited.front() {
            return;
        }
        let Some(said) = line.outcome else {
            // A worker in a loop may announce the same violation for ever.
            let is_new =
                |new: &Violation| self.early.len() < 100 && self.early.iter().all(|old| old.property != new.property);
            let announced = line.violation.filter(is_new);
            return self.early.extend(announced);
        };
        let mut violations = line.violations.unwrap_or_default();
        violations.extend(line.violation);
        if said == Said::Violation && violations.is_empty() && self.early.is_empty() {
            violations.push(Violation { property: "violation".into(), detail: line.detail.clone() });
        }
        let outcome = match said {
            Said::Crash => Outcome::Crash(Cause::Panic),
            Said::Undecided => Outcome::Undecided,
            Said::Pass | Said::Violation => Outcome::Pass,
        };
        let digest = line.digest.map(|digest| {
            let mut hasher = DefaultHasher::new();
            hasher.write(plain(Some(digest)).as_bytes());
            hasher.finish()
        });
        let counts = line.counts.map(counts).unwrap_or_default();
        self.answer(Trial { outcome, detail: plain(line.detail), digest, counts, ..Trial::default() }, violations);
    }

    /// The worker has crashed on the seed that it was running.
    fn mourn(&mut self, ending: Ending) {
        let mut trial = crash(ending, mem::take(&mut self.transcript).into_text());
        if self.hello.is_none() {
            trial.detail = format!(r#"before it said hello with {{"protocol":1}}, {}"#, trial.detail);
        }
        self.answer(trial, Vec::new());
    }

    /// Ends the running seed. Any violation, announced early or in its result, outranks all else.
    fn answer(&mut self, mut trial: Trial, mut violations: Vec<Violation>) {
        violations.append(&mut self.early);
        if let Some(first) = violations.first_mut() {
            trial.detail = plain(first.detail.take());
            let mut properties = Vec::new();
            for Violation { property, .. } in violations {
                if !properties.contains(&property) {
                    properties.push(property);
                }
            }
            trial.outcome = Outcome::Violation(properties);
        }
        let transcript = mem::take(&mut self.transcript);
        if trial.is_failure() {
            trial.output += &transcript.into_text();
            trial.detail.truncate(trial.detail.floor_char_boundary(4096));
        }
        trial.elapsed = self.started.elapsed();
        (self.started, self.heard) = (Instant::now(), Instant::now());
        self.awaited.pop_front();
        self.answers.push(trial);
    }
}

/// A string as it is, and any other value as JSON.
fn plain(value: Option<Value>) -> String {
    match value {
        Some(Value::String(text)) => text,
        other => other.map(|value| value.to_string()).unwrap_or_default(),
    }
}
