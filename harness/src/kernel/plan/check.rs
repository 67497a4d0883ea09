//! People write and edit plans, so all that the simulator relies on is checked.

use super::fault::{Fault, Kind, Start, Target, Trouble};
use super::settings::Settings;
use super::space::Space;
use super::value::Plan;
use crate::kernel::address::{ClientId, NodeId};
use crate::kernel::time::Micros;

/// The limit on every time in a plan.
const LONGEST: Micros = 3_600_000_000;
const TOO_LONG: &str = "a time is over an hour (times are in microseconds)";

pub(super) fn plan(space: &Space, plan: &Plan) -> Result<(), String> {
    (space.check_system)(&plan.system).map_err(|cause| format!("`system`: {cause}"))?;
    settings(space, &plan.settings)?;
    (space.check_workload)(&plan.settings)?;
    for (number, step) in (1..).zip(&plan.faults) {
        fault(space, step).map_err(|flaw| format!("fault {number}: {flaw}"))?;
    }
    Ok(())
}

/// Checks the simulator's own settings.
pub(super) fn settings(space: &Space, settings: &Settings) -> Result<(), String> {
    let Settings { nodes, spares, duration, aftermath, network, hosts, .. } = *settings;
    let (latency, fsync, clients) = (network.latency, hosts.fsync, settings.workload.common);
    let waits = [latency.max, fsync.max, hosts.work_lag, clients.think, clients.patience, clients.retry_after];
    let rules = [
        (space.sizes.contains(&nodes), "`nodes` is a size that the system does not support"),
        (nodes.saturating_add(spares) <= NodeId::LIMIT, "`nodes` and `spares` add up to more than 8"),
        ((1..=ClientId::LIMIT).contains(&clients.clients), "`clients` must be from 1 to 8"),
        (0 < latency.min && latency.min <= latency.max, "`latency` must have 0 < min <= max"),
        (0 < fsync.min && fsync.min <= fsync.max, "`fsync` must have 0 < min <= max"),
        (hosts.max_drift_ppm <= 500_000, "`max_drift_ppm` must be at most 500000"),
        (clients.retry_after > 0, "`retry_after` must be above 0"),
        (waits.into_iter().chain([duration, aftermath]).all(|time| time <= LONGEST), TOO_LONG),
    ];
    rules.into_iter().try_for_each(|(holds, rule)| if holds { Ok(()) } else { Err(rule) })?;
    settings.ignore.iter().try_for_each(|name| property(space, name))
}

pub(super) fn property(space: &Space, name: &str) -> Result<(), String> {
    let names: Vec<_> = space.properties.iter().map(|property| property.name).collect();
    if names.contains(&name) {
        return Ok(());
    }
    Err(format!("there is no property `{name}`; there are {}", names.join(", ")))
}

fn fault(space: &Space, fault: &Fault) -> Result<(), String> {
    let mut times = vec![fault.lag, fault.lasts];
    let mut nodes = Vec::new();
    if let Start::At(time) = fault.start {
        times.push(time);
    }
    match &fault.target {
        Target::Node(node) | Target::Bystander(node) => nodes.push(node),
        Target::Role(role) if space.chief != Some(role) => return Err(format!("there is no target `{role}`")),
        _ => {}
    }
    match &fault.kind {
        Kind::Links(Trouble::Slow(delay), _) | Kind::Client(_, Trouble::Slow(delay), _) => times.push(*delay),
        Kind::CutLink(node, _) => nodes.push(node),
        Kind::Action(action) => (space.check_action)(action).map_err(|cause| {
            format!("{action} is no fault of the simulator, and no action of the workload: {cause}")
        })?,
        _ => {}
    }
    if times.into_iter().any(|time| time > LONGEST) {
        return Err(TOO_LONG.to_owned());
    }
    if let Some(node) = nodes.into_iter().find(|node| node.0 >= NodeId::LIMIT) {
        return Err(format!("there is no node {node}"));
    }
    match &fault.aim {
        Some(aim) if space.moments.iter().all(|moment| moment.name != aim) => {
            Err(format!("the system has no moment `{aim}`"))
        }
        _ => Ok(()),
    }
}
