//! A `jsonl` harness. Seed `s` splits the votes `s % 6` against the rest, and verifies `s % 7` of 3 committed entries.

use quorum::{backoff, commit_index, has_quorum};

fn main() {
    println!(
        r#"{{"protocol":1,"properties":[{{"name":"one-leader","claim":"At most one candidate wins."}},{{"name":"commit-verified","claim":"Only verified entries commit."}}]}}"#
    );
    for request in std::io::stdin().lines() {
        let seed: u64 = request.unwrap().trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap();
        let winners = u64::from(has_quorum(seed % 6)) + u64::from(has_quorum(5 - seed % 6));
        let commit = commit_index(3, seed % 7);
        let broken = [("one-leader", winners > 1), ("commit-verified", commit > seed % 7)];
        let violations: Vec<_> = broken
            .iter()
            .filter(|(_, broken)| *broken)
            .map(|(property, _)| format!(r#"{{"property":"{property}","detail":"{winners} won, {commit} committed"}}"#))
            .collect();
        let outcome = if violations.is_empty() { "pass" } else { "violation" };
        println!(
            r#"{{"seed":{seed},"outcome":"{outcome}","digest":"{winners}-{commit}-{}","violations":[{}],"counts":{{"elections":1}}}}"#,
            backoff(seed),
            violations.join(",")
        );
    }
}
