//! Changes `mutants.toml`, and keeps every byte that the change does not need.

use std::collections::BTreeMap;
use std::fs::{self, File};

use toml_edit::{DocumentMut, InlineTable, Value};

use super::dismissal::Dismissal;
use super::file::Config;
use super::harness::Harness;
use super::mutant::{Edit, Mutant};
use crate::diagnostic::{Diagnostic, Place};
use crate::error::{Concerning, Error, Result};
use crate::files::write_atomically;
use crate::format::newline_of;
use crate::mutation::{Splice, spliced};

impl Config {
    /// Adds `mutant` at the end of the file as it is now, which may have been edited since it was read.
    pub fn append(&self, mutant: &Mutant) -> Result<()> {
        self.rewrite(|text| {
            Self::parse(&self.path, text)?.check_name_is_free(&mutant.name)?;
            self.with_table(text, &mutant.to_toml())
        })
    }

    /// Adds `dismissal` at the end of the file, unless the file has one of that name.
    pub fn dismiss(&self, Dismissal { name, why }: &Dismissal) -> Result<()> {
        self.rewrite(|text| {
            if let Some(earlier) = Self::parse(&self.path, text)?.dismissed.iter().find(|other| other.name == *name) {
                return Err(Error::usage(format_args!("`{name}` is already dismissed: {}", earlier.why)));
            }
            self.with_table(text, &format!("[[dismissed]]\nname = {}\nwhy = {}\n", string(name), string(why)))
        })
    }

    pub(crate) fn check_name_is_free(&self, name: &str) -> Result<()> {
        let Some(taken) = self.mutants.iter().find(|mutant| mutant.name == name) else { return Ok(()) };
        let fault = Diagnostic::new(format!("the name `{name}` is already taken"));
        Err(fault.at(taken.place.as_ref(), "declared here").help("choose another name").into())
    }

    fn with_table(&self, text: &str, table: &str) -> Result<String> {
        let newline = newline_of(text);
        let blank_lines = if text.ends_with(&newline.repeat(2)) { 0 } else { 1 + usize::from(!text.ends_with('\n')) };
        let longer = [text, &newline.repeat(blank_lines), &table.replace('\n', newline)].concat();
        Self::parse(&self.path, &longer).map(|_| longer)
    }

    /// Gives each old edit the keys of its new one.
    pub(crate) fn update<'e>(&self, edits: impl Iterator<Item = (&'e Edit, &'e Edit)>) -> Result<()> {
        let mut splices: Vec<_> = edits.flat_map(|(old, new)| old.splices_to(new)).collect();
        if splices.is_empty() {
            return Ok(());
        }
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        self.replace(&spliced(self.text(), 0..self.text().len(), &splices))
    }

    /// Gives mutants budgets of their own. They are by the name of the mutant, and then by that of the harness.
    pub(crate) fn set_budgets(&self, budgets: &BTreeMap<String, BTreeMap<String, u64>>) -> Result<()> {
        let text = self.text().trim_start_matches('\u{feff}');
        let mut document: DocumentMut = text.replace("\r\n", "\n").parse().cannot("read", &self.path)?;
        let number = |seeds: u64| Value::from(i64::try_from(seeds).unwrap_or(i64::MAX));
        for (at, mutant) in self.mutants.iter().enumerate() {
            let Some(new) = budgets.get(&mutant.name) else { continue };
            let budget = |harness: &Harness| new.get(&harness.name).copied().or(mutant.budget_in(harness)).map(number);
            let mut value = match &self.harnesses[..] {
                [only] => budget(only).unwrap_or(number(self.budget)),
                all => InlineTable::from_iter(all.iter().filter_map(|it| Some((&it.name, budget(it)?)))).into(),
            };
            let item = &mut document["mutant"][at]["budget"];
            if let Some(old) = item.as_value() {
                value.decor_mut().clone_from(old.decor());
            }
            *item = value.into();
        }
        let mark = &self.text()[..self.text().len() - text.len()];
        self.replace(&(mark.to_owned() + &document.to_string().replace('\n', newline_of(text))))
    }

    /// Puts `updated` in place of the text that was read.
    fn replace(&self, updated: &str) -> Result<()> {
        self.rewrite(|text| {
            if text != self.text() {
                return Err(Error::usage(format_args!("{} changed meanwhile: try again", self.path.display())));
            }
            Self::parse(&self.path, updated).map(|_| updated.to_owned())
        })
    }

    fn rewrite(&self, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        let failed = |cause| Error::io("update", &self.path, cause);
        // The lock is on the folder, because the file is about to be replaced.
        let folder = File::open(&self.root).map_err(failed)?;
        folder.lock().map_err(failed)?;
        let path = self.path.canonicalize().map_err(failed)?;
        let permissions = fs::metadata(&path).map_err(failed)?.permissions();
        write_atomically(&path, &change(&fs::read_to_string(&path).map_err(failed)?)?)?;
        fs::set_permissions(&path, permissions).map_err(failed)
    }
}

impl Mutant {
    /// The `[[mutant]]` table that declares this mutant.
    pub fn to_toml(&self) -> String {
        let head = lines([
            ("name", Some(string(&self.name))),
            ("why", Some(string(&self.why))),
            ("tags", (!self.tags.is_empty()).then(|| Value::from_iter(&self.tags).to_string())),
            ("expect", self.expect.as_deref().map(string)),
            ("origin", self.origin.as_deref().map(string)),
            ("budget", self.budget.map(|budget| budget.to_string())),
            ("accept", self.accept.as_deref().map(string)),
            ("harmless", self.is_harmless.then(|| "true".to_owned())),
        ]);
        format!("[[mutant]]\n{head}{}", self.change_to_toml())
    }

    /// The keys that say what it does to the code.
    pub(crate) fn change_to_toml(&self) -> String {
        let patch = lines([("patch", self.change.patch.as_ref().map(|patch| string(&patch.path.to_string_lossy())))]);
        patch
            + &match &self.change.edits[..] {
                [edit] => edit.to_toml(),
                edits => edits.iter().map(|edit| format!("\n[[mutant.edit]]\n{}", edit.to_toml())).collect(),
            }
    }
}

impl Edit {
    /// Each key, and its value as TOML.
    pub(crate) fn keys(&self) -> [(&'static str, Option<String>); 6] {
        [
            ("in", self.item.as_deref().map(string)),
            ("file", self.file.as_deref().map(string)),
            ("find", self.find.as_deref().map(string)),
            ("replace", Some(string(&self.replace))),
            ("nth", if self.all { Some(string("all")) } else { self.nth.map(|nth| nth.to_string()) }),
            ("of", self.of.map(|of| of.to_string())),
        ]
    }

    fn to_toml(&self) -> String {
        lines(self.keys())
    }

    /// The changes to the config file that make `new` of this edit.
    fn splices_to(&self, new: &Self) -> Vec<Splice> {
        let Some(anchor) = self.place_of("replace") else { return Vec::new() };
        let (text, end) = (anchor.text(), anchor.range().end);
        let newline = newline_of(text);
        let end_of_line = |from: usize| text[from..].find(['\r', '\n']).map_or(text.len(), |end| from + end);
        let changed = self.keys().into_iter().zip(new.keys()).filter(|(old, new)| old != new);
        let splice = |(_, (key, value)): (_, (&str, Option<String>))| {
            let value = value.map(|value| value.replace('\n', newline));
            let (range, text) = match (self.place_of(key).map(Place::range), value) {
                (Some(range), Some(value)) => (range, value),
                // Only `nth` and `of` ever go, and with one match 1 is right for both.
                (Some(range), None) if self.is_inline => (range, "1".to_owned()),
                (Some(range), None) => (text[..range.start].rfind(newline)?..end_of_line(range.end), String::new()),
                (None, value) if self.is_inline => (end..end, format!(", {key} = {}", value?)),
                (None, value) => (end_of_line(end)..end_of_line(end), format!("{newline}{key} = {}", value?)),
            };
            Some(Splice { range, text })
        };
        changed.filter_map(splice).collect()
    }
}

fn lines<const N: usize>(pairs: [(&str, Option<String>); N]) -> String {
    pairs.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?))).collect()
}

fn string(text: &str) -> String {
    Value::from(text.replace("\r\n", "\n")).to_string()
}
