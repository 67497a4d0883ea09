//! Go projects. Each test that runs the go command is skipped without it.

mod declaring;
mod explaining;
mod modules;
mod verdicts;
mod weaving;

use crate::support::Project;

const MODULE: &str = "module example.com/demo\n\ngo 1.21\n";

/// A module of these files, whose config has this `run` and these `mutants`.
fn module(files: &[(&str, &str)], run: &str, mutants: &[String]) -> Project {
    let config = format!("sources = [\".\"]\nbudget = 5\n[harness]\nrun = {run:?}\n{}", mutants.concat());
    Project::new(&[&[("go.mod", MODULE), ("mutants.toml", &config)], files].concat())
}

fn has_go(project: &Project) -> bool {
    project.has_tool(&["go", "version"])
}

/// Each mutant's verdict, and then its properties or its cause.
fn outcomes(project: &Project) -> String {
    let outcome = |row: &serde_json::Value| {
        let properties = row["properties"].as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
        let words = ["name", "verdict", "cause"].into_iter().filter_map(|key| row[key].as_str());
        words.chain(properties).collect::<Vec<_>>().join(" ")
    };
    project.json("reports/matrix.json")["mutants"]
        .as_array()
        .unwrap()
        .iter()
        .map(outcome)
        .collect::<Vec<_>>()
        .join("\n")
}
