//! Every verdict and cause, however the work is divided.

use crate::fixtures::{ONE_SHOT, VIOLATE, WORKER};
use crate::support::{Project, mutant};

#[test]
fn verdicts_do_not_depend_on_jobs_weaving_or_memory() {
    let mutants = [
        mutant("half", "has_quorum", "$a > $b", "$a >= $b"),
        mutant("no_clamp", "commit_index", "$a.min($b)", "$a"),
        mutant("panics", "commit_index", "$a.min($b)", "$a.min($b - 1)"),
        mutant("slower", "backoff", "10", "11"),
        mutant("swapped", "commit_index", "$a.min($b)", "$b.min($a)"),
        mutant("cold_branch", "backoff", "500", "501"),
        mutant("cold_function", "transfer", "1", "2"),
        mutant("constant", "VOTERS", "5", "3"),
        mutant("equal_constant", "VOTERS", "5", "4"),
        mutant("mistyped", "backoff", "500", "\"500\""),
        mutant("stale", "backoff", "12345", "1"),
    ];
    let project = Project::quorum(&mutants.concat()).in_git();
    project.mutate(&["run", "--kills", "3", "--jobs", "3"]).exits(1).says("mismatched types");
    project.has_outcomes(&[
        ("half", "killed one-leader"),
        ("no_clamp", "killed commit-verified"),
        ("panics", "crashed panic"),
        ("slower", "survived unnoticed"),
        ("swapped", "survived no-effect"),
        ("cold_branch", "survived unreached"),
        ("cold_function", "survived unreached"),
        ("constant", "killed one-leader"),
        ("equal_constant", "survived"),
        ("mistyped", "invalid unbuildable"),
        ("stale", "invalid stale"),
    ]);
    let counts = |name| project.counts(name, ["seed", "runs", "kills", "crashes"]);
    assert_eq!(counts("half"), [2, 8, 3, 0]);
    assert_eq!(counts("panics"), [7, 20, 0, 2]);
    assert_eq!(project.json("reports/matrix.json")["baseline"]["counts"]["elections"], 20);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? reports/");

    let woven = project.reports();
    project.mutate(&["run", "--kills", "3"]).exits(1).never_says("Building");
    assert_eq!(project.reports(), woven);
    project.mutate(&["run", "--kills", "3", "--jobs", "1", "--isolated"]).exits(1).says("Building half alone");
    assert_eq!(project.reports(), woven);
}

#[test]
fn a_mutant_stops_at_the_shortest_prefix_with_enough_kills() {
    let project = Project::scripted("budget = 400\nkills = 30", WORKER);
    project.plant("sevens", &format!("[ $((seed % 7)) = 0 ] && {VIOLATE}"));
    for jobs in ["1", "5"] {
        project.mutate(&["run", "--fresh", "--jobs", jobs]).exits(0);
        assert_eq!(project.counts("sevens", ["seed", "runs", "kills"]), [7, 210, 30]);
    }
    project.mutate(&["run", "--full", "--first-seed", "8"]).exits(0);
    assert_eq!(project.counts("sevens", ["seed", "runs", "kills"]), [14, 400, 57]);
}

#[test]
fn a_crash_is_no_kill_and_only_many_end_the_search() {
    let project = Project::scripted("budget = 150", ONE_SHOT);
    project.plant("late", "[ $seed = 9 ] && echo FAIL safe; exit 1").plant("always", "exit 1");
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("late", "killed safe"), ("always", "crashed panic")]);
    assert_eq!(project.counts("late", ["seed", "runs", "kills", "crashes"]), [9, 9, 1, 8]);
    assert_eq!(project.counts("always", ["seed", "runs", "kills", "crashes"]), [1, 100, 0, 100]);
}

#[test]
fn accept_covers_a_survivor_but_not_one_that_is_undecided_or_flaky() {
    let project = Project::scripted("budget = 5", WORKER);
    let once = format!("[ $seed = 2 ] && mkdir $OUTSIDE/once 2>/dev/null && {VIOLATE}");
    for (name, script) in [("harmless", "digest=0"), ("hard", "[ $seed = 3 ] && outcome=undecided"), ("once", &once)] {
        project.plant(name, script).append("mutants.toml", "accept = 'Known.'\n");
    }
    project.mutate(&["run"]).exits(1);
    project.has_outcomes(&[
        ("harmless", "survived unnoticed"),
        ("hard", "survived undecided"),
        ("once", "survived flaky"),
    ]);
    assert_eq!(project.counts("once", ["runs", "kills", "crashes"]), [5, 0, 0]);
    project.mutate(&["run", "harmless"]).exits(0);
    project.mutate(&["run", "hard"]).exits(1);
}

#[test]
fn a_violation_that_needs_an_earlier_seed_in_the_same_process_is_no_kill() {
    let project = Project::scripted("budget = 5", WORKER);
    project.plant("leaks", &format!("[ -n \"$warm\" ] && {VIOLATE}; warm=1"));
    project.mutate(&["run", "--jobs", "1"]).exits(1);
    project.has_outcomes(&[("leaks", "survived flaky")]);
}
