//! Async code in the simulator, as a user meets it.

#![cfg(target_os = "linux")]

mod io;
mod limits;
mod replicas;
mod script;
mod time;
