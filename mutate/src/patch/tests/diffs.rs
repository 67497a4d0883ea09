use crate::language::text::diff::Diff;
use crate::mutation::spliced;

fn patched(text: &str, hunks: &str) -> Result<String, String> {
    let diff = Diff::new(&format!("--- a/x.c\n+++ b/x.c\n{hunks}"));
    Ok(spliced(text, 0..text.len(), &diff.files()?[0].splices(text)?))
}

const HUNK: &str = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n";

#[test]
fn a_hunk_applies_where_it_says_or_at_the_one_place_it_moved_to() {
    assert_eq!(patched("a\nb\nc\na\nb\nc\n", HUNK).unwrap(), "a\nB\nc\na\nb\nc\n");
    assert_eq!(patched("x\ny\na\nb\nc\n", HUNK).unwrap(), "x\ny\na\nB\nc\n");
    assert!(patched("x\na\nb\nc\na\nb\nc\n", HUNK).unwrap_err().contains("both line 2 and line 5"));
    assert!(patched("a\nz\nc\n", HUNK).unwrap_err().contains("no line is `b`"));
}

#[test]
fn the_file_keeps_its_own_line_ends_and_bom() {
    assert_eq!(patched("\u{feff}a\r\nb\r\nc\r\n", HUNK).unwrap(), "\u{feff}a\r\nB\r\nc\r\n");
    assert_eq!(patched("a\nb\nc\n", &HUNK.replace('\n', "\r\n")).unwrap(), "a\nB\nc\n");
    assert_eq!(patched("\u{feff}a\n", "@@ -1 +1 @@\n-\u{feff}a\n+\u{feff}b\n").unwrap(), "\u{feff}b\n");
}

#[test]
fn hunks_without_context_or_a_last_line_end_apply() {
    assert_eq!(patched("a\nb\nc\n", "@@ -0,0 +1 @@\n+x\n@@ -2,0 +4 @@\n+y\n").unwrap(), "x\na\nb\ny\nc\n");
    let unended = "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n\\ No newline at end of file\n";
    assert_eq!(patched("a", unended).unwrap(), "b");
    assert_eq!(patched("a\n\nb\n\n", "@@ -1,4 +1,4 @@\n a\n\n-b\n+c").unwrap(), "a\n\nc\n\n");
}

#[test]
fn a_hunk_with_wrong_counts_is_refused() {
    assert!(patched("a\nb\nc\n", "@@ -1,9 +1,3 @@\n a\n-b\n+B\n c\n").is_err());
    assert!(patched("a\nb\nc\n", "@@ -1,2 +1,2 @@\n a\n-b\n+B\n-c\n+C\n").is_err());
}
