//! Every verdict and cause, however the work is divided.

use crate::support::{Project, mutant};

#[test]
fn verdicts_do_not_depend_on_jobs_weaving_or_memory() {
    let mutants = [
        mutant("half", "has_quorum", "$a > $b", "$a >= $b"),
        mutant("no_clamp", "commit_index", "$a.min($b)", "$a"),
        mutant("panics", "commit_index", "$a.min($b)", "$a.min($b - 1)"),
        mutant("slower", "backoff", "10", "11"),
        mutant("swapped", "commit_index", "$a.min($b)", "$b.min($a)"),
        mutant("cold_branch", "backoff", "500", "501"),
        mutant("cold_function", "transfer", "1", "2"),
        mutant("constant", "VOTERS", "5", "3"),
        mutant("equal_constant", "VOTERS", "5", "4"),
        mutant("mistyped", "backoff", "500", "\"500\""),
        mutant("stale", "backoff", "12345", "1"),
    ];
    let project = Project::quorum(&mutants.concat()).in_git();
    project.mutate(&["run", "--kills", "3", "--jobs", "3"]).exits(1).says("mismatched types");
    project.has_outcomes(&[
        ("half", "killed one-leader"),
        ("no_clamp", "killed commit-verified"),
        ("panics", "crashed panic"),
        ("slower", "survived unnoticed"),
        ("swapped", "survived no-effect"),
        ("cold_branch", "survived unreached"),
        ("cold_function", "survived unreached"),
        ("constant", "killed one-leader"),
        ("equal_constant", "survived"),
        ("mistyped", "invalid unbuildable"),
        ("stale", "invalid stale"),
    ]);
    let counts = |name| ["seed", "runs", "kills", "crashes"].map(|key| project.row(name)[key].as_u64().unwrap());
    assert_eq!(counts("half"), [2, 8, 3, 0]);
    assert_eq!(counts("panics"), [7, 20, 0, 2]);
    assert_eq!(project.json("reports/matrix.json")["baseline"]["counts"]["elections"], 20);
    assert_eq!(project.git(&["status", "--porcelain"]), "?? reports/");

    let woven = project.reports();
    project.mutate(&["run", "--kills", "3"]).exits(1).never_says("Building");
    assert_eq!(project.reports(), woven);
    project.mutate(&["run", "--kills", "3", "--jobs", "1", "--isolated"]).exits(1).says("Building half alone");
    assert_eq!(project.reports(), woven);
}
