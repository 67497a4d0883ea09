//! The patch language on Go.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fixture::edit;
use crate::config::Edit;
use crate::language::go::syntax::Go;
use crate::mutation::SourcePath;
use crate::patch::edit::apply;
use crate::patch::parsed::ParsedFile;
use crate::patch::program::Program;
use crate::syntax::{Grammar, Syntax, same, with_deep_stack};

/// The file after one edit, or the error's label.
fn mutate(text: &str, edit: Edit) -> Result<String, String> {
    let file = ParsedFile::parse(SourcePath::Project("a.go".into()), vec!["demo".into()], text.into());
    let program = Program::new(vec![file.ok_or("it does not parse")?.into()]);
    apply(&program, &[edit]).map(|mutation| mutation.files[0].mutated()).map_err(|(_, miss)| miss.label)
}

fn rewrite(body: &str, find: &str, replace: &str) -> Result<String, String> {
    let (start, end) = ("package demo\nfunc f() {\n", "\n}\n");
    let text = mutate(&format!("{start}{body}{end}"), edit(find, replace))?;
    Ok(text[start.len()..text.len() - 2].trim_end().to_owned())
}

/// Each case is the code, `find`, `replace` and what `apply` makes of them.
#[track_caller]
fn assert_all(apply: impl Fn(&str, &str, &str) -> Result<String, String>, cases: &[[&str; 4]]) {
    let wrong = cases.iter().filter_map(|[code, find, replace, expected]| {
        let actual = apply(code, find, replace).unwrap_or_else(|error| format!("error: {error}"));
        let is_right = actual == *expected || expected.starts_with("error") && actual.starts_with(expected);
        (!is_right).then(|| format!("{find:?} to {replace:?} in {code:?} gave {actual:?}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn expressions_match_whatever_their_layout_and_keep_their_meaning() {
    assert_all(
        rewrite,
        &[
            ["x = a &&\n\t(b /* so */ > 0x10)", "$l && b > 16", "$l", "x = a"],
            ["x = f(a + b)", "f($x)", "$x * 2", "x = (a + b) * 2"],
            ["x = f(*p)", "f($x)", "$x.n", "x = (*p).n"],
            ["g(\n\ta,\n\tb,\n)", "g($$$first, b)", "g($$$first)", "g(\n\ta,\n)"],
            ["x = Map[K, V](m)", "Map[$k, $v]($m)", "Map[$v, $k]($m)", "x = Map[V, K](m)"],
            ["x = First[pb.Entry](m)", "pb.Entry", "int", "x = First[int](m)"],
            ["x = pb.Entry{Term: 1}", "$t{Term: 1}", "$t{}", "x = pb.Entry{}"],
            ["x = make([]T, n+1)", "make($t, $n + 1)", "make($t, $n)", "x = make([]T, n)"],
            ["x = new(a + 1)", "a + 1", "a", "x = new(a)"],
            ["x = s[a:]", "$s[:$n]", "$s", "error: nothing"],
            ["x = `a\r\nb`", "`a\nb`", "\"\"", "x = \"\""],
            ["größe = 名前 + 1", "名前 + $_", "名前", "größe = 名前"],
            ["x = T{Term: Term}", "Term", "0", "x = T{Term: 0}"],
            ["go func() { a(); b() }()", "a()", "", "go func() { ; b() }()"],
        ],
    );
}

#[test]
fn statements_match_on_one_line_or_several_and_take_no_semicolons() {
    assert_all(
        rewrite,
        &[
            ["a()\nb()\nc()", "a(); b()", "b()\na()", "b()\na()\nc()"],
            ["a()\nb()", "a()", "", "b()"],
            ["a()\nb()", "a()", "$0\nsync()", "a()\nsync()\nb()"],
            ["a()\nb()", "a()", "$0 sync()", "a(); sync()\nb()"],
            ["defer mu.Unlock()\nb()", "defer $call", "$call", "mu.Unlock()\nb()"],
            ["x, err := f()", "$v, err := $call", "$v, _ := $call", "x, _ := f()"],
            ["if err := f(); err != nil {\n\treturn err\n}", "if $init; $_ { $$$ }", "$init", "err := f()"],
            ["if err := f(); err != nil {\n\treturn err\n}", "if $_ { $$$ }", "", "error: nothing"],
            ["if a {\n\tlog()\n\treturn\n}", "if a { $$$work return }", "if a { $$$work }", "if a {\n\tlog()\n}"],
            ["if a {\n\tb()\n} else {\n\tc()\n}", "c()", "", "if a {\n\tb()\n} else {\n}"],
            ["for i := 0; i < n; i++ {\n}", "i++", "i += 2", "for i := 0; i < n; i += 2 {\n}"],
            ["for ; ; i++ {\n}", "i++", "", "error: only statements"],
            ["outer:\nfor {\n\tbreak outer\n}", "break outer", "break", "outer:\nfor {\n\tbreak\n}"],
            ["x = 1", "x = 1", "x =\n", "error: the new code does not parse"],
            ["f(a)", "a", "a\n+ b", "error: the new code does not parse"],
        ],
    );
}

#[test]
fn cases_are_arms() {
    let switch = "switch t {\ncase A, B:\n\ta()\ncase C:\ndefault:\n\td()\n}";
    let select = "select {\ncase m := <-in:\n\ta(m)\ncase out <- 1:\n}";
    assert_all(
        rewrite,
        &[
            [
                switch,
                "case A, B: $$$body",
                "case A:\n\t$$$body",
                "switch t {\ncase A:\n\ta()\ncase C:\ndefault:\n\td()\n}",
            ],
            [switch, "case C:", "", "switch t {\ncase A, B:\n\ta()\ndefault:\n\td()\n}"],
            [switch, "d()", "", "switch t {\ncase A, B:\n\ta()\ncase C:\ndefault:\n}"],
            [switch, "switch t { $$$ }", "", ""],
            [select, "case $_ := <-in: $$$", "", "select {\ncase out <- 1:\n}"],
            [select, "out <- 1", "<-out", "select {\ncase m := <-in:\n\ta(m)\ncase <-out:\n}"],
            ["switch v.(type) {\ncase *T, []U:\n}", "case *T, $u:", "case $u:", "switch v.(type) {\ncase []U:\n}"],
        ],
    );
}

#[test]
fn members_and_declarations_can_be_edited() {
    let in_file = |code: &str, find: &str, replace: &str| {
        mutate(&format!("package demo\n{code}"), edit(find, replace)).map(|text| text["package demo\n".len()..].into())
    };
    assert_all(
        in_file,
        &[
            ["var x = T{\n\tA: 1,\n\tB: 2,\n}", "A: $_", "", "var x = T{\n\tB: 2,\n}"],
            ["var x = []T{{A: 1}}", "A: 1", "$0, B: 2", "var x = []T{{A: 1, B: 2}}"],
            [
                "type T struct {\n\t*Base\n\tn int\n}",
                "n int",
                "$0\nm int",
                "type T struct {\n\t*Base\n\tn int\n\tm int\n}",
            ],
            ["type T struct {\n\tsync.Mutex\n\tn int\n}", "sync.Mutex", "", "type T struct {\n\tn int\n}"],
            ["const (\n\tA = iota\n\tB\n)", "A = iota", "A = iota + 1", "const (\n\tA = iota + 1\n\tB\n)"],
            ["const (A = 1)", "1", "2", "const (A = 2)"],
            ["import (\n\t\"fmt\"\n)", "\"fmt\"", "$0\n\"os\"", "import (\n\t\"fmt\"\n\t\"os\"\n)"],
            ["import \"fmt\"", "import \"fmt\"", "$0\nimport \"os\"", "import \"fmt\"\nimport \"os\""],
            [
                "func (t *T) f() { a() }",
                "func (t *T) f() { $$$b }",
                "func (t T) f() { $$$b }",
                "func (t T) f() { a() }",
            ],
        ],
    );
}

#[test]
fn in_is_any_suffix_of_the_path_with_or_without_a_receivers_signs() {
    let file =
        "package demo\n\nfunc (l *log[T]) last() int {\n\treturn 1\n}\n\nfunc (o other) last() int { return 1 }\n";
    let replace =
        |item: &str| mutate(file, Edit { item: Some(item.into()), replace: "return 2".into(), ..Edit::default() });
    for item in ["log.last", "(*log).last", "(log).last", "demo.log.last", "demo.(*log[T]).last"] {
        assert_eq!(replace(item), Ok(file.replacen('1', "2", 1)), "{item}");
    }
    for item in ["last", "other.log.last", "log::last"] {
        assert!(replace(item).is_err(), "{item}");
    }
}

#[test]
fn crlf_and_a_bom_change_nothing() {
    let file = "package demo\n\nfunc f() {\n\ti++ // one\n\ta()\n\treturn\n}\n";
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let swap = || edit("i++\na()", "a()\ni++");
    assert_eq!(mutate(&saved(file), swap()), mutate(file, swap()).map(|text| saved(&text)));
}

#[test]
fn code_past_the_limits_is_refused() {
    for code in ["(".repeat(300) + "a" + &")".repeat(300), "a + ".repeat(20_000) + "a"] {
        let error = with_deep_stack(|| Go.parse_code(&code, Grammar::Expression)).unwrap_err();
        assert!(error.message.contains("nested too deeply"), "{}", error.message);
    }
}

/// Expressions with all their parentheses.
fn expressions() -> impl Strategy<Value = String> {
    const FORMS: &[&str] = &[
        "# + #", "# * #", "# - #", "# < #", "# && #", "# || #", "# &^ #", "- #", "! #", "* #", "<- #", "#.f", "#(#)",
        "#[#]", "#.(T)",
    ];
    prop::sample::select(&["a", "b", "c"][..]).prop_map(String::from).prop_recursive(3, 12, 2, |inner| {
        (prop::sample::select(FORMS), inner.clone(), inner)
            .prop_map(|(form, left, right)| format!("({})", form.replacen('#', &left, 1).replacen('#', &right, 1)))
    })
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_hole_keeps_the_meaning_of_what_it_matched(bound in expressions(), template in expressions()) {
        let bare = bound.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(&bound);
        let made = rewrite(&format!("x = mark({bare})"), "mark($a)", &template.replace('a', "$a")).unwrap();
        let meant = format!("x = {}", template.replace('a', &bound));
        let [made, meant] = [&made, &meant].map(|code| Go.parse_code(code, Grammar::Expression).unwrap());
        prop_assert!(same(&made, &meant));
    }

    #[test]
    fn no_text_makes_the_parser_panic(code in r#"([a-c{}()\[\];:,.=+<"`$\n é]|case |func |const |for |\$\$\$){0,24}"#) {
        let _ = rewrite(&code, "a", "b");
        let _ = rewrite("a()\nb = c", &code, "");
        let _ = rewrite("a()\nb = c", "a()", &code);
    }
}
