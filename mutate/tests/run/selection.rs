//! Only what can kill a mutant is run, and no build is made for nothing.

use std::fs;

use crate::fixtures::CARGO_TEST;
use crate::support::{Project, mutant};

/// Each test notes its name and the mutant that is on.
const TESTS: &str = r#"
pub fn low() -> u32 { 1 }
pub fn high() -> u32 { 9 }
pub fn unused() -> u32 { 5 }
#[cfg(test)] fn note(test: &str) {
    use std::io::Write;
    let log = std::fs::File::options().create(true).append(true).open(std::env::var("LOG").unwrap());
    if std::env::var("MUTATE_ACTIVE").unwrap() != "0" { log.unwrap().write_all(format!("{test}\n").as_bytes()).unwrap(); }
}
#[test] fn a_slow() { note("slow"); std::thread::sleep(std::time::Duration::from_secs(3)); assert_eq!(low(), 1); }
#[test] fn b_lows() { note("lows"); assert_eq!(low(), 1); }
#[test] fn c_highs() { note("highs"); assert_eq!(high(), 9); }
"#;

fn noting(mutants: &[String]) -> Project {
    let project = Project::package(&[("src/lib.rs", TESTS)], mutants);
    project.edit("mutants.toml", "[harness]", &format!("[harness]\nenv.LOG = {:?}", project.outside("log")));
    project
}

/// The tests that have run under a mutant since the last call.
fn take_tests(project: &Project) -> Vec<String> {
    let mut tests = project.noted("log");
    fs::write(project.outside("log"), "").unwrap();
    tests.sort();
    tests.dedup();
    tests
}

#[test]
fn only_tests_that_reach_a_mutant_run_and_the_matrix_is_that_of_all() {
    let project = noting(&[
        mutant("higher", "high", "9", "10"),
        mutant("highest", "high", "9", "11"),
        mutant("idle", "unused", "5", "6"),
    ]);
    project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[
        ("higher", "killed c_highs"),
        ("highest", "killed c_highs"),
        ("idle", "survived unreached"),
    ]);
    assert_eq!(take_tests(&project), ["highs"]);
    let selected = project.reports();
    project.mutate(&["run", "--exhaustive"]).exits(1);
    assert_eq!(take_tests(&project), ["highs", "lows", "slow"]);
    assert_eq!(project.reports(), selected);
}

#[test]
fn failing_fast_starts_with_the_last_killer_and_otherwise_with_quick_tests() {
    let project = noting(&[mutant("lower", "low", "1", "0"), mutant("higher", "low", "1", "2")]);
    project.mutate(&["run", "--fail-fast"]).exits(0);
    assert_eq!(take_tests(&project), ["lows"]);
    let matrix = project.read("reports/matrix.json");
    project.write("reports/matrix.json", matrix.replace(r#""property": "b_lows""#, r#""property": "a_slow""#));
    project.mutate(&["run", "--fail-fast", "--fresh"]).exits(0);
    assert_eq!(take_tests(&project), ["slow"]);
}

#[test]
fn seeds_that_never_reach_a_mutant_count_as_the_baselines() {
    let mutants = [mutant("half", "has_quorum", "$a > $b", "$a >= $b"), mutant("idle", "transfer", "1", "2")];
    let project = Project::quorum(&mutants.concat());
    project.mutate(&["run", "--full"]).exits(1);
    assert_eq!(project.counts("idle", ["runs"]), [20]);
    let selected = project.reports();
    project.mutate(&["run", "--full", "--exhaustive"]).exits(1);
    assert_eq!(project.reports(), selected);
}

#[test]
fn nextest_works_as_the_harness() {
    let code =
        "pub fn low() -> u32 { 1 }\n#[test] fn lows() { assert_eq!(low(), 1); }\n#[test] fn left_out() { panic!() }";
    let mutants = [
        mutant("wrong", "low", "1", "2"),
        mutant("panics", "low", "1", "todo!()"),
        mutant("same", "low", "1", "0 + 1"),
    ];
    let project = Project::package(&[("src/lib.rs", code)], &mutants);
    if project.has_tool(&["cargo", "nextest", "--version"]) {
        project.edit("mutants.toml", CARGO_TEST, "run = 'cargo nextest run -E test(lows)'\n");
        project.mutate(&["run"]).exits(1).never_says("alone");
        project.has_outcomes(&[("wrong", "killed lows"), ("panics", "crashed panic"), ("same", "survived reached")]);
    }
}

#[test]
fn a_second_config_another_budget_and_a_new_mutant_all_build_warm() {
    let project = Project::quorum(&mutant("half", "has_quorum", "$a > $b", "$a >= $b"));
    let note = format!("std::fs::create_dir({:?}).expect(\"it is built once\");", project.outside("built"));
    project.write("build.rs", format!("fn main() {{ println!(\"cargo::rerun-if-changed=build.rs\"); {note} }}"));
    project.mutate(&["run"]).exits(0).says("Took ").says("controls ");
    project.write("second.toml", project.read("mutants.toml").replace("budget = 20", "budget = 30"));
    project.append("second.toml", &mutant("no_clamp", "commit_index", "$a.min($b)", "$a"));
    project.mutate(&["run", "--config", "second.toml"]).exits(0).says("2 killed");
}

#[test]
fn nextest_itself_runs_the_tests_that_have_a_wrapper() {
    let code = "pub fn low() -> u32 { 1 }\n#[test] fn lows() { assert_eq!(low().to_string(), std::env::var(\"LOW\").unwrap()); }";
    let settings = "experimental = ['wrapper-scripts']\nscripts.wrapper.set.command = 'env LOW=1'\n\
                    [[profile.default.scripts]]\nfilter = 'all()'\nrun-wrapper = 'set'\n";
    let files = [("src/lib.rs", code), (".config/nextest.toml", settings)];
    let project = Project::package(&files, &[mutant("wrong", "low", "1", "2")]);
    if project.has_tool(&["cargo", "nextest", "--version"]) {
        project.edit("mutants.toml", CARGO_TEST, "run = 'cargo nextest run'\n");
        project.mutate(&["run"]).exits(0);
        project.has_outcomes(&[("wrong", "killed lows")]);
    }
}
