//! Changes that deal fresh seeds, and the budgets that make a matrix repeat under them.

use crate::fixture::*;
use crate::support::Project;

/// `stale_vote` falls on seed 4 alone of its 12 at the base.
fn with_a_rare_kill() -> Project {
    let project = project(&[stale_vote(), early_commit()]);
    project.edit("harness.sh", "seed % 4)) = 0", "seed % 30)) = 4");
    branched_after(project, &["run"])
}

#[test]
fn the_gate_goes_past_the_budget_for_a_kill_that_luck_hides() {
    let project = with_a_rare_kill();
    project.edit("harness.sh", "= 4 ]", "= 27 ]");
    gate(&project, &["--strict"]).exits(0).says("Nothing changed.");
    assert!(seeds_run(&project, "vote_bug").contains(&27));

    project.mutate(&["run", "--out", "../out"]).exits(1);
    gate(&project, &["--results", "../out/matrix.json", "--strict"]).exits(0).says("Nothing changed.");
}

#[test]
fn once_one_loss_is_certain_a_doubtful_one_is_named_and_not_run_further() {
    let project = with_a_rare_kill();
    switch_oracle_off(&project);
    project.edit("harness.sh", "violate durability", "true");
    let ran =
        gate(&project, &["--budget", "30", "--comment", "../comment.md"]).exits(1).says("failed, with 1 undecided");
    let ran = ran.says("`early_commit`: Was killed by durability, and now survived 30 seeds");
    let ran = ran.says("### Undecided\n\n- Mutant `stale_vote`: Was killed by one-leader, in 1 of 12 runs");
    assert_eq!(seeds_run(&project, "vote_bug").last(), Some(&30));
    assert_eq!(project.read("../comment.md").trim_end(), ran.stdout.trim_end());
}

#[test]
fn a_seed_past_the_budget_that_the_unmutated_code_fails_judges_nothing() {
    let project = with_a_rare_kill();
    project.edit("harness.sh", "= 4 ]", "= 20 ]");
    project.edit("harness.sh", "exit 0", "[ $seed = 15 ] && violate durability; exit 0");
    gate(&project, &["--strict"]).exits(0).says("the unmutated code fails on seed 15");
}

#[test]
fn the_gate_says_whether_the_reports_need_updating() {
    let project = branched(&[stale_vote(), harmless()]);
    project.edit("harness.sh", "exit 0", "planted idle_bug && violate durability; exit 0");
    gate(&project, &[]).exits(0).says("The committed reports are up to date.");
    gate(&project, &["--with-survivors"]).exits(0).says("need updating (`harmless` was survived, now killed)");
    project.append("mutants.toml", &early_commit());
    gate(&project, &[]).exits(0).says("need updating (`early_commit` is not in them)");
    project.mutate(&["run"]).exits(0);
    gate(&project, &[]).exits(0).says("The committed reports are up to date.");
}

#[test]
fn the_gate_stops_a_mutant_that_is_known_to_crash_once_it_has_its_rate() {
    let project = branched(&[planting("wild", "crash_bug")]);
    for (flags, last_seed) in [(&[][..], 10), (&["--with-survivors"], 12)] {
        gate(&project, &[flags, &["--jobs", "1"]].concat()).exits(0).says("Nothing changed.");
        assert_eq!(seeds_run(&project, "crash_bug").last(), Some(&last_seed));
    }
}

#[test]
fn set_budgets_measures_the_rare_mutants_and_changes_nothing_else_in_the_config() {
    let project = project(&[stale_vote() + "budget = 13 # Mine.\n", early_commit()]);
    project.edit("harness.sh", "seed % 4", "seed % 6");
    let config = format!("\u{feff}# Ours.\n{}", project.read("mutants.toml")).replace('\n', "\r\n");
    project.write("mutants.toml", &config);
    project.mutate(&["run", "--set-budgets"]).exits(0).says("stale_vote: budget = 36").says("of 1 mutant.");
    assert_eq!(project.read("mutants.toml"), config.replace("13", "36"));
    assert_eq!([&project.row("stale_vote")["kills"], &project.row("stale_vote")["budget"]], [10, 36]);
    project.mutate(&["run", "--check"]).exits(0);
    project.mutate(&["run", "--set-budgets"]).exits(0).says("of 0 mutants.");
}
