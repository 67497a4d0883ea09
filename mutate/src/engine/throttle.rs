//! How many trials the machine can serve at once. One that starves behaves differently, if the harness does not repeat.

use std::thread;
use std::time::{Duration, Instant};

use crate::process::machine_cpu_time;

/// The load is averaged over so long.
const WINDOW: Duration = Duration::from_secs(2);
/// The share of the time for which the cores may be busy.
const LOAD: f64 = 0.85;

pub(super) struct Throttle {
    pub most_trials: usize,
    cores: usize,
    /// When this window began, and the CPU time that the machine had used by then.
    since: Instant,
    used: Duration,
}

impl Throttle {
    pub fn new() -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self { most_trials: cores, cores, since: Instant::now(), used: machine_cpu_time() }
    }

    /// Adapts to the load that so many `trials` make. Call it often.
    pub fn watch(&mut self, trials: usize) {
        let elapsed = self.since.elapsed();
        if elapsed >= WINDOW {
            let next = Self::new();
            let load = next.used.saturating_sub(self.used).div_duration_f64(elapsed) / self.cores as f64;
            let fitting = (trials as f64 * LOAD / load).round() as usize;
            *self = Self { most_trials: fitting.clamp(1, trials + self.cores), ..next };
        }
    }
}
