//! From a seed, a file or a scenario to everything that decides a run.

mod check;
mod draw;
pub mod family;
mod fault;
mod file;
mod pins;
mod scenario;
mod schedule;
mod settings;
mod space;
mod story;
mod technique;
pub mod themes;
mod value;

pub use self::draw::{Preset, Search};
pub use self::fault::{Direction, Fault, Kind, Start, Target, Trouble};
pub use self::pins::{Pin, leaves};
pub use self::scenario::Scenario;
pub use self::settings::{Breakage, EndingSettings, HostSettings, Links, NetworkSettings, Settings};
pub use self::space::Space;
pub use self::story::{Cue, Span, Step, Stories, Theme};
pub use self::technique::Technique;
pub use self::value::{Plan, PlanError};
