//! What is asked of the unmutated code.

use crate::fixtures::{ONE_SHOT, VIOLATE, WORKER};
use crate::support::{Project, mutant};

#[test]
fn a_failing_baseline_names_its_seed_and_leaves_the_reports() {
    let project = Project::scripted("budget = 10", WORKER);
    project.plant("broken", VIOLATE).mutate(&["run"]).exits(0);
    let reports = project.reports();
    project.write("check.sh", format!("[ $seed -ge 4 ] && {VIOLATE}"));
    project.mutate(&["run"]).exits(3).says("the baseline violates safe on seed 4").says("it broke");
    assert_eq!(project.reports(), reports);
}

#[test]
fn a_skipped_seed_is_never_run_and_the_budget_is_made_up() {
    let project = Project::scripted("budget = 5\nskip_seeds = [2]", ONE_SHOT);
    project.write("check.sh", "[ $seed = 2 ] && exit 1");
    project.plant("last", "[ $seed = 6 ] && echo FAIL safe && exit 1").mutate(&["run"]).exits(0);
    assert_eq!(project.counts("last", ["seed", "runs"]), [6, 5]);
    assert_eq!(project.json("reports/matrix.json")["baseline"]["runs"], 5);
}

#[test]
fn a_baseline_whose_digests_depend_on_the_process_or_the_order_is_refused() {
    for check in ["digest=$$", "digest=$last; last=$seed"] {
        let project = Project::scripted("budget = 30", WORKER);
        project.write("check.sh", check);
        project.mutate(&["run", "--jobs", "1"]).exits(3).says("not deterministic");
    }
}

#[test]
fn a_baseline_that_fails_only_once_is_refused() {
    let project = Project::scripted("budget = 3", ONE_SHOT);
    project.write("check.sh", "[ $seed = 2 ] && mkdir $OUTSIDE/once && exit 1");
    project.mutate(&["run"]).exits(3).says("not deterministic").says("seed 2");
}

#[test]
fn a_seed_that_the_baseline_leaves_undecided_supports_no_verdict() {
    let project = Project::scripted("budget = 100", WORKER);
    project.write("check.sh", "[ $seed = 5 ] && [ $outcome = pass ] && outcome=undecided");
    project.plant("only_there", &format!("digest=0; [ $seed = 5 ] && {VIOLATE}")).mutate(&["run"]).exits(1);
    project.has_outcomes(&[("only_there", "survived unnoticed")]);
    assert_eq!(project.json("reports/matrix.json")["baseline"]["undecided"], 1);
    project.mutate(&["run", "--budget", "99"]).exits(3).says("undecided on 1 of 99 seeds");
}

#[test]
fn the_baseline_follows_a_larger_budget_exactly_as_far_as_a_verdict_needs() {
    let project = Project::scripted("budget = 3", WORKER);
    project.write("check.sh", format!("[ $seed = 30 ] && {VIOLATE}"));
    project.plant("rare", &format!("[ $seed = 29 ] && {VIOLATE}")).append("mutants.toml", "budget = 100\n");
    project.mutate(&["run"]).exits(0);
    assert_eq!(project.counts("rare", ["seed", "runs"]), [29, 29]);
    assert_eq!(project.json("reports/matrix.json")["baseline"]["runs"], 3);
    project.plant("harmless", "true").append("mutants.toml", "budget = 100\n");
    project.mutate(&["run"]).exits(3).says("on seed 30");
}

#[test]
fn a_baseline_that_does_not_build_is_not_blamed_on_the_mutants() {
    let project = Project::quorum(&mutant("slower", "backoff", "10", "11"));
    project.edit("src/lib.rs", "delay = 500", "delay = missing");
    project.mutate(&["run"]).exits(3).says("does not build").says("src/lib.rs:17:17").never_says("__mutate");
}

#[test]
fn a_worker_that_never_says_hello_is_explained() {
    Project::scripted("", "run = 'echo ready'\nprotocol = 'jsonl'").mutate(&["run"]).exits(3).says("said hello");
    let newer = Project::scripted("", WORKER);
    newer.edit("worker.sh", r#""protocol":1"#, r#""protocol":2"#);
    newer.mutate(&["run"]).exits(2).says("version 2");
}
