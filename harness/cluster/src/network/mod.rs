//! The network between the nodes and the clients.
//!
//! Each node has a namespace with one TUN device, and the clients share one. Every packet passes through the [`Switch`],
//! which can drop, refuse or delay it. Nothing leads out of these namespaces.

mod courier;
mod interface;
mod link;
mod packet;
mod switch;

pub use link::Link;
pub use switch::{CLIENTS, Cut, Switch, Trouble, address};
