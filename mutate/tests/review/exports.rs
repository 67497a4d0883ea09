use quick_xml::Reader;
use quick_xml::events::Event;
use serde_json::{Value, json};

use crate::fixture::*;
use crate::reports::catalogue;
use crate::support::Project;

fn export(project: &Project, format: &str) -> String {
    project.mutate(&["report", "--format", format, "--out", "../export"]).exits(0);
    project.read("../export")
}

/// The name of each element of a document, which must be well formed.
fn elements(xml: &str) -> Vec<String> {
    let mut reader = Reader::from_str(xml);
    let mut names = Vec::new();
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) => names.push(element.split(' ').next().unwrap().to_owned()),
            Event::Eof => return names,
            _ => {}
        }
    }
}

#[test]
fn report_needs_an_earlier_run() {
    project(&[stale_vote()]).mutate(&["report", "--format", "html", "--out", "x.html"]).exits(2).says("mutate run");
}

#[test]
fn exports_run_nothing_and_never_show_a_crash_as_a_kill() {
    let project = catalogue();
    project.mutate(&["run"]).exits(1);
    project.write(project.outside("seeds.log"), "");

    let junit = export(&project, "junit");
    assert!(junit.contains(r#"<testsuites name="mutate" tests="7" failures="1" errors="1" skipped="3">"#), "{junit}");
    assert!(junit.contains(r#"<skipped message="crashed (panic) on seed 1"#), "{junit}");

    let stryker: Value = serde_json::from_str(&export(&project, "stryker")).unwrap();
    let file = &stryker["files"]["src/lib.rs"];
    let statuses: Vec<_> = file["mutants"].as_array().unwrap().iter().map(|mutant| &mutant["status"]).collect();
    assert_eq!(statuses, ["Killed", "Killed", "RuntimeError", "Survived", "Survived", "Survived"]);
    assert_eq!(file["source"], project.read("src/lib.rs"));
    let location = json!({ "start": { "line": 2, "column": 5 }, "end": { "line": 2, "column": 18 } });
    assert_eq!((&file["mutants"][0]["location"], &file["mutants"][0]["replacement"]), (&location, &json!("vote_bug")));
    assert_eq!(stryker["files"]["(mutants without a site)"]["mutants"][0]["status"], "CompileError");

    let html = export(&project, "html");
    for expected in
        ["+    vote_bug()", "one-leader violated on seed 4", "mutate replay stale_vote --seed 4", "3 kills in 11 runs"]
    {
        assert!(html.contains(expected), "no `{expected}` in {html}");
    }
    assert!(seeds_run(&project, "baseline").is_empty());
}

#[test]
fn hostile_names_reasons_and_output_stay_text_in_every_format() {
    let hostile = r#""</script><b id=\"x\">|`]]>\u001b[31m&""#;
    let project = project(&[stale_vote() + &format!("tags = [{hostile}]\naccept = {hostile}\n")]);
    project.edit("mutants.toml", "\"stale_vote\"", hostile);
    project.edit("mutants.toml", "\"A test.\"", hostile);
    project.edit("harness.sh", "violated on seed", "violated </pre><b>\u{7} on seed");
    project.mutate(&["run"]).exits(0);

    let (markdown, junit) = (project.read("reports/matrix.md"), export(&project, "junit"));
    for text in [&markdown, &junit, &export(&project, "html")] {
        assert!(!text.contains("<b id") && !text.contains("<b>") && !text.contains(['\u{1b}', '\u{7}']), "{text}");
    }
    let row = markdown.lines().find(|line| line.contains("| killed |")).unwrap();
    assert_eq!(row.replace(r"\|", "").matches('|').count(), 5, "{row}");
    assert_eq!(elements(&junit), ["testsuites", "testsuite", "testcase", "system-out"]);
    let stryker: Value = serde_json::from_str(&export(&project, "stryker")).unwrap();
    assert_eq!(stryker["files"]["src/lib.rs"]["mutants"][0]["id"], serde_json::from_str::<Value>(hostile).unwrap());
}
