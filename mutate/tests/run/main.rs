//! `mutate run` and the commands around it, on throwaway projects.

mod baseline;
mod building;
mod commands;
mod copying;
mod fixtures;
mod hostile;
mod protocols;
mod remembering;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
mod weaving;
