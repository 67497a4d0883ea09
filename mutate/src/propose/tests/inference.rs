//! The edits that are inferred from two versions of a body.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::config::Edit;
use crate::patch::edit::apply;
use crate::patch::program::Program;
use crate::patch::tests::fixture::file;
use crate::propose::infer::{Planner, differ_in_declarations, infer};

/// The edits from one body to another, once they are seen to reproduce it.
fn edits(old: &str, new: &str) -> Vec<Edit> {
    let [old, new] = [old, new].map(|body| file(&format!("fn f() {{\n{body}\n}}")));
    let (program, mut planner) = (&Program::new(vec![old.clone()]), Planner::default());
    let steps = infer(&old, &new)
        .into_iter()
        .flat_map(|inference| inference.steps.into_iter().map(move |step| (step, inference.scope)));
    let edits: Vec<_> = steps.map(|(step, scope)| planner.edit_for(&step, scope, program).unwrap()).collect();
    let made = apply(program, &edits).unwrap().files.first().map_or(old.text.to_string(), |file| file.mutated());
    let made = file(&made);
    assert!(
        made.bodies().zip(new.bodies()).all(|(made, new)| made.tree().same(new.tree())),
        "{edits:?} made {}",
        made.text
    );
    edits
}

#[test]
fn inferred_edits_are_the_smallest_that_match_once() {
    let long = "self.log.append(entries); self.storage.sync(now); self.reply(leader);";
    let guarded = format!("if a > b {{ {long} }}");
    let cases: &[(&str, &str, &[&str])] = &[
        ("x(); if a > b && c { y(); }", "x(); if a > b { y(); }", &["a > b && c => a > b"]),
        ("x(); g(n + 1, m);", "x(); g(n + 2, m);", &["n + 1 => n + 2"]),
        ("x(); y(); z();", "x(); z();", &["y(); => "]),
        ("x(); z();", "x(); y(); z();", &["x(); => x();\ny();"]),
        ("w(); x(); y(); z();", "w(); y(); x(); z();", &["x(); y(); => y(); x();"]),
        ("g(a < b); h(a < b);", "g(a < b); h(a <= b);", &["h(a < b) => h(a <= b)"]),
        ("s(); x(); s(); y();", "s(); x(); y();", &["x(); s(); => x();"]),
        ("g(b < a);", "g(a < b);", &["b < a => a < b"]),
        ("match v { A => x(), B => y(), _ => {} }", "match v { A => x(), _ => {} }", &["B => y(), => "]),
        ("match v { A if c => x(), _ => {} }", "match v { A => x(), _ => {} }", &["A if c => x(), => A => x(),"]),
        ("S { term, ok }", "S { term: term + 1, ok }", &["term => term + 1"]),
        ("assert!(a.min(b) > c);", "assert!(a > c);", &["a.min(b) => a"]),
        (&guarded, long, &["if a > b { $$$body } => $$$body"]),
        (&format!("x(); {guarded}"), "x();", &["if a > b { $$$_ } => "]),
        (
            &format!("x(p + 1); {long} y(q < r);"),
            &format!("x(p); {long} y(q <= r);"),
            &["p + 1 => p", "q < r => q <= r"],
        ),
        ("x( ); // one", "x(); // two", &[]),
    ];
    for (old, new, expected) in cases {
        let shown: Vec<_> =
            edits(old, new).into_iter().map(|edit| format!("{} => {}", edit.find.unwrap(), edit.replace)).collect();
        assert_eq!(shown, *expected, "from `{old}` to `{new}`");
    }
}

#[test]
fn code_that_nothing_tells_apart_gets_nth_and_of() {
    let calls = |third: &str| format!("g(1); g(1); g(1); g({third}); g(1); g(1); g(1);");
    let found = edits(&calls("1"), &calls("2"));
    assert!(matches!(&found[..], [Edit { nth: Some(4), of: Some(7), .. }]), "{found:?}");
}

#[test]
fn only_bodies_and_tests_may_differ_for_edits_to_do() {
    let old = file("struct S { a: u8 } fn f(x: u8) { 1 }");
    assert!(!differ_in_declarations(&old, &file("/// Doc.\nstruct S { a: u8, } fn f(x: u8) { 2 } #[test] fn t() {}")));
    assert!(differ_in_declarations(&old, &file("struct S { a: u16 } fn f(x: u8) { 1 }")));
    assert!(differ_in_declarations(&old, &file("struct S { a: u8 } fn f(x: u8) { 1 } fn g() {}")));
}

fn statements() -> impl Strategy<Value = String> {
    let values = prop::sample::select(
        &["a", "1", "a + 1", "g(a)", "a.min(b) * 2", "S { a }", "S { a: 1 }", "|x| x < a", "m!(a, b)"][..],
    );
    let forms = prop::sample::select(
        &["sync();", "let x = #;", "s.t = #;", "send(#, b);", "return #;", "#[cfg(unix)] h(#);"][..],
    );
    let simple = (forms, values)
        .prop_map(|(form, value)| form.replace("#;", &format!("{value};")).replace("(#", &format!("({value}")));
    simple.prop_recursive(2, 10, 3, |inner| {
        let forms =
            ["if a < b { @ }", "if a { @ } else { sync(); }", "match v { A => { @ } _ => g(a), }", "for i in v { @ }"];
        (prop::sample::select(forms.to_vec()), prop::collection::vec(inner, 0..4))
            .prop_map(|(form, inner)| form.replace('@', &inner.join("\n")))
    })
}

proptest! {
    #![proptest_config(Config { cases: 80, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn inferred_edits_reproduce_any_change(
        old in prop::collection::vec(statements(), 1..6),
        changes in prop::collection::vec((0..5, any::<prop::sample::Index>(), statements()), 1..4),
    ) {
        let mut new = old.clone();
        for (kind, at, statement) in changes {
            let (at, last) = (at.index(new.len()), new.len() - 1);
            match kind {
                0 => new.insert(at, statement),
                1 => new[at] = statement,
                2 => new.swap(at, last.min(at + 1)),
                3 => new[at] = new[at].replacen("sync();", "", 1).replacen("a + 1", "a", 1).replacen(" < ", " <= ", 1),
                _ => new[at].clear(),
            }
        }
        let found = edits(&old.join("\n"), &new.join("\n"));
        prop_assert!(found.iter().all(|edit| edit.find.is_some()), "only the whole body would do: {:?}", found);
    }
}
