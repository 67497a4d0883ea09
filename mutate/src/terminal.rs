//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use crate::error::{Error, Result};

/// Prints a result, ending its line if need be. A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(text: impl Display) -> Result<()> {
    match anstream::stdout().write_all(line(text).as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::usage(format_args!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Prints progress, a warning or an error, ending its line if need be.
pub(crate) fn note(text: impl Display) {
    // There is nowhere left to report a failure of standard error.
    let _ = anstream::stderr().write_all(line(text).as_bytes());
}

fn line(text: impl Display) -> String {
    let text = text.to_string();
    if text.ends_with('\n') { text } else { text + "\n" }
}
