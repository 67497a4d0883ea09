//! The `[[dismissed]]` tables: suggestions that are not to be made again.

use super::keys;
use super::table::{Result, Table};

/// A suggestion that somebody has judged to be no defect worth a test.
#[derive(Clone, Debug)]
pub(crate) struct Dismissal {
    /// The name of the suggestion.
    pub name: String,
    /// Why it does not matter.
    pub why: String,
}

impl Dismissal {
    pub(super) fn read(table: &Table) -> Result<Self> {
        table.allow_only(&keys::DISMISSED)?;
        Ok(Self {
            name: table.text("name")?.ok_or_else(|| table.missing("name", r#""tick_drop_call_5c1e09""#))?,
            why: table.text("why")?.ok_or_else(|| table.missing("why", r#""It only costs time.""#))?,
        })
    }
}
