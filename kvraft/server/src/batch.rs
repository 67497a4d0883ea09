//! `kvraft batch`: calls and answers as the lines of a history. It is also kvraft's adapter for `harness-cluster`.

use std::io::{self, BufRead, Write};

use kvraft::Operation;
use kvraft::kv::{Change, Key, Output, Value};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::client::Client;
use crate::error::{Error, Result, cannot};

#[derive(Deserialize)]
#[serde(tag = "f", rename_all = "lowercase")]
enum Call {
    Read { key: Key },
    Write { key: Key, value: Option<Value> },
    Append { key: Key, value: Value },
    Cas { key: Key, value: (Option<Value>, Value) },
}

pub fn serve(mut client: Client) -> Result<()> {
    for (number, line) in (1..).zip(io::stdin().lock().lines()) {
        let line = line.map_err(cannot("read standard input"))?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let wrong = |cause| Error::Refused(format!("line {number} is not a call: {cause}"));
        let mut entry = Json::Object(serde_json::from_str(line).map_err(wrong)?);
        let result = client.perform(Call::deserialize(&entry).map_err(wrong)?.into());
        entry["type"] = json!(match result {
            Ok(_) => "ok",
            Err(Error::Unknown(_)) => "info",
            Err(_) => "fail",
        });
        match result {
            Ok(Output::Value(value)) => entry["value"] = json!(value),
            Ok(Output::Swapped(swapped)) => entry["swapped"] = json!(swapped),
            Ok(Output::Changed) => {}
            Err(error) => entry["error"] = json!(error.to_string()),
        }
        writeln!(io::stdout(), "{entry}").map_err(cannot("write to standard output"))?;
    }
    Ok(())
}

impl From<Call> for Operation {
    fn from(call: Call) -> Self {
        Self::Change(match call {
            Call::Read { key } => return Self::Get(key),
            Call::Write { key, value: Some(value) } => Change::Put(key, value),
            Call::Write { key, value: None } => Change::Delete(key),
            Call::Append { key, value } => Change::Append(key, value),
            Call::Cas { key, value: (expected, new) } => Change::Cas { key, expected, new },
        })
    }
}
