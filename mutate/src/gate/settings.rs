//! What a change does to the settings, and so to every later run.

use super::base::{Base, Origin};
use super::remark::Remark;
use super::rules::Level;
use crate::config::Config;
use crate::format::{code, counted, markdown};
use crate::matrix::{MATRIX_FILE, Matrix, Results};

pub(super) fn compare(base: &Base, config: &Config, results: &Results) -> Vec<Remark> {
    let warning = |text: String| Remark::new(Level::Warning, text);
    let mut remarks = Vec::new();
    match &base.origin {
        Origin::Git { config: before, config_fault, lost_its_matrix } => {
            remarks.extend(before.iter().flat_map(|before| changed_keys(before, config)));
            remarks.extend(config_fault.iter().map(|fault| {
                warning(format!(
                    "The base's config cannot be read, so changes to it are not shown: {}.",
                    markdown(fault)
                ))
            }));
            let file = config.reports.join(MATRIX_FILE);
            let name = code(&file.to_string_lossy());
            if *lost_its_matrix {
                remarks.push(warning("The base's matrix was deleted, so no survivor counts as known.".to_owned()));
            } else if base.matrix.is_some() && Matrix::load(&config.root.join(&file)).is_err() {
                remarks.push(warning(format!(
                    "This change leaves no matrix in {name} for later changes to be compared with."
                )));
            }
            if let Some((before, matrix)) = before.as_ref().zip(base.matrix.as_ref()) {
                let lacking = before.mutants.iter().filter(|mutant| matrix.row(&mutant.name).is_none()).count();
                let text = format!("The base's matrix lacks {} that it declares.", counted(lacking as u64, "mutant"));
                remarks.extend((lacking > 0).then(|| Remark::new(Level::Note, text)));
            }
        }
        Origin::Saved(fingerprint) => {
            if let Some(before) = &base.matrix {
                let skipped = [before, &results.matrix].map(|matrix| format!("{:?}", matrix.skip_seeds));
                remarks.extend(changed_key("skip_seeds", Some(&skipped[0]), Some(&skipped[1])));
                // Either budget may have come from a flag.
                let budgets = [before, &results.matrix].map(|matrix| matrix.budget.to_string());
                let budget = changed_key("budget", Some(&budgets[0]), Some(&budgets[1]));
                remarks.extend(budget.map(|remark| Remark { level: Level::Note, ..remark }));
            }
            if fingerprint.as_ref().is_some_and(|before| before.harness != results.fingerprint.harness) {
                remarks.push(warning("`[harness]` changed.".to_owned()));
            }
        }
    }
    remarks
}

fn changed_keys(before: &Config, now: &Config) -> Vec<Remark> {
    let (before, now) = (before.settings(), now.settings());
    let keys = before.keys().chain(now.keys().filter(|key| !before.contains_key(*key)));
    keys.filter_map(|key| changed_key(key, before.get(key), now.get(key))).collect()
}

fn changed_key(key: &str, before: Option<&String>, now: Option<&String>) -> Option<Remark> {
    let line =
        |sign, value: Option<&String>| value.map(|value| format!("{sign} {key} = {value}\n")).unwrap_or_default();
    (before != now).then(|| Remark {
        change: Some(line('-', before) + &line('+', now)),
        ..Remark::new(Level::Warning, format!("The setting {} changed.", code(key)))
    })
}
