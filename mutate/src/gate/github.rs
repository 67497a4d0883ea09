//! Annotations and the job summary, under GitHub Actions.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, iter};

use super::judgement::Judgement;
use super::remark::Remark;
use super::rules::{Entry, Level};
use crate::config::Config;
use crate::error::Result;
use crate::files::normalize;
use crate::format::visible;
use crate::matrix::Site;
use crate::{git, terminal};

/// GitHub drops the summary of a step that writes more bytes than this.
const SUMMARY_LIMIT: usize = 1 << 20;

/// Whether this process is a step of a workflow.
pub(crate) fn is_active() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// Prints the answer and an annotation for each mutant in it, and adds the answer to the job summary.
pub(crate) fn publish(config: &Config, judgement: &Judgement) -> Result<()> {
    let annotator = Annotator { config, prefix: git::base::prefix(&config.root) };
    let entries = judgement.entries.iter().filter_map(|entry| annotator.entry(judgement, entry));
    let annotations = entries.chain(judgement.remarks.iter().filter_map(|remark| annotator.remark(remark)));
    terminal::print(iter::once(defused(&judgement.to_markdown())).chain(annotations).collect::<Vec<_>>().join("\n"))?;
    if let Some(file) = env::var_os("GITHUB_STEP_SUMMARY") {
        let write = || {
            let mut summary = OpenOptions::new().create(true).append(true).open(&file)?;
            let room = (SUMMARY_LIMIT - 1).saturating_sub(summary.metadata()?.len() as usize);
            writeln!(summary, "{}", judgement.markdown_within(room))
        };
        // The answer is already in the log, and the exit code must stay the gate's.
        if let Err(cause) = write() {
            terminal::note(format_args!("warning: cannot write the job summary {}: {cause}", file.display()));
        }
    }
    Ok(())
}

struct Annotator<'a> {
    config: &'a Config,
    /// The project's root within the repository.
    prefix: PathBuf,
}

impl Annotator<'_> {
    fn entry(&self, judgement: &Judgement, entry: &Entry) -> Option<String> {
        let name = &entry.row.name;
        let site = judgement.results.evidence.get(name).and_then(|evidence| evidence.site.as_ref());
        let declared = self.config.mutants.iter().find(|mutant| mutant.name == *name);
        let line = declared.and_then(|mutant| mutant.place.as_ref()).map_or(1, |place| place.line());
        let lines = iter::once(format!("{name}: {}", entry.news.join(" "))).chain(entry.replay.clone());
        self.command(entry.level, site, line, &format!("Mutant {name}"), &lines.collect::<Vec<_>>().join("\n"))
    }

    fn remark(&self, remark: &Remark) -> Option<String> {
        let message = format!("{}\n{}", remark.text, remark.change.as_deref().unwrap_or_default());
        self.command(remark.level, remark.site.as_ref(), 1, "Mutation gate", message.trim_end())
    }

    /// A workflow command that marks `site` or, where the project has none to mark, a `line` of the config.
    fn command(&self, level: Level, site: Option<&Site>, line: usize, title: &str, message: &str) -> Option<String> {
        let command = match level {
            Level::Failure => "error",
            Level::Warning => "warning",
            Level::Undecided | Level::Note => "notice",
            Level::KnownSurvivor => return None,
        };
        let (file, first, last) = match site.filter(|site| self.config.root.join(&site.file).is_file()) {
            Some(site) => (Path::new(&site.file), site.start.line, site.end.line),
            None => (Path::new(self.config.path.file_name()?), line, line),
        };
        let file = property(&normalize(self.prefix.join(file)).to_string_lossy());
        Some(format!(
            "::{command} file={file},line={first},endLine={last},title={}::{}",
            property(title),
            data(message)
        ))
    }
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
