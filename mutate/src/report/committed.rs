//! The reports that users commit.

use std::path::Path;

use super::chart::{self, CHART_FILE};
use super::markdown;
use crate::error::Result;
use crate::files::write_atomically;
use crate::matrix::{MARKDOWN_FILE, MATRIX_FILE, Matrix, Unmutated};

/// The committed reports: each file's name and text.
pub(super) fn committed(matrix: &Matrix, unmutated: &Unmutated) -> [(&'static str, String); 3] {
    [
        (CHART_FILE, chart::render(matrix)),
        (MARKDOWN_FILE, markdown::render(matrix, unmutated)),
        (MATRIX_FILE, matrix.to_json()),
    ]
}

/// Writes `matrix.json`, `matrix.md` and its chart into `folder`, replacing each atomically.
pub fn write(folder: &Path, matrix: &Matrix) -> Result<()> {
    write_with(folder, matrix, &Unmutated::default())
}

/// The same, with the functions that have no mutant.
pub(crate) fn write_with(folder: &Path, matrix: &Matrix, unmutated: &Unmutated) -> Result<()> {
    committed(matrix, unmutated).iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}
