//! Packages, build tags, workspaces, `replace`, `vendor` and `dependencies`.

use super::{MODULE, has_go, module, outcomes};
use crate::support::{Project, Ran, mutant};

const LIBRARY: &str = "package lib\n\nfunc Two() int { return 2 }\n";
const USER: &str = "package demo\n\nimport (\n\t\"testing\"\n\n\t\"example.com/lib\"\n)\n\n\
                    func TestTwo(t *testing.T) {\n\tif lib.Two() != 2 {\n\t\tt.Fail()\n\t}\n}\n";

fn three() -> [String; 1] {
    [mutant("three", "lib.Two", "2", "3")]
}

#[track_caller]
fn assert_killed(project: &Project, ran: Ran) {
    ran.exits(0).says("Building 1 mutant in one");
    assert_eq!(outcomes(project), "three killed TestTwo");
}

#[test]
fn code_that_no_test_program_has_is_unreached() {
    let function = |tag: &str, name: &str| format!("{tag}package demo\n\nfunc {name}() int {{ return 2 }}\n");
    let test =
        "package demo\n\nimport \"testing\"\n\nfunc TestOn(t *testing.T) {\n\tif On() != 2 {\n\t\tt.Fail()\n\t}\n}\n";
    let files = [
        ("on.go", &*function("//go:build on\n\n", "On")),
        ("off.go", &function("//go:build !on\n\n", "Off")),
        ("other_plan9.go", &function("", "Other")),
        ("demo_test.go", test),
        // It has the name of the package above.
        ("demo/demo.go", &function("", "Untested")),
    ];
    let mutants = ["On", "Off", "Other", "Untested"].map(|name| mutant(name, name, "2", "3"));
    let project = module(&files, "go test -tags on ./...", &mutants);
    for flags in [&["run"][..], &["run", "--isolated"]].into_iter().filter(|_| has_go(&project)) {
        project.mutate(flags).exits(1);
        let expected =
            "On killed TestOn\nOff survived unreached\nOther survived unreached\nUntested survived unreached";
        assert_eq!(outcomes(&project), expected);
    }
}

#[test]
fn a_module_beside_the_project_is_copied_with_it_and_a_vendored_one_is_mutated_in_place() {
    let project = module(&[("demo_test.go", USER)], "go test ./...", &three());
    if !has_go(&project) {
        return;
    }
    project.write("../lib/go.mod", MODULE.replace("demo", "lib"));
    project.write("../lib/lib.go", LIBRARY);
    project.edit("mutants.toml", "[\".\"]", "[\"../lib\"]");
    project
        .write("go.work", format!("go 1.21\n\nuse (\n\t.\n\t{:?} // by its whole path\n)\n", project.outside("lib")));
    assert_killed(&project, project.mutate(&["run"]));

    std::fs::remove_file(project.path("go.work")).unwrap();
    project.append("go.mod", "require example.com/lib v0.0.0\nreplace example.com/lib => ../lib\n");
    assert_killed(&project, project.mutate(&["run"]));

    Ran::from(project.program("go").args(["mod", "vendor"])).exits(0);
    project.mutate(&["run"]).exits(1).says("invalid");
    project.edit("mutants.toml", "../lib", "vendor/example.com/lib");
    assert_killed(&project, project.mutate(&["run"]));
}

#[test]
fn a_dependency_is_mutated_in_a_copy_of_the_module_cache() {
    let project = module(&[("demo_test.go", USER)], "go test ./...", &three());
    if !has_go(&project) {
        return;
    }
    // A module proxy in a folder, as `go help goproxy` allows.
    let pack = "package main\n\nimport (\n\t\"archive/zip\"\n\t\"os\"\n)\n\nfunc main() {\n\tw := zip.NewWriter(os.Stdout)\n\t\
                f, _ := w.Create(\"example.com/lib@v1.0.0/lib.go\")\n\tf.Write([]byte(os.Args[1]))\n\tw.Close()\n}\n";
    project.write("../pack.go", pack);
    let archive = project.program("go").args(["run", "../pack.go", LIBRARY]).output().unwrap().stdout;
    project.write("../proxy/example.com/lib/@v/v1.0.0.zip", archive);
    project.write("../proxy/example.com/lib/@v/v1.0.0.mod", "module example.com/lib\n");
    project.write("../proxy/example.com/lib/@v/v1.0.0.info", r#"{"Version":"v1.0.0"}"#);
    project.append("go.mod", "require example.com/lib v1.0.0\n");
    project.edit("mutants.toml", "sources = [\".\"]", "dependencies = [\"example.com/lib\"]");
    let offline = |command: &mut std::process::Command| {
        let proxy = format!("file://{}", project.outside("proxy").display());
        command.envs([("GOPROXY", &*proxy), ("GOSUMDB", "off"), ("GOFLAGS", "-modcacherw")]);
        Ran::from(command.env("GOMODCACHE", project.outside("modules")))
    };
    offline(project.program("go").args(["mod", "tidy"])).exits(0);
    let manifest = project.read("go.mod");
    assert_killed(&project, offline(project.command().arg("run")));
    assert_eq!(
        [project.read("../modules/example.com/lib@v1.0.0/lib.go"), project.read("go.mod")],
        [LIBRARY, &manifest]
    );

    project.edit("mutants.toml", "example.com/lib", "example.com/demo");
    offline(project.command().arg("check")).exits(2).says("name that folder in `sources`");
}
