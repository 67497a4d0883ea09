//! Why a command stops.

use std::fmt::Display;
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
    /// Nothing was changed.
    #[error("{0}")]
    Refused(String),
    #[error("{0}; the change may or may not take effect")]
    Unknown(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn exit_code(&self) -> u8 {
        if matches!(self, Self::Unknown(_)) { 3 } else { 2 }
    }
}

/// Says what was being done when a call failed.
pub fn cannot(action: impl Display) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Io { action: action.to_string(), cause }
}
