//! From a seed to everything that decides a run.

mod fault;
mod schedule;
mod settings;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(crate) use self::fault::{Direction, Fault, Kind, Start, Target, Trouble};
pub use self::settings::{Breakage, Settings};
pub(crate) use self::settings::{EndingSettings, HostSettings, NetworkSettings, TIMEOUT};
use crate::random::Concern;
use crate::{Micros, NodeId, Random, System, oracles};

const VERSION: u32 = 1;

/// The limit on every time in a plan.
pub(crate) const LONGEST: Micros = 3_600_000_000;
const TOO_LONG: &str = "a time is over an hour (times are in microseconds)";

/// How seeds become plans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Preset {
    /// Fixed settings and uniform faults: 5 nodes, 3 clients, 2 keys, 6 s, a fault every 80 to 400 ms, a 4 ms fsync.
    Classic,
    /// Each seed draws its own settings and kinds of fault.
    Varied,
    /// As varied, with faults aimed at the moments that the system announces.
    #[default]
    Aimed,
}

/// One part of the search, which can be left out to measure its worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Technique {
    /// Faults that wait for the one before them.
    Chains,
    /// Restarts within a message's flight.
    FastRestarts,
    /// Timers that fire together.
    RivalTimers,
    /// Messages held back, or very late.
    LateMessages,
    /// Cuts and delays in one direction.
    OneSided,
}

/// Everything that decides a run. It can be saved as a file that replays exactly.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan<S> {
    version: u32,
    /// Decides the small choices: latencies, calls, tears.
    pub(crate) seed: u64,
    pub(crate) settings: Settings,
    pub(crate) system: S,
    pub(crate) faults: Vec<Fault>,
}

/// Why a saved plan cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct PlanError {
    path: PathBuf,
    cause: String,
}

impl<S: System> Plan<S> {
    /// The plan of a seed. Which plan a seed gives may change between releases; a saved plan does not.
    pub fn new(seed: u64, preset: Preset) -> Self {
        Self::draw(seed, preset, None, &[])
    }

    pub(crate) fn draw(seed: u64, preset: Preset, duration: Option<Micros>, without: &[Technique]) -> Self {
        let (mut settings, system) = if preset == Preset::Classic {
            (Settings::classic::<S>(), S::default())
        } else {
            let settings = Settings::draw::<S>(&mut Random::new(seed, Concern::Settings));
            let system = S::draw(&settings, &mut Random::new(seed, Concern::System));
            (settings, system)
        };
        settings.duration = duration.unwrap_or(settings.duration);
        if without.contains(&Technique::RivalTimers) {
            settings.hosts.timer_grid = 0;
        }
        if without.contains(&Technique::LateMessages) {
            settings.network.lateness = 0;
        }
        let faults = schedule::draw::<S>(preset, without, &settings, Random::new(seed, Concern::Faults));
        Self { version: VERSION, seed, settings, system, faults }
    }

    /// Reads a plan that `replay --shrink` saved.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PlanError> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|cause| cause.to_string());
        text.and_then(|text| Self::parse(&text)).map_err(|cause| PlanError { path: path.to_owned(), cause })
    }

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        let Header { version } = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
        if version != VERSION {
            return Err(format!("it is in format {version}, and this release reads format {VERSION}"));
        }
        let plan: Self = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
        if let Some(flaw) = plan.settings.flaw::<S>() {
            return Err(flaw.to_owned());
        }
        for (number, fault) in (1..).zip(&plan.faults) {
            Self::check(fault).map_err(|flaw| format!("fault {number}: {flaw}"))?;
        }
        Ok(plan)
    }

    fn check(fault: &Fault) -> Result<(), String> {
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
            Kind::CutLink(node, _) | Kind::Transfer(node) => nodes.push(node),
            _ => {}
        }
        if times.into_iter().any(|time| time > LONGEST) {
            return Err(TOO_LONG.to_owned());
        }
        if let Some(node) = nodes.into_iter().find(|node| node.0 >= NodeId::LIMIT) {
            return Err(format!("there is no node {node}"));
        }
        match &fault.aim {
            Some(aim) if !oracles::moments::<S>().any(|moment| moment.name == aim) => {
                Err(format!("the system has no moment `{aim}`"))
            }
            _ => Ok(()),
        }
    }

    /// The plan as JSON, with one fault a line.
    pub(crate) fn to_json(&self) -> String {
        fn json(value: &impl Serialize) -> String {
            serde_json::to_string(value).expect("settings and faults have string keys")
        }
        let faults: Vec<_> = self.faults.iter().map(|fault| format!("\n    {}", json(fault))).collect();
        format!(
            "{{\n  \"version\": {VERSION},\n  \"seed\": {},\n  \"settings\": {},\n  \"system\": {},\n  \"faults\": [{}\n  ]\n}}\n",
            self.seed,
            json(&self.settings),
            json(&self.system),
            faults.join(","),
        )
    }
}
