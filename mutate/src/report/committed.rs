//! The reports that users commit.

use std::path::Path;

use super::chart::{self, CHART_FILE};
use super::markdown;
use crate::error::Result;
use crate::files::write_atomically;
use crate::matrix::{MARKDOWN_FILE, MATRIX_FILE, Matrix, Supplement};

/// The committed reports: each file's name and text.
pub(super) fn committed(matrix: &Matrix, supplement: &Supplement) -> [(&'static str, String); 3] {
    [
        (CHART_FILE, chart::render(matrix)),
        (MARKDOWN_FILE, markdown::render(matrix, supplement)),
        (MATRIX_FILE, matrix.to_json_with(supplement)),
    ]
}

/// Writes `matrix.json`, `matrix.md` and its chart into `folder`, replacing each atomically.
pub fn write(folder: &Path, matrix: &Matrix) -> Result<()> {
    write_with(folder, matrix, &Supplement::default())
}

/// The same, with the rest of what the run found.
pub(crate) fn write_with(folder: &Path, matrix: &Matrix, supplement: &Supplement) -> Result<()> {
    committed(matrix, supplement).iter().try_for_each(|(name, text)| write_atomically(&folder.join(name), text))
}
