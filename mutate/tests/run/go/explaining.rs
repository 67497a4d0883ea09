//! What `explain` sees of a survivor in Go.

use super::{has_go, module};
use crate::support::mutant;

const CODE: &str = r#"package demo

import "runtime"

type Log struct{ entries []int }

func (log *Log) Add(entry int) { log.entries = append(log.entries, entry) }

type Server struct {
	log     *Log
	seen    map[int]bool
	highest uint32
	name    string
	done    chan bool
}

func (s *Server) Serve(version int, name string) error {
	s.log.Add(version)
	s.seen[version] = true
	s.highest = 0
	s.name = name
	runtime.Gosched()
	select {
	case <-s.done:
		return nil
	default:
	}
	var err error
	return err
}
"#;

const TEST: &str = r#"package demo

import "testing"

func TestServe(t *testing.T) {
	if (&Server{log: &Log{}, seen: map[int]bool{}}).Serve(1, "a") != nil {
		t.Fail()
	}
}
"#;

#[test]
fn advice_follows_from_whether_values_updates_and_branches_ever_differ() {
    let cases = [
        ("s.log.Add(version)", "", "`&{entries: [0 items]}`, and `&{entries: [1 items]}`", "Strengthen the checks"),
        ("s.seen[version] = true", "", "`[0 items]`, and `[1 items]`", "Strengthen the checks"),
        ("s.highest = 0", "", "never changes `s.highest`", "Strengthen the workload"),
        ("s.name = name", "s.name = \"b\"", "`\"a\"`, and `\"b\"`", "Strengthen the checks"),
        ("return err", "return nil", "`err` and `nil` always have the same value", "Strengthen the workload"),
        ("case <-s.done: return nil", "", "the branch `case <-s.done` is never taken", "Strengthen the workload"),
        ("runtime.Gosched()", "", "The site was reached", "What to strengthen is not known"),
    ];
    let mutants = (0..).zip(cases).map(|(nth, (old, new, ..))| mutant(&format!("m{nth}"), "Server.Serve", old, new));
    let project = module(&[("demo.go", CODE), ("demo_test.go", TEST)], "go test ./...", &Vec::from_iter(mutants));
    if has_go(&project) {
        for (nth, (_, _, evidence, advice)) in (0..).zip(cases) {
            project.mutate(&["explain", &format!("m{nth}")]).exits(0).says(evidence).says(advice);
        }
    }
}
