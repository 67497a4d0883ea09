//! The `exit-status` protocol: a process is judged by how it ends and by what it printed.

use std::ops::Range;
use std::path::Path;

use regex::Regex;

use super::origin::{Origin, Origins};
use crate::config::Harness;
use crate::language::{self, Output, ProgramKind, TestFailure, TestProgram, Toolchain, Trace};
use crate::matrix::Cause;
use crate::process::{Ending, tail};
use crate::verdict::{Failure, Fault, Panic, Run};

/// The most properties that a pattern finds in one run.
const MOST_PROPERTIES: usize = 100;

/// A process that has ended.
pub(super) struct Ended<'a> {
    pub program: &'a TestProgram,
    pub ending: Ending,
    pub output: &'a str,
    pub folder: &'a Path,
    pub probes: &'a Path,
    pub asked: Output,
}

/// Reads what processes of one build printed.
pub(super) struct Reader<'a> {
    pub harness: &'a Harness,
    pub toolchain: &'a dyn Toolchain,
    pub origins: &'a Origins<'a>,
}

impl Reader<'_> {
    /// How a process failed, if it did.
    pub fn read(&self, ended: &Ended) -> Run {
        let is_cut_short = self.toolchain.is_cut_short(ended.output);
        let mut run = Run::default();
        if is_cut_short || !ended.ending.is_success() {
            run = death(ended.ending, ended.output);
            let has_died = is_cut_short || run.was_stopped || run.overflowed || ended.ending.is_signal();
            run.failures = self.failures(ended, &run, has_died);
        }
        if ended.asked == Output::Traced {
            run.panics =
                self.toolchain.panics(ended.output, ended.folder).iter().map(|it| self.origins.place(it)).collect();
        }
        run
    }

    fn failures(&self, ended: &Ended, run: &Run, has_died: bool) -> Vec<Failure> {
        let (output, crash) = (ended.output, Failure { test: ended.program.test.clone(), ..run.failures[0].clone() });
        if self.toolchain.failed_to_compile(output, ended.probes) {
            return vec![Failure::new(Fault::Unbuildable, tail(output, 60))];
        }
        if let Some(found) = self.harness.crash.as_ref().and_then(|crash| crash.find(output)) {
            return vec![Failure { message: lines_around(output, found.range()), ..crash }];
        }
        if let Some(pattern) = &self.harness.violation {
            let violations =
                violations(pattern, output).map(|(name, lines)| Failure::new(Fault::Violation(name), lines));
            return violations.chain([crash]).collect();
        }
        let was_cut_off = run.was_stopped || run.overflowed;
        let reported = match &ended.program.test {
            Some(test) if !was_cut_off => self.toolchain.failures_of(test, output, ended.folder),
            _ => self.toolchain.failures(output, ended.folder, was_cut_off),
        };
        let is_explained =
            reported.iter().any(|failure| failure.trace == Trace::Hang) || !has_died && !reported.is_empty();
        let mut failures: Vec<_> =
            reported.into_iter().map(|failure| self.judge(failure, &crash, run, ended)).collect();
        failures.extend((!is_explained).then_some(crash));
        // A program of tests that dies may not have shown in which test, nor what had failed by then.
        if ended.program.kind == ProgramKind::Tests && ended.asked == Output::Usual {
            for failure in failures.iter_mut().filter(|failure| failure.test.is_none()) {
                failure.fault = failure.cause().map_or(failure.fault.clone(), Fault::Unclear);
            }
        }
        failures
    }

    /// A failure is a violation, unless it came from the mutable code. Then it is the `crash`.
    fn judge(&self, failure: TestFailure, crash: &Failure, run: &Run, ended: &Ended) -> Failure {
        let TestFailure { test, message, trace, earlier } = failure;
        let name = test.as_deref().unwrap_or("assertion");
        let ending = crash.cause().unwrap_or(Cause::Panic);
        let fault =
            |trace: &Trace, message: &str, cause| match self.origins.of(trace, message, ended.asked != Output::Usual) {
                Some(Origin::Test) => Fault::Violation(name.to_owned()),
                Some(Origin::Mutable) => Fault::Crash(cause),
                None => Fault::Unclear(cause),
            };
        let panic = |panic: language::Panic| Panic {
            place: self.origins.place(&panic.location),
            fault: fault(&panic.trace, &panic.message, Cause::Panic),
            message: format!("{name}: {}", panic.message),
        };
        let (fault, message) = match trace {
            Trace::Hang if message.is_empty() => (Fault::Crash(ending), format!("during {name}, {}", crash.message)),
            Trace::Hang => (Fault::Crash(Cause::Timeout), format!("{name}: {message}")),
            Trace::Interrupted => (Fault::Crash(ending), format!("{name}: {message}")),
            _ => {
                let fault =
                    fault(&trace, &message, if run.was_stopped || run.overflowed { Cause::Panic } else { ending });
                (fault, if message.is_empty() { format!("{name} failed") } else { format!("{name}: {message}") })
            }
        };
        Failure {
            earlier: earlier.into_iter().map(panic).collect(),
            test: test.clone(),
            ..Failure::new(fault, message)
        }
    }
}

/// A process that ended badly, as it looks before its output is considered.
pub(super) fn death(ending: Ending, output: &str) -> Run {
    // Runtimes abort for both of these, and say so.
    let last_words = tail(output, 5);
    let is_out_of_memory = ending.is_signal() && last_words.contains("memory allocation of ");
    let cause = match ending {
        Ending::TimedOut => Cause::Timeout,
        Ending::OutOfMemory | Ending::Swelling => Cause::Memory,
        _ if is_out_of_memory => Cause::Memory,
        _ if ending.is_signal() => Cause::Signal,
        _ => Cause::Panic,
    };
    let message = format!("the harness {ending}\n{last_words}").trim_end().to_owned();
    Run {
        failures: vec![Failure::new(Fault::Crash(cause), message)],
        was_stopped: matches!(ending, Ending::TimedOut | Ending::OutOfMemory | Ending::Swelling),
        overflowed: last_words.contains("stack overflow") || ending.is_segfault(),
        ..Run::default()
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
