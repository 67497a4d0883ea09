use serde_json::Value;

use crate::support::Project;
use crate::{json, project};

fn column<'a>(answer: &'a Value, key: &str) -> Vec<&'a str> {
    answer["suggestions"].as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap()).collect()
}

#[test]
fn suggest_ranks_its_candidates_and_add_adopts_one() {
    let project = Project::quorum("");
    project.edit(
        "src/lib.rs",
        "leader.min(verified)",
        "if verified == 0 {\n        return 0;\n    }\n    leader.min(verified.max(1))",
    );
    let answer = json(&project, &["suggest", "--budget", "60"], 0);
    let ranked: Vec<_> = column(&answer, "rank").into_iter().zip(column(&answer, "replace")).collect();
    let expected = [("survivor", "verified.max(1)"), ("survivor", "1"), ("rare-kill", "")];
    assert_eq!(ranked[..3], expected, "{ranked:?}");
    assert!(
        ranked.contains(&("unreached", "target")) && ranked.contains(&("killed", "votes >= VOTERS / 2")),
        "{ranked:?}"
    );

    let rare = column(&answer, "name")[2];
    let text = project.mutate(&["suggest", "--budget", "60"]).exits(0).says(rare).says("Killed: 2");
    text.never_says("has_quorum");
    project.mutate(&["add", "--suggestion", rare]).exits(0).says("killed by commit-verified");
    project.mutate(&["show", rare]).exits(0).says("-        return 0;");
    project.mutate(&["suggest", "--no-run"]).exits(0).never_says(rare);
    project.mutate(&["add", "--suggestion", "nonesuch"]).exits(2).says("no suggestion is named");
}

const LOG: &str =
    "impl Log {\n    fn a(&self) {\n        self.sync();\n    }\n    fn b(&self) -> bool {\n        x < y\n    }\n}\n";

#[test]
fn names_outlast_reformatting_and_changes_to_other_code() {
    let project = project(&[("src/lib.rs", LOG)], "");
    let before = json(&project, &["suggest", "--no-run"], 0);
    project.write(
        "src/lib.rs",
        "fn new() { g(); }\nimpl Log { fn b(&self) -> bool { (x)<y } fn a(&self) { if z {} self.sync( ); } }",
    );
    let after = json(&project, &["suggest", "--no-run"], 0);
    assert_eq!(column(&before, "name").len(), 2);
    assert!(column(&before, "name").iter().all(|name| column(&after, "name").contains(name)), "{before:#}{after:#}");
}

#[test]
fn a_dismissed_suggestion_stays_away_until_its_own_code_changes() {
    let project = project(&[("src/lib.rs", LOG)], "");
    let before = json(&project, &["suggest", "--no-run"], 0);
    let [sync, bound] = column(&before, "name")[..] else { panic!("{before:#}") };
    let config = project.read("mutants.toml");
    project.mutate(&["suggest", "--dismiss", sync]).exits(2).says("--why");
    project.mutate(&["suggest", "--dismiss", sync, "--why", " "]).exits(2).says("is empty");
    project.mutate(&["suggest", "--dismiss", sync, "--dismiss", "a_b", "--why", "No."]).exits(2).says("named `a_b`");
    assert_eq!(project.read("mutants.toml"), config);

    let dismiss = ["suggest", "--dismiss", sync, "--why", "It is \"only\" a cache."];
    project.mutate(&dismiss).exits(0).says("Leaves out `self.sync()`");
    project.mutate(&dismiss).exits(2).says("already dismissed: It is \"only\" a cache.");
    project.edit("src/lib.rs", "self.sync();", "let n = 0;\n        self.sync( );");
    project.mutate(&["suggest", "--no-run"]).exits(0).says("1 dismissed suggestion").says(bound).never_says(sync);

    project.edit("src/lib.rs", "sync", "flush");
    project.mutate(&["suggest", "--no-run"]).exits(0).says("self.flush").says("is no longer a suggestion");
    project.mutate(&["suggest", "--no-run", "--in", "Log::b"]).exits(0).never_says("no longer");
}

#[test]
fn the_json_of_a_suggestion_says_which_of_several_matches_it_edits() {
    let project = project(&[("src/lib.rs", "fn a() { if p { g(); } if q { g(); } }\n")], "");
    let answer = json(&project, &["suggest", "--no-run"], 0);
    let places = answer["suggestions"].as_array().unwrap().iter().filter(|entry| entry["find"] == "g();");
    let places: Vec<_> = places.map(|entry| format!("{} of {}", entry["nth"], entry["of"])).collect();
    assert_eq!(places, ["1 of 2", "2 of 2"]);
}

#[test]
fn in_and_base_narrow_the_search() {
    let project = project(&[("src/lib.rs", "mod log;\nfn c() { g(); }\n"), ("src/log.rs", LOG)], "").in_git();
    let items = |args: &[&str]| column(&json(&project, &[&["suggest", "--no-run"], args].concat(), 0), "in").join(" ");
    for place in ["src/log.rs", "log", "Log"] {
        assert_eq!(items(&["--in", place]), "Log::a Log::b");
    }
    assert_eq!(items(&["--in", "Log::b", "--in", "c"]), "c Log::b");
    project.mutate(&["suggest", "--in", "nowhere"]).exits(2);

    project.git(&["switch", "--create", "topic"]);
    project.mutate(&["suggest", "--base", "main"]).exits(0).says("No candidates");
    project.edit("src/log.rs", "x < y", "x < z");
    project.commit("Change a bound");
    project.write("src/new.rs", "fn d() { h(); }\n");
    assert_eq!(items(&["--base", "main"]), "Log::b d");
    assert_eq!(items(&["--in-diff", "main"]), "Log::b d");
    project.mutate(&["suggest", "--base", "nonesuch"]).exits(2);
}

#[test]
fn a_changed_line_within_an_expression_gets_its_own_mistakes_and_no_others() {
    let rust = "fn f() -> bool {\n    a\n        && b\n        && v\n            .iter()\n            .any(c)\n}\n";
    let go = "package p\n\nfunc g() bool {\n\treturn a &&\n\t\tb &&\n\t\tc\n}\n";
    let project = project(&[("src/lib.rs", rust), ("src/p.go", go)], "").in_git();
    let reasons = || column(&json(&project, &["suggest", "--no-run", "--base", "main"], 0), "why").join(" ");
    project.edit("src/p.go", "\t\tc\n", "\t\tnew &&\n\t\tc\n");
    assert_eq!(reasons(), "Leaves out the clause `new`.");
    project.write("src/p.go", go);
    project.edit("src/lib.rs", "    a\n", "    first\n");
    assert_eq!(reasons(), "Leaves out the clause `first`.");
    project.write("src/lib.rs", rust.replace(".iter()\n", ".iter()\n            .rev()\n"));
    assert_eq!(reasons(), "Leaves out the clause `v .iter() .rev() .any(c)`. Uses `v .iter()` for `v .iter() .rev()`.");
}

#[test]
fn code_in_other_languages_is_said_to_be_left_out() {
    let project = project(&[("src/vote.py", "def wins(v):\n    return v > 1\n")], "");
    project.mutate(&["suggest"]).exits(0).says("no Rust or Go to search").says("--from-diff");
    project.write("src/lib.rs", LOG);
    project.mutate(&["suggest", "--no-run"]).exits(0).says("leaves out 1 file, such as src/vote.py").says("Found 2");
}

#[test]
fn a_candidate_that_makes_every_seed_slow_is_given_up() {
    let project = Project::quorum("");
    let nap = "if attempt > 0 {\n        return 1;\n    }\n    let () = std::thread::sleep(std::time::Duration::from_millis(500));";
    project.edit("src/lib.rs", "let mut delay = 10;", &format!("{nap}\n    let mut delay = 10;"));
    let answer = json(&project, &["suggest", "--in", "backoff", "--budget", "100"], 0);
    let slow = answer["suggestions"].as_array().unwrap().iter().find(|entry| entry["operator"] == "drop_return");
    assert!(slow.unwrap()["runs"].as_u64().unwrap() < 100, "{answer:#}");
}
