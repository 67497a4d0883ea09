//! The record of the commands that a build tool would have run as tests.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Concerning, Result};

/// One command, with what its language knows of it.
#[derive(Serialize, Deserialize)]
pub(super) struct Recorded<Role> {
    pub role: Role,
    pub words: Vec<String>,
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl<Role: Serialize + DeserializeOwned> Recorded<Role> {
    /// `words`, as they would run in the folder and the environment of this process.
    pub fn here(role: Role, words: &[OsString]) -> Result<Self> {
        let words = words.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let folder = env::current_dir().cannot("open", Path::new("."))?;
        Ok(Self { role, words, folder, variables: variables.collect() })
    }

    pub fn append_to(&self, file: &Path) -> Result<()> {
        // One write keeps the line whole, though several may be recorded at once.
        let line = serde_json::to_string(self).cannot("write", file)? + "\n";
        let log = File::options().create(true).append(true).open(file);
        log.and_then(|mut log| log.write_all(line.as_bytes())).cannot("write", file)
    }

    /// All that `file` holds, if it is there.
    pub fn read(file: &Path) -> Vec<Self> {
        let text = fs::read_to_string(file).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}
