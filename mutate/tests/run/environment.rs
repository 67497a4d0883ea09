//! Tests run as they do under `cargo test`, and what is remembered belongs to the environment that it ran in.

use crate::fixtures::{CARGO_TEST, ONE_SHOT};
use crate::support::{Project, Ran, manifest, mutant};

#[test]
fn tests_get_the_variables_the_library_path_and_the_lints_of_cargo_test() {
    let test = r##"use std::{env::var, process::Command};
    #[test] fn ordinary() {
        assert_eq!(var("CARGO_PKG_DESCRIPTION").unwrap() + &var("CARGO_PKG_VERSION_MINOR").unwrap(), "A subject1");
        assert_eq!(var("FROM_CONFIG").unwrap() + &var("FROM_SCRIPT").unwrap(), "ab");
        assert!(Command::new(env!("CARGO_BIN_EXE_my-tool")).status().unwrap().success());
        let folder = std::env::temp_dir();
        std::fs::write(folder.join("lint.rs"), "#![deny(unused)] fn idle() {} fn main() {}").unwrap();
        assert!(!Command::new("rustc").arg("lint.rs").current_dir(folder).output().unwrap().status.success());
        assert_eq!(subject::limit() + subject::GENERATED, 4);
    }"##;
    let script = r#"fn main() {
        println!("cargo::rustc-env=FROM_SCRIPT=b");
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", "pub const GENERATED: u32 = 1;").unwrap();
    }"#;
    let files = [
        ("Cargo.toml", &*(manifest("subject") + "description = 'A subject'\n")),
        (".cargo/config.toml", "env.FROM_CONFIG = 'a'\nbuild.rustflags = ['-Cprefer-dynamic']\n"),
        ("build.rs", script),
        ("src/lib.rs", "include!(concat!(env!(\"OUT_DIR\"), \"/made.rs\"));\npub fn limit() -> u32 { 3 }"),
        ("src/bin/my-tool.rs", "fn main() {}"),
        ("tests/t.rs", test),
    ];
    let project = Project::package(&files, &[mutant("more", "limit", "3", "4")]);
    project.mutate(&["run"]).exits(0).says("1 killed");
}

#[test]
fn tests_that_pass_only_in_one_process_still_have_a_baseline() {
    let code = "pub fn limit() -> u32 { 3 }
        static READY: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
        #[test] fn a_prepares() { READY.set(limit()).unwrap(); }
        #[test] fn b_checks() { assert_eq!(READY.get(), Some(&3)); }";
    let project = Project::package(&[("src/lib.rs", code)], &[mutant("more", "limit", "3", "4")]);
    project.edit("mutants.toml", CARGO_TEST, "run = 'cargo test --lib -- --test-threads 1'\n");
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("more", "killed b_checks")]);
}

#[test]
fn any_variable_and_any_script_outside_the_project_count_as_circumstances() {
    let project = Project::scripted("budget = 1", ONE_SHOT);
    project.plant("wrong", "[ -n \"$TERMS_STRICT\" ] && echo FAIL safe && exit 1").mutate(&["run"]).exits(1);
    Ran::from(project.command().arg("run").env("TERMS_STRICT", "1")).exits(0);

    project.write("../outer.sh", ". ./harness.sh");
    project.edit("mutants.toml", "sh harness.sh", &format!("sh {}", project.outside("outer.sh").display()));
    project.mutate(&["run"]).exits(1);
    project.write("../outer.sh", "TERMS_STRICT=1; . ./harness.sh");
    project.mutate(&["run"]).exits(0);
}

#[test]
fn a_fingerprint_is_the_same_in_any_checkout_of_a_commit() {
    let project = Project::scripted("budget = 1", ONE_SHOT);
    project.plant("wrong", "echo FAIL safe; exit 1").write("notes.txt", "one\ntwo\n");
    project.write(".gitattributes", "*.sh -text\n*.diff -text\n");
    let project = project.in_git();
    project.git(&["clone", "--quiet", "--config", "core.autocrlf=true", ".", "../deep/other"]);
    project.write("../deep/other/job.log", "left by a job");
    let fingerprint = |config: &str| {
        project.mutate(&["run", "--config", config, "--out", "../out"]).exits(0);
        project.read("../out/fingerprint.json")
    };
    let first = fingerprint("mutants.toml");
    assert_eq!(fingerprint("../deep/other/mutants.toml"), first);
    project.append("notes.txt", "three\n");
    assert_ne!(fingerprint("mutants.toml"), first);
}
