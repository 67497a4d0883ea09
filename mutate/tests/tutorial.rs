//! Follows docs/tutorial.md in one shell, and checks the output that it shows.

mod support;

use std::path::Path;

use support::{Project, Ran};

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
/// Is printed before each command.
const NEXT: &str = "<next command>";

#[test]
fn each_command_of_the_tutorial_prints_what_it_shows() {
    let (mut script, mut expected) = ("exec 2>&1\n".to_owned(), Vec::<Vec<&str>>::new());
    for block in TUTORIAL.split("```").skip(1).step_by(2) {
        let (kind, text) = block.split_once('\n').unwrap();
        if let Some(file) = kind.strip_prefix("rust ") {
            script += &format!("mkdir -p \"$(dirname {file})\"; cat > {file} <<'END'\n{text}END\n");
        }
        for line in text.lines().filter(|_| kind == "console") {
            match line.strip_prefix("$ ") {
                Some(command) => {
                    script += &format!("status=$?; echo '{NEXT}'; (exit $status); {command}\n");
                    expected.push(Vec::new());
                }
                None => expected.last_mut().unwrap().push(line),
            }
        }
    }
    let project = Project::new(&[]);
    let programs = Path::new(env!("CARGO_BIN_EXE_mutate")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let ran = Ran::from(project.program("sh").args(["-c", &script]).env("PATH", path)).exits(0);
    let outputs: Vec<_> = ran.stdout.split(NEXT).skip(1).collect();
    assert!(expected.len() > 10 && outputs.len() == expected.len(), "{}", ran.stdout);
    for (output, lines) in outputs.into_iter().zip(expected) {
        assert!(!lines.is_empty() || output.trim().is_empty(), "the tutorial shows no output for:\n{output}");
        for line in lines {
            assert!(output.lines().any(|printed| printed.starts_with(line)), "no `{line}` in:\n{output}");
        }
    }
}
