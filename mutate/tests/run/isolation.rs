//! No trial sees what another left, and the user's files are only read.

use std::os::unix::fs::{FileTypeExt, symlink};

use crate::fixtures::ONE_SHOT;
use crate::support::{Project, Ran, mutant};

#[test]
fn a_file_left_anywhere_in_the_target_folder_reaches_no_other_trial() {
    let code = r#"#[test] fn starts_clean() {
        let executable = std::env::current_exe().unwrap();
        let tmp = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
        for folder in executable.ancestors().skip(1).take(3).chain([tmp]) {
            std::fs::File::create_new(folder.join("state.db")).expect("no earlier trial shows");
        }
        assert_eq!(subject::limit(), 3);
    }"#;
    let mutants = [mutant("harmless", "limit", "3", "1 + 2"), mutant("wrong", "limit", "3", "4")];
    let project =
        Project::package(&[("src/lib.rs", "pub fn limit() -> u32 { 3 }"), ("tests/state.rs", code)], &mutants);
    project.mutate(&["run", "--jobs", "2"]).exits(1);
    project.has_outcomes(&[("harmless", "survived reached"), ("wrong", "killed starts_clean")]);
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_project() {
    let project = Project::scripted("budget = 2", ONE_SHOT);
    project.write("../notes/kept.txt", "kept\n");
    symlink(project.outside("notes/kept.txt"), project.path("absolute")).unwrap();
    symlink("../notes", project.path("relative")).unwrap();
    project.write("check.sh", "grep -q kept absolute || exit 1; echo lost > absolute; touch relative/new");
    project.plant("harmless", ": same").mutate(&["run"]).exits(1).says("1 survived");
    assert_eq!(project.read("../notes/kept.txt"), "kept\n");
    assert!(!project.outside("notes/new").exists());
}

#[test]
fn an_inherited_variable_that_names_a_file_of_the_project_leads_into_the_copy() {
    let project = Project::scripted("budget = 1", ONE_SHOT);
    project.write("golden.txt", "kept");
    project.write("check.sh", "echo lost > $GOLDEN");
    project.plant("harmless", ": same");
    Ran::from(project.command().arg("run").env("GOLDEN", project.path("golden.txt"))).exits(1);
    assert_eq!(project.read("golden.txt"), "kept");
}

#[test]
fn an_output_that_is_a_link_or_a_pipe_is_not_replaced() {
    let project = Project::scripted("budget = 1", ONE_SHOT);
    project.plant("wrong", "echo FAIL safe; exit 1").write("../published.md", "");
    project.write("reports/.keep", "");
    symlink(project.outside("published.md"), project.path("reports/matrix.md")).unwrap();
    project.mutate(&["run"]).exits(0);
    assert!(project.path("reports/matrix.md").is_symlink());

    Ran::from(project.program("mkfifo").arg("../pipe")).exits(0);
    project.mutate(&["run", "--out", "../pipe"]).exits(2);
    assert!(project.outside("pipe").metadata().unwrap().file_type().is_fifo());
}
