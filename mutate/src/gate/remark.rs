//! News that is not about a declared mutant.

use super::rules::Level;
use crate::matrix::Site;

pub(super) struct Remark {
    pub level: Level,
    /// In Markdown.
    pub text: String,
    /// Lines that start with `-`, `+` or a space.
    pub change: Option<String>,
    /// The code that it concerns; none for the config.
    pub site: Option<Site>,
}

impl Remark {
    pub fn new(level: Level, text: String) -> Self {
        Self { level, text, change: None, site: None }
    }
}
