//! `mutate explain`.

use serde_json::{Value, json};

use crate::fixtures::{VIOLATE, WORKER};
use crate::support::{Project, Ran, mutant};

const CODE: &str = "\
pub fn grade(score: u32) -> u32 {
    if score > 1000 {
        return 7;
    }
    if score >= 50 { 1 } else { 0 }
}
pub fn idle() -> u32 { 3 }
#[test] fn low() { assert_eq!(grade(10), 0); grade(20); }
#[test] fn high() { assert_eq!(grade(90), 1); }
#[test] fn lax() { grade(40); }
";

fn explain(project: &Project, name: &str) -> Value {
    serde_json::from_str(&project.mutate(&["explain", name, "--json"]).exits(0).stdout).unwrap()
}

#[test]
fn a_kill_shows_every_failing_test_with_a_command_that_repeats_it() {
    let mutants = [
        mutant("flipped", "grade", "score >= 50", "score < 50"),
        mutant("panics", "grade", "1000", "1000 / (score / 50)"),
    ];
    let project = Project::package(&[("src/lib.rs", CODE)], &mutants);
    let failures = explain(&project, "flipped")["failures"].clone();
    assert_eq!(
        [&failures[0]["name"], &failures[1]["name"], &failures[2]],
        [&json!("high"), &json!("low"), &Value::Null]
    );
    let repeat = shlex::split(failures[1]["repeat"].as_str().unwrap()).unwrap();
    Ran::from(project.command().args(&repeat[1..])).exits(1).says("low ... FAILED").never_says("high ...");
    let ran = project.mutate(&["explain", "panics"]).exits(0);
    ran.says("lax crashed (panic)").says("low crashed (panic)").says("divide by zero");
}

#[test]
fn a_survivor_shows_what_reached_it_and_what_is_missing() {
    let mutants = [
        mutant("uncalled", "idle", "3", "4"),
        mutant("unentered", "grade", "7", "8"),
        mutant("boundary", "grade", "score >= 50", "score > 50"),
        mutant("unchecked", "grade", "50", "30"),
    ];
    let project = Project::package(&[("src/lib.rs", CODE)], &mutants);
    let [uncalled, unentered, boundary, unchecked] =
        ["uncalled", "unentered", "boundary", "unchecked"].map(|name| explain(&project, name));
    assert_eq!([&uncalled["reached"]["times"], &uncalled["enclosing"]], [&json!(0), &Value::Null]);
    assert_eq!([&unentered["enclosing"]["line"], &unentered["enclosing"]["times"]], [2, 4]);
    assert_eq!(boundary["reached"]["tests"][0], json!({"name": "low", "times": 2}));
    assert_eq!(boundary["condition_differed"]["times"], 0);
    assert_eq!(unchecked["condition_differed"]["tests"], json!([{"name": "lax", "times": 1}]));
    let parts = [uncalled, unentered, boundary, unchecked].map(|it| it["strengthen"]["part"].clone());
    assert_eq!(parts, ["workload", "workload", "workload", "checks"]);
    project
        .mutate(&["explain", "unchecked"])
        .exits(0)
        .says("differed 1 time, in 1 test")
        .says("Strengthen the checks.");
}

#[test]
fn advice_follows_from_whether_values_errors_and_updates_ever_differ() {
    let code = "pub fn serve(seen: &mut Vec<u32>, versions: &[u32], reply: impl Fn() -> Option<()>) -> Option<u32> {
            let mut highest = 0;
            for &version in versions {
                highest = version.max(highest);
                seen.push(version);
                seen.retain(|old| *old < 100);
                let _ = reply();
                record(version);
                match version { 7 => highest = 0, _ => {} }
            }
            Some(highest)
        }
        fn record(version: u32) { std::hint::black_box(version); }
        #[test] fn all() { assert_eq!(serve(&mut Vec::new(), &[1, 2], || Some(())), Some(2)); }";
    let edits = [
        ("last", "version.max(highest)", "version"),
        ("stops", "let _ = reply();", "reply()?;"),
        ("keeps", "seen.retain($_);", ""),
        ("forgets", "seen.push(version);", ""),
        ("silent", "record(version);", ""),
        ("unlucky", "7 => highest = 0,", ""),
    ];
    let project =
        Project::package(&[("src/lib.rs", code)], &edits.map(|(name, old, new)| mutant(name, "serve", old, new)));
    let said = |name| project.mutate(&["explain", name]).exits(0);
    said("last")
        .says("`version.max(highest)` and `version` always have the same value")
        .says("Strengthen the workload");
    said("stops").says("`reply()` never fails").says("Add a scenario in which `reply()` fails");
    said("keeps").says("never changes `seen`").says("Strengthen the workload");
    said("forgets").says("For example: `[]`, and `[1]`").says("Strengthen the checks");
    said("unlucky").says("Add a scenario in which the branch `7` is taken");
    said("silent").says("What to strengthen is not known");
}

#[test]
fn a_survivor_that_is_only_rare_gets_a_budget_and_one_that_stands_out_a_check() {
    let project = Project::scripted("budget = 10", WORKER);
    project.edit("worker.sh", r#"\"digest\""#, r#"\"counts\":{\"expired\":${expired:-0}},\"digest\""#);
    project.plant("rare", &format!("[ $((seed % 50)) = 0 ] && {VIOLATE}"));
    project.plant("expires", "expired=$((seed % 2)); digest=$seed-$expired").plant("shifts", "digest=other");
    let rare = explain(&project, "rare");
    assert_eq!([&rare["verdict"], &rare["strengthen"]["part"]], ["survived", "budget"]);
    assert_eq!(rare["falls"], json!({"seed": 50, "property": "safe", "kills": 3, "budget": 228}));
    let ran = project.mutate(&["explain", "expires"]).exits(0).says("Strengthen the checks");
    ran.says("`expired`: in 100 of 200 runs, and in none of the baseline's").says("went on to 1,000 seeds");
    assert_eq!(explain(&project, "shifts")["strengthen"]["part"], "unknown");
}

#[test]
fn an_operand_that_is_added_or_dropped_at_either_end_of_a_condition_is_compared() {
    let code = "pub fn fits(n: u32) -> u32 { if n > 1 && n < 9 { 1 } else { 0 } }
        #[test] fn all() { (0..10).for_each(|n| _ = fits(n)); }";
    let cases = [("n > 1", 1), ("n < 9", 2), ("n > 1 && n < 9 && n != 4", 1), ("4 < n && n > 1 && n < 9", 3)];
    let mutants = cases.map(|(new, times)| mutant(&format!("m{times}_{}", new.len()), "fits", "n > 1 && n < 9", new));
    let project = Project::package(&[("src/lib.rs", code)], &mutants);
    for (new, times) in cases {
        assert_eq!(
            explain(&project, &format!("m{times}_{}", new.len()))["condition_differed"]["times"],
            times,
            "{new}"
        );
    }
}

#[test]
fn a_survivor_that_expects_an_unknown_property_is_told_so() {
    let project = Project::scripted("budget = 1", WORKER);
    project.plant("idle", ":");
    project.edit("mutants.toml", "[[mutant]]", "[[mutant]]\nexpect = 'live'");
    project.mutate(&["explain", "idle"]).exits(0).says("It expects `live`, which is not among");
    project.edit("mutants.toml", "'live'", "'safe'");
    assert_eq!(explain(&project, "idle")["missing_property"], Value::Null);
}

#[test]
fn a_harness_with_traces_shows_where_a_survivor_departs() {
    let project = Project::scripted("budget = 5", WORKER);
    project.edit("worker.sh", r#""protocol":1"#, r#""protocol":1,"traces":true"#);
    project.edit("worker.sh", "seed=${seed%?};", "seed=${seed%%[,\\}]*}; step=commits;");
    let event = r#"echo "{\"seed\":$seed,\"event\":\"$event\"}""#;
    project.write(
        "check.sh",
        format!("digest=$step; case $request in *trace*) for event in starts $step ends; do {event}; done; esac"),
    );
    project.plant("early", "[ $seed -ge 3 ] && step=skips").plant("wrong", VIOLATE);
    let early = explain(&project, "early");
    assert_eq!(early["changed_runs"], 3);
    let departure = json!({"seed": 3, "event": 2, "before": ["starts"], "baseline": "commits", "mutant": "skips"});
    assert_eq!([&early["departure"], &early["strengthen"]["part"]], [&departure, &json!("checks")]);
    project.plant("hidden", "hidden=1").edit("check.sh", "digest=$step;", "digest=$step$hidden;");
    project.mutate(&["explain", "hidden"]).exits(0).says("the digests differ, and the traces do not");
    project.mutate(&["explain", "wrong"]).exits(0).says("safe failed").says("it broke").says("replay wrong --seed 1");
}

#[test]
fn a_violation_that_is_announced_and_then_answered_is_shown_once() {
    let project = Project::scripted("budget = 1", WORKER);
    let early = r#"echo "{\"seed\":$seed,\"violation\":{\"property\":\"safe\",\"detail\":\"it broke\"}}""#;
    project.plant("wrong", &format!("{early}; {VIOLATE}"));
    assert_eq!(explain(&project, "wrong")["failures"].as_array().unwrap().len(), 1);
}
