//! Typed access to a TOML table, with errors that point at the key or value at fault.

use std::fmt::Display;
use std::ops::Range;

use toml_edit::{Item, TableLike, Value};

use super::keys::{Keys, home_of};
use crate::diagnostic::{Diagnostic, Place, did_you_mean};

pub(super) type Result<T> = std::result::Result<T, Diagnostic>;

/// A table of `mutants.toml`, however it is spelled: with a header, inline or with dotted keys.
pub(super) struct Table<'a> {
    entries: &'a dyn TableLike,
    pub place: Place,
}

impl<'a> Table<'a> {
    pub fn new(entries: &'a dyn TableLike, place: Place) -> Self {
        Self { entries, place }
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.entries.iter().map(|(key, _)| key)
    }

    /// Each key, with dots between those of inner tables, and its value without layout or comments.
    pub fn spelled(&self) -> Vec<(String, String)> {
        fn spell(value: &Value) -> String {
            match value {
                Value::String(text) => format!("{:?}", text.value().replace("\r\n", "\n")),
                Value::Array(list) => format!("[{}]", list.iter().map(spell).collect::<Vec<_>>().join(", ")),
                other => other.clone().decorated("", "").to_string(),
            }
        }
        let entries = |(key, item): (&str, &'a Item)| match item.as_table_like() {
            Some(inner) => {
                let inner = Self::new(inner, self.place.clone()).spelled().into_iter();
                inner.map(|(name, value)| (format!("{key}.{name}"), value)).collect()
            }
            None => Vec::from_iter(item.as_value().map(|value| (key.to_owned(), spell(value)))),
        };
        self.entries.iter().flat_map(entries).collect()
    }

    pub fn is_inline(&self) -> bool {
        self.place.text()[self.place.range()].starts_with('{')
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.contains_key(key)
    }

    /// Refuses any key but the `known` ones of the table called `title`.
    pub fn allow_only(&self, &Keys { title, names: known }: &Keys) -> Result<()> {
        let Some(key) = self.keys().find(|key| !known.contains(key)) else { return Ok(()) };
        let help = home_of(key)
            .map(|home| format!("`{key}` belongs in {home}"))
            .or_else(|| did_you_mean(key, known.iter().copied()))
            .unwrap_or_else(|| format!("the keys here are {}", known.join(", ")));
        Err(self.key_place(key).error(format!("unknown key `{key}`"), format!("not a key of {title}")).help(help))
    }

    pub fn key_place(&self, key: &str) -> Place {
        self.or_here(self.entries.key(key).and_then(|key| key.span()))
    }

    /// Where the value of `key` is written.
    pub fn place_of(&self, key: &str) -> Place {
        self.entries.get(key).and_then(Item::span).map_or_else(|| self.key_place(key), |span| self.place.at(span))
    }

    fn or_here(&self, span: Option<Range<usize>>) -> Place {
        span.map_or_else(|| self.place.clone(), |span| self.place.at(span))
    }

    pub fn invalid(&self, key: &str, label: impl Display) -> Diagnostic {
        self.place_of(key).error(format!("invalid `{key}`"), label)
    }

    pub fn missing(&self, key: &str, example: &str) -> Diagnostic {
        self.place
            .error(format!("missing key `{key}`"), "needed in this table")
            .help(format!("add a line such as `{key} = {example}`"))
    }

    fn get<T>(&self, key: &str, expected: &str, read: impl Fn(&'a Item) -> Option<T>) -> Result<Option<T>> {
        let read = |item| read(item).ok_or_else(|| self.invalid(key, format!("expected {expected}")));
        self.entries.get(key).map(read).transpose()
    }

    pub fn string(&self, key: &str) -> Result<Option<String>> {
        self.get(key, "a string in quotes", |item| Some(item.as_str()?.replace("\r\n", "\n")))
    }

    /// A string that says something.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        self.parsed(key, |text| if text.trim().is_empty() { Err("must not be empty") } else { Ok(text.to_owned()) })
    }

    pub fn parsed<T, E: Display>(
        &self,
        key: &str,
        parse: impl Fn(&str) -> std::result::Result<T, E>,
    ) -> Result<Option<T>> {
        self.string(key)?.map(|text| parse(&text).map_err(|cause| self.invalid(key, cause))).transpose()
    }

    pub fn boolean(&self, key: &str) -> Result<Option<bool>> {
        self.get(key, "true or false", Item::as_bool)
    }

    pub fn positive<T: TryFrom<i64>>(&self, key: &str) -> Result<Option<T>> {
        self.get(key, "a whole number, 1 or more", |item| item.as_integer().filter(|&n| n > 0)?.try_into().ok())
    }

    fn list<T>(&self, key: &str, expected: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<Vec<T>> {
        Ok(self.get(key, expected, |item| item.as_array()?.iter().map(&read).collect())?.unwrap_or_default())
    }

    pub fn strings(&self, key: &str) -> Result<Vec<String>> {
        let read = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        self.list(key, r#"a list of non-empty strings, such as ["a", "b"]"#, read)
    }

    pub fn seeds(&self, key: &str) -> Result<Vec<u64>> {
        self.list(key, "a list of seeds, such as [41, 97]", |value| value.as_integer()?.try_into().ok())
    }

    pub fn table(&self, key: &str) -> Result<Option<Self>> {
        self.get(key, "a table", |item| Some(Self::new(item.as_table_like()?, self.place_of(key))))
    }

    /// The tables written as `[[header]]`, or as an inline list.
    pub fn tables(&self, key: &str, header: &str) -> Result<Vec<Self>> {
        match self.entries.get(key).and_then(Item::as_array_of_tables) {
            Some(tables) => Ok(tables.iter().map(|table| Self::new(table, self.or_here(table.span()))).collect()),
            None => self.list(key, &format!("tables that each start with `{header}`"), |value| {
                Some(Self::new(value.as_inline_table()?, self.or_here(value.span())))
            }),
        }
    }
}
