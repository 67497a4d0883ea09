//! A plan as a file. People edit these, so all that the simulator relies on is checked.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Fault, Kind, Plan, Settings, Start, Target, Trouble};
use crate::{ClientId, Micros, NodeId, Simulator};

pub(super) const VERSION: u32 = 1;

/// The limit on every time in a plan.
const LONGEST: Micros = 3_600_000_000;
const TOO_LONG: &str = "a time is over an hour (times are in microseconds)";

/// Why a saved plan cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct PlanError {
    path: PathBuf,
    cause: String,
}

impl Plan {
    pub(crate) fn load(simulator: &Simulator, path: &Path) -> Result<Self, PlanError> {
        let text = std::fs::read_to_string(path).map_err(|cause| cause.to_string());
        text.and_then(|text| parse(simulator, &text)).map_err(|cause| PlanError { path: path.to_owned(), cause })
    }

    /// The plan as JSON, with one fault a line.
    pub(crate) fn to_json(&self) -> String {
        fn json(value: &impl Serialize) -> String {
            serde_json::to_string(value).expect("settings and faults have string keys")
        }
        let faults: Vec<_> = self.faults.iter().map(|fault| format!("\n    {}", json(fault))).collect();
        let fields = [
            format!("\"version\": {VERSION}"),
            format!("\"seed\": {}", self.seed),
            format!("\"settings\": {}", json(&self.settings)),
            format!("\"system\": {}", self.system),
            format!("\"faults\": [{}\n  ]", faults.join(",")),
        ];
        format!("{{\n  {}\n}}\n", fields.join(",\n  "))
    }
}

fn parse(simulator: &Simulator, text: &str) -> Result<Plan, String> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let text = text.trim_start_matches('\u{feff}');
    let Header { version } = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
    if version != VERSION {
        return Err(format!("it is in format {version}, and this release reads format {VERSION}"));
    }
    let plan: Plan = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
    (simulator.check_system)(&plan.system).map_err(|cause| format!("`system`: {cause}"))?;
    check_settings(simulator, &plan.settings)?;
    for (number, fault) in (1..).zip(&plan.faults) {
        check_fault(simulator, fault).map_err(|flaw| format!("fault {number}: {flaw}"))?;
    }
    Ok(plan)
}

fn check_settings(simulator: &Simulator, settings: &Settings) -> Result<(), &'static str> {
    let Settings { nodes, spares, duration, aftermath, network, hosts, workload, .. } = *settings;
    let (latency, fsync) = (network.latency, hosts.fsync);
    let waits = [latency.max, fsync.max, hosts.work_lag, workload.think, workload.patience];
    let rules = [
        (simulator.sizes.contains(&nodes), "`nodes` is a size that the system does not support"),
        (nodes.saturating_add(spares) <= NodeId::LIMIT, "`nodes` and `spares` add up to more than 8"),
        ((1..=ClientId::LIMIT).contains(&workload.clients), "`clients` must be from 1 to 8"),
        (workload.keys > 0, "`keys` must be at least 1"),
        (0 < latency.min && latency.min <= latency.max, "`latency` must have 0 < min <= max"),
        (0 < fsync.min && fsync.min <= fsync.max, "`fsync` must have 0 < min <= max"),
        (hosts.max_drift_ppm <= 500_000, "`max_drift_ppm` must be at most 500000"),
        (workload.retry_after > 0, "`retry_after` must be above 0"),
        (waits.into_iter().chain([duration, aftermath, workload.retry_after]).all(|time| time <= LONGEST), TOO_LONG),
    ];
    rules.into_iter().try_for_each(|(holds, rule)| if holds { Ok(()) } else { Err(rule) })
}

fn check_fault(simulator: &Simulator, fault: &Fault) -> Result<(), String> {
    let mut times = vec![fault.lag, fault.lasts];
    let mut nodes = Vec::new();
    if let Start::At(time) = fault.start {
        times.push(time);
    }
    if let Target::Node(node) = fault.target {
        nodes.push(node);
    }
    match fault.kind {
        Kind::Links(Trouble::Slow(delay), _) => times.push(delay),
        Kind::CutLink(node, _) | Kind::Toggle(node) | Kind::Transfer(node) => nodes.push(node),
        _ => {}
    }
    if times.into_iter().any(|time| time > LONGEST) {
        return Err(TOO_LONG.to_owned());
    }
    if let Some(node) = nodes.into_iter().find(|node| node.0 >= NodeId::LIMIT) {
        return Err(format!("there is no node {node}"));
    }
    match &fault.aim {
        Some(aim) if simulator.moments.iter().all(|moment| moment.name != aim) => {
            Err(format!("the system has no moment `{aim}`"))
        }
        _ => Ok(()),
    }
}
