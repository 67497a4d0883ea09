//! All that happens in a trial and all that it finds, in the order in which it is told. Any thread may add to it.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use harness::history::{Call, History, Outcome};
use harness::kernel::trace::{Event, EventKind, Failure, Span, SpanKind};
use harness::{Address, ClientId, Micros, NodeId, Property};

use crate::config::Phrase;
use crate::history::to_lines;
use crate::sync::lock;
use crate::text::clip;

/// So many of the last lines on each lane are kept.
const LOG_LINES: usize = 3000;
/// So many bytes of a call or of an answer are shown.
pub const CALL_BYTES: usize = 120;

#[derive(Clone)]
pub struct Journal {
    start: Instant,
    record: Arc<Mutex<Record>>,
    known_bugs: Arc<[Phrase]>,
}

#[derive(Default)]
pub struct Record {
    /// Without the lines of logs.
    pub events: Vec<Event>,
    pub logs: HashMap<Address, VecDeque<Event>>,
    pub spans: Vec<Span>,
    /// The numbers of the faults that have struck, in that order.
    pub faults: Vec<usize>,
    pub history: History,
    pub counts: BTreeMap<String, u64>,
    /// The first breach of each property that is checked while the trial runs.
    pub failures: Vec<Failure>,
    /// How nodes ended by themselves.
    pub crashes: Vec<String>,
    /// What the trial failed to test. With any of these it has not passed.
    pub gaps: Vec<String>,
    /// The first sign of a known bug that was printed.
    pub known_bug: Option<Phrase>,
}

pub fn failure(property: Property, detail: String, at: Micros) -> Failure {
    Failure { property: property.name.to_owned(), claim: property.claim.to_owned(), detail, at, grounds: Vec::new() }
}

impl Journal {
    pub fn new(known_bugs: &[Phrase]) -> Self {
        Self { start: Instant::now(), record: Arc::default(), known_bugs: known_bugs.into() }
    }

    pub fn now(&self) -> Micros {
        self.start.elapsed().as_micros() as Micros
    }

    pub fn take(&self) -> Record {
        std::mem::take(&mut lock(&self.record))
    }

    pub fn count(&self, name: &str, more: u64) {
        *lock(&self.record).counts.entry(name.to_owned()).or_default() += more;
    }

    pub fn violate(&self, property: Property, detail: String) {
        let failures = &mut lock(&self.record).failures;
        if failures.iter().all(|known| known.property != property.name) {
            failures.push(failure(property, detail, self.now()));
        }
    }

    pub fn is_broken(&self, property: Property) -> bool {
        lock(&self.record).failures.iter().any(|known| known.property == property.name)
    }

    pub fn crash(&self, how: String) {
        lock(&self.record).crashes.push(how);
    }

    pub fn gap(&self, what: String) {
        lock(&self.record).gaps.push(what);
    }

    /// The trial enters a stage.
    pub fn stage(&self, text: &str) {
        self.add(&mut lock(&self.record), None, EventKind::Stage, text.to_owned());
    }

    /// The fault with this `number` in the plan strikes.
    pub fn fault(&self, number: usize, text: impl ToString) {
        let record = &mut *lock(&self.record);
        record.faults.push(number);
        self.add(record, None, EventKind::Fault, text.to_string());
    }

    /// The node does something, and is then in this state.
    pub fn change(&self, node: NodeId, text: impl ToString, state: &str) {
        self.add(&mut lock(&self.record), Some(node.into()), EventKind::Step, text.to_string()).state =
            Some(state.into());
    }

    /// A condition of `node` that ends now.
    pub fn span(&self, node: NodeId, kind: SpanKind, from: Micros) {
        lock(&self.record).spans.push(Span { node, kind, from, to: self.now() });
    }

    /// This must come before the call is made, as [`Self::complete`] must come after its answer.
    pub fn invoke(&self, client: ClientId, node: NodeId, key: &str, call: &Call) -> usize {
        let text = format!("asks {node} for {key}: {}", clip(call, CALL_BYTES));
        let record = &mut *lock(&self.record);
        let at = self.add(record, Some(client.into()), EventKind::Call, text).at;
        record.history.invoke(client.0.into(), key.into(), call.clone(), at)
    }

    pub fn complete(&self, client: ClientId, operation: usize, outcome: &Outcome, remark: Option<&str>) {
        let remark = remark.map(|remark| format!(" ({remark})")).unwrap_or_default();
        let text = format!("gets {}{remark}", clip(outcome, CALL_BYTES));
        let record = &mut *lock(&self.record);
        let at = self.add(record, Some(client.into()), EventKind::Call, text).at;
        record.history.complete(operation, outcome.clone(), at);
    }

    /// The history so far, as lines of JSON.
    pub fn history(&self) -> String {
        to_lines(&lock(&self.record).history)
    }

    pub fn log(&self, lane: Address, line: &str) {
        let mut record = lock(&self.record);
        if record.known_bug.is_none() {
            record.known_bug = self.known_bugs.iter().find(|sign| sign.is_in(line)).cloned();
        }
        let log = record.logs.entry(lane).or_default();
        if log.len() == LOG_LINES {
            log.pop_front();
        }
        log.push_back(self.event(Some(lane), EventKind::Log, line.trim_end().to_owned()));
    }

    /// The last lines that were printed on `lane`, each after a line break.
    pub fn tail(&self, lane: Address, lines: usize) -> String {
        let record = lock(&self.record);
        let log = record.logs.get(&lane).into_iter().flat_map(|log| log.iter().skip(log.len().saturating_sub(lines)));
        log.map(|line| format!("\n{lane}: {}", clip(&line.text, 300))).collect()
    }

    /// Times rise strictly, so that they give the order of the history.
    fn add<'r>(&self, record: &'r mut Record, lane: Option<Address>, kind: EventKind, text: String) -> &'r mut Event {
        let event = self.event(lane, kind, text);
        let at = record.events.last().map_or(event.at, |last| event.at.max(last.at + 1));
        record.events.push_mut(Event { at, ..event })
    }

    fn event(&self, lane: Option<Address>, kind: EventKind, text: String) -> Event {
        Event { at: self.now(), lane, kind, text, state: None, effects: Vec::new() }
    }
}
