//! Writes a first config for a cargo workspace.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml_edit::{Array, InlineTable, Value};

use super::config::cargo_config;
use super::metadata::{self, Member};
use super::test_list::TestList;
use crate::error::Result;
use crate::files::relative;
use crate::language::interface::FirstConfig;

/// Few enough for a quick first run. Property tests try many cases with each seed.
const SEEDS: u64 = 20;

/// A test framework that takes its seed from the environment.
struct Framework {
    name: &'static str,
    variables: &'static [(&'static str, &'static str)],
    /// The words by which a test shows that it uses the framework.
    signs: &'static [&'static str],
}

const FRAMEWORKS: [Framework; 3] = [
    Framework { name: "madsim", variables: &[("MADSIM_TEST_SEED", "{seed}")], signs: &["madsim"] },
    // Without a regression file to write, trials can run side by side.
    Framework {
        name: "proptest",
        variables: &[("PROPTEST_RNG_SEED", "{seed}"), ("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1")],
        signs: &["proptest", "property_test", "prop_state_machine", "TestRunner"],
    },
    Framework {
        name: "shuttle",
        variables: &[("SHUTTLE_RANDOM_SEED", "{seed}")],
        signs: &["check_random", "check_pct", "RandomScheduler", "PctScheduler"],
    },
];

impl Framework {
    fn is_used_by(&self, member: &Member) -> bool {
        member.dependencies.iter().any(|dependency| dependency.split('-').next() == Some(self.name))
    }
}

/// A config for the packages in `root`.
pub(super) fn first_config(root: &Path) -> Result<FirstConfig> {
    let workspace = metadata::workspace(root)?;
    let mut members: Vec<_> = workspace.iter().filter(|member| member.folder.starts_with(root)).collect();
    if members.is_empty() {
        // Started in a package's `src` or the like.
        let around = workspace.iter().filter(|member| root.starts_with(&member.folder));
        members.extend(around.max_by_key(|member| &member.folder));
    }
    if members.is_empty() {
        members.extend(&workspace);
    }
    let frameworks: Vec<_> =
        FRAMEWORKS.iter().filter(|framework| members.iter().any(|member| framework.is_used_by(member))).collect();
    let mut signs: Vec<_> = frameworks.iter().flat_map(|framework| framework.signs).copied().collect();
    // Under madsim's stand-in for tokio, each `#[tokio::test]` is simulated.
    if members.iter().any(|member| member.dependencies.iter().any(|name| name == "madsim-tokio")) {
        signs.push("tokio");
    }
    let roots = members.iter().flat_map(|member| &member.test_roots).map(PathBuf::as_path);
    let tests = if signs.is_empty() { TestList::default() } else { TestList::read(roots, &signs) };
    let build = Value::from(build_command(&members, workspace.len()));
    let text = format!(
        include_str!("init.toml.in"),
        sources = sources(root, &members),
        budget = if tests.seeded.is_empty() { 100 } else { SEEDS },
        harnesses = harnesses(&build, &variables(&frameworks, root)?, &tests),
    );
    Ok(FirstConfig { text, seeded: frameworks.iter().map(|framework| framework.name).collect() })
}

/// The tables that run each test once, and only the seeded ones for every seed.
fn harnesses(build: &Value, variables: &[(&str, String)], tests: &TestList) -> String {
    let with_seed = |seed: &str| {
        InlineTable::from_iter(variables.iter().map(|(name, value)| (*name, value.replace("{seed}", seed))))
    };
    let (fixed, varying) = (with_seed("0"), with_seed("{seed}"));
    let suite = format!(
        "# Narrow this to the tests that matter, as with `--test simulation`.\n\
         build = {build}\n\
         # Each test executable that the build made, in turn.\n\
         run = \"{{exe}}\""
    );
    if variables.is_empty() {
        format!(
            "[harness]\n{suite}\n\
             # If your tests take a seed, pass it here or in `run`. Without one, each mutant runs once.\n\
             # env = {{ MY_TEST_SEED = \"{{seed}}\" }}"
        )
    } else if tests.seeded.is_empty() {
        format!(
            "[harness]\n{suite}\n\
             # No test was seen to use the seed, so each mutant runs once. To try many, write \"{{seed}}\" for \"0\".\n\
             env = {fixed}"
        )
    } else if tests.plain.is_empty() {
        format!("[harness]\n{suite}\n# Each run gets its seed through the environment.\nenv = {varying}")
    } else {
        let filters = Vec::from_iter(tests.filters());
        let gap = if filters.len() > 3 { "\n    " } else { " " };
        let run = Value::from(format!("{{exe}}{gap}{}", filters.join(gap)));
        format!(
            "# First every test runs once.\n\
             [[harness]]\nname = \"suite\"\n{suite}\nenv = {fixed}\n\n\
             # A mutant that is still alive then faces the seeded tests, for each seed of the budget.\n\
             [[harness]]\nname = \"seeded\"\nbuild = {build}\n\
             # These are parts of the tests' names. Add those of new seeded tests.\n\
             run = {run}\nenv = {varying}"
        )
    }
}

/// The folders of the crate roots. A root beside its manifest shares its folder with tests, and stands for itself.
fn sources(root: &Path, members: &[&Member]) -> Array {
    let mut paths = BTreeSet::new();
    for member in members {
        for file in &member.crate_roots {
            paths.insert(file.parent().filter(|folder| *folder != member.folder).unwrap_or(file));
        }
    }
    let is_outermost = |path: &&&Path| !path.ancestors().skip(1).any(|folder| paths.contains(folder));
    let sources: Array =
        paths.iter().filter(is_outermost).map(|path| relative(path, root).display().to_string()).collect();
    if sources.is_empty() { Array::from_iter(["."]) } else { sources }
}

fn build_command(members: &[&Member], workspace_size: usize) -> String {
    let packages = match members.len() {
        _ if workspace_size == 1 => String::new(),
        count if count == workspace_size => " --workspace".to_owned(),
        _ => members.iter().map(|member| format!(" --package {}", member.name)).collect(),
    };
    format!("cargo test --no-run{packages}")
}

/// What the `frameworks` need in the environment.
fn variables(frameworks: &[&Framework], root: &Path) -> Result<Vec<(&'static str, String)>> {
    let variables = frameworks.iter().flat_map(|framework| framework.variables);
    let mut variables: Vec<_> = variables.map(|&(name, value)| (name, value.to_owned())).collect();
    if frameworks.iter().any(|framework| framework.name == "madsim") {
        // madsim simulates only under this flag. Setting it here would displace the flags of a config that has it.
        let config = cargo_config(root, None)?;
        let flags =
            config.host_triple().and_then(|host| config.rustflags(host)).ok().flatten().unwrap_or_default().flags;
        if !flags.concat().contains("madsim") {
            variables.push(("RUSTFLAGS", format!("{} --cfg madsim", flags.join(" ")).trim().to_owned()));
        }
    }
    Ok(variables)
}
