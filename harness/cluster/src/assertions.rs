//! The assertions that nodes write with one of Antithesis's SDKs.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use harness::NodeId;
use serde::Deserialize;
use serde_json::Value;

use crate::journal::lines;

pub const OUTPUT_VARIABLE: &str = "ANTITHESIS_SDK_LOCAL_OUTPUT";

/// Without cgo the Go SDK fails this by itself, since it could not reach Antithesis.
const SDK_COMPLAINT: &str = "Go application under test compiled with CGO enabled";

/// Each start of a node has a file of its own, since some versions of the SDKs empty theirs.
pub fn file(scratch: &Path, node: NodeId, start: u32) -> PathBuf {
    scratch.join(format!("{node}.{start}.assertions"))
}

#[derive(Deserialize)]
struct Line {
    antithesis_assert: Assertion,
}

#[derive(Deserialize)]
struct Assertion {
    message: String,
    assert_type: String,
    hit: bool,
    must_hit: bool,
    condition: bool,
    #[serde(default)]
    details: Value,
}

#[derive(Default)]
pub struct Assertions {
    /// For each `always` that was broken and each `unreachable` that was reached, what happened.
    pub broken: BTreeMap<String, String>,
    /// For each that has to be met at some time, 1 if it was and otherwise 0. `mutate` knows them by their prefix.
    pub counts: BTreeMap<String, u64>,
}

impl Assertions {
    /// Other lines are passed over: the SDKs write events too, and a node that is killed may leave half a line.
    pub fn read(scratch: &Path) -> Self {
        let files = fs::read_dir(scratch).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut all = Self::default();
        for file in files.filter(|file| file.extension().is_some_and(|it| it == "assertions")) {
            let node = file.file_prefix().unwrap_or_default().to_string_lossy();
            let texts = fs::File::open(&file).into_iter().flat_map(|file| lines(file, 16 << 20));
            let parsed = texts.filter_map(|line| serde_json::from_str::<Line>(&line).ok());
            parsed.for_each(|line| all.add(&node, line.antithesis_assert));
        }
        all
    }

    fn add(&mut self, node: &str, Assertion { message, assert_type, hit, must_hit, condition, details }: Assertion) {
        if must_hit {
            let is_met = hit && (condition || assert_type != "sometimes");
            *self.counts.entry(format!("assertion: {message}")).or_default() |= u64::from(is_met);
        }
        let is_broken = assert_type == "always" && !condition || assert_type == "reachability" && !must_hit;
        if hit && is_broken && message != SDK_COMPLAINT {
            self.broken
                .entry(message)
                .or_insert_with(|| format!("{node} broke this assertion, with the details {details}"));
        }
    }
}
