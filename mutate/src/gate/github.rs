//! Annotations and the job summary, under GitHub Actions.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::{env, iter};

use super::judgement::Judgement;
use super::rules::{Entry, Level};
use crate::config::Config;
use crate::error::Result;
use crate::files::normalize;
use crate::format::visible;
use crate::{git, terminal};

/// Whether this process is a step of a workflow.
pub fn is_active() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Prints the answer and an annotation for each mutant in it, and adds the answer to the job summary.
pub fn publish(config: &Config, judgement: &Judgement) -> Result<()> {
    let markdown = judgement.to_markdown();
    let prefix = git::base::prefix(&config.root);
    let annotations = judgement.entries.iter().filter_map(|entry| annotation(config, &prefix, judgement, entry));
    terminal::print(iter::once(defused(&markdown)).chain(annotations).collect::<Vec<_>>().join("\n"))?;
    if let Some(file) = env::var_os("GITHUB_STEP_SUMMARY") {
        let summary = OpenOptions::new().create(true).append(true).open(&file);
        // The answer is already in the log, and the exit code must stay the gate's.
        if let Err(cause) = summary.and_then(|mut summary| writeln!(summary, "{markdown}")) {
            terminal::note(format_args!("warning: cannot write the job summary {}: {cause}", file.display()));
        }
    }
    Ok(())
}

/// A workflow command that marks the mutated lines or, where the project has none to mark, the declaration.
fn annotation(config: &Config, prefix: &Path, judgement: &Judgement, entry: &Entry) -> Option<String> {
    let command = match entry.level {
        Level::Failure => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
        Level::KnownSurvivor => return None,
    };
    let name = &entry.row.name;
    let site = judgement.results.evidence.get(name).and_then(|evidence| evidence.site.as_ref());
    let (file, first, last) = match site.filter(|site| config.root.join(&site.file).is_file()) {
        Some(site) => (Path::new(&site.file), site.start.line, site.end.line),
        None => {
            let declared = config.mutants.iter().find(|mutant| mutant.name == *name);
            let line = declared.and_then(|mutant| mutant.place.as_ref()).map_or(1, |place| place.line());
            (Path::new(config.path.file_name()?), line, line)
        }
    };
    let file = property(&normalize(prefix.join(file)).to_string_lossy());
    let title = property(&format!("Mutant {name}"));
    let lines = iter::once(format!("{name}: {}", entry.news.join(" "))).chain(entry.replay.clone());
    let message = data(&lines.collect::<Vec<_>>().join("\n"));
    Some(format!("::{command} file={file},line={first},endLine={last},title={title}::{message}"))
}

fn data(text: &str) -> String {
    visible(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// The runner obeys a line that starts with `::` or holds `##[`, and quoted code may do either.
fn defused(text: &str) -> String {
    let line = |line: &str| {
        let line = line.replace("##[", "##\u{2060}[");
        if line.trim_start().starts_with("::") { line.replacen("::", ":\u{2060}:", 1) } else { line }
    };
    text.split_inclusive('\n').map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_code_is_never_a_workflow_command() {
        assert_eq!(defused("  ::std::f()\n+ a::b ##[error]\n"), "  :\u{2060}:std::f()\n+ a::b ##\u{2060}[error]\n");
        assert_eq!(property("a,b::c\r\n100%"), "a%2Cb%3A%3Ac%0A100%25");
    }
}
