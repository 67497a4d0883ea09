//! Whether a change may merge, and why.

use super::base::Base;
use super::remark::Remark;
use super::rules::{self, Entry, Level};
use super::{settings, suggested};
use crate::config::Config;
use crate::error::Result;
use crate::matrix::{Depth, MATRIX_FILE, Matrix, News, Results, Verdict};
use crate::report;

/// The gate's answer.
pub(crate) struct Judgement<'a> {
    pub(super) base: &'a Base,
    pub(super) results: &'a Results,
    pub(super) strict: bool,
    pub(super) remarks: Vec<Remark>,
    /// Each mutant that there is something to say about, worst first.
    pub entries: Vec<Entry<'a>>,
    /// What the reports in the working tree lack.
    pub(super) outdated: Vec<News>,
}

impl<'a> Judgement<'a> {
    /// Compares `results` with `base`. Under `strict`, warnings fail too.
    pub fn new(config: &Config, base: &'a Base, results: &'a Results, strict: bool) -> Result<Self> {
        let mut entries = rules::compare(base, &config.layers(&[])?, results);
        entries.iter_mut().for_each(|entry| entry.level = entry.level.under(strict));
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.level));
        let outdated = outdated(config, base, results, &entries)?;
        let mut judgement = Self { base, results, strict, remarks: Vec::new(), entries, outdated };
        judgement.add(settings::compare(base, config, results));
        Ok(judgement)
    }

    /// Adds the `results` of the mutants that were suggested for the change, if any were.
    pub fn add_suggestions(&mut self, results: Option<&Results>) {
        self.add(suggested::remarks(results));
    }

    fn add(&mut self, remarks: Vec<Remark>) {
        self.remarks
            .extend(remarks.into_iter().map(|remark| Remark { level: remark.level.under(self.strict), ..remark }));
    }

    /// The mutants that more seeds would decide.
    pub fn undecided(&self) -> Vec<String> {
        self.entries.iter().filter(|entry| entry.is_doubtful).map(|entry| entry.row.name.clone()).collect()
    }

    /// Whether the change may merge.
    pub fn passes(&self) -> bool {
        let levels = self.entries.iter().map(|entry| entry.level);
        let failing = if self.strict { Level::Undecided } else { Level::Failure };
        levels.chain(self.remarks.iter().map(|remark| remark.level)).all(|level| level < failing)
    }
}

/// The news for the reports in the working tree, as far as the gate's short searches can tell.
fn outdated(config: &Config, base: &Base, results: &Results, entries: &[Entry]) -> Result<Vec<News>> {
    let folder = config.root.join(&config.reports);
    let committed = Matrix::load(&folder.join(MATRIX_FILE)).unwrap_or_default();
    let mut matrix = results.matrix.clone();
    for row in &mut matrix.mutants {
        let is_unrun = row.verdict == Verdict::Survived && row.runs == 0;
        let is_doubtful = entries.iter().any(|entry| entry.is_doubtful && entry.row.name == row.name);
        if let Some(known) = committed.row(&row.name).filter(|_| is_unrun || is_doubtful) {
            row.verdict = known.verdict;
        }
    }
    let mut news = report::news(&folder, &matrix, Depth::Declarations)?;
    for Entry { row, .. } in entries.iter().filter(|entry| entry.has_moved) {
        let is_as_at_base = base.rows().iter().any(|before| Some(before) == committed.row(&row.name));
        news.extend(is_as_at_base.then(|| News { mutant: Some(row.name.clone()), text: "has another rate".into() }));
    }
    Ok(news)
}
