//! A project whose harness is a shell script, so that a test can decide each verdict in a line and needs no build.

use std::fs;

use crate::support::{Project, Ran, mutant};

const SOURCE: &str = "\
pub fn vote() -> bool {
    is_up_to_date()
}

pub fn commit() -> u64 {
    verified()
}
";

/// `planted WORD` tells whether a mutant has put that word in the source.
const HARNESS: &str = r#"seed=$1
planted() { grep -q "$1" src/lib.rs; }
violate() { echo "$1 violated on seed $seed"; exit 1; }
echo "$(grep -o '[a-z]*_bug' src/lib.rs || echo baseline) $seed" >> "$2"
planted vote_bug && [ $((seed % 4)) = 0 ] && violate one-leader
planted commit_bug && violate durability
planted crash_bug && exit 9
exit 0
"#;

/// A mutant that is killed on every fourth seed.
pub fn stale_vote() -> String {
    planting("stale_vote", "vote_bug")
}

/// A mutant that is killed on every seed.
pub fn early_commit() -> String {
    mutant("early_commit", "commit", "verified()", "commit_bug()")
}

/// A mutant that survives.
pub fn harmless() -> String {
    planting("harmless", "idle_bug")
}

pub fn planting(name: &str, word: &str) -> String {
    mutant(name, "vote", "is_up_to_date()", &format!("{word}()"))
}

/// The project with `mutants` declared, in no repository.
pub fn project(mutants: &[String]) -> Project {
    let project = Project::new(&[("src/lib.rs", SOURCE), ("harness.sh", HARNESS)]);
    let harness = format!(
        "sources = ['src']\nbudget = 12\nkills = 3\n\n[harness]\nrun = \"sh harness.sh {{seed}} '{}'\"\n\
         violation = '(?<property>[a-z-]+) violated'\n\n",
        project.outside("seeds.log").display()
    );
    project.write("mutants.toml", harness + &mutants.concat());
    project
}

/// The project on a branch of `main`, which has the reports of `mutants` committed.
pub fn branched(mutants: &[String]) -> Project {
    branched_after(project(mutants), &["run"])
}

pub fn branched_after(project: Project, run: &[&str]) -> Project {
    let ran = project.mutate(run);
    assert!(ran.code < 2, "{ran:?}");
    let project = project.in_git();
    project.git(&["switch", "--quiet", "--create", "change"]);
    fs::write(project.outside("seeds.log"), "").unwrap();
    project
}

/// Makes the harness blind to `stale_vote`.
pub fn switch_oracle_off(project: &Project) {
    project.edit("harness.sh", "violate one-leader", "true");
}

/// The seeds that the harness ran with `word` planted, without repeats, since the project was branched.
pub fn seeds_run(project: &Project, word: &str) -> Vec<u64> {
    let log = fs::read_to_string(project.outside("seeds.log")).unwrap();
    let seeds = log.lines().filter_map(|line| line.strip_prefix(word)?.trim().parse().ok());
    seeds.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub fn gate(project: &Project, flags: &[&str]) -> Ran {
    project.mutate(&[&["gate", "--base", "main"], flags].concat())
}
