//! A plan, and why one cannot be used.

use serde::Deserialize;

use super::fault::Fault;
use super::settings::Settings;

/// The format of saved plans.
pub(super) const VERSION: u32 = 1;

/// Everything that decides a run. It can be saved as a file that replays exactly.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub(super) version: u32,
    /// Decides the small choices: latencies, calls, tears.
    pub(in crate::kernel) seed: u64,
    pub(in crate::kernel) settings: Settings,
    /// The system's own settings.
    pub(in crate::kernel) system: serde_json::Value,
    pub(in crate::kernel) faults: Vec<Fault>,
}

/// Why a saved plan, a scenario or a pinned setting cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {what}: {cause}")]
pub struct PlanError {
    pub(super) what: String,
    pub(super) cause: String,
}
