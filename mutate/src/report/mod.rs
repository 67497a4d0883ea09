//! Results for people and for other programs. Each report is a pure function of the results.

mod attention;
mod chart;
mod committed;
mod flags;
pub(crate) mod html;
pub(crate) mod junit;
mod markdown;
pub(crate) mod stryker;
mod summary;
mod unmutated;

pub(crate) use committed::{news, update, write};
pub(crate) use flags::{explain_command, replay_command, totals};
pub(crate) use summary::summary;
pub(crate) use unmutated::unmutated;
