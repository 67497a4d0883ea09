//! What `mutate add` has to say, for people and for scripts.

use serde_json::{Value, json};

use crate::commands::verdict_line::verdict_line;
use crate::config::{Change, Config, Mutant};
use crate::error::{Result, Status};
use crate::explain::NextStep;
use crate::format::{one_line, visible};
use crate::matrix::{Cause, Results, Row, Verdict};
use crate::mutation::Stale;
use crate::patch::Sources;
use crate::report::replay_command;
use crate::terminal;

pub(super) struct Answer {
    pub mutant: Mutant,
    /// Whether `mutate` worded the declaration, so that the user has yet to see it.
    pub is_inferred: bool,
    pub diff: String,
    /// `None` if it applies and was not tried.
    pub row: Option<Row>,
    /// Whether the harness of that row has no seeds.
    pub is_seedless: bool,
    /// The first violation or crash, the build errors, or why it does not apply.
    pub detail: Option<String>,
    pub advice: Vec<NextStep>,
    /// The declared mutants that do the same.
    pub duplicates: Vec<String>,
    pub notes: Vec<String>,
    /// The command that takes the defect out of the working tree.
    pub undo: Option<String>,
    pub added: bool,
}

impl Answer {
    pub fn new(mutant: Mutant) -> Self {
        let (advice, duplicates, notes) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            mutant,
            is_inferred: false,
            diff: String::new(),
            row: None,
            is_seedless: false,
            detail: None,
            advice,
            duplicates,
            notes,
            undo: None,
            added: false,
        }
    }

    /// The answer for a mutant that does not apply, with every edit that is at fault.
    pub fn stale(self, sources: &Sources, fault: Stale) -> Self {
        let edits = &self.mutant.change.edits;
        let alone = edits.iter().zip(1..).filter(|_| edits.len() > 1).filter_map(|(edit, number)| {
            let part = Mutant { change: Change::new(None, vec![edit.clone()])?, ..self.mutant.clone() };
            let code = edit.find.as_deref().map_or("the whole body".to_owned(), |find| format!("`{}`", one_line(find)));
            Some(format!(
                "{}\nnote: what is missing is edit {number} of {}, {code}",
                sources.apply(&part).err()?,
                edits.len()
            ))
        });
        let detail = alone.reduce(|all, next| format!("{all}\n\n{next}")).unwrap_or_else(|| fault.to_string());
        let row = Row {
            name: self.mutant.name.clone(),
            verdict: Verdict::Invalid,
            cause: Some(Cause::Stale),
            ..Row::default()
        };
        Self { row: Some(row), detail: Some(detail), ..self }
    }

    pub fn record(&mut self, results: &Results) {
        let row = &results.matrix.mutants[0];
        let layer = results.matrix.layer(&row.harness);
        self.row = Some(row.clone());
        self.is_seedless = layer.is_seedless;
        self.detail = results.evidence.get(&self.mutant.name).and_then(|evidence| evidence.detail.clone());
        self.advice = NextStep::all(row, (!layer.is_seedless).then_some(layer.budget));
    }

    pub fn status(&self) -> Status {
        if self.row.as_ref().is_some_and(Row::is_finding) { Status::Finding } else { Status::Fine }
    }

    fn all_advice(&self) -> Vec<NextStep> {
        self.advice
            .iter()
            .cloned()
            .chain(self.duplicates.iter().map(|duplicate| NextStep::on_duplicate(duplicate)))
            .collect()
    }

    pub fn to_json(&self) -> Value {
        let row = self.row.clone().unwrap_or_default();
        json!({
            "name": self.mutant.name, "added": self.added, "declaration": self.mutant.to_toml(), "diff": self.diff,
            "edits": self.mutant.edits_hash(), "verdict": self.row.as_ref().map(|row| row.verdict), "cause": row.cause,
            "seed": row.seed, "property": row.property, "runs": row.runs, "kills": row.kills, "crashes": row.crashes,
            "undecided": row.undecided, "properties": row.properties, "detail": self.detail,
            "advice": self.all_advice(), "same_as": self.duplicates, "notes": self.notes,
            "undo": self.undo, "harnesses": row.harnesses,
        })
    }

    /// Prints all but the diff, which was shown before the trial.
    pub fn print(&self, config: &Config) -> Result<()> {
        let (name, file) = (one_line(&self.mutant.name), config.path.file_name().unwrap_or_default().display());
        let mut lines = Vec::new();
        if self.is_inferred {
            lines.push(format!("{}{}", if self.added { "" } else { "# draft\n" }, self.mutant.to_toml()));
        }
        if !self.added {
            if let Some(patch) = self.mutant.change.patch.as_ref() {
                lines.extend(self.diff.is_empty().then(|| patch.text.to_string()));
            }
            if self.row.as_ref().is_some_and(|row| row.cause == Some(Cause::Unbuildable)) {
                terminal::note(format!("error: mutant `{name}` does not build"));
            }
            terminal::note(visible(self.detail.as_deref().unwrap_or_default()));
        }
        lines.extend(self.row.iter().map(|row| format!("{name}: {}", verdict_line(row, self.is_seedless))));
        if let Some(row) = self.row.as_ref().filter(|row| row.seed.is_some()) {
            lines.extend(self.detail.iter().flat_map(|detail| detail.lines().take(5)).map(|line| format!("  {line}")));
            lines.push(format!("  {}", replay_command(row, row.seed.filter(|_| !self.is_seedless))));
        }
        lines.push(if self.added {
            format!("added `{name}` to {file}")
        } else {
            format!("refused: {file} is unchanged")
        });
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(self.all_advice().iter().map(|advice| format!("next: {}", advice.message)));
        lines.extend(
            self.undo
                .iter()
                .map(|undo| format!("next: your edits are still there; to undo every edit to those files: {undo}")),
        );
        terminal::print(visible(&lines.join("\n")))
    }
}
