//! The network between the nodes and the clients.
//!
//! Each node has a namespace with one TUN device, and the clients share one. Every packet passes through the [`Switch`],
//! which can drop it. Nothing leads out of these namespaces.

mod interface;
mod switch;

pub use switch::{Link, Switch, placeholders};
