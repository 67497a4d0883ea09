use std::fs;

use crate::fixture::*;
use crate::support::Project;

fn run_shard(project: &Project, shard: &str, out: &str, flags: &[&str]) {
    let ran = project.mutate(&[&["run", "--shard", shard, "--out", out], flags].concat());
    assert!(ran.code < 2, "{ran:?}");
}

#[test]
fn merged_shards_are_the_same_bytes_as_an_unsharded_run() {
    let project = project(&[stale_vote(), harmless(), planting("wild", "crash_bug"), early_commit()]);
    let reports = |folder: &str| ["json", "md", "svg"].map(|kind| project.read(format!("{folder}/matrix.{kind}")));
    project.mutate(&["run"]).exits(1);
    let whole = reports("reports");
    fs::remove_dir_all(project.path("reports")).unwrap();

    for index in 0..3 {
        run_shard(&project, &format!("{index}/3"), &format!("s{index}"), &[]);
    }
    assert!(!project.path("reports").exists());
    project.mutate(&["merge", "s2", "s0", "s1"]).exits(1).says("4 mutants: 2 killed, 1 crashed, 1 survived");
    assert_eq!(reports("reports"), whole);
    project.mutate(&["report", "--format", "junit"]).exits(0).says(r#"name="mutate" tests="4""#);

    project.mutate(&["merge", "s0", "s1", "s2", "--out", "merged"]).exits(1);
    assert_eq!(reports("merged"), whole);
    project.mutate(&["gate", "--base-results", "reports/matrix.json", "--results", "merged/matrix.json"]).exits(0);
}

#[test]
fn more_shards_than_mutants_still_merge() {
    let project = project(&[early_commit()]);
    run_shard(&project, "0/2", "../s0", &[]);
    run_shard(&project, "1/2", "../s1", &[]);
    project.mutate(&["merge", "../s0", "../s1"]).exits(0).says("1 mutant: 1 killed");
}

#[test]
fn merge_refuses_missing_repeated_and_mismatched_shards() {
    let project = project(&[stale_vote(), early_commit()]);
    let refusal = |shards: &[&str], reason: &str| {
        project.mutate(&[&["merge"], shards].concat()).exits(2).says(reason);
        assert!(!project.path("reports").exists());
    };
    run_shard(&project, "0/2", "../first", &[]);
    run_shard(&project, "1/2", "../second", &[]);
    refusal(&["../first"], "missing shard 1/2");
    refusal(&["../first", "../second", "../first"], "shard 0/2 is repeated");
    refusal(&["../first", "../nowhere"], "cannot read ../nowhere");
    run_shard(&project, "1/3", "../other", &[]);
    refusal(&["../first", "../other"], "it is shard 1/3");
    run_shard(&project, "1/2", "../other", &["--kills", "2"]);
    refusal(&["../first", "../other"], "--kills 2");
    run_shard(&project, "1/2", "../other", &["stale_vote"]);
    refusal(&["../first", "../other"], "they lack `early_commit`");
    project.append("src/lib.rs", "// A later commit.\n");
    run_shard(&project, "1/2", "../other", &[]);
    refusal(&["../first", "../other"], "made from other sources");
    refusal(&["../first", "../second"], "cannot be this project's reports");
}

#[test]
fn shards_count_from_zero() {
    project(&[stale_vote()]).mutate(&["run", "--shard", "2/2", "--out", "s"]).exits(2).says("the last one is 1/2");
}
