//! A time limit that a busy machine does not use up.

use std::time::{Duration, Instant};

use crate::load::{Gauge, cores, runnable_threads};

/// How often a thread that waits looks again.
pub const TICK: Duration = Duration::from_millis(10);
/// A longer step means that this process itself did not run.
const LONGEST_STEP: Duration = Duration::from_millis(100);
/// Cores that are busy for this share of so long a time have none to spare.
const FULL_LOAD: f64 = 0.96;
const WINDOW: Duration = Duration::from_millis(250);

pub struct Patience {
    left: Duration,
    checked: Instant,
    cores: u32,
    gauge: Gauge,
    is_machine_full: bool,
}

impl Patience {
    pub fn new(time: Duration) -> Self {
        let (cores, gauge) = (cores() as u32, Gauge::new(WINDOW));
        Self { left: time, checked: Instant::now(), cores, gauge, is_machine_full: true }
    }

    /// Call it often. While the cores have no time to spare, time counts only by the share that each thread gets.
    pub fn has_run_out(&mut self) -> bool {
        let step = std::mem::replace(&mut self.checked, Instant::now()).elapsed().min(LONGEST_STEP);
        if let Some(load) = self.gauge.read() {
            self.is_machine_full = load >= FULL_LOAD;
        }
        let rivals = if self.is_machine_full { runnable_threads().max(self.cores) } else { self.cores };
        self.left = self.left.saturating_sub(step * self.cores / rivals);
        self.left.is_zero()
    }
}
