//! What plans there can be for one system and its workload.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::settings::Settings;
use super::story::Stories;
use super::technique::Technique;
use crate::kernel::moment::Moment;
use crate::kernel::property::Property;
use crate::kernel::random::Random;

/// The types of the system and the workload end here, so that planning is compiled once and not for each mutant.
#[derive(Clone, Debug)]
pub struct Space {
    pub sizes: RangeInclusive<u8>,
    pub has_spares: bool,
    /// The role of the node in charge.
    pub chief: Option<&'static str>,
    pub moments: Vec<Moment>,
    pub properties: Vec<Property>,
    /// The names of those that the system does not claim.
    pub ignored: &'static [&'static str],
    pub techniques: Vec<Technique>,
    pub stories: Stories,
    /// Groups of settings that make the workload simpler.
    pub simpler: &'static [&'static [(&'static str, &'static str)]],
    /// The next two draw, or without a stream give the defaults.
    pub draw_workload: fn(&mut Settings, Option<&mut Random>),
    pub draw_system: fn(&Settings, Option<&mut Random>) -> Value,
    pub check_workload: fn(&Settings) -> Result<(), String>,
    pub check_system: fn(&Value) -> serde_json::Result<()>,
    pub check_action: fn(&Value) -> Result<(), String>,
}
