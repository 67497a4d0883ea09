//! The ways to make a plan smaller.

use std::ops::Range;

use crate::kernel::plan::{EndingSettings, Plan, Start};
use crate::kernel::time::Micros;

/// Changes to the simulator's own settings, the most valuable first.
pub(super) fn simplifications() -> Vec<fn(&mut Plan)> {
    vec![
        |plan| plan.settings.ending = None,
        |plan| ending(plan, |ending| ending.breakage = None),
        |plan| ending(plan, |ending| ending.power_loss = false),
        |plan| plan.settings.nodes = plan.settings.nodes.min(3),
        |plan| plan.settings.nodes = (plan.settings.nodes - 1).max(1),
        |plan| plan.settings.spares = 0,
        |plan| plan.settings.spares /= 2,
        |plan| plan.settings.workload.common.clients = 1,
        |plan| plan.settings.workload.common.clients = (plan.settings.clients() - 1).max(1),
        |plan| plan.settings.network.loss = 0,
        |plan| plan.settings.network.duplication = 0,
        |plan| plan.settings.network.lateness = 0,
        |plan| plan.settings.network.stragglers = 0,
        |plan| plan.settings.hosts.slow_syncs = 0,
        |plan| plan.settings.hosts.max_drift_ppm = 0,
        |plan| plan.settings.hosts.work_lag = 0,
    ]
}

/// Removes the faults. One that was chained to them starts when they would have.
pub(super) fn remove(plan: &mut Plan, doomed: Range<usize>) {
    let inherited = plan.faults.drain(doomed.clone()).map(|fault| fault.start).rfind(|&start| start != Start::Chained);
    if let Some(next) = plan.faults.get_mut(doomed.start).filter(|next| next.start == Start::Chained) {
        next.start = inherited.unwrap_or(Start::Chained);
    }
}

/// Removes the faults, and the time from the start of the first to the start of the next one.
pub(super) fn cut_out(plan: &mut Plan, doomed: Range<usize>) {
    let from = start_of(plan, doomed.start);
    remove(plan, doomed.clone());
    advance(plan, doomed.start, start_of(plan, doomed.start).saturating_sub(from));
}

/// Halves the wait before the fault at `index`; past the last fault, the wait for the end.
pub(super) fn halve_wait_before(plan: &mut Plan, index: usize) {
    let earlier = plan.faults.iter().take(index).rev().find_map(|fault| time(fault.start)).unwrap_or(0);
    let wait = start_of(plan, index).saturating_sub(earlier);
    if wait > plan.settings.timeout() / 4 {
        advance(plan, index, wait / 2);
    }
}

/// The start of the first fault from `index` on that has a time, or else the end of the faults.
fn start_of(plan: &Plan, index: usize) -> Micros {
    plan.faults.iter().skip(index).find_map(|fault| time(fault.start)).unwrap_or(plan.settings.duration)
}

fn advance(plan: &mut Plan, from: usize, by: Micros) {
    for fault in plan.faults.iter_mut().skip(from) {
        if let Start::At(at) = &mut fault.start {
            *at = at.saturating_sub(by);
        }
    }
    plan.settings.duration = plan.settings.duration.saturating_sub(by);
}

fn time(start: Start) -> Option<Micros> {
    match start {
        Start::At(at) => Some(at),
        Start::Chained => None,
    }
}

fn ending(plan: &mut Plan, change: fn(&mut EndingSettings)) {
    plan.settings.ending.iter_mut().for_each(|ending| change(&mut ending.common));
}
