//! Reads a history from JSON Lines in Jepsen's shape.

use std::io::{BufRead, Read};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;
use smol_str::ToSmolStr;

use super::operation::{Call, OpId, Outcome, Value};
use super::record::History;

const MAX_LINE_BYTES: u64 = 16 << 20;
const MAX_OPERATIONS: usize = 10_000_000;

/// Why a file is not a history.
#[derive(Debug, thiserror::Error)]
#[error("{line}: {cause}")]
pub(super) struct ReadError {
    line: u64,
    cause: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `process`, `type`, `f`, `key` and `value`")]
struct Line {
    process: Json,
    #[serde(rename = "type")]
    kind: Kind,
    f: String,
    #[serde(default, deserialize_with = "present")]
    key: Option<Json>,
    #[serde(default, deserialize_with = "present")]
    value: Option<Json>,
    swapped: Option<bool>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Invoke,
    Ok,
    Fail,
    Info,
}

/// Tells a field that is null from one that is missing.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(field).map(Some)
}

/// Reads a history. Operations are labelled with their line numbers, and keys are kept as JSON, so that 1 is not "1".
pub(super) fn read(mut input: impl BufRead) -> Result<History, ReadError> {
    let mut reader = Reader::default();
    let mut text = String::new();
    for line in 1.. {
        let error = |cause| ReadError { line, cause };
        text.clear();
        match input.by_ref().take(MAX_LINE_BYTES + 1).read_line(&mut text).map_err(|cause| error(cause.to_string()))? {
            0 => break,
            bytes if bytes as u64 > MAX_LINE_BYTES => {
                return Err(error(format!("a line may be at most {} MiB long", MAX_LINE_BYTES >> 20)));
            }
            _ => reader.add(text.trim_start_matches('\u{feff}').trim(), line).map_err(error)?,
        }
    }
    Ok(reader.history)
}

#[derive(Default)]
struct Reader {
    history: History,
    processes: FxHashMap<Value, Process>,
}

struct Process {
    number: u64,
    waiting_for: Option<OpId>,
}

impl Reader {
    fn add(&mut self, text: &str, at: u64) -> Result<(), String> {
        if text.is_empty() {
            return Ok(());
        }
        let line: Line = serde_json::from_str(text).map_err(|cause| {
            let rule =
                if cause.is_data() { "" } else { "; each line must be one JSON object, and end with LF or CRLF" };
            cause.to_string().replace("at line 1 ", "at ") + rule
        })?;
        // Jepsen logs its faults among the operations.
        if line.process == "nemesis" {
            return Ok(());
        }
        let name = scalar(&line.process, "`process`")?;
        let key = line.key.as_ref().map(|key| scalar(key, "`key`")).transpose()?.map(|key| key.to_smolstr());
        let number = self.processes.len() as u64;
        let process = self.processes.entry(name.clone()).or_insert(Process { number, waiting_for: None });
        let operations = self.history.operations();
        match (line.kind, process.waiting_for.take()) {
            (Kind::Invoke, None) if operations.len() == MAX_OPERATIONS => {
                Err(format!("a history may hold at most {MAX_OPERATIONS} operations"))
            }
            (Kind::Invoke, None) => {
                let key = key.unwrap_or_else(|| Value::Null.to_smolstr());
                process.waiting_for = Some(self.history.invoke(process.number, key, line.call()?, at));
                Ok(())
            }
            (Kind::Invoke, Some(open)) => Err(format!(
                "process {name} is still waiting for its call on line {}; end that with an `info` line first",
                operations[open.index()].invoked_at
            )),
            (_, None) => Err(format!("process {name} has no call in progress to complete")),
            (_, Some(open)) => {
                let call = &operations[open.index()];
                if line.f != function_of(&call.call) || key.is_some_and(|key| key != call.key) {
                    let called = call.invoked_at;
                    return Err(format!("`f` or `key` differs from that of process {name}'s call on line {called}"));
                }
                self.history.complete(open, line.outcome(&call.call)?, at);
                Ok(())
            }
        }
    }
}

impl Line {
    fn call(&self) -> Result<Call, String> {
        match (self.f.as_str(), &self.value) {
            ("read", _) => Ok(Call::Read),
            ("write", Some(value)) => scalar(value, "`value`").map(Call::Write),
            ("write", None) => Err("a write needs a `value`; null deletes the key".into()),
            ("append", Some(Json::String(suffix))) => Ok(Call::Append(suffix.into())),
            ("append", _) => Err("the `value` of an append must be a string".into()),
            ("cas", value) => match value.as_ref().and_then(Json::as_array).map(Vec::as_slice) {
                Some([expected, new]) => Ok(Call::Cas {
                    expected: scalar(expected, "the expected value")?,
                    new: scalar(new, "the new value")?,
                }),
                _ => Err("the `value` of a cas must be [expected, new]".into()),
            },
            (other, _) => Err(format!("`f` is {other:?}, and must be read, write, append or cas")),
        }
    }

    fn outcome(&self, call: &Call) -> Result<Outcome, String> {
        Ok(match (self.kind, call) {
            (Kind::Ok, Call::Read) => {
                let value =
                    self.value.as_ref().ok_or("an `ok` read needs a `value`; null means that the key is absent")?;
                Outcome::Read(scalar(value, "`value`")?)
            }
            (Kind::Ok, Call::Cas { .. }) => Outcome::Swapped(self.swapped.unwrap_or(true)),
            (Kind::Ok, _) => Outcome::Done,
            (Kind::Fail, _) => Outcome::Failed,
            (Kind::Info | Kind::Invoke, _) => Outcome::Unknown,
        })
    }
}

fn function_of(call: &Call) -> &'static str {
    match call {
        Call::Read => "read",
        Call::Write(_) => "write",
        Call::Append(_) => "append",
        Call::Cas { .. } => "cas",
    }
}

fn scalar(json: &Json, what: &str) -> Result<Value, String> {
    match json {
        Json::Null => Ok(Value::Null),
        Json::Bool(value) => Ok(Value::Bool(*value)),
        Json::String(text) => Ok(Value::Text(text.into())),
        Json::Number(number) => Ok(Value::Number(match number.as_f64().filter(|_| number.is_f64()) {
            // Longer integers arrive rounded, so two different ones could pass for equal.
            Some(float) if float.abs() >= i64::MAX as f64 => {
                return Err(format!("{what} is too large to compare exactly; write it as a string"));
            }
            Some(float) if float.fract() == 0.0 => (float as i64).into(),
            _ => number.clone(),
        })),
        Json::Array(_) | Json::Object(_) => Err(format!("{what} must be a string, number, boolean or null")),
    }
}
