//! Results for people and for other programs. Each report is a pure function of the results.

mod chart;
mod check;
mod flags;
pub mod html;
pub mod junit;
mod markdown;
pub mod stryker;
mod summary;

use std::path::Path;

pub use check::{Check, outdated};
pub(crate) use flags::{replay_command, totals};
pub use summary::summary;

use crate::error::Result;
use crate::files::write_atomically;
use crate::matrix::{MARKDOWN_FILE, MATRIX_FILE, Matrix};

/// The chart that `matrix.md` shows. It is a file of its own because code hosts strip inline SVG.
pub const CHART_FILE: &str = "matrix.svg";

/// The committed reports: each file's name and text.
fn committed(matrix: &Matrix) -> [(&'static str, String); 3] {
    [(CHART_FILE, chart::render(matrix)), (MARKDOWN_FILE, markdown::render(matrix)), (MATRIX_FILE, matrix.to_json())]
}

/// Writes `matrix.json`, `matrix.md` and its chart into `folder`, replacing each atomically.
pub fn write(folder: &Path, matrix: &Matrix) -> Result<()> {
    committed(matrix).iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}
