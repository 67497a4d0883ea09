//! Deterministic simulation of distributed systems, with faults and oracles.

pub mod history;
