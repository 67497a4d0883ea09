//! `check --fix` follows code through git's history, and never to code that was there all along.

use crate::support::{Project, mutant};
use crate::{changed_lines, project};

const NODE: &str = "\
struct Node { term: u64, last: u64 }
impl Node {
    fn vote(&mut self, term: u64, id: u8) {
        if term < self.term {
            return;
        }
        self.set_term(term, Some(id));
        self.sync();
    }
    fn append(&mut self, index: u64) -> u64 {
        self.sync();
        index.min(self.last)
    }
    fn set_term(&mut self, new: u64, vote: Option<u8>) { self.store(new, vote); }
    fn reset(&mut self) { self.clear(); }
    fn sync(&mut self) { self.flush(); }
}
";

/// A project with `NODE` committed, then a commit for each of `changes`, each old text and its new one.
fn after(mutants: &str, changes: &[[&str; 2]]) -> Project {
    let project = project(&[("src/lib.rs", NODE)], mutants).in_git();
    for [old, new] in changes {
        let text = project.read("src/lib.rs");
        assert!(text.contains(old), "{old}");
        project.write("src/lib.rs", text.replace(old, new));
        project.commit("Change");
    }
    project
}

#[test]
fn fix_follows_renamed_functions_fields_and_parameters_and_keeps_the_holes() {
    let cases = [
        (
            ["vote", "self.set_term($$$_);", ""],
            &[["set_term", "save"], ["save", "persist"]][..],
            ["vote", "self.persist($$$_);", ""],
        ),
        (["append", "$i.min(self.last)", "self.last"], &[["last", "end"]], ["append", "$i.min(self.end)", "self.end"]),
        (
            ["append", "index.min($_)", "index"],
            &[["index", "at"], ["append", "push"]],
            ["Node::push", "at.min($_)", "at"],
        ),
        (["Node::reset", "self.clear();", ""], &[["Node", "Peer"]], ["Peer::reset", "self.clear();", ""]),
        // These still match, and would no longer build.
        (["append", "self.sync()", "self.reset()"], &[["reset", "wipe"]], ["append", "self.sync()", "self.wipe()"]),
        (["append", "self.last", "index"], &[["index", "at"]], ["append", "self.last", "at"]),
    ];
    for ([item, find, replace], changes, expected) in cases {
        let project = after(&mutant("m", item, find, replace), changes);
        project.mutate(&["check", "--fix"]).exits(0).says("retargeted m");
        let config = project.read("mutants.toml");
        assert!(config.ends_with(&mutant("m", expected[0], expected[1], expected[2])), "{config}");
        project.mutate(&["check", "--fix"]).exits(0).never_says("retargeted");
    }
}

#[test]
fn fix_ignores_a_rename_from_before_the_mutant_was_declared() {
    let project = after("", &[["reset", "wipe"]]);
    project.append("mutants.toml", &mutant("from_a_trait", "append", "self.sync()", "self.reset()"));
    project.commit("Declare");
    project.mutate(&["check", "--fix"]).exits(0).never_says("retargeted");
}

#[test]
fn fix_works_in_a_folder_of_the_repository_with_crlf_and_a_bom() {
    let saved = |text: &str| format!("\u{feff}{text}").replace('\n', "\r\n");
    let declared =
        |name: &str| saved(&format!("{}{}", crate::HEAD, mutant("m", "vote", &format!("self.{name}($$$_);"), "")));
    let project = project(&[("src/lib.rs", NODE)], "");
    project.git(&["init", "--quiet", ".."]);
    project.commit("Start");
    project.write("mutants.toml", declared("set_term"));
    project.write("src/lib.rs", saved(&NODE.replace("set_term", "größe")));
    project.mutate(&["check", "--fix"]).exits(0);
    assert_eq!(project.read("mutants.toml"), declared("größe"));
}

#[test]
fn fix_rewords_a_mutant_when_only_code_that_it_keeps_has_changed() {
    let project =
        after(&mutant("m", "vote", "term < self.term", "term <= self.term"), &[["self.term {", "self.term() {"]]);
    project.mutate(&["check", "--fix"]).exits(0);
    assert_eq!(changed_lines(&project, "m"), ["-if term < self.term() {", "+if term <= self.term() {"]);
}

#[test]
fn fix_follows_code_into_a_new_helper_or_file() {
    let guard = "if term < self.term {\n            return;\n        }";
    let project = after(&mutant("m", "vote", "$_ < self.term", "false"), &[]);
    project.edit("src/lib.rs", guard, "self.check(term);");
    project.append("src/lib.rs", "mod guard;\n");
    project.write("src/guard.rs", format!("impl Node {{ fn check(&self, term: u64) {{ {guard} }} }}\n"));
    project.mutate(&["check", "--fix"]).exits(0).says("`vote` -> `Node::check`");
}

#[test]
fn fix_tells_the_old_match_from_a_new_one() {
    let twice = [["        self.set_term(term, S", "        self.sync();\n        self.set_term(term, S"]];
    let inline =
        "[[mutant]]\nname = 'm'\nwhy = 'A test.'\nedit = [{ in = 'vote', find = 'self.sync();', replace = '' }]\n";
    for (declared, end) in
        [(&*mutant("m", "vote", "self.sync();", ""), "\nnth = 2\nof = 2\n"), (inline, "'', nth = 2, of = 2 }]\n")]
    {
        let project = after(declared, &twice);
        project.mutate(&["check", "--fix"]).exits(0);
        assert!(project.read("mutants.toml").ends_with(end), "{}", project.read("mutants.toml"));
        project.commit("Repair");
        project.write("src/lib.rs", NODE);
        project.mutate(&["check", "--fix"]).exits(0);
        assert_eq!(
            project.read("mutants.toml"),
            format!("{}{}", crate::HEAD, declared.replace("'' }", "'', nth = 1, of = 1 }"))
        );
    }
}

#[test]
fn fix_leaves_a_mutant_whose_own_code_is_gone() {
    let vote = &NODE[NODE.find("    fn vote").unwrap()..NODE.find("    fn append").unwrap()];
    let sync = mutant("m", "vote", "self.sync();", "");
    let cases = [
        (&sync, ["id));\n        self.sync();", "id));\n        self.reset();"]),
        (&sync, ["id));\n        self.sync();", "id));"]),
        (&sync, [vote, ""]),
        (&sync, ["id));\n        self.sync();", "id));\n        let done = self.sync(id);"]),
        (&mutant("m", "append", "index.min(self.last)", "index"), ["min", "max"]),
        (&mutant("m", "vote", "term < self.term", "term <= self.term"), ["term < self", "term > self"]),
        // It never matched, so nothing says where it belongs.
        (&mutant("m", "gone", "self.clear();", ""), ["flush", "write"]),
    ];
    for (declared, change) in cases {
        let project = after(declared, &[change]);
        project.mutate(&["check", "--fix"]).exits(1).never_says("retargeted");
        assert!(project.read("mutants.toml").ends_with(declared));
    }
}

#[test]
fn fix_follows_a_renamed_field_of_a_type() {
    let project = after(&mutant("m", "Node", "last: u64", "$0 seen: bool"), &[["last", "end"]]);
    project.mutate(&["check", "--fix"]).exits(0).says("find \"last: u64\" -> \"end: u64\"");
}

#[test]
fn fix_rewrites_a_diff_whose_context_or_file_has_changed_but_not_one_whose_lines_are_gone() {
    let function =
        |name: &str| format!("int {name}(int votes, int n) {{\n    int half = n / 2;\n    return votes > half;\n}}\n");
    let text = function("wins") + &function("commits");
    let project =
        project(&[("src/a.c", &text)], "[[mutant]]\nname = 'm'\nwhy = 'A test.'\npatch = 'm.diff'\n").in_git();
    project.edit("src/a.c", ">", ">=");
    project.write("m.diff", format!("Half is enough.\n{}\n", project.git(&["diff"])));
    project.write("src/a.c", function("commits"));
    project.mutate(&["check", "--fix"]).exits(1);

    project.write("src/a.c", text.replacen("n / 2", "size(n) / 2", 1).replacen("votes", "count", 2));
    project.git(&["mv", "src/a.c", "src/b.c"]);
    project.mutate(&["check"]).exits(1);
    project.mutate(&["check", "--fix"]).exits(0).says("rewrote m.diff");
    assert_eq!(changed_lines(&project, "m"), ["-return count > half;", "+return count >= half;"]);
    assert!(project.read("m.diff").starts_with("Half is enough.\n--- a/src/b.c\n"));
}
