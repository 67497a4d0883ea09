use toml_edit::DocumentMut;

use crate::support::{Project, manifest};

/// Each harness that `init` writes for a project of these files, as its `name`, `dir`, `run` and `env`.
fn harnesses(files: &[(&str, &str)]) -> Vec<String> {
    let project = Project::new(files);
    project.mutate(&["init"]).exits(0);
    project.mutate(&["check"]).exits(0);
    let config: DocumentMut = project.read("mutants.toml").parse().unwrap();
    let several = config["harness"].as_array_of_tables().into_iter().flatten();
    let tables = several.chain(config["harness"].as_table()).map(|table| {
        let values = ["name", "dir", "run", "env"].into_iter().filter_map(|key| table.get(key));
        let values = values.map(|value| value.as_str().map_or(value.to_string(), str::to_owned));
        values.collect::<Vec<_>>().join(" | ").split_whitespace().collect::<Vec<_>>().join(" ")
    });
    tables.collect()
}

fn with_dependency(name: &str, files: &[(&str, &str)]) -> Vec<String> {
    let manifest = format!("{}[dev-dependencies]\n{name} = '1'\n", manifest("demo"));
    harnesses(&[&[("Cargo.toml", manifest.as_str())], files].concat())
}

#[test]
fn only_the_seeded_tests_run_for_every_seed() {
    let lib = "mod log;
        #[cfg(feature = \"slow\")] mod slow;
        #[cfg(test)] mod tests {
            #[tokio::test] async fn sleeps() {}
            #[test] fn through_helper() { check() }
            fn check() { TestRunner::default(); }
            proptest! {
                #![proptest_config(few())]
                #[test] fn sorts(all in any::<u8>()) {}
                #[test] #[ignore] fn takes_an_hour(all in any::<u8>()) {}
            }
        }";
    let property = "proptest::proptest! { #[test] fn holds(n in 0..9) {} }";
    let files = [
        ("src/lib.rs", lib),
        ("src/log.rs", "#[test] fn plain() {} #[cfg(test)] mod properties;"),
        ("src/log/properties.rs", property),
        ("src/slow.rs", property),
        ("tests/outside.rs", "#[proptest] fn round_trip(n: u8) {}"),
    ];
    let env = |seed| format!("{{ PROPTEST_RNG_SEED = \"{seed}\", PROPTEST_DISABLE_FAILURE_PERSISTENCE = \"1\" }}");
    let filters = "log::properties:: round_trip tests::sorts tests::through_helper";
    let expected =
        [format!("suite | {{exe}} | {}", env("0")), format!("seeded | {{exe}} {filters} | {}", env("{seed}"))];
    assert_eq!(with_dependency("proptest", &files), expected);
}

#[test]
fn tests_of_one_kind_get_one_harness() {
    let seeded = with_dependency("shuttle", &[("src/lib.rs", "#[test] fn races() { shuttle::check_random(f, 9) }")]);
    assert_eq!(seeded, ["{exe} | { SHUTTLE_RANDOM_SEED = \"{seed}\" }"]);
    let plain = with_dependency("shuttle", &[("src/lib.rs", "#[test] fn sleeps() {}")]);
    assert_eq!(plain, ["{exe} | { SHUTTLE_RANDOM_SEED = \"0\" }"]);
}

#[test]
fn a_tokio_test_is_seeded_only_under_madsims_tokio() {
    let files = [("src/lib.rs", "#[tokio::test] async fn elects() {}")];
    assert!(with_dependency("madsim-tokio", &files)[0].contains("MADSIM_TEST_SEED = \"{seed}\""));
    assert!(with_dependency("madsim", &files)[0].contains("MADSIM_TEST_SEED = \"0\""));
}

const MODULE: &str = "module example.com/demo\n";
const PACKAGE: &str = "package demo\n";

#[test]
fn each_go_module_with_tests_is_covered() {
    let nested = [
        ("client/go.mod", MODULE),
        ("client/v2/a_test.go", PACKAGE),
        ("tools/go.mod", MODULE),
        ("client/testdata/go.mod", MODULE),
        ("client/testdata/a_test.go", PACKAGE),
    ];
    assert_eq!(harnesses(&nested), ["client | go test ./..."]);

    let mut files = [&nested[..], &[("go.mod", MODULE), ("a_test.go", PACKAGE)]].concat();
    assert_eq!(harnesses(&files), ["root | go test ./...", "./client | client | go test ./..."]);

    files.extend([
        ("go.work", "use (\n\t.\n\t./server\n)\n"),
        ("server/go.mod", MODULE),
        ("server/a_test.go", PACKAGE),
    ]);
    let expected = ["root | go test ./... ./server/...", "./client | client | go test ./... | { GOWORK = \"off\" }"];
    assert_eq!(harnesses(&files), expected);
}
