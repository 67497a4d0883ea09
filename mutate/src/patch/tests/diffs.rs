use crate::language::text::diff::Diff;
use crate::mutation::spliced;

fn patched(text: &str, hunks: &str) -> Result<String, String> {
    let diff = Diff::parse(&format!("--- a/x.c\n+++ b/x.c\n{hunks}"))?;
    Ok(spliced(text, 0..text.len(), &diff.into_edits()?[0].splices(text)?))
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

#[test]
fn a_diff_cut_short_at_any_line_is_refused_or_whole() {
    let (text, hunk) = ("a\nb\n\nc\n// d\n", "@@ -1,5 +1,5 @@\n a\n-b\n+B\n \n-c\n+C\n // d\n");
    assert_eq!(patched(text, hunk).unwrap(), "a\nB\n\nC\n// d\n");
    for (end, _) in hunk.trim_end().match_indices('\n') {
        assert!(patched(text, &hunk[..=end]).is_err(), "{}", &hunk[..=end]);
    }
    for rest in ["diff --git a/y.c b/y.c\n", "--- a/y.c\n", "--- a/y.c\n+++ b/y.c\n", "@@ -9"] {
        assert!(patched(text, &format!("{hunk}{rest}")).is_err(), "{rest}");
    }
}

#[test]
fn a_last_line_without_an_end_is_never_joined_to_another() {
    assert_eq!(patched("a", "@@ -1 +1,2 @@\n a\n+b\n").unwrap(), "a\nb\n");
    let unended = "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+b\n\\ No newline at end of file\n";
    assert_eq!(patched("a\nlater\n", unended).unwrap(), "b\nlater\n");
    assert_eq!(patched("a\n", "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n").unwrap(), "a");
}

#[test]
fn changed_lines_that_look_like_a_header_are_changed_lines() {
    let hunks = "@@ -1 +1 @@\n--- a\n+++ b\n@@ -3 +3 @@\n-d\n+D\n";
    assert_eq!(patched("-- a\nc\nd\n", hunks).unwrap(), "++ b\nc\nD\n");
}

#[test]
fn a_hunk_outlasts_comments_and_blank_lines_in_its_context_but_no_other_code() {
    let hunk = "@@ -1,4 +1,4 @@\n /* A majorty. */\n half = n / 2;\n-return v > half;\n+return v >= half;\n }\n";
    for context in ["/* A majority. */\nhalf = n / 2;\n", "half = n / 2; // Rounds down.\n\n# Strictly.\n"] {
        let text = format!("{context}return v > half;\n}}\n");
        assert_eq!(patched(&text, hunk), Ok(text.replace("v >", "v >=")));
        assert!(patched(&text.repeat(2), hunk).is_err());
    }
    assert!(patched("/* A majorty. */\nhalf = n / 3;\nreturn v > half;\n}\n", hunk).is_err());
    assert_eq!(patched("a\n// new\nb\n", "@@ -1,3 +1,4 @@\n a\n+x\n // old\n b\n").unwrap(), "a\nx\n// new\nb\n");
    assert!(patched("x\n", "@@ -1,2 +1,2 @@\n // The second.\n-x\n+y\n").is_err());
}
