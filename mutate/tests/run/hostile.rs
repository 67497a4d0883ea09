//! Mutants and harnesses that hang, flood, leak or litter.

use crate::fixtures::{ONE_SHOT, VIOLATE, WORKER, eventually};
use crate::support::{Project, mutant};

#[test]
fn a_mutant_that_hangs_and_ignores_sigterm_is_killed_with_its_group() {
    for harness in [ONE_SHOT, WORKER] {
        let project = Project::scripted("budget = 9", &format!("{harness}timeout = '400ms'"));
        project.plant("hangs", "trap '' TERM; sleep 600 & echo $$ >> $OUTSIDE/pids; echo $! >> $OUTSIDE/pids; wait");
        project.mutate(&["run", "--jobs", "3"]).exits(0);
        project.has_outcomes(&[("hangs", "crashed timeout")]);
        assert_eq!(project.counts("hangs", ["runs", "crashes"]), [3, 3]);
        assert!(project.noted("pids").len() >= 12);
        eventually(|| !project.has_living("pids"));
    }
}

#[test]
fn children_that_hold_the_pipe_are_swept_and_never_waited_for() {
    let project = Project::scripted("budget = 2", ONE_SHOT);
    let daemon = if cfg!(target_os = "linux") { "setsid" } else { "" };
    project.write(
        "check.sh",
        format!("for way in '' {daemon}; do $way sleep 600 & echo $! >> $OUTSIDE/pids; done; sleep 0.1"),
    );
    project.plant("harmless", "true").mutate(&["run"]).exits(1);
    project.has_outcomes(&[("harmless", "survived")]);
    eventually(|| !project.has_living("pids"));
}

#[test]
fn a_mutant_that_allocates_without_end_meets_a_cap_that_the_compiler_does_not() {
    let hog = "if attempt == 2 { loop { std::mem::forget(vec![1u8; 1 << 20]); } }";
    let project = Project::quorum(&mutant("hog", "backoff", "if attempt > 1000 { $$$body }", hog));
    project.edit("mutants.toml", "[harness]", "[harness]\nmemory = '30MiB'");
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("hog", "crashed memory")]);
}

#[test]
fn a_mutant_whose_memory_climbs_at_its_time_limit_is_not_waited_for() {
    let hog = "if attempt == 2 { loop {
        std::mem::forget(vec![1u8; 4 << 20]);
        std::thread::sleep(std::time::Duration::from_millis(20));
    } }";
    let project = Project::quorum(&mutant("hog", "backoff", "if attempt > 1000 { $$$body }", hog));
    project.edit("mutants.toml", "[harness]", "[harness]\ntimeout = '1s'");
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("hog", "crashed memory")]);
}

#[test]
fn a_flood_of_output_is_capped_without_losing_the_violation() {
    let project = Project::scripted("budget = 1", &format!("{ONE_SHOT}timeout = '20s'"));
    let flood = "yes noise | head -c 2000000; echo";
    project.plant("buries", &format!("{flood}; echo FAIL safe; {flood}; exit 1"));
    let ran = project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("buries", "killed safe")]);
    assert!(project.log(&ran, "buries/output.log").len() < 1 << 20);

    let project = Project::scripted("budget = 1", &format!("{WORKER}timeout = '300ms'"));
    let ran = project.plant("endless", "yes | tr -d '\\n'").mutate(&["run"]).exits(0);
    project.has_outcomes(&[("endless", "crashed timeout")]);
    assert!(project.log(&ran, "endless/output.log").len() < 1 << 20);
}

#[test]
fn one_timeout_is_flaky_in_a_mutant_and_forgiven_in_the_baseline() {
    let project = Project::scripted("budget = 2", &format!("{ONE_SHOT}timeout = '2s'"));
    project.write("check.sh", "mkdir $OUTSIDE/baseline && sleep 600");
    project.plant("slow_once", "mkdir $OUTSIDE/mutant && sleep 600").mutate(&["run"]).exits(1);
    project.has_outcomes(&[("slow_once", "survived flaky")]);
}

#[test]
fn files_that_a_trial_leaves_reach_no_other_trial() {
    let fail = "{ echo FAIL safe; exit 1; }";
    for (harness, fail) in [(ONE_SHOT, fail), (WORKER, VIOLATE)] {
        let project = Project::scripted("budget = 20", harness);
        project.write("known.txt", "");
        for (name, file) in [("creates", "regressions.txt"), ("appends", "known.txt")] {
            project.plant(name, &format!("[ $((seed % 5)) = 0 ] && echo $seed >> {file}; [ -s {file} ] && {fail}"));
        }
        project.plant("deletes", &format!("[ $((seed % 5)) = 0 ] && rm known.txt; [ -f known.txt ] || {fail}"));
        project.plant("bystander", &format!("[ -s known.txt -o -e regressions.txt -o ! -f known.txt ] && {fail}"));
        project.mutate(&["run", "--full", "--jobs", "3"]).exits(1).says("one at a time");
        for name in ["creates", "appends", "deletes"] {
            assert_eq!(project.counts(name, ["seed", "kills"]), [5, 4]);
        }
        project.has_outcomes(&[("bystander", "survived")]);
        assert!(project.read("known.txt").is_empty() && !project.path("regressions.txt").exists());
    }
}

#[test]
fn each_process_has_a_temporary_folder_of_its_own() {
    let project = Project::scripted("budget = 6", ONE_SHOT);
    project.write("check.sh", "mkdir $TMPDIR/database || exit 1; echo $TMPDIR >> $OUTSIDE/folders");
    project.mutate(&["run"]).exits(0).never_says("one at a time");
    assert_eq!(project.noted("folders").len(), 6);
    assert!(project.noted("folders").iter().all(|folder| !std::path::Path::new(folder).exists()));
}
