//! `init`, `add`, `check --fix` and `suggest` on Go.

use serde_json::Value;

use super::{MODULE, has_go, module};
use crate::support::{Project, mutant};

const CODE: &str = r#"package wal

import (
	"log"
	"os"
	"sync"
)

type Log struct {
	mu   sync.Mutex
	file *os.File
	last int
}

func (l *Log) Append(index int, data []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case index <= l.last:
		return nil
	}
	_, err := l.file.Write(data)
	if err != nil {
		log.Printf("cannot write: %v", err)
		return err
	}
	if err := l.file.Sync(); err != nil {
		return err
	}
	l.last = index
	return nil
}
"#;

fn project() -> Project {
    module(&[("wal.go", CODE)], "go test ./...", &[]).in_git()
}

#[test]
fn suggest_has_gos_own_slips_and_each_of_them_builds() {
    let test = "package wal\n\nimport \"testing\"\n\nfunc TestAppend(t *testing.T) { (&Log{}).Append(1, nil) }\n";
    let project = Project::new(&[("go.mod", MODULE), ("wal.go", CODE), ("wal_test.go", test)]);
    project.mutate(&["init"]).exits(0);
    assert!(project.read("mutants.toml").contains("run = \"go test ./...\""));
    if !has_go(&project) {
        return;
    }
    let suggested: Value = serde_json::from_str(&project.mutate(&["suggest", "--json"]).exits(0).stdout).unwrap();
    let text = suggested.to_string();
    for why in [
        "Leaves out `defer l.mu.Unlock()`.",
        "Leaves out `l.file.Sync()`.",
        "Ignores the error of `l.file.Sync()`.",
        "Ignores `err != nil`.",
        "Carries on after handling `err != nil`.",
        "Uses `return nil` for `return err`.",
        "Uses `index < l.last` for `index <= l.last`.",
    ] {
        assert!(text.contains(why), "no {why} in {suggested:#}");
    }
    assert!(!text.contains("Leaves out `log.Printf") && !text.contains("unbuildable"), "{suggested:#}");
}

#[test]
fn add_takes_an_edit_from_the_working_tree_and_a_fix_from_history() {
    let project = project();
    project.edit(
        "wal.go",
        "\tcase index <= l.last:\n\t\treturn nil\n",
        "\tcase index <= l.last:\n\t\treturn nil\n\tcase data == nil:\n\t\treturn os.ErrInvalid\n",
    );
    project.edit("wal.go", "\tl.last = index\n", "\tl.last = max(l.last, index)\n");
    let fix = project.commit("Refuse an empty entry");
    project.write("wal.go", project.read("wal.go").replace("index", "position"));
    project.commit("Rename");
    project.mutate(&["add", "empty_entry", "--revert", &fix, "--why", "It takes an empty entry.", "--no-run"]).exits(0);
    let ran = project.mutate(&["show", "empty_entry"]).exits(0);
    ran.says("-\tcase data == nil:").says("+\tl.last = position\n");

    project.commit("Plant");
    project.edit("wal.go", "\tdefer l.mu.Unlock()\n", "\tl.mu.Unlock()\n");
    project.mutate(&["add", "early_unlock", "--from-diff", "--why", "It unlocks early.", "--no-run"]).exits(0);
    assert!(project.read("mutants.toml").contains("find = \"defer l.mu.Unlock()\""));
}

#[test]
fn check_fix_follows_a_rename() {
    let project = project();
    project.append("mutants.toml", &mutant("repeat", "Log.Append", "index <= l.last", "index < l.last"));
    project.commit("Plant");
    project.write("wal.go", CODE.replace("Append", "Add").replace("last", "newest"));
    project.commit("Rename");
    project.mutate(&["check"]).exits(1).says("no longer applies");
    project.mutate(&["check", "--fix"]).exits(0);
    project.mutate(&["show", "repeat"]).exits(0).says("+\tcase index < l.newest:");
}
