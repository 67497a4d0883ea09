use std::fs;

use crate::fixture::*;
use crate::support::Ran;

#[test]
fn under_github_actions_the_gate_annotates_the_mutated_line_and_writes_the_job_summary() {
    let name = "a,b: 100%";
    let project = project(&[planting(name, "vote_bug"), early_commit()]);
    project.mutate(&["run"]).exits(0);
    // The project is a folder of its repository, and annotations count from the top of that.
    project.git(&["init", "--quiet", "--initial-branch=main", ".."]);
    project.git(&["add", "."]);
    project.git(&["commit", "--quiet", "--message", "Start"]);
    switch_oracle_off(&project);
    project.edit("src/lib.rs", "verified", "checked");

    let summary = project.outside("summary.md");
    fs::write(&summary, "An earlier step.\n").unwrap();
    let mut command = project.command();
    command.args(["gate", "--base", "main"]).env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", &summary);
    Ran::from(&mut command)
        .exits(1)
        .says(
            "\n::error file=project/src/lib.rs,line=2,endLine=2,title=Mutant a%2Cb%3A 100%25::a,b: 100%25: Was killed",
        )
        .says("\n::error file=project/mutants.toml,line=16,endLine=16,title=Mutant early_commit::");
    assert!(fs::read_to_string(summary).unwrap().starts_with("An earlier step.\n## Mutation gate: failed\n"));
    project.mutate(&["gate", "--base", "main"]).exits(1).never_says("::error");
}

#[test]
fn the_comment_and_the_job_summary_fit_their_limits_and_keep_the_failures() {
    let project = project(&[stale_vote(), harmless()]);
    let row =
        |at| serde_json::json!({ "name": format!("{at} {}", "é<".repeat(400)), "edits": "0", "verdict": "killed" });
    let rows: Vec<_> = (0..1000).map(row).collect();
    let matrix = serde_json::json!({ "version": 1, "budget": 12, "first_seed": 1, "mutants": rows });
    project.write("../base.json", matrix.to_string());
    let arguments = ["gate", "--base-results", "../base.json"];
    let ran = project.mutate(&arguments).exits(1).says("`harmless`: New, and survived").says("there is no room");
    assert!((60_000..=65_536).contains(&ran.stdout.len()), "{}", ran.stdout.len());

    let summary = project.outside("summary.md");
    fs::write(&summary, "An earlier command.\n".repeat(1000)).unwrap();
    Ran::from(project.command().args(arguments).env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", &summary))
        .exits(1);
    assert!((1_000_000..=1 << 20).contains(&fs::metadata(summary).unwrap().len()));
}
