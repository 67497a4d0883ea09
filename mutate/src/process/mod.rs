//! Child processes: started in a group of their own, held to limits, and never left behind.

mod child;
pub(crate) mod interrupt;
mod meter;
pub(crate) mod sandbox;
mod supervisor;
mod table;
mod transcript;

pub(crate) use child::{Ending, Event, Kind, Process, Tether};
pub(crate) use meter::Time;
pub(crate) use supervisor::Supervisor;
pub(crate) use table::machine_cpu_time;
pub(crate) use transcript::{Lines, Transcript, tail};
