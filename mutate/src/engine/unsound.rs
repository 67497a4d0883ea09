//! A failure of the unmutated code, and how to tell the user of it.

use super::project::Project;
use crate::error::Error;
use crate::files::write_atomically;
use crate::process::tail;
use crate::verdict::{Fault, Trial};

/// A seed on which the unmutated code is not fit to compare with.
pub(super) struct Unsound {
    pub trial: Trial,
    pub when: When,
}

/// When the unmutated code fails.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum When {
    Always,
    /// Its runs differ.
    Sometimes,
    /// It passed as the baseline, and now fails as a control.
    Now,
}

impl Unsound {
    pub fn error(&self, project: &Project) -> Error {
        let Self { trial, when } = self;
        let failures = trial.deciding();
        let property = |fault: &Fault| if let Fault::Violation(name) = fault { Some(name.clone()) } else { None };
        let (fault, help) = match failures.first() {
            _ if *when == When::Sometimes => (
                "is not deterministic: it is flaky".to_owned(),
                "a seed must give the same run in every process and in any order, unless [harness] has `deterministic = false`",
            ),
            _ if *when == When::Now => (
                "passed before, and now fails".to_owned(),
                "something that the tests need may be down, or a trial may have left something outside the project",
            ),
            Some(failure) if let Fault::Crash(cause) = failure.fault => match failure.was_stopped {
                true => (format!("crashes ({cause})"), "`timeout` and `memory` in [harness] set the limits"),
                false => (format!("crashes ({cause})"), "no mutant can be judged until the harness passes without one"),
            },
            Some(failure) if let Fault::Violation(_) = failure.fault => (
                format!("violates {}", Vec::from_iter(failures.iter().filter_map(|it| property(&it.fault))).join(", ")),
                "fix it, or list the seed in `skip_seeds` while it is open",
            ),
            _ => ("fails".to_owned(), "no mutant can be judged until the harness passes without one"),
        };
        let detail = failures.first().map_or("a second process gave another digest".into(), |it| tail(&it.message, 12));
        let mut message = format!("error: the baseline {fault} on seed {}\n{detail}", trial.seed).trim_end().to_owned();
        let log = project.cache.logs().join("baseline.log");
        if !trial.output.trim().is_empty() && write_atomically(&log, &trial.output).is_ok() {
            message += &format!("\nnote: its output is in {}, and ends:\n{}", log.display(), tail(&trial.output, 20));
        }
        Error::Baseline(format!("{message}\nhelp: {help}"))
    }
}
