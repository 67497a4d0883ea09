//! What the copy of a project holds. A harness that finds something amiss fails the baseline.

use std::fs;
use std::os::unix::fs::symlink;

use crate::fixtures::ONE_SHOT;
use crate::support::{Project, Ran};

/// A project whose harness requires every line of `check` to succeed, with a mutant that it catches.
fn requiring(top_level: &str, check: &str) -> Project {
    let project = Project::scripted(&format!("budget = 1\n{top_level}"), ONE_SHOT);
    project.write("check.sh", format!("set -ex\n{check}\n"));
    project.plant("broken", "echo FAIL safe; exit 1");
    project
}

#[test]
fn edits_untracked_files_and_submodules_are_copied() {
    let library = Project::new(&[("code.txt", "shared"), ("kept.log", "")]).in_git();
    let project = requiring(
        "",
        "grep edited notes.txt; test -f new.txt; test ! -e gone.txt; grep shared lib/code.txt; test -f lib/kept.log; git -C lib log",
    );
    project.write("notes.txt", "committed");
    project.write("gone.txt", "");
    project.write(".gitignore", "*.log\n");
    let project = project.in_git();
    project.git(&["-c", "protocol.file.allow=always", "submodule", "add", library.root.to_str().unwrap(), "lib"]);
    project.commit("Add a submodule");
    project.mutate(&["run"]).exits(3);
    project.write("notes.txt", "edited");
    project.write("new.txt", "");
    fs::remove_file(project.path("gone.txt")).unwrap();
    project.mutate(&["run"]).exits(0);
}

#[test]
fn ignored_files_come_only_when_carried_or_tracked() {
    let project =
        requiring("carry = ['made/*.txt']", "test -f made/table.txt; test -f tracked.log; test ! -e made/other.bin");
    project.write("tracked.log", "");
    let project = project.in_git();
    project.write(".gitignore", "made\n*.log\n");
    project.mutate(&["run"]).exits(2).says("made/*.txt");
    project.write("made/table.txt", "");
    project.write("made/other.bin", "");
    project.mutate(&["run"]).exits(0);
}

#[test]
fn a_harness_that_calls_git_sees_the_history_and_cannot_change_it() {
    let check = "git log | grep Start; git describe --tags | grep v1\n\
                 git commit --allow-empty -am Stray; git branch stray; git config user.name stray; git tag -d v1";
    let project = requiring("", check).in_git();
    project.git(&["tag", "v1"]);
    let linked = project.outside("linked");
    project.git(&["worktree", "add", "--detach", linked.to_str().unwrap()]);
    let state = || {
        ["for-each-ref", "worktree list", "config --list", "count-objects", "ls-files -s"]
            .map(|args| project.git(&Vec::from_iter(args.split(' '))))
    };
    let before = state();
    // Git sets these for a hook.
    let hook = [("GIT_DIR", project.path(".git")), ("GIT_INDEX_FILE", project.path(".git/index"))];
    Ran::from(project.command().args(["run", "--budget", "2"]).envs(hook)).exits(0);
    Ran::from(project.command().arg("run").current_dir(linked)).exits(0);
    assert_eq!(state(), before);
}

#[test]
fn repositories_in_newer_formats_work() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let project = requiring("", "test -f tracked.log; git log | grep Start");
        project.write("tracked.log", "");
        // An older git knows neither format.
        let is_known = Ran::from(project.program("git").args(["init", format])).code == 0;
        if !is_known {
            project.git(&["init"]);
        }
        project.commit("Start");
        project.write(".gitignore", "*.log\n");
        project.mutate(&["run"]).exits(0);
        if is_known {
            project.mutate(&["gate", "--base", "HEAD"]).exits(2).says("from a git repository").says("--base-results");
            project.mutate(&["add", "old", "--why", "Again.", "--revert", "HEAD"]).exits(2).says("git history");
        }
    }
}

#[test]
fn links_stay_links_and_nothing_is_written_through_them() {
    let check = "test $(readlink dangling) = nowhere; test $(readlink alias.sh) = system.sh; test -L system.sh\n\
                 grep far data/file.txt; echo stray >> absolute.txt";
    let project = requiring("", check);
    fs::create_dir(project.outside("data")).unwrap();
    fs::write(project.outside("data/file.txt"), "far").unwrap();
    fs::rename(project.path("system.sh"), project.outside("real.sh")).unwrap();
    project.write("notes.txt", "");
    for (link, target) in [
        ("dangling", "nowhere".into()),
        ("alias.sh", "system.sh".into()),
        ("system.sh", project.outside("real.sh")),
        ("data", "../data".into()),
        ("absolute.txt", project.path("notes.txt")),
        ("circle", ".".into()),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
    project.mutate(&["run"]).exits(0);
    project.has_outcomes(&[("broken", "killed safe")]);
    assert_eq!([project.read("system.sh"), project.read("notes.txt")], [": correct\n", ""]);
}

#[test]
fn neither_a_target_folder_nor_the_copy_itself_is_copied() {
    let project = requiring("", "test ! -e target/old; test ! -e cache").in_git();
    project.write("Cargo.toml", "");
    project.write("target/old", "");
    for _ in 0..2 {
        Ran::from(project.command().args(["run", "--fresh"]).env("MUTATE_CACHE_DIR", project.path("cache"))).exits(0);
    }
}

#[test]
fn a_path_may_turn_from_a_folder_into_a_link_and_back() {
    let project = requiring("", "grep one data/file.txt");
    project.write("data/file.txt", "one");
    project.mutate(&["run"]).exits(0);
    fs::rename(project.path("data"), project.outside("data")).unwrap();
    symlink("../data", project.path("data")).unwrap();
    project.mutate(&["run"]).exits(0);
    fs::remove_file(project.path("data")).unwrap();
    project.write("data/file.txt", "two");
    project.mutate(&["run"]).exits(3);
    assert_eq!(project.read("../data/file.txt"), "one");
}

#[test]
fn an_absolute_path_to_the_project_leads_into_the_copy() {
    let project = requiring("", "true");
    project.edit("harness.sh", "./system.sh", "$(dirname $0)/system.sh");
    project.edit("mutants.toml", "sh harness.sh", &format!("sh {}", project.path("harness.sh").display()));
    project.mutate(&["run"]).exits(0);
}
