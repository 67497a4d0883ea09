//! A plan as a file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::check;
use super::space::Space;
use super::value::{Plan, PlanError, VERSION};

impl Plan {
    pub(in crate::kernel) fn load(space: &Space, path: &Path) -> Result<Self, PlanError> {
        let text = std::fs::read_to_string(path).map_err(|cause| cause.to_string());
        text.and_then(|text| parse(space, &text)).map_err(|cause| PlanError { what: path.display().to_string(), cause })
    }

    /// The plan as `replay --plan` reads it: JSON, with one fault a line.
    pub fn to_json(&self) -> String {
        fn json(value: &impl Serialize) -> String {
            serde_json::to_string(value).expect("settings and faults can be written as JSON")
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

fn parse(space: &Space, text: &str) -> Result<Plan, String> {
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
    check::plan(space, &plan)?;
    Ok(plan)
}
