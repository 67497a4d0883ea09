use super::fixture::*;
use crate::config::Edit;

#[test]
fn parentheses_appear_exactly_where_meaning_needs_them() {
    assert_rewrites(&[
        ["min(x + 1, y) * 2", "min($a, $_)", "$a", "(x + 1) * 2"],
        ["min(x + 1, y) + 2", "min($a, $_)", "$a", "x + 1 + 2"],
        ["2 - min(x + 1, y)", "min($a, $_)", "$a", "2 - (x + 1)"],
        ["g(x + 1)", "g($a)", "$a * 2", "(x + 1) * 2"],
        ["g(-x)", "g($a)", "$a.abs()", "(-x).abs()"],
        ["g(a < b)", "g($a)", "$a == c", "(a < b) == c"],
        ["g(a as u8)", "g($a)", "$a < c", "(a as u8) < c"],
        ["g(&x)", "g($a)", "b &$a", "b &(&x)"],
        ["g(s.f)", "g($a)", "$a()", "(s.f)()"],
        ["g(|x| x)", "g($a)", "$a(1)", "(|x| x)(1)"],
        ["if a {}", "a", "s == S { x }", "if (s == S { x }) {}"],
        ["a - 1", "a", "match v { _ => 1 }", "(match v { _ => 1 }) - 1"],
        ["!ok", "ok", "a && b", "!(a && b)"],
        ["assert!(!ok);", "ok", "a && b", "assert!(!(a && b));"],
        ["match v { A | B => 1 }", "$p => 1", "x @ $p => 1", "match v { x @ (A | B) => 1, }"],
    ]);
}

#[test]
fn let_chains_and_let_else_keep_their_form() {
    let chain = "if let Some(x) = a && x > 1 && b { c }";
    assert_rewrites(&[
        [chain, "$l && x > 1", "$l", "if let Some(x) = a && b { c }"],
        [chain, "x > 1", "p || q", "if let Some(x) = a && (p || q) && b { c }"],
        [chain, "let Some(x) = $e", "let Ok(x) = $e", "if let Ok(x) = a && x > 1 && b { c }"],
        [
            "let Some(x) = a else { return }; x",
            "let Some($x) = $e else { return; };",
            "let $x = $e.unwrap();",
            "let x = a.unwrap(); x",
        ],
        [
            "let Some(x) = a else { return };",
            "a",
            "if p { q } else { r }",
            "let Some(x) = (if p { q } else { r }) else { return };",
        ],
    ]);
}

#[test]
fn a_replacement_gets_the_punctuation_that_its_place_needs() {
    assert_rewrites(&[
        ["a(); b();", "a()", "x(); y()", "x(); y(); b();"],
        ["#[cfg(x)] a(); b();", "a()", "x(); y()", "#[cfg(x)] { x(); y(); } b();"],
        ["#[cfg(x)] a(); b();", "#[cfg(x)] a(); b();", "b(); a();", "b(); a();"],
        ["a(); b();", "a()", "x();", "x(); b();"],
        ["a(); b();", "a();", "x()", "x(); b();"],
        ["a(); b();", "a(); b()", "b(); a()", "b(); a();"],
        ["if c { a() } b();", "if c { $x }", "$x", "a(); b();"],
        ["a(); b();", "a();", "if c { a(); }", "if c { a(); } b();"],
        ["g(a())", "a()", "x(); a()", "g({ x(); a() })"],
        ["S { term }", "term", "term + 1", "S { term: term + 1 }"],
        ["if a {} else if b { c(); }", "if b { $$$s }", "$$$s", "if a {} else { c(); }"],
        ["match v { A => { a(); } B => {} }", "A => $_", "A => b()", "match v { A => b(), B => {} }"],
        ["match v { A => if c {} B => {} }", "if c {}", "b()", "match v { A => { b() } B => {} }"],
        ["match v { A => a(), _ => {} }", "a()", "", "match v { A => {}, _ => {} }"],
        ["g(a, b)", "a", "x // why", "g(x, b)"],
    ]);
}

#[test]
fn deleting_takes_the_whole_lines_and_the_attributes() {
    let text = "fn f() {\n    #[cfg(unix)]\n    a();\n    match v {\n        A => 1,\n        _ => 2,\n    }\n}\n";
    let expected = "fn f() {\n    match v {\n        _ => 2,\n    }\n}\n";
    assert_eq!(mutate(text, &[edit("A => $_", ""), edit("a()", "")]).as_deref(), Ok(expected));
}

#[test]
fn a_match_of_several_lines_keeps_its_layout_and_comments() {
    let text = "fn f() {\n    if a > b {\n        // Why.\n        g(\n            1_000,\n            2,\n        );\n    }\n}\n";
    assert_eq!(mutate(text, &[edit("if $a > $b { $$$s }", "if $a >= $b { $$$s }")]), Ok(text.replace('>', ">=")));
    assert_eq!(mutate(text, &[edit("g(1000, 2)", "g(1000, 3)")]), Ok(text.replace('2', "3")));
}

#[test]
fn without_find_the_whole_body_is_replaced() {
    let whole =
        |item: &str, replace: &str| Edit { item: Some(item.into()), replace: replace.into(), ..Edit::default() };
    let text = "const N: u8 = 1 + 1;\nfn f() -> u8 {\n    a();\n    1\n}\n";
    let edits = [whole("f", "let x = 2;\nx"), whole("N", "3")];
    assert_eq!(mutate(text, &edits).as_deref(), Ok("const N: u8 = 3;\nfn f() -> u8 {\n    let x = 2;\n    x\n}\n"));
    assert_eq!(mutate("fn f() { a(); }", &[whole("f", "")]).as_deref(), Ok("fn f() {}"));
}

#[test]
fn an_edit_that_cannot_change_the_code_is_refused() {
    assert_refuses(&[
        ["a + 1_0", "$x + 10", "($x) + 10", "already there"],
        ["g(a)", "a", "", "only statements and match arms"],
        ["g(a)", "a", "b +", "does not parse"],
        ["match v { A => 1 }", "A => 1", "2", "does not parse"],
    ]);
    let text = "fn f() { a(x); b(); }";
    assert!(mutate(text, &[edit("a(x)", "c()"), edit("x", "y")]).unwrap_err().contains("another of its edits"));
    assert!(mutate(text, &[edit("a(x);", ""), edit("b();", "a(x); b();")]).unwrap_err().contains("cancel"));
}

#[test]
fn the_whole_match_can_be_kept() {
    assert_rewrites(&[
        ["a(); b();", "a();", "$0 sync();", "a(); sync(); b();"],
        ["a(); b();", "a()", "$0 sync();", "a(); sync(); b();"],
        ["a(); b();", "a();", "$0; sync()", "a(); sync(); b();"],
        ["a(); b();", "a()", "$0 if c { return; }", "a(); if c { return; }; b();"],
        ["a(); b();", "a(); b()", "sync(); $0", "sync(); a(); b();"],
        ["a(); b();", "a(); b()", "$0 sync();", "a(); b(); sync();"],
        ["let x = 1; x", "let x = $_;", "$0 sync();", "let x = 1; sync(); x"],
        ["match v { _ => a() } b();", "match v { $$$_ }", "$0 sync();", "match v { _ => a() } sync(); b();"],
        ["g((a + b))", "a + b", "$0 * 2", "g(((a + b) * 2))"],
        ["g(t)", "t", "$0.0 + $0.len()", "g(t.0 + t.len())"],
        ["match v { A => 1, }", "A => $_", "B => 2, $0", "match v { B => 2, A => 1, }"],
    ]);
    assert_refuses(&[["a", "$0", "b", "only `replace` can use it"], ["a", "a", "$1", "expected `$name`"]]);
    let body = Edit { item: Some("f".into()), replace: "sync(); $0".into(), ..Edit::default() };
    assert_eq!(mutate("fn f() { a() }", &[body]).as_deref(), Ok("fn f() { sync(); { a() } }"));
}

#[test]
fn all_edits_every_match_and_those_within_one_too() {
    let all = |text, find, replace, of| mutate(text, &[Edit { all: true, of, ..edit(find, replace) }]);
    let text = "fn f() { s(1); if c { s(2); } } fn g() { s(3); }";
    assert_eq!(all(text, "s($_);", "", Some(3)).as_deref(), Ok("fn f() {  if c {  } } fn g() {  }"));
    assert_eq!(all(text, "s($_)", "s(2)", None), Ok(text.replace(['1', '3'], "2")));
    assert!(all(text, "s($_)", "t()", Some(2)).unwrap_err().starts_with("expected 2, but found 3"));
    assert!(all(text, "s($x)", "s($x)", None).unwrap_err().contains("already there"));
    let nested = all("fn f() { m(m(a, b), m(c, d)) }", "m($x, $y)", "$x - $y", None);
    assert_eq!(nested.as_deref(), Ok("fn f() { a - b - (c - d) }"));
    assert!(all("fn f() { a(); a(); a(); }", "a(); a();", "b();", None).unwrap_err().contains("also changes"));
}
