//! The kernel, as a user's own protocols meet it.

mod connections;
mod converge;
mod determinism;
mod kinds;
mod layers;
mod queue;
