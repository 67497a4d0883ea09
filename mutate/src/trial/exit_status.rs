//! The `exit-status` protocol: one process a seed, judged by how it ends and what it printed.

use std::path::Path;

use regex::Regex;

use super::libtest::{self, PanicSites};
use super::{Outcome, Trial};
use crate::config::Harness;
use crate::matrix::Cause;
use crate::process::{Ending, tail};

/// The lines that a verdict may rest on.
pub(super) fn notable(harness: &Harness) -> Vec<&Regex> {
    let of_tests = libtest::NOTABLE.iter().filter(|_| harness.violation.is_none());
    harness.crash.iter().chain(&harness.violation).chain(of_tests).collect()
}

/// Judges a process that ran in `folder`.
pub(super) fn judge(harness: &Harness, ending: Ending, output: String, folder: &Path, sites: &PanicSites) -> Trial {
    if ending.is_success() {
        return Trial::default();
    }
    let failure = crash(ending, output);
    let output = &failure.output;
    let (outcome, detail, needs_backtrace) =
        if let Some(found) = harness.crash.as_ref().and_then(|crash| crash.find(output)) {
            (failure.outcome.clone(), lines_around(output, found.range()), false)
        } else if let Some(violation) = &harness.violation {
            let Some(first) = violation.find(output) else { return failure };
            (Outcome::Violation(properties(violation, output)), lines_around(output, first.range()), false)
        } else {
            let Some(tests) = libtest::judge(output, folder, sites) else { return failure };
            let outcome =
                if tests.killers.is_empty() { failure.outcome.clone() } else { Outcome::Violation(tests.killers) };
            (outcome, tests.detail, tests.needs_backtrace)
        };
    Trial { outcome, detail, needs_backtrace, ..failure }
}

/// The trial of a process that failed, before its output is considered.
pub(super) fn crash(ending: Ending, output: String) -> Trial {
    // Rust's runtime aborts for both of these.
    let last_words = tail(&output, 5);
    let is_out_of_memory = ending.is_signal() && last_words.contains("memory allocation of ");
    let overflowed = last_words.contains("stack overflow") || ending.is_segfault();
    let cause = match ending {
        Ending::TimedOut => Cause::Timeout,
        Ending::OutOfMemory => Cause::Memory,
        _ if is_out_of_memory => Cause::Memory,
        _ if ending.is_signal() => Cause::Signal,
        _ => Cause::Panic,
    };
    Trial {
        outcome: Outcome::Crash(cause),
        detail: format!("the harness {ending}\n{last_words}").trim_end().to_owned(),
        stalled: matches!(ending, Ending::TimedOut | Ending::OutOfMemory),
        overflowed,
        output,
        ..Trial::default()
    }
}

/// The distinct properties that `violation` finds, the earliest first.
fn properties(violation: &Regex, output: &str) -> Vec<String> {
    let mut properties = Vec::new();
    for found in violation.captures_iter(output) {
        let named = found.name("property").map(|name| name.as_str().trim()).filter(|name| !name.is_empty());
        let property = named.unwrap_or("violation").to_owned();
        if properties.len() < 100 && !properties.contains(&property) {
            properties.push(property);
        }
    }
    properties
}

fn lines_around(output: &str, found: std::ops::Range<usize>) -> String {
    let start = output[..found.start].rfind('\n').map_or(0, |at| at + 1);
    let end = output[found.end..].find('\n').map_or(output.len(), |at| found.end + at);
    tail(&output[start..end], 5)
}
