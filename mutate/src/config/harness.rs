//! A `[harness]` table: how to build the project, and how to try one seed.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use regex::{Regex, RegexBuilder};

use super::keys;
use super::table::{Result, Table};

/// How `mutate` builds and runs the project's tests. Commands are split into words, and never empty.
#[derive(Clone, Debug)]
pub(crate) struct Harness {
    /// What tells it from the others. Empty if it is the only one, and has no `name`.
    pub name: String,
    /// Its seeds per mutant, in place of the config's.
    pub budget: Option<u64>,
    /// Builds the harness; `None` for a project that needs no build.
    pub build: Option<Vec<String>>,
    /// Runs seeds. `{exe}` and `{seed}` are still to be filled in.
    pub run: Vec<String>,
    /// Shows one seed on the user's terminal; `None` means `run`.
    pub replay: Option<Vec<String>>,
    /// Draws the failure of `{seed}` as the page `{file}`.
    pub trace: Option<Vec<String>>,
    /// How `run` reports its results.
    pub protocol: Protocol,
    /// Whether a seed gives the same run every time.
    pub is_deterministic: bool,
    /// Variables for both commands; a value with `{seed}` is for `run` only.
    pub env: BTreeMap<String, String>,
    /// Where both commands run, relative to the root; empty for the root itself.
    pub dir: PathBuf,
    /// Output that marks a failure as a kill, by the property in the group `property` if there is one.
    pub violation: Option<Regex>,
    /// Output that marks a failure as a crash.
    pub crash: Option<Regex>,
    /// The properties that an `exit-status` harness checks.
    pub properties: Vec<String>,
    /// The limit on one seed; `None` derives it from the baseline.
    pub timeout: Option<Duration>,
    /// The limit on a mutant's build; `None` derives it from the baseline's.
    pub build_timeout: Option<Duration>,
    /// The limit on one harness process, in bytes; `None` takes the default.
    pub memory: Option<u64>,
    /// Where trials may write though it lies in the home folder or the project. `~` is still to be filled in.
    pub writable: Vec<String>,
    /// Each of its keys with its value, in one standard spelling.
    pub keys: Vec<(String, String)>,
}

/// How a harness reports its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Protocol {
    /// One process a seed, which passes by exiting with 0.
    #[default]
    ExitStatus,
    /// One long-lived process that answers a JSON line for each seed.
    Jsonl,
    /// As `ExitStatus`, and each process also reports assertions, as the Antithesis SDKs do.
    Antithesis,
}

impl Harness {
    /// The one `[harness]` of the `top` level, or each `[[harness]]`.
    pub(super) fn read_all(top: &Table) -> Result<Vec<Self>> {
        let tables = match top.table("harness") {
            Ok(table) => Vec::from_iter(table),
            Err(_) => top.tables("harness", "[[harness]]")?,
        };
        let mut all: Vec<Self> = Vec::new();
        for table in &tables {
            let harness = Self::read(table)?;
            if harness.name.is_empty() && tables.len() > 1 {
                return Err(table.missing("name", r#""unit""#));
            }
            if all.iter().any(|other| other.name == harness.name) {
                return Err(table.invalid("name", "another harness has this name"));
            }
            all.push(harness);
        }
        if all.is_empty() {
            let fault = top.place.error("missing table `[harness]`", "");
            return Err(fault.help("it says how to `build` and `run` the tests"));
        }
        Ok(all)
    }

    fn read(table: &Table) -> Result<Self> {
        table.allow_only(&keys::HARNESS)?;
        let harness = Self {
            name: table.text("name")?.unwrap_or_default(),
            budget: table.positive("budget")?,
            keys: table.spelled(),
            build: table.parsed("build", command)?,
            run: table.parsed("run", command)?.ok_or_else(|| table.missing("run", r#""{exe}""#))?,
            replay: table.parsed("replay", command)?,
            trace: table.parsed("trace", command)?,
            is_deterministic: table.boolean("deterministic")?.unwrap_or(true),
            protocol: table.parsed("protocol", protocol)?.unwrap_or_default(),
            env: table.table("env")?.map(|env| environment(&env)).transpose()?.unwrap_or_default(),
            dir: crate::files::normalize(table.text("dir")?.unwrap_or_default()),
            violation: table.parsed("violation", pattern)?,
            crash: table.parsed("crash", pattern)?,
            properties: table.strings("properties")?,
            timeout: table.parsed("timeout", timeout)?,
            build_timeout: table.parsed("build_timeout", timeout)?,
            memory: table.parsed("memory", memory)?,
            writable: table.strings("writable")?,
        };
        if harness.trace.as_ref().is_some_and(|words| words.iter().all(|word| !word.contains("{file}"))) {
            return Err(table.invalid("trace", "must write its page to `{file}`"));
        }
        if harness.dir.is_absolute() {
            return Err(table.invalid("dir", "must be relative to the folder of this file"));
        }
        if harness.build.iter().flatten().any(|word| word.contains("{seed}")) {
            return Err(table.invalid("build", "one build serves every seed, so it cannot use `{seed}`"));
        }
        if harness.build.is_none() && harness.run.iter().any(|word| word.contains("{exe}")) {
            return Err(table
                .place
                .error("missing key `build`", "needed in this table")
                .help("`{exe}` is the program that `build` makes; `mutate init` writes both keys"));
        }
        Ok(harness)
    }

    /// Whether its runs can differ. If they cannot, one says all that many would.
    pub fn is_seeded(&self) -> bool {
        self.protocol != Protocol::ExitStatus
            || !self.is_deterministic
            || self.run.iter().chain(self.env.values()).any(|word| word.contains("{seed}"))
    }
}

type Parsed<T> = std::result::Result<T, String>;

fn command(line: &str) -> Parsed<Vec<String>> {
    let words = shlex::split(line).ok_or("a quote is never closed")?;
    let program = words.first().ok_or("must not be empty")?;
    if program.split_once('=').is_some_and(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_')) {
        return Err(format!("commands run without a shell: move `{program}` to `env`"));
    }
    let is_bare = |operator: &&str| {
        words.iter().any(|word| word == operator) && line.split_whitespace().any(|word| word == *operator)
    };
    match ["&&", "||", "|", ";", ">", ">>", "<", "2>&1"].into_iter().find(is_bare) {
        Some(operator) => Err(format!("commands run without a shell: for `{operator}`, write sh -c '...'")),
        None => Ok(words),
    }
}

fn protocol(name: &str) -> Parsed<Protocol> {
    match name {
        "exit-status" => Ok(Protocol::ExitStatus),
        "antithesis" => Ok(Protocol::Antithesis),
        "jsonl" => Ok(Protocol::Jsonl),
        _ => Err(r#"expected "exit-status", "jsonl" or "antithesis""#.to_owned()),
    }
}

fn environment(table: &Table) -> Result<BTreeMap<String, String>> {
    let variable = |name: &str| {
        if name.is_empty() || name.contains(['=', '\0']) {
            return Err(table.key_place(name).error("invalid `env`", "not a possible name for a variable"));
        }
        Ok((name.to_owned(), table.string(name)?.unwrap_or_default()))
    };
    table.keys().map(variable).collect()
}

fn pattern(text: &str) -> Parsed<Regex> {
    RegexBuilder::new(text).multi_line(true).crlf(true).build().map_err(|error| {
        // The last line is the cause; the others draw the pattern, as our own snippet does.
        let message = error.to_string();
        let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("not a regular expression: {cause}")
    })
}

fn timeout(text: &str) -> Parsed<Duration> {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);
    let limit = humantime::parse_duration(text).ok().filter(|limit| !limit.is_zero() && *limit <= YEAR);
    limit.ok_or_else(|| r#"expected a time above zero and under a year, such as "10s" or "500ms""#.to_owned())
}

fn memory(text: &str) -> Parsed<u64> {
    let limit = text.parse::<ByteSize>().ok().filter(|limit| *limit >= ByteSize::mb(1));
    limit.map(|limit| limit.as_u64()).ok_or_else(|| r#"expected a size of 1MB or more, such as "2GiB""#.to_owned())
}
