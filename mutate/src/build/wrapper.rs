//! Stands between cargo and rustc, so that no lint stops a mutant.
//!
//! `RUSTFLAGS` would displace the user's own flags, and `#[allow]` is an error under `forbid`. A shell script would not
//! do either: some shells drop variables such as `CARGO_BIN_EXE_my-tool`.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use crate::error::{Error, Result};

/// The name of the link to our own program that cargo runs.
pub(super) const NAME: &str = "mutate-rustc";

/// The variable that names the user's own wrapper, such as a compiler cache.
pub(super) const CHAINED: &str = "MUTATE_RUSTC_WRAPPER";

/// Becomes the compiler if this process was started as the wrapper, and otherwise does nothing.
pub(crate) fn take_over() -> Result<()> {
    let mut words = env::args_os();
    if !words.next().is_some_and(|program| Path::new(&program).ends_with(NAME)) {
        return Ok(());
    }
    let mut words = env::var_os(CHAINED).filter(|wrapper| !wrapper.is_empty()).into_iter().chain(words);
    let program = words.next().unwrap_or_default();
    let cause = Command::new(&program).args(words).args(["--cap-lints", "allow"]).exec();
    Err(Error::io("run", Path::new(&program), cause))
}
