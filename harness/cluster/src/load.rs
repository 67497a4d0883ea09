//! How busy the machine is.

use std::thread;
use std::time::{Duration, Instant};

use procfs::{Current, CurrentSI, KernelStats, LoadAverage};

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// How many threads are on a core or want one, the caller among them.
pub fn runnable_threads() -> u32 {
    LoadAverage::current().map_or(1, |load| load.cur)
}

/// Measures the share of the time for which the cores are busy, over one window after another.
pub struct Gauge {
    window: Duration,
    /// When this window began, and the CPU time that the machine had used by then.
    since: Instant,
    used: Duration,
}

impl Gauge {
    pub fn new(window: Duration) -> Self {
        Self { window, since: Instant::now(), used: cpu_time() }
    }

    /// The load of the window, if that has ended. The next one then begins.
    pub fn read(&mut self) -> Option<f64> {
        let elapsed = self.since.elapsed();
        if elapsed < self.window {
            return None;
        }
        let ended = std::mem::replace(self, Self::new(self.window));
        Some(self.used.saturating_sub(ended.used).div_duration_f64(elapsed) / cores() as f64)
    }
}

/// The CPU time that the whole machine has used.
fn cpu_time() -> Duration {
    let Ok(KernelStats { total, .. }) = KernelStats::current() else { return Duration::ZERO };
    let others = [total.irq_ms(), total.softirq_ms(), total.steal_ms()].into_iter().flatten().sum::<u64>();
    Duration::from_millis(total.user_ms() + total.nice_ms() + total.system_ms() + others)
}
