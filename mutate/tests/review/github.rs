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
        .says("\n::error file=project/mutants.toml,line=15,endLine=15,title=Mutant early_commit::");
    assert!(fs::read_to_string(summary).unwrap().starts_with("An earlier step.\n## Mutation gate: failed\n"));
    project.mutate(&["gate", "--base", "main"]).exits(1).never_says("::error");
}
