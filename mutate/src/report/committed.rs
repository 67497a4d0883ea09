//! The reports that users commit.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use super::chart::{self, CHART_FILE};
use super::markdown;
use crate::error::{Error, Result};
use crate::files::write_atomically;
use crate::format::one_line;
use crate::matrix::{Comparer, Depth, MARKDOWN_FILE, MATRIX_FILE, Matrix, News};

/// Writes `matrix.json`, `matrix.md` and its chart into `folder`, replacing each atomically.
pub(crate) fn write(folder: &Path, matrix: &Matrix) -> Result<()> {
    write_atomically(&folder.join(CHART_FILE), &chart::render(matrix))?;
    write_atomically(&folder.join(MARKDOWN_FILE), &markdown::render(matrix))?;
    write_atomically(&folder.join(MATRIX_FILE), &matrix.to_json())
}

/// The same, but what is there already changes only for news.
pub(crate) fn update(folder: &Path, matrix: &Matrix, depth: Depth) -> Result<()> {
    match Matrix::load(&folder.join(MATRIX_FILE)) {
        Ok(committed) => write(folder, &Comparer::new(&committed, matrix, depth).updated()),
        Err(_) => write(folder, matrix),
    }
}

/// The news that `matrix` has for the reports in `folder`, and anything that is wrong with those. It writes nothing.
pub(crate) fn news(folder: &Path, matrix: &Matrix, depth: Depth) -> Result<Vec<News>> {
    let fault = |text: String| News { mutant: None, text };
    let missing = |name: &str| fault(format!("{name} is missing"));
    let Some(text) = read(&folder.join(MATRIX_FILE))? else { return Ok(vec![missing(MATRIX_FILE)]) };
    let committed = match Matrix::parse(&text, MATRIX_FILE) {
        Ok(committed) => committed,
        Err(cause) => return Ok(vec![fault(one_line(cause.to_string().trim_start_matches("error: ")))]),
    };
    let mut news = Comparer::new(&committed, matrix, depth).news();
    if depth > Depth::Verdicts {
        match read(&folder.join(MARKDOWN_FILE))? {
            None => news.push(missing(MARKDOWN_FILE)),
            Some(page) if !shows_verdicts(&page, &committed) => {
                news.push(fault(format!("{MARKDOWN_FILE} differs from {MATRIX_FILE}")));
            }
            Some(_) => {}
        }
        news.extend(read(&folder.join(CHART_FILE))?.is_none().then(|| missing(CHART_FILE)));
    }
    Ok(news)
}

/// Whether `page` has the verdict of each row. How it lays out the rest is no news.
fn shows_verdicts(page: &str, matrix: &Matrix) -> bool {
    let starts: HashSet<_> =
        page.lines().filter_map(|line| line.match_indices(" | ").nth(1).map(|(at, _)| &line[..at])).collect();
    matrix.mutants.iter().all(|row| starts.contains(markdown::row_start(row).as_str()))
}

fn read(file: &Path) -> Result<Option<String>> {
    match fs::read(file) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("read", file, cause)),
    }
}
