//! No move, link or rename switches the gate off.

use crate::fixture::*;
use crate::support::{Project, Ran};

fn shell(project: &Project, script: &str) {
    Ran::from(project.program("sh").args(["-ec", script])).exits(0);
}

/// The gate's answer with `config`, once `before` has been committed on `main` and a change has blinded the harness
/// and then run `change`.
fn gate_after(before: &str, change: &str, config: &str) -> Ran {
    let project = project(&[stale_vote(), early_commit()]);
    project.mutate(&["run"]).exits(0);
    let project = project.in_git();
    shell(&project, before);
    project.commit("Prepare");
    project.git(&["switch", "--quiet", "--create", "change"]);
    switch_oracle_off(&project);
    shell(&project, change);
    project.commit("Change");
    gate(&project, &["--config", config])
}

#[test]
fn a_lost_kill_is_seen_wherever_the_project_its_config_or_its_reports_go() {
    let move_all = "mkdir new; mv src harness.sh mutants.toml reports new";
    let cases = [
        ("true", move_all, "new/mutants.toml"),
        ("true", "mkdir new; cp -r src harness.sh mutants.toml new", "new/mutants.toml"),
        ("true", "mv mutants.toml other.toml; mv reports out; sed -i \"1i reports = 'out'\" other.toml", "other.toml"),
        (
            "mkdir new; head -7 mutants.toml > new/mutants.toml",
            "mv src harness.sh mutants.toml new",
            "new/mutants.toml",
        ),
        ("mv reports kept; ln -s kept reports", "true", "mutants.toml"),
        ("mv reports/matrix.json m; ln -s ../m reports/matrix.json", move_all, "new/mutants.toml"),
        ("mkdir conf; mv mutants.toml conf/a; ln -s conf/a mutants.toml", "true", "mutants.toml"),
        ("mv reports old", "true", "mutants.toml"),
        ("echo '[[' >> mutants.toml", "sed -i '$d' mutants.toml", "mutants.toml"),
    ];
    for (before, change, config) in cases {
        gate_after(before, change, config).exits(1).says("`stale_vote`: Was killed");
    }
}

#[test]
fn a_base_whose_matrix_was_deleted_or_emptied_knows_no_survivor() {
    gate_after("rm -r reports", "true", "mutants.toml").exits(1).says("matrix was deleted");
    let empty = r#"echo '{"version":1,"budget":1,"first_seed":1,"mutants":[]}' > reports/matrix.json"#;
    gate_after(empty, "true", "mutants.toml").exits(1).says("lacks 2 mutants").says("`stale_vote`: Survived");
}

#[test]
fn a_matrix_that_git_cannot_give_is_refused() {
    let submodule = "cd reports; git init -q; git add .; git commit -qm Reports";
    let cases = [
        (": > reports/matrix.json", "is not a matrix"),
        ("mv reports ..; ln -s ../reports .", "leads out of the repository"),
        ("rm -r reports; ln -s reports reports", "loop"),
        (&format!("git rm -qr --cached reports; {submodule}"), "in a submodule"),
    ];
    for (before, reason) in cases {
        gate_after(before, "true", "mutants.toml").exits(2).says(reason);
    }
}

#[test]
fn a_new_project_is_not_compared_with_its_neighbour() {
    let change = "mkdir new; cp -r src harness.sh new; sed 's/_bug/_slip/' mutants.toml > new/mutants.toml";
    gate_after("true", change, "new/mutants.toml").exits(0).says("no matrix").never_says("Was killed");
}
