//! The replicated state: keys, values, and the sessions that make each change take effect once.

mod command;
mod sessions;
mod store;

pub use command::{Action, Change, Command, Key, Output, SessionId, Value};
pub use store::Store;
