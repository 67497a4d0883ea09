//! The simulator's commands, as a user runs them on kvraft. A lying fsync stands in for a bug.

use assert_cmd::{Command, cargo_bin};
use serde_json::Value;
use tempfile::TempDir;

struct Output {
    code: i32,
    out: String,
    err: String,
}

impl Output {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }
}

fn sim_in(folder: &TempDir, args: &str, input: &str) -> Output {
    let mut command = Command::new(cargo_bin!("kvraft-sim"));
    let output = command.current_dir(folder).args(args.split(' ')).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

fn sim(args: &str) -> Output {
    sim_in(&TempDir::new().unwrap(), args, "")
}

/// Replays a classic plan with these faults in place of its own.
fn replay_faults(faults: Value) -> Output {
    let folder = TempDir::new().unwrap();
    sim_in(&folder, "replay --seed 1 --preset classic --save plan.json", "");
    let file = folder.path().join("plan.json");
    let mut plan: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    plan["faults"] = faults;
    std::fs::write(&file, plan.to_string()).unwrap();
    sim_in(&folder, "replay --plan plan.json", "")
}

/// The first seed on which a lying disk breaks a property.
fn failing_seed() -> u64 {
    let campaign = sim("campaign --seeds 30 --lying-fsync --json");
    assert_eq!(campaign.code, 1);
    let failures = campaign.json()["failures"].clone();
    failures.as_array().unwrap().iter().find(|failure| failure["outcome"] == "violation").unwrap()["seed"]
        .as_u64()
        .unwrap()
}

#[test]
fn a_campaign_passes_and_reaches_every_fault_and_moment() {
    let campaign = sim("campaign --seeds 100 --json");
    let summary = campaign.json();
    assert_eq!(campaign.code, 0, "{}", summary["failures"]);
    assert_eq!([&summary["runs"], &summary["idle"]], [100, 0]);
    assert_eq!(summary["unreached"], serde_json::json!([]));
}

#[test]
fn a_campaign_names_what_it_never_reached_and_does_not_depend_on_its_threads() {
    let campaign = sim("campaign --seeds 6 --preset classic --jobs 1");
    assert!(campaign.out.lines().any(|line| line.starts_with("never reached:") && line.contains("fault.pause")));
    assert_eq!(campaign.out, sim("campaign --seeds 6 --preset classic --jobs 2").out);
}

#[test]
fn a_seed_has_one_digest_in_any_process_in_any_order_and_with_tracing() {
    let results = |input| {
        let out = sim_in(&TempDir::new().unwrap(), "worker", input).out;
        out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Vec<_>>()
    };
    let (forward, backward) = (results("{\"seed\":1}\n{\"seed\":2}\n"), results("{\"seed\":2}\r\n\r\n{\"seed\":1}"));
    assert_eq!(forward[0]["protocol"], 1);
    assert_eq!([&forward[1], &forward[2]], [&backward[2], &backward[1]]);
    assert_ne!(forward[1]["digest"], forward[2]["digest"]);
    assert_eq!(sim("replay --seed 2 --json --html run.html").json(), forward[2]);
}

#[test]
fn a_worker_lists_the_events_of_a_run_when_asked() {
    let out = sim_in(&TempDir::new().unwrap(), "worker", "{\"seed\":2,\"trace\":true}\n").out;
    let lines: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let [hello, events @ .., result] = &lines[..] else { panic!("{out}") };
    assert_eq!(hello["traces"], true);
    assert!(events.iter().any(|line| line["event"].as_str().unwrap().contains("n0 starts => follower t0")));

    let mut result = result.clone();
    let counts = result["counts"].as_object_mut().unwrap();
    for kind in ["message: append", "request: open session", "answer: opened", "step: timer"] {
        assert!(counts[kind].as_u64() > Some(0), "{kind}");
    }
    counts.retain(|name, _| !name.contains(": "));
    assert_eq!(result, sim("replay --seed 2 --json").json());
}

#[test]
fn a_worker_tells_of_a_violation_before_the_result() {
    let request = format!("{{\"seed\":{}}}\n", failing_seed());
    let out = sim_in(&TempDir::new().unwrap(), "worker --lying-fsync", &request).out;
    let lines: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[2]["outcome"], "violation");
    assert!(lines[2]["violations"].as_array().unwrap().contains(&lines[1]["violation"]));
}

#[test]
fn a_shrunk_failure_is_smaller_fails_the_same_way_and_replays_from_its_file() {
    let (folder, seed) = (TempDir::new().unwrap(), failing_seed());
    let whole = sim(&format!("replay --seed {seed} --lying-fsync --json")).json();
    let shrunk = sim_in(&folder, &format!("replay --seed {seed} --lying-fsync --shrink --json"), "").json();
    assert_eq!(shrunk["property"], whole["violations"][0]["property"]);
    assert_eq!(shrunk["before"]["events"], whole["counts"]["events"]);
    for measure in ["events", "faults"] {
        assert!(shrunk["after"][measure].as_u64() < shrunk["before"][measure].as_u64(), "{shrunk}");
    }
    let again = sim_in(&folder, &format!("replay --plan minimal-{seed}.json --json"), "").json();
    assert_eq!(again["violations"][0]["property"], shrunk["property"]);
    assert_eq!(again["counts"]["events"], shrunk["after"]["events"]);
    let trace = sim_in(&folder, &format!("replay --plan minimal-{seed}.json --trace"), "");
    assert_eq!(trace.code, 1);
    assert!(trace.out.contains("n0 starts => follower t0") && trace.out.contains("\n  1. "), "{}", trace.out);
}

#[test]
fn a_saved_plan_opens_with_a_bom_and_crlf_and_a_broken_one_is_refused_with_its_cause() {
    let folder = TempDir::new().unwrap();
    let digest =
        sim_in(&folder, "replay --seed 1 --preset classic --save plan.json --json", "").json()["digest"].clone();
    let plan = std::fs::read_to_string(folder.path().join("plan.json")).unwrap();
    let replay = |text: String| {
        std::fs::write(folder.path().join("edited.json"), text).unwrap();
        sim_in(&folder, "replay --plan edited.json --json", "")
    };
    assert_eq!(replay(format!("\u{feff}{}", plan.replace('\n', "\r\n"))).json()["digest"], digest);
    for (from, to, cause) in [
        ("\"version\": 1", "\"version\": 2", "it is in format 2"),
        ("\"nodes\":5", "\"nodes\":0", "`nodes` is a size that the system does not support"),
        ("\"aim\":null", "\"aim\":\"lunch\"", "fault 1: the system has no moment `lunch`"),
        ("\"lag\"", "\"lagg\"", "line 7"),
    ] {
        let refused = replay(plan.replace(from, to));
        assert_eq!(refused.code, 2);
        assert!(refused.err.contains("edited.json") && refused.err.contains(cause), "{}", refused.err);
    }
}

#[test]
fn a_campaign_groups_its_failures_and_names_the_shortest_of_each() {
    let campaign = sim("campaign --seeds 30 --lying-fsync --json").json();
    let results: Vec<_> =
        (1..=30).map(|seed| sim(&format!("replay --seed {seed} --lying-fsync --json")).json()).collect();
    assert!(campaign["properties"].as_object().unwrap().len() > 1);
    for (property, runs) in campaign["properties"].as_object().unwrap() {
        let broken_at = |result: &Value| {
            let violation = result["violations"].as_array()?.iter().find(|found| found["property"] == **property)?;
            Some((violation["at"].as_u64(), result["seed"].as_u64()))
        };
        let (group, (_, soonest)) =
            (&campaign["groups"][property], results.iter().filter_map(broken_at).min().unwrap());
        assert_eq!((&group["runs"], group["shortest"]["seed"].as_u64()), (runs, soonest));
    }
}

#[test]
fn a_setting_is_pinned_before_those_that_depend_on_it_are_drawn() {
    let folder = TempDir::new().unwrap();
    for seed in 1..=8 {
        let pins = "--set nodes=7 --set hosts.max_drift_ppm=123 --set every=5 --set system.pre_vote=true";
        let replay = sim_in(&folder, &format!("replay --seed {seed} {pins} --set breakage=down --save p.json"), "");
        assert_eq!(replay.code, 0, "{}", replay.err);
        let plan: Value = serde_json::from_slice(&std::fs::read(folder.path().join("p.json")).unwrap()).unwrap();
        let (settings, system) = (&plan["settings"], &plan["system"]);
        assert_eq!([&settings["nodes"], &system["snapshots"]["every"]], [7, 5]);
        assert!(system["pre_vote"] == true && settings["ending"]["breakage"] == "down");
        assert!(system["lease"].is_null() || system["lease"]["max_drift_ppm"] == 123);
    }
}

#[test]
fn a_pin_or_a_property_that_cannot_be_is_refused_with_its_cause() {
    for (option, cause) in [
        ("--set nodes", "as in `nodes=3`"),
        ("--set node=3", "no such setting; there are aftermath, "),
        ("--set nodes=9", "a size that the system does not support"),
        ("--set keys=0", "`keys` must be at least 1"),
        ("--set pre_vote=maybe", "expected a boolean"),
        ("--set max_drift_ppm=1", "may mean hosts.max_drift_ppm or system.lease.max_drift_ppm"),
        ("--set lease=null --set lease.max_drift_ppm=1", "is switched off"),
        ("--ignore progres", "no property `progres`"),
        ("--without lunch", "possible values: stalls, "),
    ] {
        let refused = sim(&format!("campaign --seeds 2 {option}"));
        assert!(refused.code == 2 && refused.err.contains(cause), "{option}: {}", refused.err);
    }
}

#[test]
fn every_property_can_be_ignored_and_a_saved_plan_remembers_that() {
    let folder = TempDir::new().unwrap();
    let properties = |options: &str| {
        let hello = sim_in(&folder, &format!("worker {options}"), "").json();
        let names = hello["properties"].as_array().unwrap().iter().map(|known| known["name"].as_str().unwrap());
        names.collect::<Vec<_>>().join(",")
    };
    let ignore_all = format!("--ignore {}", properties("--lying-fsync"));
    assert_eq!(properties(&ignore_all), "");
    assert_eq!(sim(&format!("campaign --seeds 30 --lying-fsync --json {ignore_all}")).json()["violations"], 0);
    sim_in(&folder, &format!("replay --seed {} --lying-fsync --save p.json {ignore_all}", failing_seed()), "");
    assert_eq!(sim_in(&folder, "replay --plan p.json --json", "").json()["violations"], serde_json::json!([]));
}

#[test]
fn kvraft_gives_the_same_run_twice() {
    let checked = sim("check-determinism --seeds 5");
    assert_eq!((checked.code, checked.out.as_str()), (0, "seeds 1 to 5: each gives the same run twice\n"));
}

#[test]
fn bad_requests_and_seed_ranges_are_refused() {
    let refused = sim_in(&TempDir::new().unwrap(), "worker", "\n{\"seed\":-1}\n");
    assert!(refused.code == 2 && refused.err.contains("line 2 of the input"), "{}", refused.err);
    assert_eq!(sim("campaign --seeds 2 --first-seed 18446744073709551615").code, 2);
    assert_eq!(sim("campaign --seeds 0").code, 2);
}

#[test]
fn check_history_gives_a_verdict_a_file() {
    let folder = TempDir::new().unwrap();
    for (name, value) in [("good", "null"), ("bad", "1")] {
        let event = |kind, value| format!(r#"{{"process":0,"type":"{kind}","f":"read","key":"x","value":{value}}}"#);
        std::fs::write(folder.path().join(name), [event("invoke", "null"), event("ok", value)].join("\n")).unwrap();
    }
    let checked = sim_in(&folder, "check-history good bad", "");
    assert_eq!((checked.code, checked.out.as_str()), (1, "good\tlinearizable\nbad\tviolation\n"));
}

#[test]
fn a_checkup_ends_the_faults_that_were_meant_to_last_longer() {
    let fault = |at: u64, kind: Value, lasts: u64| serde_json::json!({ "start": { "at": at }, "aim": null, "lag": 0, "target": "all", "kind": kind, "lasts": lasts });
    for kind in ["stall-work", "stall-disk", "pause"] {
        let checkup = fault(1_500_000, serde_json::json!({ "checkup": null }), 0);
        let replay = replay_faults(vec![fault(1_000_000, kind.into(), 500_000_000), checkup].into());
        assert_eq!(replay.code, 0, "{kind}: {}{}", replay.out, replay.err);
    }
}

#[test]
fn a_fault_can_wait_for_its_own_target_and_be_mended_at_a_moment() {
    let faults = serde_json::json!([
        { "start": { "at": 0 }, "aim": "syncs", "own": true, "lag": 0, "target": { "node": 3 }, "kind": "crash", "lasts": 500_000_000 },
        { "start": "chained", "aim": "elections", "lag": 0, "target": { "node": 3 }, "kind": "mend", "lasts": 0 },
        { "start": "chained", "aim": "starts", "lag": 0, "target": "subject", "kind": { "appoint": "learner" }, "lasts": 0 },
    ]);
    let story = replay_faults(faults).out;
    for line in [
        "as n3 begins a sync, cut the power of n3",
        "is elected, end the faults of n3",
        "order that n3 is made a learner",
    ] {
        assert!(story.contains(line), "{story}");
    }
}

#[test]
fn the_plans_of_fixed_bugs_pass() {
    let files = std::fs::read_dir("../bugs").unwrap().map(|entry| entry.unwrap().path());
    let plans: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it == "json")).collect();
    assert!(!plans.is_empty());
    for plan in plans {
        Command::new(cargo_bin!("kvraft-sim")).args(["replay", "--plan"]).arg(plan).assert().success();
    }
}
