use crate::support::{Project, Ran};
use crate::{changed_lines, project};

const NODE: &str = "int quorum(int n) {\n    return n / 2 + 1;\n}\n";
const HUNK: &str = "@@ -1,3 +1,3 @@\n int quorum(int n) {\n-    return n / 2 + 1;\n+    return n / 2;\n }\n";
const CHANGED: [&str; 2] = ["-return n / 2 + 1;", "+return n / 2;"];

fn patched() -> Project {
    let files = [("src/node.c", NODE), ("src/é b.h", "#define N 5\n"), ("other/src/node.c", NODE)];
    project(&files, "[[mutant]]\nname = \"m\"\nwhy = \"A test.\"\npatch = \"m.diff\"\n")
}

#[test]
fn a_git_diff_of_several_files_applies() {
    let project = patched().in_git();
    project.edit("src/node.c", " + 1", "");
    project.edit("src/é b.h", "5", "4");
    let diff = project.git(&["diff"]);
    project.commit("- A bullet\n\n+ and another");
    let mail = project.git(&["format-patch", "-1", "--stdout"]);
    project.git(&["reset", "--hard", "HEAD^"]);
    for diff in [diff, mail] {
        project.write("m.diff", diff);
        assert_eq!(changed_lines(&project, "m"), [CHANGED, ["-#define N 5", "+#define N 4"]].concat());
    }
}

#[test]
fn plain_diffs_apply_whatever_the_two_copies_are_called() {
    let project = patched();
    let headers = [
        "--- src/node.c.orig\t2026-01-01 10:00:00.000 +0000\n+++ src/node.c\t2026-01-01 10:01:00.000 +0000\n",
        "--- ./src/node.c\n+++ /tmp/broken.c\n",
        "diff -ru old/src/node.c new/src/node.c\n--- old/src/node.c\n+++ new/src/node.c\n",
        "--- a/crates/demo/src/node.c\n+++ b/crates/demo/src/node.c\n",
        "--- src/node.c\n+++ replace <impl Node for Log>::quorum -> &str with \"xyzzy\"\n",
    ];
    for header in headers {
        project.write("m.diff", format!("{header}{HUNK}"));
        assert_eq!(changed_lines(&project, "m"), CHANGED, "{header}");
        project.write("m.diff", format!("\u{feff}{header}{HUNK}").replace('\n', "\r\n"));
        assert_eq!(changed_lines(&project, "m"), CHANGED, "{header}");
    }
}

#[test]
fn a_diff_that_cannot_be_a_mutant_says_why() {
    let project = patched();
    let check = |diff: &str| -> Ran {
        project.write("m.diff", diff);
        project.mutate(&["check"]).says("mutants.toml:9:9")
    };
    let to = |path: &str, hunk: &str| format!("--- a/{path}\n+++ b/{path}\n{hunk}");
    check("no diff at all\n").exits(2).says("not a unified diff");
    check(&to("other/src/node.c", HUNK)).exits(1).says("outside `sources`");
    check(&to("../escape.c", HUNK)).exits(1).says("no file of `sources`");
    check(&to("src/node.c", &HUNK.replace("+ 1", "+ 2"))).exits(1).says("no line is `return n / 2 + 2;`");
    check(&to("src/node.c", &HUNK.replace("n / 2;", "n / 2 + 1;"))).exits(1).says("changes nothing");
    check("--- /dev/null\n+++ b/src/new.c\n@@ -0,0 +1 @@\n+int x;\n").exits(1).says("creates or deletes");
}

#[test]
fn a_diff_that_does_more_than_edit_text_is_refused_whole() {
    let project = patched();
    project.write("src/empty.h", "");
    project.write("src/table.bin", b"\0\x01");
    let project = project.in_git();
    let shell = |script: &str| Ran::from(project.program("sh").args(["-c", script])).stdout;
    let git = "git add -A src && git diff --cached -C --find-copies-harder";
    let plain = "git worktree add -q ../old && diff -ru";
    let cases = [
        ("mv src/é* src/n.h", git, "renames a file"),
        ("cp src/é* src/n.h", git, "copies a file"),
        ("chmod +x src/node.c", git, "changes a file's mode"),
        ("printf '\\0\\2' > src/table.bin", git, "changes a binary file"),
        ("printf '\\0\\2' > src/table.bin", &format!("{git} --binary"), "changes a binary file"),
        ("rm src/empty.h", git, "creates or deletes"),
        ("ln -s node.c src/z.c", git, "creates or deletes"),
        ("touch src/z.h", &format!("{plain} ../old/src src"), "creates or deletes"),
        ("rm src/é*", "diff -ruN ../old/src src", "creates or deletes"),
    ];
    for (change, diff, reason) in cases {
        project.edit("src/node.c", " + 1", "");
        let diff = shell(&format!("{change} && {diff}; git reset -q --hard; git clean -qf src"));
        assert!(diff.contains("+    return n / 2;"), "{diff}");
        project.write("m.diff", diff);
        project.mutate(&["check"]).exits(1).says(reason);
    }
}

#[test]
fn a_mutant_may_have_both_a_diff_and_edits() {
    let project = patched();
    project.write("m.diff", format!("--- a/src/node.c\n+++ b/src/node.c\n{HUNK}"));
    project.write("src/lib.rs", "fn f() {\n    sync();\n}\n");
    let hash = || crate::json(&project, &["list"], 0)[0]["edits"].clone();
    let alone = hash();
    project.append("mutants.toml", "find = 'sync();'\nreplace = ''\n");
    assert_eq!(changed_lines(&project, "m"), [&["-sync();"][..], &CHANGED].concat());
    assert_ne!(hash(), alone);
    project.edit("mutants.toml", "find", "[[mutant.edit]]\nfind");
    assert_eq!(changed_lines(&project, "m").len(), 3);
    project.write("m.diff", "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -2 +2 @@\n-    sync();\n+    flush();\n");
    project.mutate(&["check"]).exits(1).says("the diff and an edit change the same line");
}
