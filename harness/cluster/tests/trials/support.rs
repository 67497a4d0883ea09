//! A folder with the small store and a `cluster.toml` for it.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

/// Ends a test where trials cannot run.
macro_rules! require_trials {
    () => {
        if !crate::support::can_run() {
            return;
        }
    };
}

/// A test fails if none of so many seeds shows what it looks for. On a busy machine some trials show nothing.
pub const SEEDS: u64 = 40;

/// The interpreter itself, since a launcher in front of it may be slow.
static PYTHON: LazyLock<String> = LazyLock::new(|| {
    let output = Command::new("python3").args(["-c", "import sqlite3, sys; print(sys.executable)"]).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned()).unwrap_or_default()
});

pub struct Cluster(TempDir);

impl Cluster {
    /// The store with this `flaw`. `keys` replace those of the same name, and a name alone removes one.
    pub fn new(flaw: &str, keys: &[&str]) -> Self {
        let start = format!("start = 'python3 store.py serve {{n}} {{hosts}} {{dir}} {flaw}'");
        let client = format!("client = 'python3 store.py client {{host}} {flaw}'");
        let usual = ["nodes = 1", "clients = 1", &start, &client, "calls = ['read', 'write']", "duration = '1s'"];
        let is_kept = |line: &&str| keys.iter().all(|key| key.split(' ').next() != line.split(' ').next());
        let given = keys.iter().copied().filter(|key| key.contains('='));
        let lines: Vec<_> = usual.into_iter().filter(is_kept).chain(given).collect();
        // As an editor on Windows would save it.
        let cluster = Self::with_config(&format!("\u{feff}{}\r\n", lines.join("\r\n")));
        cluster.write("store.py", include_str!("store.py"));
        cluster.write("calls.py", include_str!("calls.py"));
        cluster
    }

    /// The same for a test that needs no fault.
    pub fn brief(flaw: &str, keys: &[&str]) -> Self {
        Self::new(flaw, &[&["faults = []", "duration = '300ms'"], keys].concat())
    }

    pub fn with_config(text: &str) -> Self {
        let cluster = Self(TempDir::new().unwrap());
        cluster.write("cluster.toml", &text.replace("python3 ", &format!("{} -S ", *PYTHON)));
        cluster
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    pub fn write(&self, file: &str, text: &str) {
        fs::write(self.path(file), text).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_harness-cluster"));
        command.args(words.split(' ')).current_dir(&self.0).env("MUTATE_TRACE_DIR", self.path("traces"));
        command
    }

    /// The exit code and all output.
    pub fn run(&self, words: &str) -> (i32, String) {
        let output = self.command(words).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    pub fn replay(&self, seed: u64) -> Value {
        let (_, text) = self.run(&format!("replay --seed {seed} --json"));
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"))
    }

    /// The report of the first seed that `is_wanted`.
    pub fn find(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut report = Value::Null;
        for seed in 1..=SEEDS {
            report = self.replay(seed);
            if is_wanted(&report) {
                return report;
            }
        }
        panic!("no seed shows it, and the last gave {report}");
    }

    /// The first trial that breaks `property`.
    pub fn breaks(&self, property: &str) -> Value {
        self.find(|report| breach(report, property).is_some())
    }

    /// Runs seeds until one passes that counts something as `counter`. None may fail.
    pub fn passes_with(&self, counter: &str) -> Value {
        self.find(|report| {
            assert!(report["outcome"] == "pass" || report["outcome"] == "undecided", "{report}");
            report["outcome"] == "pass" && report["counts"][counter].as_u64() > Some(0)
        })
    }

    /// Runs seeds until one is undecided for this `cause`. None may pass.
    pub fn is_undecided_for(&self, cause: &str) {
        self.find(|report| {
            assert_ne!(report["outcome"], "pass", "{report}");
            report["outcome"] == "undecided" && report["detail"].as_str().unwrap().contains(cause)
        });
    }
}

/// What the report says of `property`, if that is broken.
pub fn breach<'a>(report: &'a Value, property: &str) -> Option<&'a str> {
    report["violations"].as_array()?.iter().find(|violation| violation["property"] == property)?["detail"].as_str()
}

/// Whether trials can run here. If not, the test says that it was skipped, which in CI is a failure.
pub fn can_run() -> bool {
    let has_devices = ["/dev/fuse", "/dev/net/tun"].iter().all(|it| fs::File::options().write(true).open(it).is_ok());
    let has_namespaces = Command::new("unshare").args(["-Urnm", "true"]).output().is_ok_and(|ran| ran.status.success());
    let can = has_devices && has_namespaces && !PYTHON.is_empty();
    if !can {
        assert!(std::env::var_os("CI").is_none(), "CI must have Python, user namespaces, TUN and FUSE");
        std::io::stderr().write_all(b"skipped, since Python, user namespaces, TUN or FUSE are missing\n").unwrap();
    }
    can
}
