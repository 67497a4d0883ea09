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

pub use chart::CHART_FILE;
pub use check::{Check, outdated};
pub use committed::write;
pub(crate) use flags::{explain_command, replay_command, totals};
pub use summary::summary;
