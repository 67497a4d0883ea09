//! From a seed to everything that decides a run.

mod fault;
mod file;
mod schedule;
mod settings;

use serde::Deserialize;

pub(crate) use self::fault::{Calls, Direction, Fault, Kind, Start, Target, Trouble};
pub use self::file::PlanError;
pub use self::settings::{Breakage, Settings};
pub(crate) use self::settings::{EndingSettings, HostSettings, NetworkSettings, TIMEOUT, WorkloadSettings};
use crate::random::Concern;
use crate::{Micros, Random, Simulator};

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
    /// Seeds that keep to one kind of story.
    Themes,
    /// Faults that take the leader away.
    Takeovers,
    /// One new leader after another is cut off as it takes charge.
    Successions,
    /// A disk that stalls before the crash, so that the node acts on what it has not saved.
    Stalls,
    /// Elections that are forced, and in which a voter restarts.
    Contests,
    /// Bursts of reads or writes.
    Rushes,
    /// Restarts within a message's flight.
    FastRestarts,
    /// Messages held back, or very late.
    LateMessages,
    /// Clients that go back to, or stay with, a node that may be deposed.
    Probes,
    /// Checks of progress between the faults.
    Checkups,
}

/// Everything that decides a run. It can be saved as a file that replays exactly.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    version: u32,
    /// Decides the small choices: latencies, calls, tears.
    pub(crate) seed: u64,
    pub(crate) settings: Settings,
    /// The system's own settings.
    pub(crate) system: serde_json::Value,
    pub(crate) faults: Vec<Fault>,
}

impl Plan {
    pub(crate) fn draw(
        simulator: &Simulator,
        seed: u64,
        preset: Preset,
        duration: Option<Micros>,
        without: &[Technique],
    ) -> Self {
        let varies = preset != Preset::Classic;
        let mut settings = if varies {
            Settings::draw(simulator, &mut Random::new(seed, Concern::Settings))
        } else {
            Settings::classic(simulator)
        };
        let system = (simulator.draw_system)(&settings, varies.then_some(&mut Random::new(seed, Concern::System)));
        settings.duration = duration.unwrap_or(settings.duration);
        if without.contains(&Technique::LateMessages) {
            (settings.network.lateness, settings.network.stragglers) = (0, 0);
        }
        if without.contains(&Technique::Probes) {
            (settings.workload.prober, settings.workload.stubbornness) = (false, 0);
        }
        let faults = schedule::draw(simulator, preset, without, &settings, Random::new(seed, Concern::Faults));
        Self { version: file::VERSION, seed, settings, system, faults }
    }
}
