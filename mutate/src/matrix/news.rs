//! What a run has to say that a committed matrix does not. Nothing else changes that matrix, as with a lock file.

use std::collections::{BTreeMap, BTreeSet};

use super::luck::Luck;
use super::rate::Rate;
use super::row::{Row, Verdict};
use super::table::{Baseline, Matrix};
use crate::format::mean;

/// A counter of the baseline that was so high does not fall to nothing by chance.
const FREQUENT: u64 = 20;

/// How much of a run is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// Names, edits and verdicts.
    Verdicts,
    /// Also the rest of each declaration.
    Declarations,
    /// Also causes, rates and the baseline. Of a trial that fails fast, only the first test that objects is known.
    FirstFailures,
    /// Also all tests that object.
    All,
}

/// One piece of news.
#[derive(Debug, PartialEq)]
pub(crate) struct News {
    /// The mutant that `text` is about, if it is about one.
    pub mutant: Option<String>,
    pub text: String,
}

/// Compares today's matrix with the committed one.
pub(crate) struct Comparer<'m> {
    old: &'m Matrix,
    now: &'m Matrix,
    depth: Depth,
    luck: Luck,
    rows: BTreeMap<&'m str, &'m Row>,
    /// The properties that some committed row falsifies.
    falsified: BTreeSet<&'m str>,
}

impl<'m> Comparer<'m> {
    pub fn new(old: &'m Matrix, now: &'m Matrix, depth: Depth) -> Self {
        let rows = old.mutants.iter().map(|row| (row.name.as_str(), row)).collect();
        let layers = old.mutants.iter().flat_map(Row::layers);
        let falsified = layers.flat_map(|(_, row)| row.properties.keys()).map(String::as_str).collect();
        Self { old, now, depth, luck: Luck::of(old), rows, falsified }
    }

    pub fn news(&self) -> Vec<News> {
        let of_mutant = |name: &str, text: String| News { mutant: Some(name.to_owned()), text };
        let of_run = self.of_seeds().or_else(|| self.of_baselines()).filter(|_| self.depth >= Depth::FirstFailures);
        let mut news = Vec::from_iter(of_run.map(|text| News { mutant: None, text: text.to_owned() }));
        let mut gone = self.rows.clone();
        for row in &self.now.mutants {
            let text = match gone.remove(row.name.as_str()) {
                None => Some("is not in them".to_owned()),
                Some(old) => self.of_results(old, row).or_else(|| self.of_declaration(old, row)),
            };
            news.extend(text.map(|text| of_mutant(&row.name, text)));
        }
        news.extend(gone.into_keys().map(|name| of_mutant(name, "is no longer declared".to_owned())));
        news
    }

    /// The committed matrix with the news in it.
    pub fn updated(&self) -> Matrix {
        if self.of_seeds().is_some() {
            return self.now.clone();
        }
        let update = |row: &Row| match self.rows.get(row.name.as_str()) {
            Some(&old) if self.of_results(old, row).is_none() => with_declaration(old, row),
            _ => row.clone(),
        };
        let mut matrix = if self.of_baselines().is_some() { self.now.clone() } else { self.old.clone() };
        matrix.mutants = self.now.mutants.iter().map(update).collect();
        matrix.is_seedless = self.now.is_seedless;
        for layer in self.old.harnesses.iter().filter(|layer| self.now.layer(&layer.name).name.is_empty()) {
            let has_rows = matrix.mutants.iter().any(|row| row.harnesses.contains_key(&layer.name));
            if has_rows && matrix.layer(&layer.name).name.is_empty() {
                matrix.add_layer(layer.clone());
            }
        }
        matrix.discover_properties();
        if !self.news().is_empty() {
            matrix.is_kept = false;
            matrix.is_kept = matrix != *self.now;
        }
        matrix
    }

    /// Figures from other seeds or other harnesses cannot stand beside today's.
    fn of_seeds(&self) -> Option<&'static str> {
        let seeds = |it: &'m Matrix| (&it.name, it.budget, it.first_seed, &it.skip_seeds, it.is_sampled());
        let is_alike = self.old.layers().iter().zip(self.now.layers()).all(|(old, now)| seeds(old) == seeds(now));
        (!is_alike).then_some("They are for other seeds or other harnesses")
    }

    fn of_baselines(&self) -> Option<&'static str> {
        let (old, now) = (self.old.layers(), self.now.layers());
        if now.len() > old.len() {
            Some("They lack a harness")
        } else if old.iter().zip(now).any(|(old, now)| old.declared_properties() != now.declared_properties()) {
            Some("The harness checks other properties")
        } else if old.iter().zip(now).any(|(old, now)| exercises_otherwise(&old.baseline, &now.baseline)) {
            Some("The baseline exercises other things")
        } else {
            None
        }
    }

    fn of_declaration(&self, old: &Row, now: &Row) -> Option<String> {
        let has_changed = self.depth >= Depth::Declarations && with_declaration(old, now) != *old;
        has_changed.then(|| "is declared otherwise".to_owned())
    }

    fn of_results(&self, old: &Row, now: &Row) -> Option<String> {
        if old.verdict != now.verdict {
            return Some(format!("was {}, now {}", old.outcome(), now.outcome()));
        } else if old.edits != now.edits {
            return Some("has other edits".to_owned());
        } else if self.depth < Depth::FirstFailures {
            return None;
        }
        now.layers().find_map(|(name, now)| {
            let news = match old.in_harness(name, name.is_empty()) {
                Some(old) => self.of_layer(old, now, self.now.layer(name).is_seedless)?,
                None => "has a verdict".to_owned(),
            };
            Some(if name.is_empty() { news } else { format!("{news} in {name}") })
        })
    }

    fn of_layer(&self, old: &Row, now: &Row, is_seedless: bool) -> Option<String> {
        // Which way a seeded mutant crashes first is luck.
        let has_cause = is_seedless || now.verdict != Verdict::Crashed;
        if old.verdict != now.verdict || has_cause && old.cause != now.cause {
            return Some(format!("was {}, now {}", old.outcome(), now.outcome()));
        }
        if let Some((before, rate)) = old.failure_rate().zip(now.failure_rate())
            && self.luck.has_moved(before, rate)
        {
            let [before, rate] = [before, rate].map(|rate| mean(rate.seeds_per_catch()));
            return Some(format!("took {before} seeds per catch, and now takes {rate}"));
        }
        let is_gone = |name: &String, &runs: &u64| {
            let is_tried = self.depth == Depth::All || old.property.as_ref() == Some(name);
            let is_unchecked = self.old.declared_properties().iter().any(|known| known.name == *name)
                && self.now.declared_properties().iter().all(|known| known.name != *name);
            let is_missed = Rate::new(runs, old.runs).is_some_and(|rate| self.luck.rules_out(rate, 0, now.runs));
            is_tried && !now.properties.contains_key(name) && (is_seedless || is_unchecked || is_missed)
        };
        if let Some((name, _)) = old.properties.iter().find(|(name, runs)| is_gone(name, runs)) {
            return Some(format!("is no longer caught by {name}"));
        }
        // Which of many tests objects on a seed is luck too, but the matrix warns of a declared one that none falsifies.
        let is_listed = |name: &str| is_seedless || self.now.declared_properties().iter().any(|it| it.name == name);
        let first = now.properties.keys().find(|name| !self.falsified.contains(name.as_str()) && is_listed(name));
        first.map(|name| format!("is now caught by {name}"))
    }
}

/// The results in `old`, as `now` declares the mutant.
fn with_declaration(old: &Row, now: &Row) -> Row {
    let mut row = old.clone().declared_as(now);
    for (name, layer) in &mut row.harnesses {
        layer.budget = now.harnesses.get(name).map_or(layer.budget, |now| now.budget);
    }
    row.budget = row.harnesses.get(&row.harness).map_or(row.budget, |layer| layer.budget);
    row
}

fn exercises_otherwise(old: &Baseline, now: &Baseline) -> bool {
    let has_lost = |from: &Baseline, to: &Baseline| {
        from.counts.iter().any(|(name, &count)| count >= FREQUENT && to.counts.get(name).is_none_or(|&it| it == 0))
    };
    old.skipped != now.skipped || !old.unmet().eq(now.unmet()) || has_lost(old, now) || has_lost(now, old)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Cause;

    /// Two mutants, of which `m` is given in words.
    fn matrix(words: &str, is_seedless: bool) -> Matrix {
        let properties = |names: &[&str]| names.iter().map(|name| ((*name).to_owned(), 3)).collect();
        let killed =
            Row { verdict: Verdict::Killed, runs: 30, kills: 20, properties: properties(&["a"]), ..Row::default() };
        let mut row = Row { name: "m".into(), ..killed.clone() };
        for word in words.split_whitespace() {
            match word {
                "reseeded" => (row.seed, row.runs) = (Some(7), 41),
                "rare" => row.runs = 300,
                "reworded" => row.why = "Other words.".into(),
                "edited" => row.edits = "other".into(),
                "by-b" => row.properties = properties(&["b"]),
                "survived" => (row.verdict, row.cause) = (Verdict::Survived, Some(Cause::Unnoticed)),
                "unreached" => row.cause = Some(Cause::Unreached),
                _ => panic!("no such word: {word}"),
            }
        }
        let other = Row {
            name: "other".into(),
            properties: properties(&["a", "b"]),
            runs: 30 + words.len() as u64 % 2,
            ..killed
        };
        let mut matrix = Matrix::default();
        (matrix.is_seedless, matrix.mutants) = (is_seedless, vec![row, other]);
        matrix.discover_properties();
        matrix
    }

    #[test]
    fn only_what_chance_cannot_explain_is_news() {
        for (before, now, is_seedless, expected) in [
            ("", "reseeded", false, None),
            ("", "by-b", false, None),
            ("", "by-b", true, Some("is no longer caught by a")),
            ("", "rare", false, Some("took 1.5 seeds per catch, and now takes 15.0")),
            ("rare", "", false, Some("took 15.0 seeds per catch, and now takes 1.5")),
            ("", "reworded", false, Some("is declared otherwise")),
            ("", "edited", false, Some("has other edits")),
            ("", "survived", false, Some("was killed, now survived (unnoticed)")),
            ("survived", "survived unreached", false, Some("was survived (unnoticed), now survived (unreached)")),
        ] {
            let (old, now) = (matrix(before, is_seedless), matrix(now, is_seedless));
            let comparer = Comparer::new(&old, &now, Depth::All);
            assert_eq!(Vec::from_iter(comparer.news().iter().map(|it| &*it.text)), Vec::from_iter(expected));
            let updated = comparer.updated();
            assert_eq!((updated == old, &updated.mutants[1]), (expected.is_none(), &old.mutants[1]));
            assert_eq!(Comparer::new(&updated, &now, Depth::All).news(), []);
        }
    }

    #[test]
    fn new_words_leave_the_figures_of_a_row_as_they_were() {
        let (old, now) = (matrix("", false), matrix("reworded reseeded", false));
        let updated = Comparer::new(&old, &now, Depth::All).updated();
        assert_eq!((&*updated.mutants[0].why, updated.mutants[0].runs, updated.is_kept), ("Other words.", 30, true));
    }
}
