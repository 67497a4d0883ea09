//! Harnesses that do not repeat.

use crate::fixtures::{ONE_SHOT, VIOLATE, WORKER};
use crate::support::{Project, mutant};

/// Every tenth run fails, whoever's it is.
const FLAKY: &str =
    "echo >> $OUTSIDE/runs; [ $(($(wc -l < $OUTSIDE/runs) % 10)) = 0 ] && echo FAIL noise && exit 1; true";

fn flaky(top_level: &str) -> Project {
    let project = Project::scripted(top_level, &format!("{ONE_SHOT}deterministic = false"));
    project.write("check.sh", FLAKY);
    project
}

#[test]
fn a_mutant_is_blamed_only_if_it_fails_more_often_than_the_control() {
    let project = flaky("budget = 30");
    project.plant("harmless", ": other").plant("violates", "echo FAIL safe; exit 1").plant("dies", "kill -9 $$");
    project.mutate(&["run"]).exits(1).says("The unmutated code failed").says("rules out a catch rate of");
    project.has_outcomes(&[("harmless", "survived"), ("violates", "killed safe"), ("dies", "crashed signal")]);
    let (killed, survivor) = (project.row("violates"), project.row("harmless"));
    assert!(killed["confidence"].as_f64().unwrap() >= 0.99 && killed["runs"].as_u64().unwrap() < 30, "{killed}");
    assert!((0.1..0.7).contains(&survivor["rules_out"].as_f64().unwrap()), "{survivor}");
    assert_eq!(survivor["properties"], serde_json::json!({}));
    let baseline = &project.json("reports/matrix.json")["baseline"];
    assert!(baseline["failed"].as_u64().unwrap() > 0 && baseline["violations"]["noise"] == baseline["failed"]);
}

#[test]
fn check_and_merge_compare_only_verdicts() {
    let project = flaky("budget = 3");
    project.plant("one", "echo FAIL safe; exit 1").plant("other", "echo FAIL live; exit 1");
    project.mutate(&["run"]).exits(0);
    project.mutate(&["run", "--check"]).exits(0);
    for shard in ["0", "1"] {
        let out = project.outside(shard);
        project.mutate(&["run", "--shard", &format!("{shard}/2"), "--out", out.to_str().unwrap()]).exits(0);
    }
    project.mutate(&["merge", "../0", "../1"]).exits(0);
    assert!(project.row("other")["confidence"].as_f64().unwrap() >= 0.99);
}

#[test]
fn the_gate_calls_a_sampled_kill_lost_once_luck_is_ruled_out() {
    let project = Project::scripted("budget = 4", &format!("{WORKER}deterministic = false"));
    project.plant("fading", &format!("[ -e $OUTSIDE/faded ] || {VIOLATE}")).mutate(&["run"]).exits(0);
    let project = project.in_git();
    project.write(project.outside("faded"), "");
    project.mutate(&["gate", "--base", "main"]).exits(1).says("The odds that this is bad luck are 0.");
}

#[test]
fn a_baseline_that_always_fails_or_stops_passing_is_refused() {
    let project = flaky("budget = 40");
    project.plant("harmless", "touch $OUTSIDE/down").write("check.sh", "echo FAIL safe; exit 1");
    project.mutate(&["run"]).exits(3).says("violates safe");
    project.write("check.sh", "[ -e $OUTSIDE/down ] && echo FAIL safe && exit 1; true");
    project.mutate(&["run"]).exits(3).says("passed before, and now fails");
}

#[test]
fn woven_mutants_share_their_controls_and_one_that_never_ran_is_unreached() {
    let source =
        "pub fn used() -> u8 { 1 }\npub fn unused() -> u8 { 1 }\n#[test] fn is_one() { assert_eq!(used(), 1); }";
    let mutants = [mutant("wrong", "used", "1", "2"), mutant("idle", "unused", "1", "2")];
    let project = Project::package(&[("src/lib.rs", source)], &mutants);
    project.edit("mutants.toml", "[harness]", "budget = 10\n[harness]\ndeterministic = false");
    project.mutate(&["run"]).exits(1).never_says("alone");
    project.has_outcomes(&[("wrong", "killed is_one"), ("idle", "survived unreached")]);
    assert_eq!(project.row("idle")["rules_out"], 0.3691);
    project.mutate(&["explain", "wrong"]).exits(0).says("is_one failed");
}

#[test]
fn a_failure_too_rare_for_a_kill_is_shown_with_its_log() {
    let project = Project::scripted("budget = 8", &format!("{WORKER}deterministic = false"));
    let once = format!("[ $seed = 3 ] && mkdir $OUTSIDE/once 2> /dev/null && {VIOLATE}");
    let ran = project.plant("rare", &once).mutate(&["run"]).exits(1).says("0 of 5 revisits failed");
    assert!(project.log(&ran, "rare/output.log").contains("it broke"));
    ran.says("broke safe in 1 run").says("it broke").never_says("no property objected");
    assert_eq!(project.row("rare")["suspected"]["safe"], 1);
}

#[test]
fn a_seed_that_failed_is_revisited_and_the_trace_of_each_failure_is_kept() {
    let project = Project::scripted("budget = 8", &format!("{WORKER}deterministic = false"));
    let keep = "mkdir -p $MUTATE_TRACE_DIR && echo $MUTATE_TRACE_DIR > $OUTSIDE/traces && mktemp -p $MUTATE_TRACE_DIR";
    project.plant("rare", &format!("[ $seed = 3 ] && {keep} > /dev/null && {VIOLATE}"));
    project.mutate(&["run"]).exits(0).says("The traces of failed trials are in");
    let row = project.row("rare");
    assert_eq!([&row["runs"], &row["kills"], &row["seed"]], [8, 1, 3]);
    assert!(row["revisits"].as_u64() >= Some(4) && row["revisits"] == row["failed_revisits"], "{row}");
    let folder = std::fs::read_to_string(project.outside("traces")).unwrap();
    assert!(folder.ends_with("rare\n") && std::fs::read_dir(folder.trim()).unwrap().count() >= 5);
}
