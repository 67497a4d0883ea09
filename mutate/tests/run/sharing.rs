//! Trials that contend for something never kill a mutant.

use crate::fixtures::{VIOLATE, WORKER};
use crate::support::{Project, mutant};

const TAKES_TURN: &str = "mkdir $OUTSIDE/taken && sleep 0.2 && rmdir $OUTSIDE/taken";

#[test]
fn tests_that_listen_on_one_port_run_one_at_a_time() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let code = format!(
        "pub fn quorum(voters: u32) -> u32 {{ voters / 2 + 1 }}
        #[test] fn serves() {{
            let _server = std::net::TcpListener::bind(\"127.0.0.1:{port}\").expect(\"the port is free\");
            std::thread::sleep(std::time::Duration::from_millis(300));
            assert_eq!(quorum(4), 3);
        }}"
    );
    let changes = [("swapped", "1 + voters / 2"), ("shifted", "(voters >> 1) + 1"), ("half", "voters / 2")];
    let mutants = changes.map(|(name, code)| mutant(name, "quorum", "voters / 2 + 1", code));
    let project = Project::package(&[("src/lib.rs", &code)], &mutants);
    project.mutate(&["run", "--jobs", "3"]).exits(1).says("one at a time");
    project.has_outcomes(&[
        ("swapped", "survived reached"),
        ("shifted", "survived reached"),
        ("half", "killed serves"),
    ]);
}

#[test]
fn seeds_of_the_baseline_that_collide_do_not_make_it_flaky() {
    let project = Project::scripted("budget = 4", WORKER);
    project.write("check.sh", format!("{TAKES_TURN} || {VIOLATE}"));
    project.plant("harmless", ": same").plant("wrong", VIOLATE);
    project.mutate(&["run", "--jobs", "3"]).exits(1).says("one at a time");
    project.has_outcomes(&[("harmless", "survived"), ("wrong", "killed safe")]);
}

#[test]
fn what_one_mutant_leaves_outside_the_project_kills_no_other() {
    let code = r#"pub fn limit() -> u32 { 3 }
        #[test] fn locks() {
            let lock = std::env::var("LOCK").unwrap();
            std::fs::create_dir(&lock).expect("nobody holds the lock");
            assert_eq!(limit(), 3);
            std::fs::remove_dir(&lock).unwrap();
        }"#;
    let mutants = [mutant("leaves", "limit", "3", "4"), mutant("harmless", "limit", "3", "1 + 2")];
    let project = Project::package(&[("src/lib.rs", code)], &mutants);
    project.edit("mutants.toml", "[harness]", &format!("[harness]\nenv.LOCK = {:?}", project.outside("lock")));
    project.mutate(&["run", "--jobs", "1"]).exits(3).says("left something outside the project");
    assert!(!project.path("reports").exists());
}
