//! Cargo projects of every layout and setting.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::time::SystemTime;

use crate::fixtures::CARGO_TEST;
use crate::support::{Project, Ran, manifest, mutant};

#[test]
fn a_workspace_inside_a_repository_builds_with_all_that_it_reaches_for() {
    let tests =
        "#[test] fn adds() { assert_eq!(system::sum(), 6); assert!(std::path::Path::new(\"src/lib.rs\").exists()); }";
    let project = Project::new(&[
        ("README", "x"),
        ("rust/Cargo.toml", "[workspace]\nmembers = ['system', 'checks']\nresolver = '3'\n"),
        (
            "rust/system/src/lib.rs",
            "pub fn sum() -> usize { include_str!(\"../../../README\").len() + near::N + far::N }",
        ),
        ("rust/checks/Cargo.toml", &format!("{}[dependencies]\nsystem.path = '../system'\n", manifest("checks"))),
        ("rust/checks/src/lib.rs", tests),
        ("../near/Cargo.toml", &manifest("near")),
        ("../near/src/lib.rs", "pub const N: usize = 2;"),
        ("../far/Cargo.toml", &manifest("far")),
        ("../far/src/lib.rs", "pub const N: usize = 3;"),
    ]);
    let dependencies =
        format!("[dependencies]\nnear.path = '../../../near'\nfar.path = {:?}\n", project.outside("far"));
    project.write("rust/system/Cargo.toml", manifest("system") + &dependencies);
    let harness = "dir = '..'\nbuild = 'cargo test --no-run --package checks'\nrun = '{exe}'\n";
    let config = format!("sources = ['src']\n[harness]\n{harness}{}", mutant("less", "sum", "far::N", "0"));
    project.write("rust/system/mutants.toml", config);
    let project = project.in_git();
    let run = ["run", "--config", "rust/system/mutants.toml"];
    project.mutate(&run).exits(0).says("adds");
    project.write("../far/src/lib.rs", "pub const N: usize = 4;");
    project.mutate(&run).exits(3);
}

#[test]
fn a_build_script_that_calls_git_sees_the_history_and_cannot_change_it() {
    let script = r#"fn main() {
        let git = |args: &[&str]| std::process::Command::new("git").args(args).output().unwrap().stdout;
        git(&["tag", "stray"]);
        println!("cargo::rustc-env=SUBJECT={}", String::from_utf8(git(&["log", "--format=%s"])).unwrap());
    }"#;
    let code =
        "pub fn skip() -> usize { 1 }\n#[test] fn knows() { assert_eq!(&env!(\"SUBJECT\")[skip()..], \"tart\"); }";
    let project = Project::package(&[("build.rs", script), ("src/lib.rs", code)], &[mutant("more", "skip", "1", "2")]);
    let project = project.in_git();
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("more", "killed knows")]);
    assert_eq!(project.git(&["tag"]), "");
}

/// Writes `wrap` beside the project: a rustc wrapper that notes each call in `wrapped`.
fn write_wrapper(project: &Project) {
    project.write("../wrap", format!("#!/bin/sh\necho \"$@\" >> {:?}\nexec \"$@\"\n", project.outside("wrapped")));
    fs::set_permissions(project.outside("wrap"), PermissionsExt::from_mode(0o755)).unwrap();
}

const STRICT: &str = r#"
#![deny(warnings)]
#![forbid(unused_variables, unsafe_code)]
#[cfg(not(simulated))]
compile_error!("the flags were dropped");
pub fn least(a: u32, b: u32) -> u32 { a.min(b) }
#[test] fn picks() { assert_eq!(least(2, 1), 1); }
"#;

#[test]
fn lints_stop_no_mutant_and_the_users_flags_and_wrapper_are_kept() {
    let project = Project::package(&[("src/lib.rs", STRICT)], &[mutant("left", "least", "$a.min($b)", "$a")]);
    project.append("Cargo.toml", "[lints.rust]\nunused = 'forbid'\n");
    write_wrapper(&project);
    // It lies above the project, and also above the copy: read twice, it would give the flag twice.
    let config =
        format!("[build]\nrustflags = ['--cfg', 'simulated']\nrustc-wrapper = {:?}\n", project.outside("wrap"));
    project.write("../.cargo/config.toml", &config);
    let run = || {
        let mut command = project.command();
        command.arg("run").env_remove("RUSTFLAGS").env_remove("RUSTC_WRAPPER");
        command
    };
    Ran::from(&mut run()).exits(0);
    let compiled = project.noted("wrapped").into_iter().find(|line| line.contains("--crate-name subject")).unwrap();
    assert_eq!(compiled.matches("--cfg simulated").count(), 1);

    fs::remove_file(project.outside(".cargo/config.toml")).unwrap();
    Ran::from(run().env("RUSTFLAGS", "--cfg simulated").arg("--isolated")).exits(0);
    project.write(".cargo/config.toml", &config);
    project.write(".gitignore", ".cargo\n");
    project.git(&["init"]);
    Ran::from(&mut run()).exits(0);
    project.has_outcomes(&[("left", "killed picks")]);
}

#[test]
fn no_build_runs_the_code_of_another() {
    let project = Project::quorum(&mutant("three", "VOTERS", "5", "3"));
    let shared = project.outside("shared");
    project.edit("mutants.toml", "{exe}", "target/debug/quorum");
    project.edit("mutants.toml", "cargo build", &format!("cargo build --target-dir {}", shared.display()));
    let run = || {
        let variables = [("CARGO_TARGET_DIR", &shared), ("CARGO_BUILD_BUILD_DIR", &shared)];
        Ran::from(project.command().args(["run", "--fresh"]).envs(variables))
    };
    let set_back = || File::open(project.path("src/lib.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    set_back();
    // The mutant was built last, and the next baseline must not be that build.
    run().exits(0);
    run().exits(0);
    project.edit("src/lib.rs", "votes > VOTERS", "votes < VOTERS * 9");
    set_back();
    run().exits(3);
    assert!(!shared.exists() && !project.path("target").exists() && !project.path("Cargo.lock").exists());
}

#[test]
fn a_build_stays_warm() {
    let project = Project::quorum(&mutant("half", "has_quorum", "$a > $b", "$a >= $b"));
    write_wrapper(&project);
    let compiles = || {
        Ran::from(project.command().args(["run", "--fresh"]).env("RUSTC_WRAPPER", project.outside("wrap"))).exits(0);
        project.noted("wrapped").iter().filter(|line| line.contains("--crate-name quorum")).count()
    };
    assert_eq!([compiles(), compiles()], [2, 2]);
    project.append("src/main.rs", "// An edit.\n");
    assert_eq!(compiles(), 3);
}

#[test]
fn a_mutant_with_an_unknown_name_is_compiled_once() {
    let project = Project::quorum(&mutant("typo", "transfer", "1", "one"));
    write_wrapper(&project);
    Ran::from(project.command().args(["run", "--isolated"]).env("RUSTC_WRAPPER", project.outside("wrap"))).exits(1);
    project.has_outcomes(&[("typo", "invalid unbuildable")]);
    // The baseline, which is its control, and the mutant.
    assert_eq!(project.noted("wrapped").iter().filter(|line| line.contains("src/lib.rs")).count(), 2);
}

#[test]
fn a_mutant_that_makes_the_compiler_loop_is_invalid() {
    let code = "const fn count() -> u32 { let mut n = 0; while n < 3 { n += 1; } n }\npub const N: u32 = count();\n#[test] fn runs() {}";
    let project = Project::package(&[("src/lib.rs", code)], &[mutant("loops", "count", "n += 1;", "")]);
    project.edit("mutants.toml", CARGO_TEST, "run = 'cargo test --lib'\nbuild_timeout = '2s'\n");
    let ran = project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[("loops", "invalid unbuildable")]);
    assert!(project.log(&ran, "loops/build.log").contains("timed out"));
}

#[test]
fn the_first_build_of_a_replay_is_not_held_to_a_mutants_limit() {
    let config = "sources = ['answer.txt']\n[harness]\nbuild = 'sh build.sh'\nrun = 'cat answer.txt'\nbuild_timeout = '2s'\n\
                  [[mutant]]\nname = 'wrong'\nwhy = 'It is wrong.'\npatch = 'wrong.diff'\n";
    let project = Project::new(&[
        ("mutants.toml", config),
        ("answer.txt", "right\n"),
        ("wrong.diff", "--- a/answer.txt\n+++ b/answer.txt\n@@ -1 +1 @@\n-right\n+mistaken\n"),
        ("build.sh", "test -e target/warm || { sleep 3; mkdir -p target/; touch target/warm; }\n"),
    ]);
    project.mutate(&["replay", "wrong", "--seed", "1"]).exits(0).says("mistaken");
}

#[test]
fn a_locked_dependency_is_mutated_in_a_copy() {
    let source = "pub fn quorum(voters: u32) -> u32 { voters / 2 + 1 }\npub fn other(n: u32) -> u32 { [n][0] }\n";
    let example = "fn main() { consensus::other(1); if consensus::quorum(4) != 3 { println!(\"FAIL majority\"); std::process::exit(1) } }";
    let registry = "[source.crates-io]\nreplace-with = 'local'\n[source.local]\ndirectory = '../registry'\n";
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['checks']\nresolver = '3'\n"),
        ("checks/Cargo.toml", &format!("{}[dev-dependencies]\nconsensus = '0.1'\n", manifest("checks"))),
        ("checks/src/lib.rs", ""),
        ("checks/examples/sim/main.rs", example),
        ("../registry/consensus/Cargo.toml", &manifest("consensus")),
        ("../registry/consensus/.cargo-checksum.json", r#"{"files":{},"package":"0"}"#),
        ("../registry/consensus/src/lib.rs", source),
    ]);
    project.write(".cargo/config.toml", registry.replace("../registry", project.outside("registry").to_str().unwrap()));
    let harness =
        "build = 'cargo build --locked -p checks --example sim'\nrun = '{exe}'\nviolation = 'FAIL (?<property>.+)'\n";
    let mutants = [mutant("half", "quorum", "$a + 1", "$a"), mutant("typo", "other", "[n][0]", "m")].concat();
    project.write(
        "checks/examples/sim/mutants.toml",
        format!("dependencies = ['consensus']\n[harness]\n{harness}{mutants}"),
    );
    let run = ["run", "--config", "checks/examples/sim/mutants.toml"];
    project.mutate(&run).exits(2).says("cargo fetch");
    Ran::from(project.program("cargo").arg("fetch")).exits(0);
    project.mutate(&run).exits(1).says("1 killed").says("1 invalid").never_says("alone");
    assert_eq!(project.read("../registry/consensus/src/lib.rs"), source);
}
