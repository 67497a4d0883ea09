//! The flags of `run`, and `replay`, `init`, `clean` and `completions`.

use std::fs;
use std::process::Stdio;

use crate::fixtures::{ONE_SHOT, VIOLATE, WORKER};
use crate::support::{Project, Ran, manifest, mutant};

fn two_mutants() -> Project {
    let project = Project::scripted("budget = 9", ONE_SHOT);
    for (name, seed) in [("third", 3), ("fifth", 5)] {
        project.plant(name, &format!("[ $seed -ge {seed} ] && echo FAIL safe && exit 1"));
    }
    project.append("mutants.toml", "tags = ['late']\n");
    project
}

#[test]
fn a_run_of_some_mutants_writes_reports_only_where_it_is_told() {
    let project = two_mutants();
    for selection in [&["fifth"][..], &["--tag", "late"], &["--shard", "1/2"]] {
        project.mutate(&[&["run"], selection].concat()).exits(0).says("fifth").never_says("third");
    }
    project.mutate(&["run", "--shard", "0/3", "--out", "first"]).exits(0);
    project.mutate(&["run", "--shard", "2/3", "--out", "empty"]).exits(0);
    assert!(!project.path("reports").exists());
    assert_eq!(project.json("first/matrix.json")["mutants"][0]["name"], "third");
    assert_eq!(project.json("first/fingerprint.json")["sources"], project.json("empty/fingerprint.json")["sources"]);
}

#[test]
fn check_fails_on_outdated_reports_and_writes_nothing() {
    let project = two_mutants();
    project.mutate(&["run", "--check"]).exits(1);
    assert!(!project.path("reports").exists());
    project.mutate(&["run"]).exits(0);
    let reports = project.reports();
    project.mutate(&["run", "--check"]).exits(0);
    project.mutate(&["run", "--check", "--first-seed", "4"]).exits(1);
    project.mutate(&["run", "--check=verdicts", "--first-seed", "4"]).exits(0);
    project.edit("harness.sh", ". ./system.sh", "");
    project.mutate(&["run", "--check=verdicts"]).exits(1);
    assert_eq!(project.reports(), reports);
}

#[test]
fn bad_usage_is_refused_with_its_cause() {
    let project = two_mutants();
    for (args, cause) in [
        (&["run", "thrid"][..], "third"),
        (&["run", "--budget", "0"], "--budget"),
        (&["run", "--jobs", "0"], "--jobs"),
        (&["run", "--kills", "2", "--full"], "--full"),
        (&["run", "--first-seed", "18446744073709551615"], "--first-seed"),
        (&["run", "--out", "system.sh"], "system.sh"),
    ] {
        project.mutate(args).exits(2).says(cause);
    }
    for (harness, cause) in [
        ("run = 'no-such-program'", "cannot run no-such-program"),
        ("run = 'true'\ndir = 'nowhere'", "nowhere"),
        ("run = '{exe}'\nbuild = 'make'", "does not say which program it makes"),
    ] {
        Project::scripted("", harness).mutate(&["run"]).exits(2).says(cause);
    }
}

#[test]
fn a_closed_standard_output_changes_nothing() {
    let project = two_mutants();
    let mut run = project.command().arg("run").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(run.stdout.take());
    assert!(run.wait().unwrap().success());
    project.has_outcomes(&[("third", "killed safe")]);
}

#[test]
fn replay_finds_the_first_failing_seed_and_leaves_files_where_the_user_is() {
    let project = two_mutants();
    project.edit("mutants.toml", "[harness]", "[harness]\nreplay = 'sh show.sh {seed}'");
    project.write(
        "show.sh",
        "echo page > $2; echo page > ${3#--also=}; cat $4; echo unasked | tee extra.txt > input.txt; . ./harness.sh",
    );
    project.write("notes/input.txt", "the user's own");
    fs::create_dir(project.path("notes/out")).unwrap();
    let replay = ["replay", "fifth", "--", "run.html", "--also=out/b.html", "input.txt"];
    let ran = Ran::from(project.command().args(replay).current_dir(project.path("notes")));
    ran.exits(1).says("seed 5").says("FAIL safe").says("the user's own").says("replay/input.txt");
    assert_eq!([project.read("notes/run.html"), project.read("notes/out/b.html")], ["page\n"; 2]);
    assert_eq!([project.read("notes/extra.txt"), project.read("notes/input.txt")], ["unasked\n", "the user's own"]);
    assert!(!project.path("extra.txt").exists() && !project.path("run.html").exists());

    project.mutate(&["run", "--first-seed", "700"]).exits(0);
    project.mutate(&replay[..2]).exits(1).says("seed 700");
    project.mutate(&["replay", "fifth", "--seed", "4"]).exits(0).never_says("FAIL");
}

#[test]
fn replay_asks_a_worker_for_the_seed() {
    let project = Project::scripted("budget = 9", WORKER);
    project.plant("second", &format!("[ $seed = 2 ] && {VIOLATE}")).plant("harmless", "true");
    project.mutate(&["replay", "second"]).exits(1).says(r#"{"seed":2,"outcome":"violation""#);
    project.mutate(&["replay", "harmless"]).exits(2).says("--seed");
}

#[test]
fn init_writes_a_config_that_runs_and_never_overwrites_one() {
    let test = "#[test] fn seeded() { assert_eq!(one(), 1); std::env::var(\"PROPTEST_RNG_SEED\").unwrap().parse::<u64>().unwrap(); }";
    let project = Project::new(&[
        ("Cargo.toml", "[workspace]\nmembers = ['core']\nexclude = ['stand-in']\nresolver = '3'\n"),
        ("core/Cargo.toml", &format!("{}[dev-dependencies]\nproptest.path = '../stand-in'\n", manifest("subject"))),
        ("core/src/lib.rs", &format!("pub fn one() -> u32 {{ 1 }}\n{test}")),
        ("stand-in/Cargo.toml", &manifest("proptest")),
        ("stand-in/src/lib.rs", ""),
    ]);
    project.mutate(&["init"]).exits(0).says("proptest");
    project.mutate(&["run", "--budget", "2"]).exits(0);
    project.append("mutants.toml", &mutant("two", "one", "1", "2"));
    project.mutate(&["run", "--budget", "2"]).exits(0).says("seeded");
    let config = project.read("mutants.toml");
    project.mutate(&["init"]).exits(2).says("never overwrites");
    assert_eq!(project.read("mutants.toml"), config);
    Project::new(&[]).mutate(&["init"]).exits(2).says("no Cargo.toml");
}

#[test]
fn clean_removes_the_copy_and_what_was_remembered() {
    let project = two_mutants();
    project.mutate(&["run"]).exits(0);
    project.mutate(&["clean"]).exits(0).says("Removed");
    assert!(fs::read_dir(project.outside("cache")).unwrap().all(|entry| !entry.unwrap().path().is_dir()));
    project.mutate(&["clean"]).exits(0).says("Nothing");
    project.mutate(&["run"]).exits(0).says("Running the baseline");
}

#[test]
fn every_command_has_an_example_and_completions() {
    let project = Project::new(&[]);
    let completions = project.mutate(&["completions", "bash"]).exits(0).stdout;
    let help = project.mutate(&["--help"]).exits(0).stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = listed.filter(|command| *command != "help").collect();
    assert!(commands.contains(&"run"));
    for command in commands {
        project.mutate(&[command, "--help"]).exits(0).says("Example").says(&format!("  mutate {command}"));
        assert!(completions.contains(command));
    }
}

#[test]
fn init_writes_the_skill_and_never_replaces_an_edited_one() {
    let project = Project::quorum("");
    let config = project.read("mutants.toml");
    project.mutate(&["init", "--skill"]).exits(0);
    project.mutate(&["init", "--skill"]).exits(0);
    let skill = ".agents/skills/mutate/SKILL.md";
    assert!(project.read(skill).starts_with("---\nname: mutate\ndescription: "));
    assert_eq!(project.read("mutants.toml"), config);
    project.append(skill, "Our own rule.\n");
    project.mutate(&["init", "--skill"]).exits(2).says("never overwrites");
    assert!(project.read(skill).ends_with("Our own rule.\n"));
}

#[test]
fn the_manual_has_a_page_for_each_command() {
    let project = Project::new(&[]);
    project.mutate(&["man"]).exits(0).says(".TH mutate 1");
    project.mutate(&["man", "--out", "man1"]).exits(0);
    assert!(project.read("man1/mutate-init.1").contains(r"\-\-skill"));
}
