//! Results for people and for other programs. Each report is a pure function of the results.

mod chart;
mod check;
mod committed;
mod flags;
pub mod html;
pub mod junit;
mod markdown;
pub mod stryker;
mod summary;
mod unmutated;

pub use chart::CHART_FILE;
pub(crate) use check::outdated_with;
pub use check::{Check, outdated};
pub use committed::write;
pub(crate) use committed::write_with;
pub(crate) use flags::{explain_command, replay_command, totals};
pub use summary::summary;
pub(crate) use summary::summary_with;
pub(crate) use unmutated::unmutated;
