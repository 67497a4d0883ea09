//! Projects that several of these tests start from.

use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::{Project, Ran, manifest};

/// The `[harness]` of a script that runs once a seed, and reports `FAIL property`.
pub const ONE_SHOT: &str = "run = 'sh harness.sh {seed}'\nviolation = 'FAIL (?<property>\\S+)'\n";

/// The `[harness]` of a script that speaks `jsonl`.
pub const WORKER: &str = "run = 'sh worker.sh'\nprotocol = 'jsonl'\n";

/// The `[harness]` of a package's own tests.
pub const CARGO_TEST: &str = "build = 'cargo test --no-run'\nrun = '{exe}'\n";

/// Each seed runs `system.sh`, whose first line is the one to mutate, and then `check.sh`.
const HARNESS_SCRIPT: &str = "seed=$1\n. ./system.sh\n. ./check.sh\nexit 0\n";
const WORKER_SCRIPT: &str = r#"
echo '{"protocol":1,"properties":[{"name":"safe","claim":"It is safe."}]}'
while read -r request; do
    seed=${request#*:}; seed=${seed%?}; outcome=pass; digest=$seed; violations=
    . ./system.sh
    . ./check.sh
    echo "{\"seed\":$seed,\"outcome\":\"$outcome\",\"digest\":\"$digest\",\"violations\":[$violations]}"
done
"#;
const SYSTEM_SCRIPT: &str = r#": correct
"#;

/// What a worker's `system.sh` does to break the property `safe`.
pub const VIOLATE: &str = r#"{ outcome=violation; violations='{"property":"safe","detail":"it broke"}'; }"#;

impl Project {
    /// A project of shell scripts, which needs no build. Its scripts know a folder beside it as `$OUTSIDE`.
    pub fn scripted(top_level: &str, harness: &str) -> Self {
        let project = Self::new(&[
            ("harness.sh", HARNESS_SCRIPT),
            ("worker.sh", WORKER_SCRIPT),
            ("system.sh", SYSTEM_SCRIPT),
            ("check.sh", ""),
        ]);
        let outside = project.outside("");
        let config = format!("sources = ['system.sh']\n{top_level}\n[harness]\nenv.OUTSIDE = {outside:?}\n{harness}\n");
        project.write("mutants.toml", config);
        project
    }

    /// Declares a mutant that runs `script` on each seed.
    pub fn plant(&self, name: &str, script: &str) -> &Self {
        self.patch(name, "system.sh", SYSTEM_SCRIPT.trim_end(), script)
    }

    /// Declares a mutant that replaces one line of `file`.
    pub fn patch(&self, name: &str, file: &str, old: &str, new: &str) -> &Self {
        let line = self.read(file).lines().position(|line| line == old).unwrap() + 1;
        self.write(
            format!("{name}.diff"),
            format!("--- a/{file}\n+++ b/{file}\n@@ -{line} +{line} @@\n-{old}\n+{new}\n"),
        );
        self.append("mutants.toml", &format!("[[mutant]]\nname = '{name}'\nwhy = 'A test.'\npatch = '{name}.diff'\n"));
        self
    }

    /// A package called `subject`, judged by its own tests.
    pub fn package(files: &[(&str, &str)], mutants: &[String]) -> Self {
        let project = Self::new(files);
        if !project.path("Cargo.toml").exists() {
            project.write("Cargo.toml", manifest("subject"));
        }
        project.write("mutants.toml", format!("sources = ['src']\n[harness]\n{CARGO_TEST}{}", mutants.concat()));
        project
    }

    /// Starts `mutate`, and waits until its harness has made the file `$OUTSIDE/{sign}`.
    pub fn start_until(&self, args: &[&str], sign: &str) -> Child {
        let child = self.command().args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually(|| !self.noted(sign).is_empty());
        child
    }

    /// The lines that scripts wrote to `$OUTSIDE/{file}`.
    pub fn noted(&self, file: &str) -> Vec<String> {
        fs::read_to_string(self.outside(file)).unwrap_or_default().lines().map(String::from).collect()
    }

    /// Whether any process is alive whose id a script wrote to `$OUTSIDE/{file}`.
    pub fn has_living(&self, file: &str) -> bool {
        self.noted(file).iter().any(|pid| {
            let state = match fs::read_to_string(format!("/proc/{pid}/stat")) {
                Ok(stat) => stat.rsplit(") ").next().unwrap().to_owned(),
                Err(_) if cfg!(target_os = "linux") => String::new(),
                Err(_) => Ran::from(self.program("ps").args(["-o", "state=", "-p", pid])).stdout,
            };
            !state.is_empty() && !state.starts_with(['Z', 'X'])
        })
    }

    /// A file in the folder of logs that a run's summary names.
    pub fn log(&self, ran: &Ran, path: &str) -> String {
        let folder = ran.stdout.lines().find_map(|line| line.split_once("failing output: ")).unwrap().1;
        self.read(format!("{folder}/{path}"))
    }

    /// Some of a row's numbers.
    pub fn counts<const N: usize>(&self, name: &str, keys: [&str; N]) -> [u64; N] {
        keys.map(|key| self.row(name)[key].as_u64().unwrap())
    }

    /// A mutant's verdict, with its cause or its property.
    pub fn outcome(&self, name: &str) -> String {
        let row = self.row(name);
        let words = ["verdict", "cause", "property"].into_iter().filter_map(|key| row[key].as_str());
        words.collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn has_outcomes(&self, expected: &[(&str, &str)]) {
        let found: Vec<_> = expected.iter().map(|(name, _)| (*name, self.outcome(name))).collect();
        assert_eq!(found.iter().map(|(name, outcome)| (*name, &**outcome)).collect::<Vec<_>>(), expected);
    }

    pub fn reports(&self) -> [String; 2] {
        ["reports/matrix.json", "reports/matrix.md"].map(|file| self.read(file))
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn eventually(has_happened: impl Fn() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}
