//! What the commands print and write.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use crate::error::{Concerning, Result};

/// `text` with each character that could steer a terminal spelled out, since it may come from a node.
pub fn visible(text: &str) -> String {
    let is_plain = |c: char| !c.is_control() || matches!(c, '\n' | '\t');
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { c.escape_default().to_string() }).collect()
}

pub fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{}", visible(&text.to_string())).cannot("write to standard output")
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(value).cannot("write JSON")?).cannot("write to standard output")
}

pub fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).cannot(format_args!("write {}", file.display()))
}

pub fn create(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).cannot(format_args!("create {}", folder.display()))
}
