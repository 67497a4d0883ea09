//! The commands that read and write `mutants.toml`, through the command line.

mod add;
mod check;
mod config;
mod diffs;
mod drift;
mod history;
mod init;
mod sources;
mod suggest;
#[path = "../support/mod.rs"]
mod support;

use support::Project;

/// The config of a project that is never built.
const HEAD: &str = "sources = [\"src\"]\n\n[harness]\nrun = \"true\"\n\n";

/// A project of these files, with `mutants` declared.
fn project(files: &[(&str, &str)], mutants: &str) -> Project {
    let project = Project::new(files);
    project.write("Cargo.toml", support::manifest("demo"));
    project.write("mutants.toml", format!("{HEAD}{mutants}"));
    project
}

/// The lines that the mutant `name` removes and adds, trimmed, each after its sign.
fn changed_lines(project: &Project, name: &str) -> Vec<String> {
    let shown = project.mutate(&["show", name]).exits(0).stdout;
    let lines = shown
        .lines()
        .filter(|line| line.starts_with(['-', '+']) && !line.starts_with("---") && !line.starts_with("+++"));
    lines.map(|line| format!("{}{}", &line[..1], line[1..].trim())).collect()
}

/// Runs a command that prints JSON, and must exit with `code`.
#[track_caller]
fn json(project: &Project, args: &[&str], code: i32) -> serde_json::Value {
    serde_json::from_str(&project.mutate(&[args, &["--json"]].concat()).exits(code).stdout).unwrap()
}
