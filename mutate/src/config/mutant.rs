//! The `[[mutant]]` tables: one declared defect each.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::harness::Harness;
use super::keys;
use super::table::{Result, Table};
use crate::diagnostic::Place;

/// Gives the text of the file that a `patch` key names.
pub(super) type ReadPatch<'a> = &'a dyn Fn(&str) -> io::Result<String>;

/// A declared defect.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mutant {
    /// Unique in its config. Any text, so not safe as a file name or shell word.
    pub name: String,
    /// The mistake, in words.
    pub why: String,
    /// The property that should catch it, or `panic`.
    pub expect: Option<String>,
    /// Where the mistake was really made.
    pub origin: Option<String>,
    /// Its own number of seeds, which wins over every other budget.
    pub budget: Option<u64>,
    /// The same for single harnesses, by their names.
    pub budgets: BTreeMap<String, u64>,
    /// Why it may survive.
    pub accept: Option<String>,
    /// Whether that is because it can do no harm, and not because the tests have a gap.
    pub is_harmless: bool,
    /// The areas it belongs to; reports group by the first.
    pub tags: Vec<String>,
    /// What it does to the code.
    pub change: Change,
    /// Its `name` in `mutants.toml`, if it is declared there.
    pub place: Option<Place>,
}

/// What a mutant does: edits in the patch language, a unified diff, or both.
#[derive(Clone, Debug, Default)]
pub(crate) struct Change {
    pub edits: Vec<Edit>,
    pub patch: Option<Patch>,
}

/// One site of a defect, in the patch language.
#[derive(Clone, Debug, Default)]
pub(crate) struct Edit {
    /// The `in` key: a suffix of the path of the item to search.
    pub item: Option<String>,
    /// The file to search.
    pub file: Option<String>,
    /// The code to replace; `None` for the item's whole body.
    pub find: Option<String>,
    /// What takes its place.
    pub replace: String,
    /// Which of several matches, from 1.
    pub nth: Option<usize>,
    /// Whether `nth` is `"all"`, so that every match is edited.
    pub all: bool,
    /// How many matches there must be.
    pub of: Option<usize>,
    /// Where the value of each key is written; empty for an edit that is in no file.
    pub places: Vec<(&'static str, Place)>,
    /// Whether it is written as `{ key = value }`.
    pub is_inline: bool,
}

/// A diff file, as it was when the config was read.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// Relative to the root.
    pub path: PathBuf,
    /// The diff itself.
    pub text: Arc<str>,
    /// The `patch` key in `mutants.toml`.
    pub place: Option<Place>,
}

impl Mutant {
    /// A mutant that is not declared in any file, with no optional key set.
    pub fn new(name: impl Into<String>, why: impl Into<String>, change: Change) -> Self {
        Self { name: name.into(), why: why.into(), change, ..Self::default() }
    }

    /// Its own number of seeds in `harness`, if it has one.
    pub fn budget_in(&self, harness: &Harness) -> Option<u64> {
        self.budgets.get(&harness.name).copied().or(self.budget).filter(|_| harness.is_seeded())
    }

    pub(super) fn read(table: &Table, harnesses: &[Harness], read_patch: ReadPatch) -> Result<Self> {
        table.allow_only(&keys::MUTANT)?;
        let is_harmless = table.boolean("harmless")?.unwrap_or(false);
        if is_harmless && !table.has("accept") {
            return Err(table.missing("accept", r#""Why it can do no harm.""#));
        }
        let (budget, budgets) = match table.table("budget") {
            Ok(Some(budgets)) => (None, budgets_by_harness(&budgets, harnesses)?),
            _ => (table.positive("budget")?, BTreeMap::new()),
        };
        Ok(Self {
            name: table.text("name")?.ok_or_else(|| table.missing("name", r#""stale_vote""#))?,
            why: table.text("why")?.ok_or_else(|| table.missing("why", r#""The mistake, in one sentence.""#))?,
            expect: table.text("expect")?,
            origin: table.text("origin")?,
            budget,
            budgets,
            accept: table.text("accept")?,
            is_harmless,
            tags: table.strings("tags")?,
            change: Change::read(table, read_patch)?,
            place: Some(table.place_of("name")),
        })
    }
}

fn budgets_by_harness(table: &Table, harnesses: &[Harness]) -> Result<BTreeMap<String, u64>> {
    let budget = |name: &str| {
        if harnesses.iter().all(|harness| harness.name != name) {
            return Err(table.key_place(name).error("invalid `budget`", "no harness has this name"));
        }
        Ok((name.to_owned(), table.positive(name)?.unwrap_or_default()))
    };
    table.keys().map(budget).collect()
}

impl Change {
    pub fn of_edits(edits: Vec<Edit>) -> Self {
        Self { edits, patch: None }
    }

    /// A diff, edits, or both; none if there is neither.
    pub fn new(patch: Option<Patch>, edits: Vec<Edit>) -> Option<Self> {
        (patch.is_some() || !edits.is_empty()).then_some(Self { edits, patch })
    }

    fn read(table: &Table, read_patch: ReadPatch) -> Result<Self> {
        let inline = keys::EDIT.names.iter().copied().find(|key| table.has(key));
        if let Some(key) = inline.filter(|_| table.has("edit")) {
            return Err(table
                .key_place(key)
                .error("a mutant is declared in two ways", "cannot go with `edit`")
                .help("use either `in`, `find` and `replace`, or [[mutant.edit]] tables"));
        }
        let read = |table: &Table| table.allow_only(&keys::EDIT).and_then(|()| Edit::read(table));
        let mut edits: Vec<_> = table.tables("edit", "[[mutant.edit]]")?.iter().map(read).collect::<Result<_>>()?;
        edits.extend(inline.map(|_| Edit::read(table)).transpose()?);
        let patch = table.text("patch")?.map(|path| Patch::read(table, &path, read_patch)).transpose()?;
        Self::new(patch, edits).ok_or_else(|| table.missing("replace", r#""true""#))
    }
}

impl Patch {
    fn read(table: &Table, path: &str, read_patch: ReadPatch) -> Result<Self> {
        let text = read_patch(path).map_err(|cause| table.invalid("patch", format!("cannot read {path}: {cause}")))?;
        let text = text.trim_start_matches('\u{feff}').into();
        Ok(Self { path: crate::files::normalize(path), text, place: Some(table.place_of("patch")) })
    }
}

impl Edit {
    fn read(table: &Table) -> Result<Self> {
        let all = table.string("nth").is_ok_and(|nth| nth.as_deref() == Some("all"));
        let number = || table.positive("nth").map_err(|fault| fault.help(r#"`nth = "all"` edits every match"#));
        let edit = Self {
            item: table.text("in")?,
            file: table.text("file")?,
            find: table.text("find")?,
            replace: table.string("replace")?.ok_or_else(|| table.missing("replace", r#""true""#))?,
            nth: if all { None } else { number()? },
            all,
            is_inline: table.is_inline(),
            of: table.positive("of")?,
            places: keys::EDIT
                .names
                .iter()
                .filter(|key| table.has(key))
                .map(|&key| (key, table.place_of(key)))
                .collect(),
        };
        match (edit.nth, edit.of) {
            _ if edit.item.is_none() && edit.find.is_none() => Err(table
                .missing("find", r#""$a < $b""#)
                .help("or name the item whose whole body to replace, with `in`")),
            (Some(nth), Some(of)) if nth > of => Err(table.invalid("nth", format!("more than `of`, which is {of}"))),
            (None, Some(2..)) if !all => {
                Err(table.missing("nth", "1").help("`of` counts the matches, and `nth` picks one"))
            }
            _ => Ok(edit),
        }
    }

    /// Where the edit searches, in words.
    pub fn scope(&self) -> String {
        let parts = [&self.item, &self.file].into_iter().flatten().map(|part| format!("`{part}`"));
        parts.reduce(|item, file| format!("{item} in {file}")).unwrap_or_else(|| "`sources`".to_owned())
    }

    /// Where the value of `key` is written.
    pub fn place_of(&self, key: &str) -> Option<&Place> {
        self.places.iter().find(|(name, _)| *name == key).map(|(_, place)| place)
    }
}
