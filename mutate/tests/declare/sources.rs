use std::os::unix::fs::symlink;

use crate::support::mutant;
use crate::{changed_lines, json, project};

const BODY: &str = "pub fn f(a: u8) -> u8 { a + 1 }\n";

fn anywhere(name: &str) -> String {
    format!("[[mutant]]\nname = {name:?}\nwhy = \"A test.\"\nfind = \"$a + 1\"\nreplace = \"$a\"\n")
}

#[test]
fn items_are_found_in_every_kind_of_module() {
    let lib = "mod plain; mod folder; #[path = \"odd/place.rs\"] mod renamed; mod inline { mod deep; pub fn f(a: u8) { a + 1 } }";
    let files = [
        ("src/lib.rs", lib),
        ("src/plain.rs", &format!("mod child; #[path = \"beside.rs\"] mod aside; {BODY}")),
        ("src/plain/child.rs", BODY),
        ("src/beside.rs", BODY),
        ("src/folder/mod.rs", &format!("mod child; {BODY}")),
        ("src/folder/child.rs", BODY),
        ("src/odd/place.rs", &format!("mod child; {BODY}")),
        ("src/odd/child.rs", BODY),
        ("src/inline/deep.rs", BODY),
    ];
    let paths = [
        "inline",
        "demo::plain",
        "plain::child",
        "plain::aside",
        "crate::folder",
        "folder::child",
        "renamed",
        "renamed::child",
        "inline::deep",
    ];
    let project = project(&files, &paths.map(|path| mutant(path, &format!("{path}::f"), "a + 1", "a")).concat());
    let listed = json(&project, &["list"], 0);
    assert_eq!(
        listed.as_array().unwrap().iter().map(|entry| &entry["file"]).collect::<Vec<_>>(),
        files.map(|(path, _)| path)
    );
}

#[test]
fn files_that_only_tests_use_never_match_even_when_declared_outside_sources() {
    let files = [
        ("src/lib.rs", "mod raft;"),
        ("src/raft.rs", "mod log; #[cfg(test)] mod checks;"),
        ("src/raft/log.rs", BODY),
        ("src/raft/checks.rs", &format!("mod more; {BODY}")),
        ("src/raft/checks/more.rs", BODY),
        ("tests/it.rs", BODY),
    ];
    let project = project(&files, &anywhere("m"));
    project.edit("mutants.toml", "\"src\"", "\"src/raft\", \"tests\"");
    project.mutate(&["list"]).exits(0).says("src/raft/log.rs:1");
}

#[test]
fn sources_are_files_folders_or_globs_and_file_narrows_them() {
    let project = project(&[("a/src/x.rs", BODY), ("b/src/x.rs", BODY), ("c/x.rs", BODY)], &anywhere("m"));
    let config = project.read("mutants.toml");
    let check = |sources: &str, file: &str| {
        project.write("mutants.toml", config.replace("\"src\"", sources) + file);
        project.mutate(&["check"])
    };
    check("\"*/src\"", "").exits(1).says("2 matches");
    check("\"**/*.rs\"", "").exits(1).says("3 matches");
    check("\"./c/\", \"c/x.rs\", \"c/*.rs\"", "").exits(0);
    check("\".\"", "file = \"b/src/x.rs\"").exits(0);
    check("\"a\"", "file = \"b/src/x.rs\"").exits(1).says("no Rust file of `sources`");
    check(r#""!a", ".", "!b/src/*.rs""#, "").exits(0);
    check(r#"".", "!src/", "!*.py""#, "").exits(0);
    check(r#""a", "!x.rs""#, "").exits(2).says("no file is left");
    check("\"a\", \"d\"", "").exits(2).says("`d` names no file");
}

#[test]
fn a_file_under_two_names_matches_once_and_a_dangling_link_is_ignored() {
    let project = project(&[("src/real.rs", BODY)], &anywhere("m"));
    symlink("real.rs", project.path("src/alias.rs")).unwrap();
    symlink("gone.rs", project.path("src/dangling.rs")).unwrap();
    symlink("..", project.path("src/up")).unwrap();
    project.mutate(&["list"]).exits(0).says("src/real.rs:1");
}

#[test]
fn a_source_that_does_not_parse_is_named_with_its_place() {
    let project =
        project(&[("src/lib.rs", "mod a;"), ("src/a.rs", BODY), ("src/fragment.rs", "1 + 2")], &anywhere("m"));
    project.mutate(&["check"]).exits(0);
    project.append("src/a.rs", "fn é() { let = 1; }\n");
    project.mutate(&["check"]).exits(3).says("src/a.rs does not parse").says("src/a.rs:2:14");
}

#[test]
fn a_mutant_still_applies_after_its_code_is_moved_and_reformatted() {
    let project = project(&[("src/lib.rs", BODY)], &mutant("m", "f", "a + 1", "a"));
    project.write("src/lib.rs", "mod moved;");
    project.write(
        "src/moved.rs",
        "\u{feff}// Größe 日本\r\nfn f(a: u8) -> u8 {\r\n    let _ = \"é\"; (a) /* one */\r\n        + 1\r\n}\r\n",
    );
    assert_eq!(changed_lines(&project, "m"), ["-let _ = \"é\"; (a) /* one */", "-+ 1", "+let _ = \"é\"; a"]);
}

#[test]
fn a_site_in_a_select_arm_is_found() {
    let text = "async fn serve() {\n tokio::select! {\n  Some(m) = rx.recv() => {\n   if m.term >= term { on(m); }\n  }\n  _ = tick() => {}\n }\n}\n";
    let project = project(&[("src/lib.rs", text)], &mutant("m", "serve", "$a >= term", "true"));
    assert_eq!(changed_lines(&project, "m")[1], "+if true { on(m); }");
}

#[test]
fn syntax_of_an_old_edition_does_not_stop_the_mutants_of_other_files() {
    let old = "fn flag(async: bool, call: Box<Fn()>) -> bool { async }";
    let project =
        project(&[("src/lib.rs", "mod a; mod old;"), ("src/a.rs", BODY), ("src/old.rs", old)], &anywhere("m"));
    project.mutate(&["check"]).exits(0);
    project.mutate(&["show", "m"]).exits(0).says("src/a.rs");
}
