//! What is down is never blamed on a mutant, and never remembered.

use std::fs;

use crate::fixtures::ONE_SHOT;
use crate::support::{Project, mutant};

#[test]
fn a_service_that_goes_down_during_a_run_kills_no_mutant() {
    let project = Project::scripted("budget = 2", ONE_SHOT);
    project.write("check.sh", "[ -e $OUTSIDE/down ] && echo FAIL available && exit 1");
    project.plant("harmless", "mkdir $OUTSIDE/once && touch $OUTSIDE/down");
    project.mutate(&["run"]).exits(3).says("the baseline");
    assert!(!project.path("reports").exists());
    fs::remove_file(project.outside("down")).unwrap();
    project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[("harmless", "survived")]);
}

#[test]
fn a_build_that_fails_once_makes_no_mutant_invalid() {
    let project = Project::scripted("budget = 1", &format!("{ONE_SHOT}build = 'sh build.sh'"));
    project.write("build.sh", "if grep -q FAIL system.sh && mkdir $OUTSIDE/once; then echo no space left; exit 1; fi");
    project.plant("wrong", "echo FAIL safe; exit 1").mutate(&["run"]).exits(0);
    project.has_outcomes(&[("wrong", "killed safe")]);
}

#[test]
fn only_an_error_that_a_macro_may_have_given_needs_a_control() {
    let code = "pub const LIMIT: u32 = 3;\n#[test] fn limits() { assert_eq!(LIMIT, 3); }";
    for (replace, has_control) in [("u32::default()", false), ("compile_error!(\"no server\")", true)] {
        let project = Project::package(&[("src/lib.rs", code)], &[mutant("broken", "LIMIT", "3", replace)]);
        let ran = project.mutate(&["run"]).exits(1);
        project.has_outcomes(&[("broken", "invalid unbuildable")]);
        assert_eq!(ran.stderr.contains("Building the control"), has_control, "{}", ran.stderr);
    }
}

#[test]
fn a_build_that_stays_down_is_a_broken_baseline() {
    let project = Project::scripted("budget = 1", &format!("{ONE_SHOT}build = 'sh build.sh'"));
    project.write(
        "build.sh",
        "grep -q FAIL system.sh && mkdir $OUTSIDE/once && mkdir $OUTSIDE/down; [ ! -e $OUTSIDE/down ]",
    );
    project.plant("wrong", "echo FAIL safe; exit 1").mutate(&["run"]).exits(3).says("does not build");
    fs::remove_dir(project.outside("down")).unwrap();
    project.mutate(&["run"]).exits(0).says("1 killed");
}

#[test]
fn an_outage_that_ends_by_itself_kills_no_mutant_that_is_built_alone() {
    for (deterministic, last) in [(true, 2), (true, 3), (true, 4), (false, 8)] {
        let project = Project::scripted("budget = 1", &format!("{ONE_SHOT}deterministic = {deterministic}"));
        let is_down = format!("[ $(wc -l < $OUTSIDE/runs) -gt 1 ] && [ $(wc -l < $OUTSIDE/runs) -le {last} ]");
        project.write("check.sh", format!("echo >> $OUTSIDE/runs; {is_down} && echo FAIL available && exit 1"));
        project.plant("harmless", ": same").mutate(&["run", "--jobs", "1"]).exits(1).says("1 survived");
    }
}
