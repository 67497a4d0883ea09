use super::fixture::*;
use crate::config::Edit;
use crate::language::rust::syntax::Rust;
use crate::syntax::{Syntax, with_deep_stack};

#[test]
fn spelling_makes_no_difference() {
    assert_rewrites(&[
        ["g(a /* first */ ,b,)", "g(a, b)", "x", "x"],
        ["g((a + (b)))", "g(a + b)", "x", "x"],
        ["g(a + b) * (c - d)", "((c) - d)", "x", "g(a + b) * x"],
        ["g(1_000, 1_0.5)", "g(1000, 10.5)", "x", "x"],
        ["y=-1; a&&!b", "y = - 1;", "", " a&&!b"],
        ["S { term, index: 1, }", "S { term: $t, index: 1 }", "$t", "term"],
        ["let S { a: a, .. } = s;", "let S { a, .. } = s;", "x();", "x();"],
        ["m.map(|x| { x + 1 })", "$m.map(|x| x + 1)", "$m", "m"],
        ["match v { | A | B => { return; } _ => {} }", "A | B => return", "", "match v {  _ => {} }"],
        ["vec!(1, 2)", "vec![1, 2,]", "x", "x"],
        ["t.0.1 + 0.1", "t.0", "u", "u.1 + 0.1"],
        ["#[allow(unused)] let x = 1; x", "let x = 1;", "let x = 2;", "#[allow(unused)] let x = 2; x"],
        ["/** doc */ let x = 1; x", "let x = 1", "let x = 2", "/** doc */ let x = 2; x"],
    ]);
}

#[test]
fn different_syntax_does_not_match() {
    let cases = [
        ["a * b + c", "b + c"],
        ["a & &b", "a && b"],
        ["g((a,))", "g(a)"],
        ["g(1u8)", "g(1)"],
        ["g(\"a b\")", "g(\"a  b\")"],
        ["(a.f)()", "a.f()"],
        ["[a; 2]", "[a, 2]"],
        ["// a + b\n\"a + b\"", "a + b"],
        ["a(); c(); b();", "a(); b();"],
        ["match v { A if c => 1 }", "$p => 1"],
        ["S { .. }", "S { $a, $b }"],
        ["x + y", "$a + $a"],
        ["#[cfg(x)] a(); b();", "a(); b();"],
        ["macro_rules! m { () => { a + b } }", "a + b"],
    ];
    cases.into_iter().for_each(|[body, find]| assert_refuses(&[[body, find, "z", "nothing in `sources` matches"]]));
}

#[test]
fn a_name_matches_an_expression_an_identifier_a_pattern_or_a_type() {
    assert_rewrites(&[
        ["g(a + 1, b)", "g($x, $_)", "$x", "a + 1"],
        ["s.log.sync()", "s.$field.$method()", "s.$method.$field()", "s.sync.log()"],
        ["let (a, mut b) = t;", "let $p = t;", "let $p = u;", "let (a, mut b) = u;"],
        ["x as Vec<u8>", "x as $type", "y as $type", "y as Vec<u8>"],
        ["m::A::B { x: 1 }", "$path { x: 1 }", "$path { x: 2 }", "m::A::B { x: 2 }"],
        ["(x + 1) * (x+1)", "$a * $a", "$a", "(x + 1)"],
        ["let n = 1; g(n);", "let $v = $e; g($v);", "g($e);", "g(1);"],
        ["if let Some(n) = o { Some(n) }", "if let $p = $e { $p }", "$e", "o"],
    ]);
}

#[test]
fn a_run_matches_any_number_of_statements_arguments_fields_or_arms() {
    assert_rewrites(&[
        ["g(1, 2, 3)", "g(1, $$$rest)", "g($$$rest, 1)", "g(2, 3, 1)"],
        ["g(1)", "g(1, $$$rest)", "g($$$rest, 2)", "g(2)"],
        ["g(1)", "g(1, $$$rest)", "g(2, $$$rest)", "g(2)"],
        ["if c { a(); let x = 1; }", "if $_ { $$$body }", "$$$body", "a(); let x = 1;"],
        ["if c { a() }", "if c { $$$body }", "$$$body b()", "a(); b()"],
        ["a(); b(); c(); d();", "a(); $$$between d();", "d(); $$$between; a();", "d(); b(); c(); a();"],
        ["a(); b(); c()", "b(); $$$rest", "$$$rest", "a(); c()"],
        ["a(); b(); c()", "$$$before c()", "c()", "c()"],
        ["S { a, b: 1, c, ..d }", "S { $$$x, b: $_, $$$y }", "S { $$$x, b: 0, $$$y }", "S { a, b: 0, c, ..d }"],
        [
            "match v { A => 1, B => 2 }",
            "match v { A => 1, $$$o }",
            "match v { $$$o A => 1 }",
            "match v { B => 2, A => 1 }",
        ],
        ["match v { A => 1, }", "match v { $$$arms }", "match w { $$$arms, _ => 0 }", "match w { A => 1, _ => 0 }"],
        ["match v { A => a(), }", "A => { $$$s }", "A => { $$$s; b(); }", "match v { A => { a(); b(); } }"],
        ["g(1, 2, 3); h(2);", "g($$$_, $x, $$$_); h($x);", "h($x + 1);", "h(2 + 1);"],
        ["S { a: 1 }", "S { $$$ }", "x", "x"],
    ]);
}

#[test]
fn a_branch_of_select_is_an_arm() {
    let [message, tick, closed] =
        ["Some(mut m) = rx.recv(), if a < b => { on(m); }", "_ = tick(1) => stop(2),", "else => break"];
    let select = |branches: &[&str]| format!("tokio::select! {{ biased; {} }}", branches.join(" "));
    let all = &select(&[message, tick, closed]);
    let crossbeam = "select! { recv(self.rx) -> m => on(m), default(wait) => idle(), }";
    assert_rewrites(&[
        [all, message, "", &select(&["", tick, closed])],
        [all, "_ = tick($_) => $_", "", &select(&[message, "", closed])],
        [all, "else => $_", "", &select(&[message, tick, ""])],
        [all, "$p = $f, if $_ => { $$$body }", "$p = $f => { $$$body }", &all.replace(", if a < b", "")],
        [all, "$head => stop($n)", "$head, if up => go($n)", &all.replace(" => stop", ", if up => go")],
        [all, "_ = tick($_) => $_, else => $b", "else => $b,", &select(&[message, "else => break,"])],
        [
            all,
            "tokio::select! { biased; $$$all }",
            "tokio::select! { $$$all }",
            &select(&[message, tick, "else => break,"]).replace("biased; ", ""),
        ],
        [all, "_ = tick(1)", "_ = never()", &all.replace("tick(1)", "never()")],
        // Only a plain block can do without its comma.
        [all, "{ on(m); }", "if c { on(m) }", &all.replace("{ on(m); }", "{ if c { on(m) } }")],
        [all, tick, "_ = t => if c {}", &all.replace("tick(1) => stop(2)", "t => if c {}")],
        [crossbeam, "recv($_) -> $_ => $_", "", &crossbeam.replace("recv(self.rx) -> m => on(m),", "")],
        [crossbeam, "default($_) => $_", "", &crossbeam.replace("default(wait) => idle(),", "")],
    ]);
}

#[test]
fn code_in_macro_calls_is_found() {
    let select = "select! { biased; Some(m) = rx.recv(), if a < b => { on(m); sync(); } _ = tick(1) => stop(2), }";
    assert_rewrites(&[
        ["assert!(a < b, \"{}\", c);", "a < b", "true", "assert!(true, \"{}\", c);"],
        ["vec![g(1); n + 1]", "n + 1", "n", "vec![g(1); n]"],
        ["assert!(matches!(x, A(n) if n > 1))", "n > 1", "true", "assert!(matches!(x, A(n) if true))"],
        [select, "sync();", "", &select.replace("sync();", "")],
        [select, "a < b", "true", &select.replace("a < b", "true")],
        [select, "tick($_)", "never()", &select.replace("tick(1)", "never()")],
        [select, "stop($n)", "go($n)", &select.replace("stop", "go")],
        ["m!(@x [a + 1] ~ y)", "a + 1", "a", "m!(@x [a] ~ y)"],
    ]);
    let wrapped = "cfg_if! { if #[cfg(test)] { fn g() { a(); } } else { fn g() { a(); } } }";
    assert!(mutate(wrapped, &[edit("a()", "b()")]).unwrap().ends_with("else { fn g() { b(); } } }"));
}

#[test]
fn test_code_never_matches() {
    let text = "fn f() { #[cfg(test)] g(0); #[cfg(not(test))] g(1); }
        #[test] fn a() { g(2); } #[tokio::test] async fn b() { g(3); }
        #[cfg(all(unix, test))] mod t { fn c() { g(4); } } mod u { #![cfg(test)] fn c() { g(5); } }
        #[cfg(test)] impl S { fn d() { g(6); } } impl S { #[cfg(test)] const E: u8 = g(7); }";
    for find in ["g($_)", "g($_);"] {
        assert_eq!(mutate(text, &[edit(find, "h();")]), Ok(text.replace("g(1)", "h()")));
    }
}

#[test]
fn in_names_an_item_by_any_suffix_of_its_path() {
    let text = "mod raft {
            impl Follower { fn step() { 1 } const MAX: u8 = 2; }
            impl Default for Log { fn default() { 3 } }
            impl<'a> Node<'a, Leader, Vec<u8>> { fn step() { 4 } }
            impl Node<role::Candidate> { fn step() { 5 } }
            trait Store { fn sync() { 6 } fn open(); }
            impl From<u8> for Id { fn from() { 7 } } impl From<u16> for Id { fn from() { 8 } }
        }
        static LIMIT: u8 = 9;";
    let body = |path: &str| mutate(text, &[Edit { item: Some(path.into()), replace: "0".into(), ..Edit::default() }]);
    let cases = [
        (
            "1",
            &["Follower::step", "raft::Follower::step", "demo::raft::Follower::step", "crate::raft::Follower::step"][..],
        ),
        ("2", &["MAX", "Follower::MAX"]),
        (
            "3",
            &[
                "Log::default",
                "<Log as Default>::default",
                "raft::<Log as Default>::default",
                "<raft::Log as Default>::default",
            ],
        ),
        ("4", &["Node<Leader>::step", "Node::<Leader, Vec>::step", "Node<_, Vec<u8>>::step"]),
        ("5", &["Node<Candidate>::step"]),
        ("6", &["sync", "Store::sync"]),
        ("7", &["<Id as From<u8>>::from"]),
        ("9", &["LIMIT", "crate::LIMIT"]),
    ];
    for (value, paths) in cases {
        for path in paths {
            assert_eq!(body(path), Ok(text.replace(&format!(" {value}"), " 0")), "{path}");
        }
    }
    assert!(body("Node::step").unwrap_err().contains("2 matches"));
    for path in ["ollower::step", "other::Follower::step", "crate::Follower::step", "<Log as Clone>::default", "open"] {
        assert!(body(path).unwrap_err().starts_with("no item"), "{path}");
    }
    let in_type = Edit { item: Some("Log".into()), ..edit("$_", "0") };
    assert_eq!(mutate(text, &[in_type]), Ok(text.replace('3', "0")));
}

#[test]
fn nth_picks_a_match_and_of_pins_their_number() {
    let text = "fn f() { g(1); fn inner() { g(2); } g(3); }";
    let pick = |nth, of| mutate(text, &[Edit { nth, of, ..edit("g($_)", "h()") }]);
    assert_eq!(pick(Some(2), Some(3)), Ok(text.replace("g(2)", "h()")));
    assert_eq!(pick(Some(3), None), Ok(text.replace("g(3)", "h()")));
    assert!(pick(Some(2), Some(2)).unwrap_err().starts_with("expected 2, but found 3 matches"));
    assert!(pick(Some(4), None).unwrap_err().starts_with("there is no match 4"));
    let listed = pick(None, None).unwrap_err();
    assert!(["g(1)", "g(2)", "g(3)"].iter().all(|code| listed.contains(code)), "{listed}");
}

#[test]
fn a_miss_shows_the_nearest_code() {
    let body = "let n = held + 1; if held > self.committed && ok { self.commit = held; } sync(a, b);";
    assert_refuses(&[
        [body, "$held > self.commit && $_", "x", "src/lib.rs:1: `held > self.committed && ok`"],
        [body, "sync(a);", "", "`sync(a, b);`"],
        [body, "self.sync()?", "x", "nearest code"],
    ]);
}

#[test]
fn a_malformed_edit_names_its_fault() {
    assert_refuses(&[
        ["a", "a +", "b", "`find` does not parse"],
        ["a", "g(a", "b", "unmatched bracket"],
        ["a", "// nothing", "b", "no code"],
        ["a", "$$a", "b", "expected `$name`"],
        ["a", "$left", "$lefts", "`$lefts` is unbound"],
        ["a", "g($$$x)", "g($x)", "`$x` is unbound"],
        ["a", "$_", "$_", "`$_` is unbound"],
    ]);
}

#[test]
fn crlf_a_bom_a_shebang_and_wide_characters_shift_nothing() {
    let clean = "fn f() {\n    /// é\n    let s = \"日本\n語\"; a(s);\n    b();\n}\n";
    let edits = [edit("let s = \"日本\n語\"; a(s);", "c();\nd();")];
    let expected = mutate(clean, &edits).unwrap();
    assert!(expected.contains("    c();\n    d();\n    b();"), "{expected}");
    for prefix in ["\u{feff}", "#!/usr/bin/env script\n", "\u{feff}#!/bin/x\n", "#![no_std]\n"] {
        let saved = |text: &str| format!("{prefix}{text}").replace('\n', "\r\n");
        assert_eq!(mutate(&saved(clean), &edits), Ok(saved(&expected)));
    }
}

#[test]
fn code_nested_past_the_limit_is_refused_and_code_within_it_is_read() {
    let nested =
        |open: &str, close: &str, depth| format!("fn f() {{ {}x{} }}", open.repeat(depth), close.repeat(depth));
    with_deep_stack(|| {
        for text in [nested("(", ")", 5_000), nested("!", "", 50_000), nested("if a {} else ", "", 50_000)] {
            assert!(Rust.outline(&text).unwrap_err().message.contains("nested too deeply"));
        }
        for level in ["|a, b| ", "a || |b, c,| ", "#[a] -", "if {a} {} else ", "A::<B, ", "A::<B, fn() -> "] {
            assert!(Rust.outline(&nested(level, "", 50_000)).unwrap_err().message.contains("nested too deeply"));
        }
        for item in ["A | B, ", "1 << 2, ", "f::<A, B>(), ", "|a, b| a, ", "a || b, "] {
            assert!(Rust.outline(&format!("fn f() {{ [{}] }}", item.repeat(11_000))).is_ok(), "{item}");
        }
        assert!(Rust.outline(&nested("!", "", 9_900)).is_ok());
        assert_eq!(mutate(&nested("[", "]", 250), &[edit("x", "y")]), Ok(nested("[", "]", 250).replace('x', "y")));
    });
}
