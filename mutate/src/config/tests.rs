//! Reading a config.

use std::time::Duration;

use super::{Config, Protocol};

const HEAD: &str = "sources = [\"src\"]\n[harness]\nrun = \"true\"\n";

fn mutant(name: &str, item: &str, find: &str, replace: &str) -> String {
    format!("[[mutant]]\nname = {name:?}\nwhy = \"A test.\"\nin = {item:?}\nfind = {find:?}\nreplace = {replace:?}\n")
}

fn parse(text: &str) -> Result<Config, String> {
    Config::parse("mutants.toml".as_ref(), text).map_err(|error| error.to_string())
}

#[test]
fn every_key_is_read() {
    let config = parse(
        r#"
        version = 1
        sources = ["src", "lib/*.c"]
        budget = 2_000
        kills = 20
        reports = "./out/"
        skip_seeds = [41, 0]
        carry = ["vendor"]
        dependencies = ["noraft"]
        [harness]
        build = "cargo build --features 'a b'"
        run = "{exe} worker"
        replay = "{exe} replay --seed {seed}"
        protocol = "jsonl"
        env = { SEED = "{seed}" }
        dir = "fuzzer"
        violation = '^(?<property>\w+) violated$'
        crash = 'host panicked'
        properties = ["safety"]
        timeout = "1m 30s"
        build_timeout = "5m"
        memory = "2GiB"
        [[mutant]]
        name = "m"
        why = "Why."
        expect = "safety"
        origin = "x@1"
        budget = 7
        accept = "Harmless."
        tags = ["log"]
        edit = [{ in = "f", file = "lib.rs", find = "a", replace = "", nth = 2, of = 3 }, { in = "g", replace = "1" }]
        "#,
    )
    .unwrap();
    assert_eq!((config.budget, config.kills, config.reports.to_str()), (2000, 20, Some("out")));
    assert_eq!(
        (config.skip_seeds, config.carry, config.dependencies),
        ([0, 41].into(), vec!["vendor".into()], vec!["noraft".into()])
    );
    let harness = config.harness;
    assert_eq!(harness.build.unwrap(), ["cargo", "build", "--features", "a b"]);
    assert_eq!(
        (harness.protocol, harness.env["SEED"].as_str(), harness.dir.to_str()),
        (Protocol::Jsonl, "{seed}", Some("fuzzer"))
    );
    assert_eq!((harness.timeout, harness.memory), (Some(Duration::from_secs(90)), Some(2 << 30)));
    assert_eq!(&harness.violation.unwrap().captures("noise\r\nsafety violated\r\n").unwrap()["property"], "safety");
    let mutant = &config.mutants[0];
    let again = &parse(&format!("{HEAD}{}", mutant.to_toml())).unwrap().mutants[0];
    assert_eq!(
        (again.budget, again.accept.as_deref(), &again.tags),
        (Some(7), Some("Harmless."), &vec!["log".to_owned()])
    );
    assert_eq!((again.change.edits[0].of, again.edits_hash()), (Some(3), mutant.edits_hash()));
}

#[test]
fn defaults_fill_what_is_left_out() {
    let config = parse(HEAD).unwrap();
    assert_eq!((config.budget, config.kills, config.reports.to_str()), (100, 1, Some("reports")));
    assert_eq!((config.harness.protocol, config.mutants.len()), (Protocol::ExitStatus, 0));
}

#[test]
fn each_kind_of_bad_config_is_named() {
    let good = mutant("m", "f", "1", "2");
    let cases = [
        (format!("budgit = 1\n{HEAD}"), "did you mean `budget`?"),
        (format!("{HEAD}kills = 3\n"), "`kills` belongs in the top level"),
        (format!("budget = 0\n{HEAD}"), "1 or more"),
        (format!("budget = \"9\"\n{HEAD}"), "mutants.toml:1:10"),
        (format!("skip_seeds = [-1]\n{HEAD}"), "a list of seeds"),
        (format!("version = 2\nnew_key = 1\n{HEAD}"), "update mutate"),
        (format!("{HEAD}why = \"open"), "not valid TOML"),
        (String::new(), "missing table `[harness]`"),
        ("[harness]\nrun = \"x\"".to_owned(), "missing key `sources`"),
        (HEAD.replace("true", "a && b"), "sh -c"),
        (HEAD.replace("true", "SEED=1 a"), "move `SEED=1` to `env`"),
        (HEAD.replace("true", "a 'b"), "never closed"),
        (HEAD.replace("true", "{exe}"), "missing key `build`"),
        (format!("{HEAD}protocol = \"json\""), "\"exit-status\", \"jsonl\" or \"antithesis\""),
        (format!("{HEAD}violation = '(a'"), "unclosed group"),
        (format!("{HEAD}timeout = \"10\""), "such as \"10s\""),
        (format!("{HEAD}memory = \"512\""), "such as \"2GiB\""),
        (format!("{HEAD}{good}{good}"), "two mutants are named `m`"),
        (format!("{HEAD}{good}edit = []"), "two ways"),
        (format!("{HEAD}{good}nth = 3\nof = 2"), "more than `of`"),
        (format!("{HEAD}{good}of = 2"), "missing key `nth`"),
        (format!("{HEAD}{}", good.replace("[[mutant]]", "[mutant]")), "`[[mutant]]`"),
        (format!("{HEAD}[[mutant]]\nname = \"m\"\nwhy = \"w\"\nreplace = \"1\""), "missing key `find`"),
        (format!("{HEAD}[[mutant]]\nname = \"m\"\nwhy = \"w\"\npatch = \"gone.diff\""), "cannot read gone.diff"),
        (format!("{HEAD}[[dismissed]]\nname = \"f_drop_call_000000\""), "missing key `why`"),
    ];
    for (text, expected) in cases {
        let error = parse(&text).expect_err(expected);
        assert!(error.contains(expected), "no `{expected}` in:\n{error}");
    }
}

#[test]
fn the_hash_of_the_edits_ignores_layout_and_everything_but_the_edits() {
    let hash = |text: String| parse(&format!("{HEAD}{text}")).unwrap().mutants[0].edits_hash();
    let plain = hash(mutant("m", "S::f", "g(a+1)", "0"));
    assert_eq!(hash(mutant("renamed", "S :: f", "g(\r\n a + 1 /* c */)", " 0") + "accept = \"a\""), plain);
    for other in [
        mutant("m", "S::g", "g(a+1)", "0"),
        mutant("m", "S::f", "g[a+1]", "0"),
        mutant("m", "S::f", "g(a+1)", "0") + "nth = 2",
    ] {
        assert_ne!(hash(other), plain);
    }
    // Committed reports hold these, so no release may change them.
    assert_eq!(plain, "7981b5a4a4d39c29");
}
