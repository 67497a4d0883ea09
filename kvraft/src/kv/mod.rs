//! The replicated state: keys, values, and the sessions that make each change take effect once.

mod sessions;
mod store;

pub use crate::command::{Action, Change, Command, Key, Output, SessionId, Value};
pub use store::Store;
