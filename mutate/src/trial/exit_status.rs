//! The `exit-status` protocol: a process is judged by how it ends and by what it printed.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use regex::Regex;

use super::origin::{Origin, Origins};
use crate::config::Harness;
use crate::language::{Output, TestFailure, TestResult, Toolchain, Trace};
use crate::matrix::Cause;
use crate::process::{Ending, tail};
use crate::verdict::{Failure, Fault};

/// The most properties that one run can break.
const MOST_PROPERTIES: usize = 100;

/// A process that has ended.
pub(super) struct Ended<'a> {
    pub ending: Ending,
    pub limit: Duration,
    pub output: &'a str,
    /// The same, with woven bodies under the names of their sources.
    pub shown: &'a str,
    pub folder: &'a Path,
    pub probes: &'a Path,
    /// What it was asked to show.
    pub asked: Output,
}

/// Reads what processes of one build printed.
pub(super) struct Reader<'a> {
    pub harness: &'a Harness,
    pub toolchain: &'a dyn Toolchain,
    pub origins: &'a Origins<'a>,
}

impl Reader<'_> {
    /// The failures of a process that counts as one `test`.
    pub fn whole(&self, test: usize, ended: &Ended) -> Vec<Failure> {
        if ended.ending.is_success() && !self.toolchain.is_cut_short(ended.output) {
            return Vec::new();
        }
        let crash = crash(test, ended.ending, ended.limit, ended.shown);
        let with = |fault, message| Failure { fault, message, ..crash.clone() };
        if self.toolchain.failed_to_compile(ended.output, ended.probes) {
            return vec![with(Fault::Unbuildable, tail(ended.shown, 60))];
        }
        if let Some(found) = self.harness.crash.as_ref().and_then(|crash| crash.find(ended.shown)) {
            return vec![with(crash.fault.clone(), lines_around(ended.shown, found.range()))];
        }
        let mut failures = match &self.harness.violation {
            Some(pattern) => {
                violations(pattern, ended.shown).map(|(name, lines)| with(Fault::Violation(name), lines)).collect()
            }
            None => {
                let reported =
                    self.toolchain.failures(ended.output, ended.folder, crash.was_stopped || crash.overflowed);
                Vec::from_iter(reported.into_iter().map(|failure| self.judge(failure, &crash, ended)))
            }
        };
        if failures.is_empty() || crash.was_stopped || crash.overflowed {
            failures.push(crash);
        }
        failures
    }

    /// The failures of one of the tests that a process ran in turn.
    pub fn in_turn(&self, test: usize, name: &str, result: &TestResult, ended: &Ended) -> Vec<Failure> {
        let crash = crash(test, ended.ending, ended.limit, ended.shown);
        let reported = || {
            let failures = self.toolchain.test_runner().map(|runner| runner.test_failures(name, result, ended.folder));
            failures.into_iter().flatten().take(MOST_PROPERTIES)
        };
        let may_be_lost = ended.asked == Output::Captured;
        match result {
            TestResult::Passed | TestResult::NotStarted => Vec::new(),
            TestResult::Failed(_) => {
                let panic =
                    Failure { fault: Fault::Crash(Cause::Panic), was_stopped: false, overflowed: false, ..crash };
                let judge = |failure: TestFailure| {
                    let trace = if may_be_lost && failure.message.is_empty() { Trace::Hidden } else { failure.trace };
                    self.judge(TestFailure { trace, ..failure }, &panic, ended)
                };
                reported().map(judge).collect()
            }
            TestResult::Unfinished(_) => {
                // If it was cut off, its last error is not what ended it. A part of it that had failed by then counts.
                let was_cut_off = crash.was_stopped || crash.overflowed;
                let failures = reported().filter(|failure| !was_cut_off || failure.trace == Trace::Test);
                let mut failures: Vec<_> = failures.map(|failure| self.judge(failure, &crash, ended)).collect();
                if failures.is_empty() || was_cut_off {
                    let fault = if may_be_lost && !was_cut_off { crash.fault.unclear() } else { crash.fault.clone() };
                    failures.push(Failure { fault, message: format!("during {name}, {}", crash.message), ..crash });
                }
                failures
            }
        }
    }

    /// A failure is a violation, unless it came from the mutable code. Then it is the `crash`.
    fn judge(&self, failure: TestFailure, crash: &Failure, ended: &Ended) -> Failure {
        let origin = self.origins.of(&failure, ended.asked == Output::Traced);
        let TestFailure { test, message, trace } = failure;
        let name = test.unwrap_or_else(|| "assertion".to_owned());
        let message = if message.is_empty() { format!("{name} failed") } else { format!("{name}: {message}") };
        let fault = match origin {
            _ if trace == Trace::Hang => Fault::Crash(Cause::Timeout),
            _ if trace == Trace::Interrupted => crash.fault.clone(),
            Some(Origin::Test) => Fault::Violation(name),
            Some(Origin::Mutable) if crash.was_stopped => Fault::Crash(Cause::Panic),
            Some(Origin::Mutable) => crash.fault.clone(),
            None => crash.fault.unclear(),
        };
        Failure { fault, message, was_stopped: false, overflowed: false, ..crash.clone() }
    }
}

/// The failure of a process that ended badly, before its output is considered.
pub(super) fn crash(test: usize, ending: Ending, limit: Duration, output: &str) -> Failure {
    // Runtimes abort for both of these, and say so.
    let last_words = tail(output, 5);
    let is_out_of_memory = ending.is_signal() && last_words.contains("memory allocation of ");
    let cause = match ending {
        Ending::TimedOut => Cause::Timeout,
        Ending::OutOfMemory => Cause::Memory,
        _ if is_out_of_memory => Cause::Memory,
        _ if ending.is_signal() => Cause::Signal,
        _ => Cause::Panic,
    };
    Failure {
        test,
        fault: Fault::Crash(cause),
        message: format!("the harness {ending}\n{last_words}").trim_end().to_owned(),
        limit,
        was_stopped: matches!(ending, Ending::TimedOut | Ending::OutOfMemory),
        overflowed: last_words.contains("stack overflow") || ending.is_segfault(),
    }
}

/// The distinct properties that `pattern` finds, the earliest first, each with the lines that show it.
fn violations(pattern: &Regex, output: &str) -> impl Iterator<Item = (String, String)> {
    let mut seen = std::collections::HashSet::new();
    let violation = move |found: regex::Captures| {
        let named = found.name("property").map(|name| name.as_str().trim()).filter(|name| !name.is_empty());
        let property = named.unwrap_or("violation").to_owned();
        seen.insert(property.clone()).then(|| (property, lines_around(output, found.get_match().range())))
    };
    pattern.captures_iter(output).filter_map(violation).take(MOST_PROPERTIES)
}

fn lines_around(output: &str, found: Range<usize>) -> String {
    let start = output[..found.start].rfind('\n').map_or(0, |at| at + 1);
    let end = output[found.end..].find('\n').map_or(output.len(), |at| found.end + at);
    tail(&output[start..end], 5)
}
