use crate::support::mutant;
use crate::{changed_lines, json, project};

const LEADER: &str = "\
impl Leader {
    fn advance_commit(&mut self, held: u64) {
        if held > self.commit && self.term_at(held) == self.term {
            self.commit = held;
        }
    }
}
";

fn figure8() -> String {
    mutant("figure8", "Leader::advance_commit", "$held > self.commit && $_", "$held > self.commit")
}

#[test]
fn a_stale_mutant_points_at_its_find_and_shows_the_nearest_code() {
    let project = project(&[("src/lib.rs", LEADER)], &figure8());
    project.mutate(&["check"]).exits(0).says("1 mutant checked: all apply");
    project.edit("src/lib.rs", "> self.commit", "> self.committed");
    let expected = "\
error: mutant `figure8` no longer applies
  --> mutants.toml:10:8
   |
10 | find = \"$held > self.commit && $_\"
   |        ^^^^^^^^^^^^^^^^^^^^^^^^^^^ nothing in `Leader::advance_commit` matches
help: the nearest code is src/lib.rs:3: `held > self.committed && self.term_at(held) == self.term`

";
    assert_eq!(project.mutate(&["check"]).exits(1).stderr, expected);
    project.mutate(&["show", "figure8"]).exits(1).says("no longer applies");
    project.mutate(&["list"]).exits(0).says("(stale)");
}

#[test]
fn every_stale_mutant_is_reported_and_a_malformed_one_is_a_bad_config() {
    let mutants =
        [mutant("twice", "advance_commit", "self.commit", "0"), mutant("lost", "Leader::advance", "held", "0")];
    let project = project(&[("src/lib.rs", LEADER)], &mutants.concat());
    project
        .mutate(&["check"])
        .exits(1)
        .says("src/lib.rs:3")
        .says("src/lib.rs:4")
        .says("nearest item is `Leader::advance_commit`");
    project.append("mutants.toml", &mutant("unbound", "advance_commit", "$a == $_", "$b"));
    project.mutate(&["check"]).exits(2).says("mutants.toml:23:11").says("`$b` is unbound");
}

#[test]
fn list_and_check_select_by_tag_and_show_prints_a_diff_that_git_applies() {
    let mutants = figure8() + "tags = [\"commit\"]\n" + &mutant("stale", "advance_commit", "gone", "0");
    let project = project(&[("src/lib.rs", LEADER)], &mutants).in_git();
    project.mutate(&["list", "--tag", "commit"]).exits(0).says("figure8  src/lib.rs:3  A test.").never_says("stale");
    assert_eq!(json(&project, &["list"], 0)[0]["tags"][0], "commit");
    project.mutate(&["check", "--tag", "commit"]).exits(0);
    project.mutate(&["check", "--tag", "comit"]).exits(2).says("did you mean `commit`?");
    project.mutate(&["show", "figure"]).exits(2).says("did you mean `figure8`?");
    project.write("shown", project.mutate(&["show", "figure8"]).exits(0).stdout);
    project.git(&["apply", "shown"]);
    assert_eq!(project.read("src/lib.rs"), LEADER.replace(" && self.term_at(held) == self.term", ""));
}

#[test]
fn fix_retargets_a_mutant_whose_code_moved_and_changes_nothing_else() {
    let mutants = format!("# Kept.\n{}file = 'src/lib.rs'   # and this\n", figure8());
    let moved = LEADER.replace("advance_commit", "try_commit");
    let project = project(&[("src/lib.rs", "mod commit;\n"), ("src/commit.rs", &moved)], &mutants);
    let before = format!("\u{feff}{}", project.read("mutants.toml").replace('\n', "\r\n"));
    project.write("mutants.toml", &before);
    project.mutate(&["check"]).exits(1).says("mutate check --fix");
    assert_eq!(project.read("mutants.toml"), before);
    project.mutate(&["check", "--fix"]).exits(0).says("retargeted figure8");
    assert_eq!(
        project.read("mutants.toml"),
        before.replace("advance_commit", "try_commit").replace("'src/lib.rs'", "\"src/commit.rs\"")
    );
    assert_eq!(changed_lines(&project, "figure8")[1], "+if held > self.commit {");
}

#[test]
fn fix_leaves_a_mutant_that_matches_in_two_other_places() {
    let twins = LEADER.replace("advance_commit", "a") + &LEADER.replace("advance_commit", "b");
    let project = project(&[("src/lib.rs", &twins)], &figure8());
    let before = project.read("mutants.toml");
    project.mutate(&["check", "--fix"]).exits(1);
    assert_eq!(project.read("mutants.toml"), before);
}

#[test]
fn fix_follows_an_item_to_another_type_even_if_its_code_is_common() {
    let text = "impl New { fn quorum() -> u8 { 3 } } fn other() -> u8 { 3 }";
    let project = project(&[("src/lib.rs", text)], &mutant("m", "Old::quorum", "3", "2"));
    project.mutate(&["check", "--fix"]).exits(0).says("`Old::quorum` -> `New::quorum`");
}

#[test]
fn check_says_as_json_which_mutants_are_stale_and_why() {
    let declared = [("fine", "1"), ("gone", "7")].map(|(name, find)| crate::support::mutant(name, "one", find, "2"));
    let config = format!("sources = ['lib.rs']\n[harness]\nrun = 'true'\n{}", declared.concat());
    let project = crate::support::Project::new(&[("lib.rs", "fn one() -> u8 { 1 }"), ("mutants.toml", &config)]);
    let json: serde_json::Value = serde_json::from_str(&project.mutate(&["check", "--json"]).exits(1).stdout).unwrap();
    assert_eq!((&json["stale"], &json["mutants"][0]["applies"]), (&1.into(), &true.into()));
    assert!(json["mutants"][1]["error"].as_str().unwrap().contains("no longer applies"), "{json}");
}

#[test]
fn check_build_compiles_each_mutant_and_runs_nothing() {
    let code = "pub const LIMIT: u32 = 9;\npub fn double(n: u32) -> u32 { n * 2 }\n#[test] fn fails() { panic!() }\n";
    let mutants = [("fine", "double", "2", "3"), ("woven", "double", "2", "two"), ("alone", "LIMIT", "9", "nine")];
    let mutants = mutants.map(|(name, item, old, new)| crate::support::mutant(name, item, old, new)).concat();
    let config = format!("sources = ['src']\n[harness]\nrun = 'cargo test --lib'\n{mutants}");
    let manifest = crate::support::manifest("subject");
    let project =
        crate::support::Project::new(&[("src/lib.rs", code), ("Cargo.toml", &manifest), ("mutants.toml", &config)]);
    let ran = project.mutate(&["check", "--build"]).exits(1).says("all apply, 2 unbuildable");
    ran.says("mutant `woven` does not build").says("cannot find value `nine`");
    project.mutate(&["check", "--build", "fine"]).exits(0).says("all apply and build");
}
