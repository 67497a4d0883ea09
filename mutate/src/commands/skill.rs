//! `mutate init --skill`.

use std::fs;
use std::path::Path;

use clap::{Arg, ArgAction, ArgMatches};

use crate::config::FILE_NAME;
use crate::error::{Error, Result, Status};
use crate::files::write_atomically;
use crate::format::plain_lines;
use crate::{language, terminal};

const FLAG: &str = "skill";
const TEXT: &str = include_str!("../../skill/mutate/SKILL.md");
/// Agents look for skills in one or the other.
const FOLDERS: [&str; 2] = [".agents/skills/mutate", ".claude/skills/mutate"];

pub fn flag() -> Arg {
    Arg::new(FLAG)
        .long(FLAG)
        .action(ArgAction::SetTrue)
        .help("Also write a skill that teaches coding agents to use mutate")
}

pub fn is_wanted(matches: &ArgMatches) -> bool {
    matches.subcommand_matches("init").is_some_and(|init| init.get_flag(FLAG))
}

/// Writes the skill beside the config, and the config too if there is none.
pub fn install(config: Option<&Path>) -> Result<Status> {
    let config = config.unwrap_or(Path::new(FILE_NAME));
    let files = FOLDERS.map(|folder| config.with_file_name(folder).join("SKILL.md"));
    let is_edited = |file: &&_| fs::read(file).is_ok_and(|old| plain_lines(&String::from_utf8_lossy(&old)) != TEXT);
    if let Some(file) = files.iter().find(is_edited) {
        return Err(Error::usage(format_args!(
            "{} already exists with other text, and `init` never overwrites a file\nhelp: move it away first",
            file.display()
        )));
    }
    for file in &files {
        write_atomically(file, TEXT)?;
        terminal::print(format_args!("Wrote {}.", file.display()))?;
    }
    if config.symlink_metadata().is_err() {
        language::init(Some(config))?;
    }
    Ok(Status::Fine)
}
