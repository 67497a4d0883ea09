//! The kernel, as a user's own protocols meet it.

mod connections;
mod determinism;
mod kinds;
mod layers;
mod queue;
