//! kvraft, moved by hand. The golden files in `snapshots/` tell each story in the notation of the simulator's traces.

mod cluster;
mod consensus;
mod limits;
mod recovery;
mod service;
