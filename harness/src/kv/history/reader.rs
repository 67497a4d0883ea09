//! Builds a history from a file in Jepsen's shape, and refuses one that contradicts itself.

use std::io::BufRead;

use rustc_hash::FxHashMap;
use smol_str::ToSmolStr;

use super::entry::{Entry, Kind, scalar};
use super::operation::{Call, Operation, Value};
use super::record::History;
use super::syntax::Syntax;

const MAX_OPERATIONS: usize = 10_000_000;

/// Why a file is not a history.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub(super) struct ReadError {
    place: String,
    cause: String,
}

/// A history whose operations are labelled with the numbers of their entries, from 0.
#[derive(Default)]
pub(super) struct Recording {
    pub history: History,
    pub places: Places,
    /// The `time` of each entry.
    times: Vec<Option<f64>>,
}

impl Recording {
    /// The first entry whose `time` is before that of an earlier one.
    pub fn first_out_of_time(&self) -> Option<u64> {
        let timed: Vec<_> = (0..).zip(&self.times).filter_map(|(entry, &time)| Some((entry, time?))).collect();
        let mut pairs = timed.iter().zip(timed.iter().skip(1));
        pairs.find(|((_, before), (_, time))| time < before).map(|(_, &(entry, _))| entry)
    }

    /// The same operations in the order of their times, if all have those. Calls that touch count as overlapping.
    pub fn ordered_by_time(&self) -> Option<History> {
        let operations = self.history.operations();
        let mut steps = Vec::new();
        for (index, operation) in operations.iter().enumerate() {
            steps.push((self.times[operation.invoked_at as usize]?, None, index));
            if let Some(entry) = operation.completed_at {
                steps.push((self.times[entry as usize]?, Some(entry), index));
            }
        }
        steps.sort_by(|(time, end, _), (other_time, other_end, _)| time.total_cmp(other_time).then(end.cmp(other_end)));
        let mut history = History::default();
        let mut ids = FxHashMap::default();
        for (_, end, index) in steps {
            let Operation { process, object, call, answer, invoked_at, .. } = operations[index].clone();
            match end {
                None => _ = ids.insert(index, history.invoke(process, object, call, invoked_at)),
                Some(entry) => history.0.complete(*ids.get(&index)?, answer, entry),
            }
        }
        Some(history)
    }
}

/// The line of each entry.
#[derive(Default)]
pub(super) struct Places(Vec<u64>);

impl Places {
    /// The entry's line, and if others share that, which entry of the file it is.
    pub fn name(&self, entry: u64) -> String {
        let line = self.0[entry as usize];
        let is_shared = self.0.iter().filter(|&&other| other == line).count() > 1;
        if is_shared { format!("{line} (entry {})", entry + 1) } else { line.to_string() }
    }
}

pub(super) fn read(mut input: impl BufRead) -> Result<Recording, ReadError> {
    // An input that cannot be read fails again below, where that is reported.
    let syntax = Syntax::of(input.fill_buf().unwrap_or_default());
    let mut reader = Reader { checks_indexes: syntax != Syntax::JsonLines, ..Reader::default() };
    syntax.split(input, &mut |line, entry| {
        let number = reader.recording.places.0.len() as u64;
        reader.recording.places.0.push(line);
        reader.recording.times.push(None);
        let added = entry.and_then(|entry| reader.add(entry, number));
        added.map_err(|cause| ReadError { place: reader.recording.places.name(number), cause })
    })?;
    Ok(reader.recording)
}

#[derive(Default)]
struct Reader {
    recording: Recording,
    processes: FxHashMap<Value, Process>,
    /// Whether the calls have their keys in their values, once one has shown that.
    has_pairs: Option<bool>,
    /// JSON Lines come from many tools, whose `index` may mean something else.
    checks_indexes: bool,
    last_index: Option<u64>,
}

struct Process {
    number: u64,
    waiting_for: Option<usize>,
}

impl Reader {
    fn add(&mut self, mut entry: Entry, at: u64) -> Result<(), String> {
        if let Some(index) = entry.index.as_u64().filter(|_| self.checks_indexes)
            && let Some(last) = self.last_index.replace(index).filter(|&last| index <= last)
        {
            return Err(format!("`index` is {index}, after {last}; the entries must be in real-time order"));
        }
        // Jepsen logs its faults among the operations.
        if entry.process == "nemesis" {
            return Ok(());
        }
        let (name, time) = (scalar(&entry.process, "`process`")?, entry.time());
        let number = self.processes.len() as u64;
        let process = self.processes.entry(name.clone()).or_insert(Process { number, waiting_for: None });
        let Recording { history, places, times } = &mut self.recording;
        times[at as usize] = time;
        let Some(open) = process.waiting_for.take() else {
            if entry.kind != Kind::Invoke {
                return Err(format!("process {name} has no call in progress to complete"));
            }
            if history.operations().len() == MAX_OPERATIONS {
                return Err(format!("a history may hold at most {MAX_OPERATIONS} operations"));
            }
            let is_pair = entry.unpair();
            let (key, call) = (entry.key()?.unwrap_or_else(|| Value::Null.to_smolstr()), entry.call()?);
            if *self.has_pairs.get_or_insert(is_pair) != is_pair {
                return Err("some calls have a [key, value] pair as their `value`, and some do not".to_owned());
            }
            process.waiting_for = Some(history.invoke(process.number, key, call, at));
            return Ok(());
        };
        let begun = &history.operations()[open];
        let called = || places.name(begun.invoked_at);
        if entry.kind == Kind::Invoke {
            let advice = "end that with an `info` line first";
            return Err(format!("process {name} is still waiting for its call on line {}; {advice}", called()));
        }
        entry.drop_reason();
        if self.has_pairs == Some(true) && !entry.unpair() && entry.kind == Kind::Ok && begun.call == Call::Read {
            return Err(format!("`value` must be a [key, value] pair, as it is in the call on line {}", called()));
        }
        if let Some(field) = entry.contradicts(&begun.object, &begun.call)? {
            return Err(format!("{field} differs from that of process {name}'s call on line {}", called()));
        }
        if time.zip(times[begun.invoked_at as usize]).is_some_and(|(ended, began)| ended < began) {
            return Err(format!("`time` is before that of process {name}'s call on line {}", called()));
        }
        history.complete(open, entry.outcome(&begun.call)?, at);
        Ok(())
    }
}
