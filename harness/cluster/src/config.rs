//! `cluster.toml`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harness::{NodeId, NodeSet};
use serde::Deserialize;

use crate::error::{Concerning, Error, Result};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub nodes: Count<{ NodeId::LIMIT }>,
    pub start: Template,
    pub client: Template,
    #[serde(default = "all_faults")]
    pub faults: Vec<FaultKind>,
    #[serde(default = "usual_calls")]
    pub calls: Vec<CallKind>,
    clients: Option<Count<16>>,
    /// How long the faults go on.
    #[serde(default)]
    pub duration: Time<5_000>,
    /// How long a call may take.
    #[serde(default)]
    pub timeout: Time<1_000>,
    /// The mean wait of a client between two calls.
    #[serde(default)]
    pub interval: Time<20>,
    /// How long a cluster without faults may go without an answer.
    #[serde(default)]
    pub patience: Time<20_000>,
    /// Where the commands run.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FaultKind {
    Kill,
    Pause,
    Partition,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallKind {
    Read,
    Write,
    Cas,
    Append,
}

fn all_faults() -> Vec<FaultKind> {
    vec![FaultKind::Kill, FaultKind::Pause, FaultKind::Partition, FaultKind::Power]
}

fn usual_calls() -> Vec<CallKind> {
    vec![CallKind::Read, CallKind::Write, CallKind::Cas]
}

impl Config {
    pub fn load(file: &Path) -> Result<Self> {
        let text = fs::read_to_string(file).cannot(format_args!("read {}", file.display()))?;
        let invalid = |cause: &str| Error(format!("in {}: {}", file.display(), cause.trim_end()));
        let config: Self = toml::from_str(&text).map_err(|cause| invalid(&cause.to_string()))?;
        if !config.calls.contains(&CallKind::Read) || !config.calls.contains(&CallKind::Write) {
            return Err(invalid("`calls` must have at least \"read\" and \"write\""));
        }
        if config.client.0.iter().any(|word| word.contains("{dir}")) {
            return Err(invalid("`client` cannot use `{dir}`, since only the node sees its disk"));
        }
        let folder = std::path::absolute(file).cannot("find the current folder")?.with_file_name("");
        Ok(Self { folder, ..config })
    }

    pub fn all_nodes(&self) -> NodeSet {
        NodeSet::first(self.nodes.0)
    }

    pub fn clients(&self) -> u8 {
        self.clients.as_ref().map_or(2 * self.nodes.0, |clients| clients.0)
    }
}

/// A number from 1 to `MOST`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "i64")]
pub struct Count<const MOST: u8>(pub u8);

impl<const MOST: u8> TryFrom<i64> for Count<MOST> {
    type Error = String;

    fn try_from(count: i64) -> std::result::Result<Self, String> {
        let count = u8::try_from(count).ok().filter(|count| (1..=MOST).contains(count));
        count.map(Self).ok_or(format!("expected a number from 1 to {MOST}"))
    }
}

/// A length of time, with its default in milliseconds.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Time<const DEFAULT: u64>(pub Duration);

impl<const DEFAULT: u64> Default for Time<DEFAULT> {
    fn default() -> Self {
        Self(Duration::from_millis(DEFAULT))
    }
}

impl<const DEFAULT: u64> TryFrom<String> for Time<DEFAULT> {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, &'static str> {
        let allowed = Duration::from_millis(1)..=Duration::from_secs(3600);
        let time = humantime::parse_duration(&text).ok().filter(|time| allowed.contains(time));
        time.map(Self).ok_or(r#"expected a time from "1ms" to "1h", such as "5s""#)
    }
}

/// A command, in words that may hold `{n}`, `{host}`, `{hosts}` and `{dir}`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<String>);

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(line: String) -> std::result::Result<Self, String> {
        let words = shlex::split(&line.replace("\r\n", "\n")).ok_or("a quote is never closed")?;
        let is_shell = |word: &&String| ["&&", "||", "|", ";", ">", ">>", "<", "2>&1"].contains(&word.as_str());
        let assignment = words.first().ok_or("must not be empty")?.contains('=').then(|| &words[0]);
        match assignment.or(words.iter().find(is_shell)) {
            Some(word) => Err(format!("commands run without a shell: for `{word}`, write sh -c '...'")),
            None => Ok(Self(words)),
        }
    }
}

impl Template {
    /// Each name in braces is replaced by its value.
    pub fn fill(&self, values: &[(&str, String)]) -> Vec<String> {
        let fill = |word: &String| {
            values.iter().fold(word.clone(), |word, (name, value)| word.replace(&format!("{{{name}}}"), value))
        };
        self.0.iter().map(fill).collect()
    }
}
