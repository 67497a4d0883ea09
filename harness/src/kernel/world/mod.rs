//! Everything in a run but the nodes and the clients: time, machines and the network.

mod connections;
mod datagrams;
mod host;
mod network;
mod queue;
mod state;
mod streams;

pub use self::connections::Segment;
pub use self::host::{Process, UNSET};
pub use self::network::{Arrival, Route};
pub use self::state::{Due, Envelope, Input, World};
