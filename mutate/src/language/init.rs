//! Writes a project's first config.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::interface::FirstConfig;
use super::registry;
use crate::config::FILE_NAME;
use crate::error::{Concerning, Error, Result};
use crate::terminal;

/// Writes a config at `path`, or in the current folder.
pub(crate) fn init(path: Option<&Path>) -> Result<()> {
    let path = path.unwrap_or(Path::new(FILE_NAME));
    if path.symlink_metadata().is_ok() {
        return Err(Error::usage(format_args!("{} already exists, and `init` never overwrites one", path.display())));
    }
    let root = Path::new(".").join(path).with_file_name("").canonicalize().cannot("write", path)?;
    let FirstConfig { text, seeded } = registry::of_new_project(&root).first_config(&root)?;
    File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())).cannot("write", path)?;
    let seeded: String = seeded.iter().map(|framework| format!(", seeding {framework}")).collect();
    terminal::print(format_args!(
        "Wrote {}{seeded}.\nNext, `mutate run` checks the baseline, and `mutate suggest` or `mutate add` finds mutants.",
        path.display()
    ))
}
