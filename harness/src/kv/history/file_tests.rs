//! `check-history` on files as people and tools write them.

use super::command;

/// Runs `check-history` on one file, and gives its exit code, output and notes with the file called FILE.
fn check_text(content: &str) -> (u8, String, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let (mut out, mut notes) = (Vec::new(), Vec::new());
    let code = command::report(&[file.path().to_owned()], &mut out, &mut notes);
    let tidy = |bytes| String::from_utf8(bytes).unwrap().replace(file.path().to_str().unwrap(), "FILE");
    (code, tidy(out), tidy(notes))
}

const WRITE_THEN_READ: &str = r#"{"process":0,"type":"invoke","f":"write","key":"x","value":1}
{"process":"nemesis","type":"info","f":"partition"}
{"process":0,"type":"ENDING","f":"write","key":"x","value":1}
{"process":1,"type":"invoke","f":"read","key":"x","value":null,"time":17}
{"process":1,"type":"ok","f":"read","key":"x","value":1.0}
"#;

#[test]
fn a_file_gives_the_same_verdict_with_a_bom_crlf_and_blank_lines() {
    let clean = WRITE_THEN_READ.replace("ENDING", "info");
    for content in [format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n")), clean] {
        assert_eq!(check_text(&content), (0, "FILE\tlinearizable\n".into(), String::new()));
    }
}

#[test]
fn reading_a_failed_write_is_a_violation_that_names_the_line() {
    let note = "FILE:5: no order explains read -> 1 on key \"x\", called on line 4\n";
    assert_eq!(check_text(&WRITE_THEN_READ.replace("ENDING", "fail")), (1, "FILE\tviolation\n".into(), note.into()));
}

#[test]
fn a_malformed_line_is_an_error_that_names_it() {
    let first = r#"{"process":0,"type":"invoke","f":"read","key":"x"}"#;
    for (second, cause) in [
        ("{", "one JSON object"),
        (r#"{"process":0,"type":"ok","f":"read","key":"x"}"#, "needs a `value`"),
        (first, "still waiting for its call on line 1"),
        (r#"{"process":1,"type":"ok","f":"read","key":"x"}"#, "no call in progress"),
        (r#"{"process":0,"type":"ok","f":"read","key":"y"}"#, "differs"),
        (r#"{"process":0,"type":"done","f":"read","key":"x"}"#, "unknown variant `done`"),
        (r#"{"process":0,"type":"ok","f":"read","key":"x","value":[1]}"#, "must be a string, number"),
        (r#"{"process":0,"type":"ok","f":"read","key":"x","value":18446744073709551617}"#, "too large"),
        (r#"{"process":1,"type":"invoke","f":"cas","key":"x","value":[1]}"#, "[expected, new]"),
        (r#"{"process":1,"type":"invoke","f":"append","key":"x","value":1}"#, "must be a string"),
        (r#"{"process":1,"type":"invoke","f":"incr","key":"x"}"#, "read, write, append or cas"),
        (&" ".repeat(17 << 20), "at most 16 MiB"),
    ] {
        let (code, out, notes) = check_text(&format!("{first}\n{second}\n"));
        assert_eq!((code, out.as_str()), (2, ""), "{cause}");
        assert!(notes.starts_with("error: FILE:2: ") && notes.contains(cause), "{notes}");
    }
}

/// Key 1 has a stale read on the last line, and key 2 has none.
const INDEPENDENT: &str = r#"{:index 0, :time 10, :type :invoke, :process 0, :f :write, :value [2 3]}
{:index 1, :time 20, :type :info, :process :nemesis, :f [:start 1], :value [:isolated {"n1" #{"n2" "n3"}}]}
{:index 2, :time 30, :type :info, :process 0, :f :write, :value [2 3], :error [:timeout "a \"b\"\n"]}
#jepsen.history.Op{:index 3, :time 40, :type :invoke, :process 1, :f :cas, :value [2 [3 :four]]}
{:index 4, :time 50, :type :ok, :process 1, :f :cas, :value [2 [3 :four]], :at #inst "2020-01-01T00:00:00Z"}
{:index 5, :time 60, :type :invoke, :process 1, :f :write, :value [1 7N]} ; a comment
{:index 6, :time 70, :type :ok, :process 1, :f :write, :value [1 7], :client #object[a.B$C 0x1f2e "b"]}
{:index 7, :time 80, :type :invoke, :process 2, :f :read, :value [1 nil], :rate 1/3, :via ({:type a.B})}
{:index 8, :time 90, :type :ok, :process 2, :f :read, :value [1 nil]}
"#;

#[test]
fn edn_is_read_as_jepsen_writes_it_and_in_a_vector_or_a_list() {
    let note = "FILE:9: no order explains read -> null on key 1, called on line 8\n";
    let forms = [format!("[{INDEPENDENT}]"), format!("({INDEPENDENT}) ; done"), INDEPENDENT.replace('\n', "\r\n")];
    for content in forms.into_iter().chain([INDEPENDENT.to_owned(), format!("\u{feff}{INDEPENDENT}")]) {
        assert_eq!(check_text(&content), (1, "FILE\tviolation\n".into(), note.into()));
        assert_eq!(check_text(&content.replace(":read, :value [1 nil]}", ":read, :value [1 7]}")).0, 0);
    }
}

#[test]
fn a_json_array_on_one_line_has_its_entries_counted() {
    let entry = |kind, value| format!(r#"{{"process":0,"type":"{kind}","f":"read","value":["k",{value}]}}"#);
    let array = |value| format!("[{},{}]", entry("invoke", "null"), entry("ok", value));
    assert_eq!(check_text(&array("null")).0, 0);
    let note = "FILE:1 (entry 2): no order explains read -> 5 on key \"k\", called on line 1 (entry 1)\n";
    assert_eq!(check_text(&array("5")).2, note);
    assert!(check_text(array("5").trim_end_matches(']')).2.contains("ends before its closing `]`"));
}

#[test]
fn a_history_that_contradicts_itself_is_refused_at_the_line() {
    for (from, to, line, cause) in [
        (":ok, :process 1, :f :write, :value [1 7]", ":ok, :process 1, :f :write, :value [1 8]", 7, "`value` differs"),
        (
            ":info, :process 0, :f :write, :value [2 3]",
            ":info, :process 0, :f :write, :value [1 3]",
            3,
            "`key` differs",
        ),
        ("[2 [3 :four]], :at", "[2 [4 :four]], :at", 5, "`value` differs"),
        (":ok, :process 1, :f :write", ":ok, :process 1, :f :read", 7, "`f` differs"),
        (":ok, :process 1, :f :cas", ":fail, :swapped true, :process 1, :f :cas", 5, "cannot have swapped"),
        (":time 70", ":time 59", 7, "`time` is before"),
        (":index 6", ":index 5", 7, "`index` is 5, after 5"),
        ("[1 nil], :rate", "nil, :rate", 8, "some calls have a [key, value] pair"),
        (":time 80,", ":time 80, :time 81", 8, "not EDN"),
        ("[1 7N]", &"[".repeat(100_000), 6, "not EDN"),
    ] {
        let (code, out, notes) = check_text(&INDEPENDENT.replace(from, to));
        assert_eq!((code, out.as_str()), (2, ""), "{cause}");
        assert!(notes.starts_with(&format!("error: FILE:{line}: ")) && notes.contains(cause), "{notes}");
    }
}
