use crate::fixture::*;
use crate::support::Project;

/// One mutant of each verdict, in two areas, and one property that nothing falsifies.
pub fn catalogue() -> Project {
    let project = project(&[
        stale_vote() + "tags = ['election']\nexpect = 'durability'\n",
        early_commit() + "tags = ['log', 'deep']\nexpect = 'durability'\n",
        planting("wild", "crash_bug") + "tags = ['election']\n",
        harmless(),
        planting("masked", "masked_bug") + "accept = 'A second guard masks it.'\n",
        crate::support::mutant("moved", "vote", "gone()", "true"),
    ]);
    project.edit("mutants.toml", "\n\n[harness]", "\nskip_seeds = [2]\n\n[harness]\nproperties = ['progress']");
    project
}

#[test]
fn matrix_md_opens_with_what_needs_attention_and_then_has_every_detail() {
    let project = catalogue();
    project.mutate(&["run", "--kills", "3"]).exits(1);
    insta::assert_snapshot!(project.read("reports/matrix.md"));
    assert!(project.read("reports/matrix.svg").contains("99% odds at 15"));
}

#[test]
fn the_opening_of_matrix_md_changes_only_with_a_verdict() {
    let project = catalogue();
    let opening = |flags: &[&str]| {
        project.mutate(&[&["run"], flags].concat()).exits(1);
        project.read("reports/matrix.md").split_once("## Mutants").unwrap().0.to_owned()
    };
    let before = opening(&["--budget", "4"]);
    assert_eq!(opening(&["--first-seed", "100", "--full"]), before);
    switch_oracle_off(&project);
    assert_ne!(opening(&["--budget", "4"]), before);
}

#[test]
fn check_fails_on_any_difference_and_check_verdicts_only_on_names_edits_and_verdicts() {
    let project = project(&[stale_vote(), early_commit()]);
    project.mutate(&["run", "--check=verdicts"]).exits(1).says("matrix.json is missing");
    assert!(!project.path("reports").exists());
    project.mutate(&["run"]).exits(0);
    let committed = project.read("reports/matrix.json");
    project.write("reports/matrix.md", project.read("reports/matrix.md").replace('\n', "\r\n"));
    project.mutate(&["run", "--check"]).exits(0);

    project.append("reports/matrix.md", "A note.\n");
    project.mutate(&["run", "--check"]).exits(1).says("matrix.md differs");
    project.edit("harness.sh", "seed % 4", "seed % 3");
    project.mutate(&["run", "--check"]).exits(1).says("`stale_vote` has the same verdict, with other details");
    project.mutate(&["run", "--check=verdicts"]).exits(0);

    project.edit("harness.sh", "violate one-leader", "exit 9");
    project.edit("mutants.toml", "commit_bug()", "commit_bug() + 1");
    let ran = project.mutate(&["run", "--check=verdicts"]).exits(1);
    ran.says("`stale_vote` was killed, now crashed").says("`early_commit` has other edits");
    assert_eq!(project.read("reports/matrix.json"), committed);
}

#[test]
fn every_report_names_the_functions_without_a_mutant() {
    let project = project(&[stale_vote(), early_commit()]);
    project.append("src/lib.rs", "impl Log<u8> { fn sync() {} }\nconst N: u8 = 1;\n#[test]\nfn checks() {}\n");
    let headline = "1 of 3 functions in the sources has no mutant";
    project.mutate(&["run", "stale_vote", "--out", "../out"]).exits(0).says(&format!("{headline}: Log<u8>::sync."));
    assert!(project.read("../out/matrix.md").contains("| `src/lib.rs` | Log&lt;u8&gt;::sync |"));
    for source in [&[][..], &["--results", "../out"]] {
        let ran = project.mutate(&[&["report", "--format", "html"], source].concat()).exits(0);
        ran.says(headline).says("<code>Log&#60;u8&#62;::sync</code>");
    }
}

#[test]
fn a_suite_without_seeds_gets_reports_about_tests() {
    let config = "sources = ['a.sh']\n[harness]\nrun = 'sh a.sh'\nviolation = 'FAIL (?<property>.+)'\n\
                  [[mutant]]\nname = 'wrong'\nwhy = 'A test.'\npatch = 'a.diff'\n";
    let diff = "--- a/a.sh\n+++ b/a.sh\n@@ -1 +1 @@\n-true\n+echo FAIL adds; false\n";
    let project = crate::support::Project::new(&[("a.sh", "true\n"), ("a.diff", diff), ("mutants.toml", config)]);
    project.mutate(&["run"]).exits(0).never_says("on seed");
    let markdown = project.read("reports/matrix.md");
    assert!(markdown.contains("| `wrong` | killed | 1 | `adds` |") && !markdown.contains("seed"), "{markdown}");
    project.mutate(&["report", "--format", "html"]).exits(0).says("tests that fail").never_says("seed");
}
