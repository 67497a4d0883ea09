//! Writes a first config for a cargo workspace.

use std::collections::BTreeSet;
use std::path::Path;

use toml_edit::{Array, Value};

use super::config::cargo_config;
use super::metadata::{self, Member};
use crate::error::Result;
use crate::files::relative;
use crate::language::interface::FirstConfig;

/// A test framework that takes its seed from the environment.
struct Framework {
    name: &'static str,
    variables: &'static [(&'static str, &'static str)],
}

const FRAMEWORKS: [Framework; 3] = [
    Framework { name: "madsim", variables: &[("MADSIM_TEST_SEED", "{seed}")] },
    // Without a regression file to write, trials can run side by side.
    Framework {
        name: "proptest",
        variables: &[("PROPTEST_RNG_SEED", "{seed}"), ("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1")],
    },
    Framework { name: "shuttle", variables: &[("SHUTTLE_RANDOM_SEED", "{seed}")] },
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
    let text = format!(
        include_str!("init.toml.in"),
        sources = sources(root, &members),
        build = Value::from(build_command(&members, workspace.len())),
        env = environment(&frameworks, root)?,
    );
    Ok(FirstConfig { text, seeded: frameworks.iter().map(|framework| framework.name).collect() })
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

fn environment(frameworks: &[&Framework], root: &Path) -> Result<String> {
    if frameworks.is_empty() {
        return Ok("# If your tests take a seed, pass it here or in `run`. Without one, each mutant runs once.\n\
                # env = { MY_TEST_SEED = \"{seed}\" }"
            .to_owned());
    }
    let variables = frameworks.iter().flat_map(|framework| framework.variables);
    let mut variables: toml_edit::InlineTable = variables.copied().collect();
    // madsim simulates only under this flag. Setting it here would displace the flags of a config that has it.
    let config = cargo_config(root, None)?;
    let flags = config.host_triple().and_then(|host| config.rustflags(host)).ok().flatten().unwrap_or_default().flags;
    if frameworks.iter().any(|framework| framework.name == "madsim") && !flags.concat().contains("madsim") {
        variables.insert("RUSTFLAGS", format!("{} --cfg madsim", flags.join(" ")).trim().into());
    }
    Ok(format!("# Each run gets its seed through the environment.\nenv = {variables}"))
}
