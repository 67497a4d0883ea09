//! Child processes: started in a group of their own, held to limits, and never left behind.

mod child;
pub(crate) mod interrupt;
mod memory;
mod supervisor;
mod transcript;

pub(crate) use child::{Ending, Event, Kind, Process};
pub(crate) use supervisor::Supervisor;
pub(crate) use transcript::{Lines, Transcript, tail};
