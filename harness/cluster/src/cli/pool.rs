//! Trials side by side, but no more than the machine can serve. One that starves tests little.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::launch;
use crate::error::Result;
use crate::load::{Gauge, cores};
use crate::trial::Request;
use crate::verdict::Report;

/// A trial mostly waits, so several may share a core.
const TRIALS_A_CORE: usize = 4;
/// The load is averaged over so long.
const WINDOW: Duration = Duration::from_secs(2);
/// The share of the time for which the cores may be busy.
const LOAD: f64 = 0.85;

/// Runs `requests`, at most `jobs` at once, and gives each report to `take`. Once that breaks off, no more start.
pub fn run<T>(
    file: &Path,
    mut requests: impl Iterator<Item = Request>,
    jobs: Option<usize>,
    mut take: impl FnMut(Report) -> Result<ControlFlow<T>>,
) -> Result<Option<T>> {
    let (cores, (sender, reports)) = (cores(), mpsc::channel());
    let jobs = jobs.unwrap_or(TRIALS_A_CORE * cores);
    let (mut running, mut fitting) = (0, cores);
    let mut gauge = Gauge::new(WINDOW);
    thread::scope(|scope| {
        loop {
            for request in requests.by_ref().take(fitting.min(jobs).saturating_sub(running)) {
                let sender = sender.clone();
                // Nobody listens once the search has ended.
                scope.spawn(move || _ = sender.send(launch::run(&request, file)));
                running += 1;
            }
            if running == 0 {
                return Ok(None);
            }
            if let Some(load) = gauge.read() {
                fitting = ((running as f64 * LOAD / load).round() as usize).clamp(1, running + cores);
            } else if let Ok(report) = reports.recv_timeout(WINDOW / 10) {
                running -= 1;
                if let ControlFlow::Break(found) = take(report?)? {
                    return Ok(Some(found));
                }
            }
        }
    })
}
