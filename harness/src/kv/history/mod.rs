//! What clients asked and were told, and whether one copy of the data could have told them so.
//!
//! A history is linearizable if each operation can be given an instant between its call and its answer, such that
//! the answers are those of a plain map. Keys are independent, so each is checked alone: `values` and `timeline` reduce
//! a key's operations to what can matter, and `search` looks for an order. docs/histories.md explains the method.
//! It decides what the kernel's search would with the [`Register`] model, and is far quicker on unknown calls.

mod command;
mod edn;
mod entry;
#[cfg(test)]
mod file_tests;
mod operation;
mod reader;
mod record;
mod register;
mod search;
mod slots;
mod syntax;
#[cfg(test)]
mod tests;
mod timeline;
mod values;

pub(crate) use self::command::Command;
pub use self::command::check_files;
pub use self::operation::{Call, OpId, Operation, Outcome, Value};
pub use self::record::{History, Verdict};
pub use self::register::Register;
