//! Several harnesses, through which a mutant goes in order.

use crate::fixture::*;
use crate::support::Project;

/// A quick suite that objects to `early_commit`, before the seeded harness.
fn layered() -> Project {
    let project = project(&[stale_vote(), early_commit(), harmless() + "accept = 'Masked.'\n"]);
    project.write("unit.sh", "if grep -q commit_bug src/lib.rs; then echo FAIL commits; exit 1; fi\n");
    let unit = "[[harness]]\nname = 'unit'\nrun = 'sh unit.sh'\nviolation = 'FAIL (?<property>.+)'\n";
    project.edit("mutants.toml", "[harness]", &format!("{unit}\n[[harness]]\nname = 'simulator'\nbudget = 20"));
    project
}

fn verdicts(project: &Project, name: &str) -> String {
    let row = project.row(name);
    let layers = row["harnesses"].as_object().unwrap().iter().map(|(name, it)| format!("{name} {}", it["verdict"]));
    layers.collect::<Vec<_>>().join(", ").replace('"', "")
}

#[test]
fn a_mutant_that_one_harness_kills_costs_the_later_ones_nothing() {
    let project = layered();
    project.mutate(&["run"]).exits(0).says("unit: survived, simulator: killed");
    assert!(seeds_run(&project, "commit_bug").is_empty());
    assert_eq!(seeds_run(&project, "idle_bug").len(), 20);
    assert_eq!(verdicts(&project, "early_commit"), "unit killed");
    assert_eq!(verdicts(&project, "stale_vote"), "simulator killed, unit survived");
    let page = project.read("reports/matrix.md");
    assert!(page.contains("| `stale_vote` | killed | survived | killed, 1 in 4.0 | `one-leader` |"), "{page}");
    project.mutate(&["replay", "stale_vote"]).exits(1).says("one-leader violated on seed 4");

    project.mutate(&["run", "--every-harness"]).exits(0);
    assert_eq!(verdicts(&project, "early_commit"), "simulator killed, unit killed");
    project.mutate(&["run", "--check"]).exits(0);
    project.mutate(&["explain", "early_commit"]).exits(0).says("simulator: killed").says("The cheapest harness");

    project.write(project.outside("seeds.log"), "");
    project.mutate(&["run", "early_commit", "--fresh"]).exits(0);
    project.mutate(&["run", "--harness", "unit"]).exits(1).never_says("Reports:");
    assert!(seeds_run(&project, "baseline").is_empty());
    project.mutate(&["run", "--harness", "unti"]).exits(2).says("no harness is named `unti`");
}

#[test]
fn the_gate_fails_only_when_no_harness_catches_a_mutant_any_more() {
    let project = branched_after(layered(), &["run"]);
    gate(&project, &["--strict", "--harness", "unit"]).exits(0);
    project.write("unit.sh", "cat src/lib.rs\n");
    gate(&project, &["--strict"]).exits(0).says("Was caught in unit, and is now in simulator.");
    switch_oracle_off(&project);
    gate(&project, &[]).exits(1).says("`mutate replay stale_vote --harness simulator --seed 4`");
}

#[test]
fn shards_of_several_harnesses_merge_into_the_whole() {
    let project = layered();
    project.mutate(&["run"]).exits(0);
    let whole = project.read("reports/matrix.json");
    for shard in ["0", "1", "2"] {
        project.mutate(&["run", "--shard", &format!("{shard}/3"), "--out", &format!("../{shard}")]).exits(0);
    }
    project.mutate(&["merge", "--rewrite", "../1", "../0", "../2"]).exits(0);
    assert_eq!(project.read("reports/matrix.json"), whole);
}

#[test]
fn each_harness_needs_its_own_name_and_a_budget_can_be_for_one() {
    let project = layered();
    project.edit("harness.sh", "seed % 4", "seed % 6");
    project.mutate(&["run", "--set-budgets"]).exits(0);
    assert!(project.read("mutants.toml").contains("budget = { simulator = 3"), "{}", project.read("mutants.toml"));
    project.mutate(&["run", "--check"]).exits(0);
    project.edit("mutants.toml", "name = 'simulator'", "name = 'cluster'");
    project.mutate(&["list"]).exits(2).says("no harness has this name");
    project.edit("mutants.toml", "name = 'cluster'", "name = 'unit'");
    project.mutate(&["list"]).exits(2).says("another harness has this name");
    project.edit("mutants.toml", "name = 'unit'\n", "");
    project.mutate(&["list"]).exits(2).says("missing key `name`");
}
