//! Remembered trials, interruptions and runs that overlap.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::fixtures::{ONE_SHOT, eventually};
use crate::support::{Project, Ran, mutant};

/// A mutant that notes each of its runs in `$OUTSIDE/runs`, and is killed on seed 3.
fn noting(name: &str) -> String {
    format!("echo {name} $seed >> $OUTSIDE/runs; [ $seed = 3 ] && echo FAIL safe && exit 1")
}

/// The runs that were noted since the last call.
fn take_runs(project: &Project) -> Vec<String> {
    let runs = project.noted("runs");
    fs::write(project.outside("runs"), "").unwrap();
    runs
}

#[test]
fn only_what_could_have_changed_is_run_again() {
    let project = Project::scripted("budget = 4", ONE_SHOT);
    project.plant("one", &noting("one"));
    let run = |args: &[&str], variables: &[(&str, &str)]| {
        let ran = Ran::from(project.command().args(["run", "--jobs", "1"]).args(args).envs(variables.iter().copied()));
        assert!(ran.code <= 1, "{ran:?}");
        take_runs(&project)
    };
    let all = ["one 1", "one 2", "one 3", "one 3"];
    assert_eq!(run(&["--budget", "2"], &[]), all[..2]);
    assert_eq!(run(&[], &[]), all[2..]);
    assert!(run(&["--out", "results"], &[("OLDPWD", "/")]).is_empty());
    assert!(run(&["--budget", "2"], &[]).is_empty());
    project.has_outcomes(&[("one", "survived")]);

    project.plant("two", &noting("two"));
    assert_eq!(run(&[], &[]), ["two 1", "two 2", "two 3", "two 3"]);
    assert_eq!(run(&["one", "--fresh"], &[]), all);
    assert_eq!(run(&["one"], &[("RUSTFLAGS", "--cfg other")]), all);
    project.write("data.txt", "new");
    assert_eq!(run(&["one"], &[]), all);
    project.edit("mutants.toml", "[harness]", "[harness]\ncrash = 'x'");
    assert_eq!(run(&["one"], &[]), all);
}

#[test]
fn an_edit_to_a_file_that_nothing_reads_forgets_nothing() {
    let project = Project::scripted("budget = 4", &format!("build = 'sh build.sh'\n{ONE_SHOT}"));
    project.write("build.sh", "[ -e $OUTSIDE/built ] || cp built.txt $OUTSIDE/built");
    let files = ["notes.md", "built.txt", "fixture.txt"];
    files.iter().for_each(|file| project.write(file, "old"));
    project.plant("one", &format!("cat fixture.txt; {}", noting("one"))).mutate(&["run"]).exits(0);
    let reruns = files.map(|file| {
        take_runs(&project);
        project.write(file, "new");
        project.mutate(&["run"]).exits(0);
        !take_runs(&project).is_empty()
    });
    assert_eq!(reruns, [false, true, true]);
}

#[test]
fn a_further_copy_for_a_mutant_that_is_built_alone_reads_nothing() {
    let code = "pub struct Count { pub n: u8 }\npub fn size() -> usize { size_of::<Count>() * 2 }\n";
    let mutants = [mutant("wider", "Count", "n: u8", "n: u16"), mutant("triples", "size", "2", "3")];
    let project = Project::package(&[("src/lib.rs", code), ("notes.md", "old")], &mutants);
    project.write("tests/a.rs", "#[test] fn small() { assert_eq!(subject::size(), 2); }");
    project.mutate(&["run"]).exits(0).says("Building wider alone");
    project.write("notes.md", "new");
    project.mutate(&["run"]).exits(0).never_says("Building");
}

#[test]
fn add_on_a_warm_project_runs_no_baseline_and_no_more_programs_than_its_kill_needs() {
    let project = Project::package(&[("src/lib.rs", "pub fn double(n: u32) -> u32 { n * 2 }\n")], &[]);
    let noting = |name| format!("std::fs::write({:?}, \"ran\").unwrap();", project.outside(name));
    project.write("tests/a.rs", "#[test] fn doubles() { assert_eq!(subject::double(3), 6); }");
    project.write("tests/b.rs", format!("#[test] fn other() {{ {} }}", noting("other")));
    project.mutate(&["run"]).exits(0);
    fs::remove_file(project.outside("other")).unwrap();
    let add = |name, code| project.mutate(&["add", name, "--why", "A test.", "--find", "n * 2", "--replace", code]);
    add("triples", "n * 3").exits(0).says("killed by doubles").never_says("seed");
    assert!(project.noted("other").is_empty());
    add("adds", "n + n").exits(1).says("survived (reached)");
    assert_eq!(project.noted("other"), ["ran"]);
}

#[test]
fn an_interrupted_run_gives_no_verdict_and_resumes() {
    let project = Project::scripted("budget = 4", &format!("{ONE_SHOT}timeout = '100s'"));
    project.plant("one", &noting("one")).mutate(&["run"]).exits(0);
    let reports = project.reports();
    let stall = "[ $seed = 2 ] && [ ! -e $OUTSIDE/pids ] && echo $$ > $OUTSIDE/pids && sleep 600";
    project.plant("two", &format!("{stall}; {}", noting("two")));
    let mut running = project.start_until(&["run", "--jobs", "1"], "pids");
    kill_process(Pid::from_child(&running), Signal::INT).unwrap();
    assert_eq!(running.wait().unwrap().code(), Some(130));
    assert!(!project.has_living("pids"));
    assert_eq!(project.reports(), reports);

    take_runs(&project);
    project.mutate(&["run", "--jobs", "1"]).exits(0);
    assert_eq!(take_runs(&project), ["two 2", "two 3", "two 3"]);
    assert_eq!(project.counts("two", ["seed", "runs", "crashes"]), [3, 3, 0]);
}

#[test]
fn after_sigkill_no_harness_lives_and_the_next_run_is_right() {
    let project = Project::scripted("budget = 4", &format!("{ONE_SHOT}timeout = '100s'"));
    project.write("check.sh", "[ -e litter ] && exit 1");
    let stall = "if [ ! -e $OUTSIDE/pids ]; then touch litter; sleep 600 & echo $! > $OUTSIDE/pids; wait; fi";
    project.plant("one", &format!("{stall}; {}", noting("one")));
    let mut running = project.start_until(&["run", "--jobs", "1"], "pids");
    running.kill().unwrap();
    running.wait().unwrap();
    eventually(|| !project.has_living("pids"));
    project.mutate(&["run", "--fresh"]).exits(0);
    assert_eq!(project.counts("one", ["seed", "runs", "crashes"]), [3, 3, 0]);
}

#[test]
fn two_runs_at_once_do_not_disturb_each_other() {
    let project = Project::scripted("budget = 4", ONE_SHOT);
    project.plant("killed", &format!("sleep 0.05; {}", noting("killed"))).plant("harmless", "sleep 0.05");
    let start =
        |name| project.command().args(["run", name, "--fresh"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let runs = ["killed", "harmless", "killed", "harmless"].map(|name| start(name).unwrap());
    assert_eq!(runs.map(|mut run| run.wait().unwrap().code().unwrap()), [0, 1, 0, 1]);
}
