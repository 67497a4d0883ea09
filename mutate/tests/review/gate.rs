use crate::fixture::*;
use crate::support::Ran;

const ACCEPT: &str = "accept = 'A second guard masks it.'\n";

#[test]
fn gate_passes_an_unchanged_project_and_writes_nothing() {
    let project = branched(&[stale_vote(), early_commit()]);
    gate(&project, &["--strict"]).exits(0).says("Mutation gate: passed").says("Nothing changed.");
    assert_eq!(project.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn gate_tries_the_killing_seed_first_and_trusts_no_remembered_result() {
    let project = branched(&[stale_vote()]);
    gate(&project, &[]).exits(0);
    assert_eq!(seeds_run(&project, "vote_bug"), [4]);
    gate(&project, &["--budget", "2"]).exits(0).says("Nothing changed.");
}

#[test]
fn gate_fails_when_a_killed_mutant_survives_and_gives_the_odds_of_bad_luck() {
    let project = branched(&[stale_vote(), early_commit()]);
    switch_oracle_off(&project);
    // Neither committing the worse reports nor later work on `main` changes what the branch is compared with.
    project.mutate(&["run"]).exits(1);
    project.commit("Switch an oracle off");
    project.git(&["switch", "--quiet", "main"]);
    project.git(&["rm", "--quiet", "-r", "reports"]);
    project.commit("Move on");
    project.git(&["switch", "--quiet", "change"]);
    let ran = gate(&project, &[]).exits(1).says("`stale_vote`: Was killed by one-leader, and now survived");
    let ran = ran
        .says("bad luck are 0.")
        .says("The committed reports are up to date.")
        .says("`mutate replay stale_vote --seed 4`");
    let ran = ran.says("Why it survives: `mutate explain stale_vote`");
    assert!(!ran.stdout.contains("early_commit"), "{}", ran.stdout);
}

#[test]
fn gate_fails_when_a_crashed_mutant_survives() {
    let project = branched(&[planting("wild", "crash_bug")]);
    project.edit("harness.sh", "exit 9", "true");
    gate(&project, &[]).exits(1).says("`wild`: Was crashed (panic), and now survived");
}

#[test]
fn only_an_accept_that_the_change_adds_excuses_a_lost_kill() {
    let project = branched(&[stale_vote()]);
    switch_oracle_off(&project);
    project.append("mutants.toml", ACCEPT);
    gate(&project, &["--strict"]).exits(0).says("New accept: A second guard masks it.");

    // Here the base declares the accept, though its matrix does not show it.
    project.git(&["commit", "--quiet", "--message", "Accept", "mutants.toml"]);
    project.git(&["branch", "--force", "main"]);
    gate(&project, &[]).exits(1).says("already there at the base");
}

#[test]
fn a_new_survivor_fails_unless_it_has_an_accept() {
    let project = branched(&[stale_vote()]);
    project.append("mutants.toml", &(early_commit() + &harmless()));
    gate(&project, &[]).exits(1).says("`harmless`: New, and survived").says("`early_commit`: New, and killed");
    project.append("mutants.toml", ACCEPT);
    gate(&project, &["--strict"]).exits(0).says("New accept");
}

#[test]
fn a_survivor_with_other_edits_fails_unless_it_has_an_accept() {
    let project = branched(&[harmless()]);
    project.edit("mutants.toml", "idle_bug", "other_bug");
    gate(&project, &[]).exits(1).says("`harmless`: Survived");
    project.append("mutants.toml", ACCEPT);
    gate(&project, &[]).exits(0).says("Its edits changed.");
}

#[test]
fn a_known_survivor_is_listed_and_not_run_again_even_under_a_new_name() {
    let project = branched(&[harmless(), stale_vote()]);
    gate(&project, &["--strict"])
        .exits(0)
        .says("Known survivors, as at the base: `harmless`.")
        .says("`mutate explain harmless`");
    project.edit("mutants.toml", "harmless", "benign");
    gate(&project, &["--strict"]).exits(0).says("`benign`: Renamed from harmless.").never_says("Removed");
    assert!(seeds_run(&project, "idle_bug").is_empty());
}

#[test]
fn a_rename_does_not_hide_a_lost_kill() {
    let project = branched(&[stale_vote() + ACCEPT]);
    switch_oracle_off(&project);
    project.edit("mutants.toml", "stale_vote", "renamed");
    gate(&project, &[]).exits(1).says("Renamed from stale_vote. Was killed");
}

#[test]
fn an_invalid_mutant_fails_even_if_it_was_an_accepted_survivor() {
    let project = branched(&[early_commit(), harmless() + ACCEPT]);
    project.edit("src/lib.rs", "is_up_to_date", "is_current");
    gate(&project, &[]).exits(1).says("`harmless`: Now invalid (stale)");
}

#[test]
fn a_kill_that_becomes_a_crash_warns_and_fails_when_strict() {
    let project = branched(&[stale_vote()]);
    project.edit("harness.sh", "violate one-leader", "exit 9");
    gate(&project, &[]).exits(0).says("### Warnings").says("Was killed by one-leader, and is now crashed (panic).");
    gate(&project, &["--strict"]).exits(1);
}

#[test]
fn removed_and_edited_mutants_warn_with_the_change_and_fail_when_strict() {
    let project = branched(&[stale_vote(), early_commit()]);
    project.edit("mutants.toml", &stale_vote(), "");
    gate(&project, &[]).exits(0).says("`stale_vote`: Removed").says("- replace = \"vote_bug()\"");
    gate(&project, &["--strict"]).exits(1);

    project.git(&["restore", "mutants.toml"]);
    project.edit("mutants.toml", "commit_bug()", "commit_bug() + 1");
    gate(&project, &[]).exits(0).says("- replace = \"commit_bug()\"\n  + replace = \"commit_bug() + 1\"");
    gate(&project, &["--strict"]).exits(1);
}

#[test]
fn without_a_matrix_at_the_base_a_survivor_warns_and_fails_when_strict() {
    let project = project(&[stale_vote()]).in_git();
    gate(&project, &["--strict"]).exits(0).says("no matrix");
    project.append("mutants.toml", &harmless());
    gate(&project, &[]).exits(0).says("### Warnings").says("`harmless`: Survived");
    gate(&project, &["--strict"]).exits(1);
}

#[test]
fn moving_the_reports_does_not_switch_the_gate_off() {
    let project = branched(&[stale_vote()]);
    switch_oracle_off(&project);
    project.edit("mutants.toml", "budget", "reports = 'elsewhere'\nbudget");
    gate(&project, &[]).exits(1);
}

#[test]
fn a_catch_rate_is_mentioned_only_if_it_moved_by_more_than_chance() {
    let project = branched_after(project(&[stale_vote(), early_commit()]), &["run", "--full"]);
    project.edit("harness.sh", "seed % 4", "seed % 5");
    project.edit("harness.sh", "violate durability", "[ $seed = 7 ] && violate durability");
    let ran = gate(&project, &["--full"]).exits(0).says("### Warnings");
    let ran = ran.says("`early_commit`: Its catch rate fell, from 1.0 to 12.0").says("replay early_commit --seed 7");
    assert!(!ran.stdout.contains("stale_vote"), "{}", ran.stdout);
}

#[test]
fn gate_refuses_an_unknown_ref_a_shallow_clone_and_no_repository() {
    gate(&project(&[stale_vote()]), &[]).exits(2).says("--base-results");

    let project = branched(&[stale_vote()]);
    project.mutate(&["gate", "--base", "nowhere"]).exits(2).says("unknown ref `nowhere`");
    project.commit("Part from main");
    let (url, clone) = (format!("file://{}", project.root.display()), project.outside("clone"));
    project.git(&["clone", "--quiet", "--depth=1", "--no-single-branch", &url, clone.to_str().unwrap()]);
    let shallow = Ran::from(project.command().args(["gate", "--base", "origin/main"]).current_dir(clone));
    shallow.exits(2).says("no merge base").says("git fetch --unshallow");
    assert!(seeds_run(&project, "baseline").is_empty());
}

#[test]
fn gate_judges_saved_results_against_saved_results_without_running() {
    let project = project(&[stale_vote(), early_commit()]);
    project.mutate(&["run", "--out", "before"]).exits(0);
    project.edit("harness.sh", "violate durability", "true");
    project.mutate(&["run", "--out", "after"]).exits(1);
    project.write(project.outside("seeds.log"), "");
    let ran = project.mutate(&["gate", "--base-results", "before/matrix.json", "--results", "after/matrix.json"]);
    ran.exits(1).says("Was killed by durability");
    assert!(seeds_run(&project, "baseline").is_empty());
}

#[test]
fn gate_refuses_results_that_are_partial_or_from_other_sources_or_seeds() {
    let project = branched(&[stale_vote(), early_commit()]);
    let judge = |run: &[&str]| {
        project.mutate(&[&["run", "--out", "../out"], run].concat()).exits(0);
        gate(&project, &["--results", "../out/matrix.json"])
    };
    judge(&["stale_vote"]).exits(2).says("partial: they lack `early_commit`");
    judge(&["--shard", "0/2"]).exits(2).says("they are shard 0/2");
    project.mutate(&["gate", "--base-results", "../out/matrix.json"]).exits(2).says("partial");
    judge(&["--budget", "5"]).exits(2).says("--budget 5");
    judge(&[]).exits(0);
    switch_oracle_off(&project);
    gate(&project, &["--results", "../out/matrix.json"]).exits(2).says("made from other sources");
    gate(&project, &["--results", "reports/matrix.json"]).exits(2).says("no fingerprint.json");
}

#[test]
fn gate_reads_a_minimal_matrix_and_refuses_a_newer_or_damaged_one() {
    let project = project(&[stale_vote()]);
    let against = |text: &str| {
        project.write("../base.json", text);
        project.mutate(&["gate", "--base-results", "../base.json"])
    };
    let minimal = "\u{feff}{\"version\":1,\"budget\":5,\"first_seed\":1,\"later\":true,\r\n\
                   \"mutants\":[{\"name\":\"gone\",\"edits\":\"00\",\"verdict\":\"killed\"}]}";
    against(minimal).exits(0).says("`gone`: Removed");
    against(r#"{"version":2}"#).exits(2).says("format version 2");
    against("<<<<<<< HEAD").exits(2).says("base.json is not a matrix").says("line 1");
}

#[test]
fn suggest_warns_of_survivors_on_the_changed_lines_only() {
    let project = project(&[stale_vote()]);
    project.append("src/lib.rs", "fn old() {\n    untested();\n}\n");
    let project = branched_after(project, &["run"]);
    gate(&project, &["--suggest", "--strict"]).exits(0).says("No mutant could be suggested");
    project.append("src/lib.rs", "fn new() -> bool {\n    sync();\n    a < b\n}\n");
    project.edit("harness.sh", "exit 0", "planted 'sync()' || violate durability");
    gate(&project, &[]).exits(0).never_says("Suggested");
    let ran = gate(&project, &["--suggest"]).exits(0).says("### Warnings").says("at `src/lib.rs:13` survived");
    let ran = ran.says("`mutate add --suggestion new_off_by_one_").says("Suggested 2 mutants").says("caught 1");
    ran.never_says("untested").never_says("sync");
    let failed = gate(&project, &["--suggest", "--strict"]).exits(1).stdout;

    let name = failed.split('`').find(|word| word.starts_with("new_off_by_one_")).unwrap();
    project.mutate(&["suggest", "--dismiss", name, "--why", "They are never equal."]).exits(0);
    gate(&project, &["--suggest", "--strict"]).exits(0).says("Suggested 1 mutant").never_says(name);
}
