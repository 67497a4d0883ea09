use crate::support::{Project, mutant};
use crate::{json, project};

fn add<'a>(name: &'a str, item: &'a str, find: &'a str, replace: &'a str) -> Vec<&'a str> {
    vec!["add", name, "--why", "A test.", "--in", item, "--find", find, "--replace", replace]
}

fn advice(answer: &serde_json::Value) -> Vec<&str> {
    answer["advice"].as_array().unwrap().iter().map(|advice| advice["kind"].as_str().unwrap()).collect()
}

#[test]
fn add_shows_the_diff_and_the_verdict_and_keeps_the_file_as_it_was() {
    let project = Project::quorum("# A comment, and no line end.");
    let before = project.read("mutants.toml");
    let ran = project.mutate(&add("half", "has_quorum", "$a > $b", "$a >= $b")).exits(0);
    ran.says("+    votes >= VOTERS / 2")
        .says("killed by one-leader")
        .says("mutate replay half --seed 2")
        .never_says("next:");
    assert_eq!(
        project.read("mutants.toml"),
        format!("{before}\n\n{}", mutant("half", "has_quorum", "$a > $b", "$a >= $b"))
    );
    assert!(!project.path("reports").exists());

    let twin = json(&project, &add("twin", "has_quorum", "votes", "votes + 1"), 0);
    assert_eq!((advice(&twin), &twin["same_as"][0]), (vec!["duplicate"], &"half".into()));
    let other = json(&project, &add("unclamped", "commit_index", "$a.min($_)", "$a"), 0);
    assert_eq!((advice(&other), &other["property"]), (vec![], &"commit-verified".into()));
}

#[test]
fn add_says_what_to_do_about_each_survivor_and_each_blatant_mutant() {
    let project = Project::quorum("");
    let config = project.read("mutants.toml");
    let cases = [
        ("transfer", "target + 1", "target", 1, "unreached"),
        ("backoff", "1000", "2000", 1, "no-effect"),
        ("backoff", "attempt % 4", "0", 1, "unnoticed"),
        ("has_quorum", "$_ > $_", "true", 0, "blatant"),
        ("backoff", "attempt % 4", "[0][attempt as usize]", 0, "blatant"),
    ];
    for (item, find, replace, code, kind) in cases {
        project.write("mutants.toml", &config);
        let answer = json(&project, &add("m", item, find, replace), code);
        assert_eq!((advice(&answer), &answer["added"]), (vec![kind], &true.into()), "{answer:#}");
    }
    project.write("mutants.toml", &config);
    let expected_crash =
        [add("m", "backoff", "attempt % 4", "[0][attempt as usize]"), vec!["--expect", "panic"]].concat();
    project.mutate(&expected_crash).exits(0).says("crashed (panic)").never_says("blatant");
}

#[test]
fn add_refuses_what_does_not_apply_or_build_and_a_name_that_is_taken() {
    let project = Project::quorum(&mutant("taken", "backoff", "10", "11"));
    let before = project.read("mutants.toml");
    project.mutate(&add("taken", "backoff", "500", "1")).exits(2).says("already taken");
    project.mutate(&add("m", "backoff", "attempt % 5", "1")).exits(1).says("does not apply").says("`attempt % 4`");
    project.mutate(&add("m", "backoff", "attempt", "1")).exits(1).says("2 matches");
    project.mutate(&add("m", "backoff", "500", "$x")).exits(2).says("unbound");
    project.mutate(&add("m", "backoff", "500", "\"text\"")).exits(1).says("does not build").says("mismatched types");
    project.mutate(&["add"]).exits(2).says("needs a NAME");
    project.mutate(&[add("m", "backoff", "500", "1"), vec!["--from-diff"]].concat()).exits(2);
    assert_eq!(json(&project, &add("m", "gone", "500", "1"), 1)["cause"], "stale");
    assert_eq!(json(&project, &add("taken", "backoff", "500", "1"), 2)["added"], false);
    assert_eq!(project.read("mutants.toml"), before);
}

#[test]
fn add_pins_nth_and_writes_any_text_so_that_it_reads_back() {
    let project = project(&[("src/lib.rs", "fn f() { g(1); g(1); }")], "");
    project.write("mutants.toml", project.read("mutants.toml").replace('\n', "\r\n"));
    let why = "Quotes \" ''' \\ and\na second line, \u{1b}[0m.";
    let args =
        ["add", "é \"m\"", "--why", why, "--find", "1", "--replace", "-1", "--nth", "2", "--tag", "t", "--no-run"];
    project.mutate(&args).exits(0).says("g(1); g(-1);");
    let config = project.read("mutants.toml");
    assert!(config.ends_with("nth = 2\r\nof = 2\r\n") && !config.replace("\r\n", "").contains('\n'), "{config}");
    assert_eq!(json(&project, &["list"], 0)[0]["why"], why);
}

#[test]
fn without_digests_a_duplicate_is_known_by_its_kills() {
    let project = project(&[("src/lib.rs", "const LIMIT: u8 = 20;\n")], &mutant("ten", "LIMIT", "20", "10"));
    project.write("test.sh", "[ $1 -le $(($(sed 's/.*=//; s/;//' src/lib.rs))) ] || { echo limit violated; exit 1; }");
    project.edit(
        "mutants.toml",
        "run = \"true\"",
        "run = \"sh test.sh {seed}\"\nviolation = '(?<property>\\w+) violated'",
    );
    let try_limit =
        |name, limit| json(&project, &[add(name, "LIMIT", "20", limit), vec!["--budget", "20"]].concat(), 0);
    assert_eq!(try_limit("twin", "5 + 5")["same_as"][0], "ten");
    assert_eq!(advice(&try_limit("other", "11")), [""; 0]);
}

#[test]
fn a_mutant_with_a_new_field_and_an_edit_at_every_match_builds_and_is_killed() {
    let edits = r#"[[mutant]]
name = "counts_twice"
why = "A test."
edit = [
    { in = "Tally", find = "votes: u64", replace = "$0 spare: u64" },
    { find = "votes: votes", replace = "$0 spare: 1", nth = "all", of = 2 },
    { in = "has_quorum", find = "tally.votes", replace = "$0 + tally.spare" },
]
"#;
    let project = Project::quorum(edits);
    let body = "let (tally, _) = (Tally { votes }, Tally { votes });\n    tally.votes > VOTERS / 2";
    project.edit("src/lib.rs", "votes > VOTERS / 2", body);
    project.append("src/lib.rs", "struct Tally {\n    votes: u64,\n}\n");
    project.mutate(&["run"]).exits(0).says("one-leader");
    project.mutate(&[add("m", "backoff", "attempt", "$0 + 1"), vec!["--nth", "all", "--no-run"]].concat()).exits(0);
    assert!(project.read("mutants.toml").ends_with("nth = \"all\"\n"));
}

#[test]
fn a_mutant_that_fails_on_every_seed_is_not_run_again_for_comparison() {
    let project = project(&[("src/lib.rs", "const LIMIT: u8 = 20;\n")], &mutant("ten", "LIMIT", "20", "10"));
    project.edit("mutants.toml", "run = \"true\"", "run = \"sh test.sh\"\nviolation = '(?<property>\\w+) violated'");
    project.write("test.sh", "grep -q 20 src/lib.rs || { echo limit violated; exit 1; }");
    project.mutate(&add("m", "LIMIT", "20", "5")).exits(0).says("killed by limit").never_says("comparing");
}
