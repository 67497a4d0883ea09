//! Each fault harms what it should, and nothing else.

use std::process::ExitCode;

use serde_json::Value;

use crate::support::{Cluster, SEEDS, breach};

#[test]
fn a_sound_store_outlives_each_fault() {
    require_trials!();
    for fault in ["kill", "stop", "pause", "slow", "power", "disk"] {
        Cluster::new("none", &[&format!("faults = ['{fault}']")]).passes_with(&format!("fault.{fault}"));
    }
}

#[test]
fn a_store_that_does_not_sync_loses_writes_only_to_a_power_cut() {
    require_trials!();
    Cluster::new("unsynced", &["faults = ['kill']"]).passes_with("fault.kill");
    let cluster = Cluster::new("unsynced", &["faults = ['power']", "interval = '2ms'"]);
    let (code, said) = cluster.run("replay --seed 1 --tries 20 --html run.html --history run.jsonl");
    assert!(code == 1 && said.contains("cut the power of n0") && said.contains("no-lost-ack: "), "{said}");
    assert!(cluster.read("run.html").contains("listening"));
    assert_eq!(harness::history::check_files(&[cluster.path("run.jsonl")]), ExitCode::FAILURE);
}

#[test]
fn a_failure_is_shrunk_to_the_power_cut_that_it_needs_and_its_trace_is_kept() {
    require_trials!();
    let cluster = Cluster::new("unsynced", &["faults = ['power', 'pause']", "interval = '2ms'"]);
    let strikes = |report: &Value| report["faults"].as_array().unwrap().len();
    let seed = &cluster.find(|report| breach(report, "no-lost-ack").is_some() && strikes(report) > 2)["seed"];
    let (code, said) = cluster.run(&format!("replay --seed {seed} --shrink --tries 6"));
    assert!(code == 1 && said.contains("cut the power of n0") && !said.contains("pause n0"), "{said}");
    let page = said.lines().find_map(|line| line.strip_prefix("its trace is ")).unwrap();
    assert!(cluster.read(page).contains("no-lost-ack"));
    let (code, said) = cluster.run(&format!("replay --seed {seed} --faults 999"));
    assert!(code == 2 && said.contains("names 999"), "{said}");
}

#[test]
fn a_store_that_saves_as_it_exits_outlives_a_stop_even_behind_a_script() {
    require_trials!();
    let start = "start = \"sh -c 'python3 store.py serve {n} {hosts} {dir} saves-at-exit; true'\"";
    Cluster::new("none", &[start, "faults = ['stop']"]).passes_with("fault.stop");
    Cluster::new("none", &[start, "faults = ['kill']"]).breaks("no-lost-ack");
}

#[test]
fn a_store_that_ignores_a_failed_sync_loses_writes() {
    require_trials!();
    Cluster::new("ignores-errors", &["faults = ['disk']", "interval = '2ms'"]).breaks("no-lost-ack");
}

#[test]
fn each_kind_of_sync_covers_what_linux_promises_and_no_more() {
    require_trials!();
    let least = "found neither=.. second-direct=.x second-dsync=.x second-flag=.x second-msync=.x second-sync=.x \
                 whole-after-dsync=xx whole-mapped=xx whole-written=xx";
    for sync_all in ["sync", "syncfs"] {
        let cluster = Cluster::new(sync_all, &["faults = ['power']", "timeout = '2s'"]);
        let mut said = String::new();
        let has_lost_all_else = (1..=SEEDS).any(|seed| {
            said = cluster.run(&format!("replay --seed {seed} --trace")).1;
            assert!(!said.contains("AssertionError"), "{said}");
            said.contains(least)
        });
        assert!(has_lost_all_else, "{said}");
    }
}

#[test]
fn a_partition_drops_refuses_or_holds_packets_and_a_slow_link_reorders_them() {
    require_trials!();
    let start = "start = \"sh -c 'python3 pings.py {n} {hosts} & exec python3 store.py serve {n} {hosts} {dir} none'\"";
    for (fault, sign) in [
        ("partition", "a gap"),
        ("partition", "a late one"),
        ("partition", "ConnectionRefusedError"),
        ("slow", "an old one"),
    ] {
        let cluster = Cluster::new("none", &["nodes = 2", start, &format!("faults = ['{fault}']")]);
        cluster.write("pings.py", include_str!("pings.py"));
        let is_seen = |seed| {
            let (code, said) = cluster.run(&format!("replay --seed {seed} --trace"));
            code == 0 && said.contains(sign)
        };
        assert!((1..=SEEDS).any(is_seen), "{fault}");
    }
}

#[test]
fn a_fault_strikes_at_a_moment_that_a_node_prints() {
    require_trials!();
    let cluster = Cluster::new("compacts", &["faults = ['kill']", "moments.compaction = 'is compacting'"]);
    cluster.find(|report| {
        report["story"].to_string().contains("as n0 reaches `compaction`, kill n0")
            && breach(report, "no-lost-ack").is_some()
    });
}

#[test]
fn a_store_that_needs_its_first_node_does_not_tolerate_its_loss() {
    require_trials!();
    let keys = ["nodes = 2", "faults = ['pause']", "tolerates = ['pause']", "patience = '2s'", "timeout = '200ms'"];
    Cluster::new("none", &keys).find(|report| {
        breach(report, "progress").is_some_and(|detail| detail.starts_with("n1 took no write within 2s"))
    });
}
