//! Failures that no mutant can be judged by, and how to tell the user of them.

use super::project::Project;
use crate::error::Error;
use crate::files::write_atomically;
use crate::format::one_line;
use crate::process::tail;
use crate::verdict::{Failure, Run};

/// A run in which the unmutated code is not fit to compare with.
pub(super) struct Unsound {
    pub run: Run,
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
        const FIX_IT: &str = "no mutant can be judged until the harness passes without one";
        let Self { run, when } = self;
        let (broken, first) = (Vec::from_iter(run.broken()), run.failures.first());
        let (fault, help) = match (when, first.and_then(Failure::cause)) {
            (When::Sometimes, _) => (
                "is not deterministic: it is flaky".to_owned(),
                "a seed must give the same run in every process and in any order, unless [harness] has `deterministic = false`",
            ),
            (When::Now, _) => (
                "passed before, and now fails".to_owned(),
                "something that the tests need may be down, or a trial may have left something outside the project",
            ),
            _ if !broken.is_empty() => {
                (format!("violates {}", broken.join(", ")), "fix it, or list the seed in `skip_seeds` while it is open")
            }
            (_, Some(cause)) if run.was_stopped => {
                (format!("crashes ({cause})"), "`timeout` and `memory` in [harness] set the limits")
            }
            (_, Some(cause)) => (format!("crashes ({cause})"), FIX_IT),
            (_, None) => ("fails".to_owned(), FIX_IT),
        };
        let detail = first.map_or("a second process gave another digest".into(), |it| tail(&it.message, 12));
        let mut message = format!("error: the baseline {fault} on seed {}\n{detail}", run.seed).trim_end().to_owned();
        let log = project.cache.logs().join("baseline.log");
        if !run.output.trim().is_empty() && write_atomically(&log, &run.output).is_ok() {
            message += &format!("\nnote: its output is in {}, and ends:\n{}", log.display(), tail(&run.output, 20));
        }
        let advice = if *when == When::Always { sandbox_advice(project, &(detail + &run.output)) } else { "" };
        Error::Baseline(format!("{message}\nhelp: {help}{advice}"))
    }
}

/// What to add to an error about confined code that printed `output`. It may have hidden why a write failed.
pub(super) fn sandbox_advice(project: &Project, output: &str) -> &'static str {
    let Some(sandbox) = &project.sandbox else { return "" };
    // Each language spells the error in its own way.
    let letters = |text: &str| text.to_lowercase().replace([' ', '-'], "");
    if letters(output).contains(&letters(sandbox.refusal())) {
        "\nhelp: it was refused a write, perhaps since your home folder and your project are read-only for it; \
         list the place under `writable` in [harness]"
    } else {
        "\nnote: if it passes outside `mutate`, it may write to your home folder or your project; `writable` in \
         [harness] allows that"
    }
}

/// The note for processes that have been seen to disturb each other.
pub(super) fn disturbed(project: &Project, failure: &Failure) {
    project.progress.note_once(
        "disturbed",
        format_args!(
            "note: trials that run at the same time disturb each other, as through a port, a lock or a file, so from \
             now on they run one at a time\nnote: this failed only beside other trials:\n{}",
            tail(&failure.message, 6)
        ),
    );
}

/// The warning for a control that fails on a seed which the baseline did not have to pass.
pub(super) fn fails_past_budget(project: &Project, control: &Run) {
    project.progress.note_once(
        "past the budget",
        format_args!(
            "warning: the unmutated code fails on seed {}, past the budget, so that seed judges no mutant\n{}",
            control.seed,
            tail(&control.failures[0].message, 6)
        ),
    );
}

/// The error for a failure of the mutant `name` that may be a kill or a crash.
pub(super) fn unclear(name: &str, failure: &Failure) -> Error {
    Error::usage(format_args!(
        "cannot tell whether mutant `{}` is killed or crashes: the output does not say where this failure came from\n{}\n\
         help: have the panic hook call the one before it, or set `violation` in [harness] to what a kill prints",
        one_line(name),
        tail(&failure.message, 6)
    ))
}
