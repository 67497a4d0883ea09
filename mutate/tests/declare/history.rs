use crate::support::Project;
use crate::{changed_lines, json, project};

const FROM_DIFF: [&str; 5] = ["add", "m", "--why", "A test.", "--from-diff"];

fn revert(commit: &str) -> [&str; 7] {
    ["add", "m", "--why", "A test.", "--revert", commit, "--no-run"]
}

#[test]
fn from_diff_tries_the_defect_against_the_last_commit_and_leaves_the_edits() {
    let project = Project::quorum("").in_git();
    project.edit("src/lib.rs", "leader.min(verified)", "leader // broken");
    project.append("src/lib.rs", "#[test]\nfn scratch() {}\n");
    let broken = project.read("src/lib.rs");
    let answer = json(&project, &FROM_DIFF, 0);
    assert_eq!((&answer["verdict"], &answer["property"]), (&"killed".into(), &"commit-verified".into()));
    assert!(
        project
            .read("mutants.toml")
            .ends_with("in = \"commit_index\"\nfind = \"leader.min(verified)\"\nreplace = \"leader\"\n")
    );
    assert_eq!(project.read("src/lib.rs"), broken);

    project.git(&answer["undo"].as_str().unwrap().split(' ').skip(1).collect::<Vec<_>>());
    project.mutate(&["run"]).exits(0);
    assert_eq!(project.row("m")["seed"], answer["seed"]);
}

#[test]
fn from_diff_takes_staged_and_unstaged_changes_in_several_files() {
    let files =
        [("src/lib.rs", "mod a;\nconst N: u8 = 3;\n"), ("src/a.rs", "fn f() {\n    sync();\n    reply();\n}\n")];
    let project = project(&files, "").in_git();
    project.mutate(&FROM_DIFF).exits(2).says("no code in `sources` differs");
    project.edit("src/lib.rs", "3", "2");
    project.git(&["add", "src"]);
    project.edit("src/a.rs", "    sync();\n", "");
    project.mutate(&[&FROM_DIFF[..], &["--no-run"]].concat()).exits(0).says("[[mutant.edit]]").says("git restore");
    project.git(&["restore", "--staged", "--worktree", "src"]);
    assert_eq!(changed_lines(&project, "m"), ["-sync();", "-const N: u8 = 3;", "+const N: u8 = 2;"]);
}

#[test]
fn from_diff_declares_a_patch_for_what_edits_cannot_say() {
    for (path, old, new) in
        [("src/lib.rs", "type Term = u64;\n", "type Term = u8;\n"), ("src/n.c", "int n = 3;\n", "int n = 2;\n")]
    {
        let project = project(&[(path, old), ("mutants/m.diff", "someone's own")], "").in_git();
        project.write(path, new);
        project.mutate(&[&FROM_DIFF[..], &["--no-run"]].concat()).exits(0).says("patch = \"mutants/m-2.diff\"");
        project.write(path, old);
        assert_eq!(changed_lines(&project, "m"), [format!("-{}", old.trim()), format!("+{}", new.trim())]);
    }
}

#[test]
fn revert_plants_a_fixed_bug_in_code_that_has_since_moved_and_been_reformatted() {
    let project = Project::quorum("");
    project.edit("src/lib.rs", "votes > VOTERS", "votes >= VOTERS");
    let project = project.in_git();
    project.edit("src/lib.rs", "votes >= VOTERS", "votes > VOTERS");
    project.append(
        "src/lib.rs",
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn two_lose() { assert!(!super::has_quorum(2)); }\n}\n",
    );
    project.edit("src/main.rs", "3, seed % 7", "4, seed % 7");
    let fix = project.commit("Need a majority");
    project.edit("src/lib.rs", "pub fn has_quorum(votes: u64) -> bool {\n    votes > VOTERS / 2\n}", "pub use vote::*;\nmod vote {\n    use super::*;\n    pub fn has_quorum(votes: u64) -> bool {\n        (votes)\n            > VOTERS / 2\n    }\n}");
    project.commit("Move it");
    project.mutate(&revert(&fix[..8])[..6]).exits(0).says("killed by one-leader");
    let config = project.read("mutants.toml");
    assert!(config.ends_with(&format!("origin = \"{fix}\"\nin = \"has_quorum\"\nfind = \"votes > VOTERS / 2\"\nreplace = \"votes >= VOTERS / 2\"\n")), "{config}");
}

/// A project whose `src/lib.rs` went through `versions`, and the commit of the second.
fn history(versions: [&str; 3]) -> (Project, String) {
    let project = project(&[("src/lib.rs", versions[0])], "").in_git();
    project.write("src/lib.rs", versions[1]);
    let fix = project.commit("Fix");
    project.write("src/lib.rs", versions[2]);
    project.commit("Go on");
    (project, fix)
}

#[test]
fn revert_undoes_each_common_shape_of_fix() {
    let cases: &[([&str; 3], &str)] = &[
        // A guard was added, and its function renamed since.
        (
            [
                "fn f() { go(); }",
                "fn f() { if t < s.t { return; } go(); }",
                "fn g() { if t < s.t { return; } go(); on(); }",
            ],
            "fn g() {  go(); on(); }",
        ),
        // A statement was removed, and the one before it is gone too.
        (["fn f() { a(); wipe(); b(); }", "fn f() { a(); b(); }", "fn f() { c(); b(); }"], "fn f() { c(); wipe();"),
        // The fixed expression has since gained a copy.
        (
            ["fn f() { g(a < b); }", "fn f() { g(a <= b); }", "fn f() { h(a <= b); g(a <= b); }"],
            "fn f() { h(a <= b); g(a < b); }",
        ),
        // The fix brought a field and a parameter, which must stay.
        (
            [
                "fn n() { S { a } } fn f() { k(1); if a {} }",
                "struct S; fn n() { S { a, ok: true } } fn f() { k(1, 2); if a && s.ok {} }",
                "struct S; fn n() { S { a, ok: true } } fn f() { k(1, 2); if a && s.ok {} }",
            ],
            "struct S; fn n() { S { a, ok: true } } fn f() { k(1, 2); if a {} }",
        ),
    ];
    for (versions, expected) in cases {
        let (project, fix) = history(*versions);
        project.mutate(&revert(&fix)).exits(0);
        assert_eq!(changed_lines(&project, "m")[1], format!("+{expected}"));
    }
}

#[test]
fn revert_prints_the_draft_and_what_is_missing_when_the_code_is_gone() {
    let fixed = "fn f() { x(a > b) } fn g() { y(c + 1) } fn h() { z(c + 1) }";
    let (project, fix) =
        history([&fixed.replacen(" + 1", "", 1).replace('>', ">="), fixed, &fixed.replace("y(c + 1)", "y(next(c))")]);
    let before = project.read("mutants.toml");
    let ran = project.mutate(&revert(&fix)).exits(1).says("# draft").says("find = \"a > b\"");
    ran.says("nothing in `g` matches").says("edit 2 of 2, `c + 1`");
    assert_eq!(project.read("mutants.toml"), before);
}

#[test]
fn revert_never_puts_back_a_whole_body_over_later_work() {
    let (project, fix) = history(["fn f() { wipe(); }", "fn f() {}", "fn f() { later(); }"]);
    project.mutate(&revert(&fix)).exits(2).says("has changed since").says("wipe();");
    project.write("src/lib.rs", "fn f() {}");
    project.mutate(&revert(&fix)).exits(0).says("+fn f() { wipe(); }");
}

#[test]
fn revert_follows_code_to_another_file_but_not_to_a_lookalike_that_was_always_there() {
    let lookalike = "impl Leader { fn step() { a > b } }";
    for (other, code) in [("", 0), (lookalike, 1)] {
        let project =
            project(&[("src/lib.rs", "impl Follower { fn step() { a >= b } }"), ("src/other.rs", other)], "").in_git();
        project.edit("src/lib.rs", ">=", ">");
        let fix = project.commit("Fix");
        project.write("src/lib.rs", "mod other;");
        project.write("src/other.rs", lookalike);
        project.mutate(&revert(&fix)).exits(code);
    }
}

#[test]
fn revert_follows_a_renamed_file_and_undoes_a_fix_in_another_language() {
    let body = "int quorum(int n) {\n    /* A majority of the voters. */\n    return n / 2;\n}\n";
    let project = project(&[("src/old.c", body)], "").in_git();
    project.edit("src/old.c", "n / 2", "n / 2 + 1");
    let fix = project.commit("Fix");
    project.git(&["mv", "src/old.c", "src/new.c"]);
    project.commit("Rename");
    project.mutate(&revert(&fix)).exits(0);
    assert_eq!(changed_lines(&project, "m"), ["-return n / 2 + 1;", "+return n / 2;"]);
}

#[test]
fn history_that_cannot_serve_is_refused_with_the_reason() {
    let project = project(&[("src/lib.rs", "fn f() {}\n")], "");
    project.mutate(&FROM_DIFF).exits(2).says("git history");
    let project = project.in_git();
    project.mutate(&revert("HEAD")).exits(2).says("no parent");
    project.mutate(&revert("nonesuch")).exits(2).says("is no commit");
    project.append("src/lib.rs", "#[test] fn t() {}\n");
    project.commit("Add a test");
    project.mutate(&revert("HEAD")).exits(2).says("edits no code in `sources`");
}

#[test]
fn revert_writes_the_old_code_in_the_terms_of_today() {
    let version = |tick: &str, read: &str| {
        format!(
            "impl N {{\n fn tick(&self, now: u64) {{\n{tick}\n self.wait(now + self.delay);\n }}\n fn read(&self) {{ {read} }}\n}}\n"
        )
    };
    let broken = version("if now > self.delay { self.read(); }", "get(1)");
    let fixed = version("", "get(1)");
    let today = fixed.replace("now", "time").replace("self.delay", "self.delay()").replace("read", "serve");
    let (project, fix) = history([&broken, &fixed, &today]);
    project.mutate(&revert(&fix)).exits(0);
    assert_eq!(changed_lines(&project, "m"), ["+if time > self.delay() { self.serve(); }"]);
}

#[test]
fn revert_leaves_the_tests_of_a_fix_in_any_language_and_what_they_read() {
    let test = "#[cfg(test)]\nmod tests {\n    fn wide() {}\n}\n";
    let tests =
        ["src/test_vote.py", "src/vote_test.go", "src/vote.test.js", "src/tests/a.c", "src/expected/out", "src/old.py"];
    for (path, broken, fixed) in
        [("src/vote.py", "n = 1\n", "n = 2\n"), ("src/lib.rs", "type T = u8;\n", "type T = u64;\n")]
    {
        let project = project(&[&[(path, broken)], &tests.map(|path| (path, "old\n"))[..]].concat(), "");
        project.edit("mutants.toml", "\"src\"", "\"src\", \"!old.py\"");
        let project = project.in_git();
        project.write(path, fixed.to_owned() + if path.ends_with("rs") { test } else { "" });
        tests.iter().for_each(|path| project.append(path, "new\n"));
        project.mutate(&revert(&project.commit("Fix"))).exits(0).says("src/expected/out stays");
        assert_eq!(changed_lines(&project, "m"), [format!("-{}", fixed.trim()), format!("+{}", broken.trim())]);
    }
}

#[test]
fn revert_undoes_a_fix_in_two_languages_from_a_merged_branch() {
    let project = project(&[("src/lib.rs", "fn f() { a < b }\n"), ("src/n.c", "int m;\nint n = 1;\n")], "").in_git();
    project.git(&["switch", "--quiet", "--create", "fix"]);
    project.edit("src/lib.rs", "<", "<=");
    project.edit("src/n.c", "1", "2");
    let fix = project.commit("Fix");
    project.git(&["switch", "--quiet", "main"]);
    project.git(&["merge", "--quiet", "--no-ff", "--message", "Merge", "fix"]);
    project.edit("src/n.c", "int m", "long m");
    project.mutate(&revert(&fix)).exits(0);
    assert_eq!(changed_lines(&project, "m"), ["-fn f() { a <= b }", "+fn f() { a < b }", "-int n = 2;", "+int n = 1;"]);
}
