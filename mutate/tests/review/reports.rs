use crate::fixture::*;
use crate::support::Project;

/// One mutant of each verdict, in two areas, and one property that nothing falsifies.
pub fn catalogue() -> Project {
    let project = project(&[
        stale_vote() + "tags = ['election']\nexpect = 'durability'\n",
        early_commit() + "tags = ['log', 'deep']\nexpect = 'durability'\n",
        planting("wild", "crash_bug") + "tags = ['election']\n",
        harmless(),
        planting("masked", "masked_bug") + "accept = 'A second guard masks it.'\nharmless = true\n",
        planting("lagging", "lagging_bug") + "accept = 'No fault delays a follower.'\n",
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
fn reports_change_only_for_news_and_check_fails_on_nothing_else() {
    let project = project(&[stale_vote(), early_commit()]);
    project.mutate(&["run", "--check=verdicts"]).exits(1).says("matrix.json is missing");
    assert!(!project.path("reports").exists());
    project.mutate(&["run"]).exits(0);
    let (committed, page) = (project.read("reports/matrix.json"), project.read("reports/matrix.md"));
    project.write("reports/matrix.md", page.replace("| killed |", "| crashed |"));
    project.mutate(&["run", "--check"]).exits(1).says("matrix.md differs");
    project.write("reports/matrix.md", page.replace('\n', "\r\n"));

    project.edit("harness.sh", "seed % 4", "seed % 3");
    project.mutate(&["run", "--check"]).exits(0);
    project.mutate(&["run"]).exits(0);
    assert_eq!([project.read("reports/matrix.json"), project.read("reports/matrix.md")], [committed, page]);

    project.append("mutants.toml", "tags = ['log']\n");
    project.mutate(&["run", "--check=verdicts"]).exits(0);
    project
        .mutate(&["run", "--check"])
        .exits(1)
        .says("`early_commit` is declared otherwise")
        .never_says("`stale_vote`");
    project.mutate(&["run"]).exits(0);
    assert!(
        project.row("stale_vote")["seed"] == 4 && project.read("reports/matrix.md").contains("`mutate run --rewrite`")
    );
    project.mutate(&["run", "--rewrite"]).exits(0);
    assert!(project.row("stale_vote")["seed"] == 3 && project.read("reports/matrix.md").contains("from one run"));

    project.edit("harness.sh", "violate one-leader", "exit 9");
    project.edit("mutants.toml", "commit_bug()", "commit_bug() + 1");
    let ran = project.mutate(&["run", "--check=verdicts"]).exits(1);
    ran.says("`stale_vote` was killed, now crashed").says("`early_commit` has other edits");
    assert_eq!(project.row("stale_vote")["verdict"], "killed");
}

#[test]
fn the_summary_and_the_page_name_the_functions_without_a_mutant() {
    let project = project(&[stale_vote(), early_commit()]);
    project.append("src/lib.rs", "impl Log<u8> { fn sync() {} }\nconst N: u8 = 1;\n#[test]\nfn checks() {}\n");
    let headline = "1 of 3 functions in the sources has no mutant";
    project.mutate(&["run", "stale_vote", "--out", "../out"]).exits(0).says(&format!("{headline}: Log<u8>::sync."));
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
    let project = project.in_git();
    project.edit("mutants.toml", "sh a.sh", "cat a.sh");
    let ran = gate(&project, &[]).exits(1).says("Was killed by adds, and now survived");
    assert!(!ran.stdout.contains("seed") && !ran.stdout.contains("luck"), "{}", ran.stdout);
}
