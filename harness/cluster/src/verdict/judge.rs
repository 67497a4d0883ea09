//! Checks the history, and weighs all that was found.

use harness::Micros;
use harness::history::History;
use harness::kernel::Millis;
use harness::kernel::history::{Unexplained, Verdict};
use harness::kernel::trace::{EventKind, Failure, Ground, Trace};

use super::report::{Asserted, Files, Outcome, Report, Violation};
use crate::assertions::{Assertions, Claim};
use crate::config::Phrase;
use crate::history::to_lines;
use crate::journal::{CALL_BYTES, Record, failure};
use crate::ledger::{Ledger, Miss};
use crate::properties::{LINEARIZABILITY, NO_LOST_ACK};
use crate::rig::Rig;
use crate::sync::lock;
use crate::text::clip;

pub fn judge(rig: &Rig, mut record: Record, assertions: Assertions, end: Micros, wants_files: bool) -> Report {
    let unexplained = match record.history.check() {
        Verdict::Linearizable => None,
        Verdict::Violation(calls) => Some(calls),
        Verdict::Undecided => {
            record.gaps.push("the check of the history ran out of steps".to_owned());
            None
        }
    };
    // A lost write is never linearizable, so the more telling property comes first.
    let lost = lost_write(&lock(&rig.ledger), &record.history, end);
    record.failures.splice(..0, lost.into_iter().chain(unexplained.as_ref().map(|calls| unordered(calls, end))));
    record.failures.extend(assertions.claims.iter().filter_map(|(name, claim)| breach(name, claim, end)));
    record.counts.extend(assertions.counts);
    record.gaps.extend(assertions.doubt);

    let mut report = weigh(rig, &record);
    report.properties =
        assertions.claims.into_iter().map(|(name, claim)| Asserted { name, claim: claim.text.to_owned() }).collect();
    report.files = (wants_files || report.outcome != Outcome::Pass).then(|| files(rig, record, unexplained, end));
    report
}

fn weigh(rig: &Rig, record: &Record) -> Report {
    let violation = |it: &Failure| Violation { property: it.property.clone(), detail: it.detail.clone() };
    let faults = record.events.iter().filter(|event| event.kind == EventKind::Fault);
    let mut report = Report {
        seed: rig.seed,
        outcome: Outcome::Pass,
        violations: record.failures.iter().map(violation).collect(),
        detail: record.crashes.first().cloned(),
        ignored: None,
        properties: Vec::new(),
        counts: record.counts.clone(),
        story: faults.map(|fault| format!("{:>10}  {}", Millis(fault.at), fault.text)).collect(),
        faults: record.faults.clone(),
        files: None,
    };
    let is_told = |sign: &&Phrase| report.failures().any(|failure| sign.is_in(&failure));
    if let Some(Phrase(sign)) = record.known_bug.as_ref().or_else(|| rig.config.ignore.iter().find(is_told)) {
        report.outcome = Outcome::Undecided;
        report.violations.clear();
        report.detail = Some(format!("it shows the known bug {sign:?}"));
        report.counts.insert(format!("ignored: {sign}"), 1);
        report.ignored = Some(sign.clone());
    } else if !record.failures.is_empty() {
        report.outcome = Outcome::Violation;
    } else if !record.crashes.is_empty() {
        report.outcome = Outcome::Crash;
    } else if !record.gaps.is_empty() {
        report.outcome = Outcome::Undecided;
        report.detail = Some(record.gaps.join("; "));
    }
    report
}

fn files(rig: &Rig, record: Record, unexplained: Option<Unexplained>, end: Micros) -> Files {
    let Record { mut events, logs, spans, history, failures, crashes, .. } = record;
    let has_operator = logs.contains_key(&rig.operator().into());
    events.extend(logs.into_values().flatten());
    events.sort_by_key(|event| event.at);
    let mut trace = Trace {
        title: format!("seed {}", rig.seed),
        nodes: rig.config.nodes.0,
        clients: rig.clients() + u8::from(has_operator),
        chief: Some(if rig.config.has_status() { "leader" } else { "up" }),
        crash: crashes.into_iter().next(),
        events,
        spans,
        failures,
        unexplained,
        end,
    };
    trace.close(end);
    Files { page: trace.to_html(), events: trace.to_string(), history: to_lines(&history) }
}

fn breach(name: &str, claim: &Claim, at: Micros) -> Option<Failure> {
    let detail = claim.breach.clone()?;
    Some(Failure { property: name.to_owned(), claim: claim.text.to_owned(), detail, at, grounds: Vec::new() })
}

fn lost_write(ledger: &Ledger, history: &History, end: Micros) -> Option<Failure> {
    let misses = ledger.misses();
    let (&key, Miss { node, found }) = misses.iter().min_by_key(|(key, _)| ledger.written[**key].at)?;
    let written = &ledger.written[key];
    let detail = format!(
        "{} of {} acknowledged writes are lost; the first wrote {} to {key}, which holds {} at {node}",
        misses.len(),
        ledger.written.len(),
        clip(&written.value, CALL_BYTES),
        clip(found, CALL_BYTES),
    );
    let mut ends = history.operations().iter().filter(|it| it.object == *key).filter_map(|it| it.completed_at);
    let ground = |at| Ground { lane: written.by.into(), at, deed: format!("is told that {key} is written") };
    let grounds = Vec::from_iter(ends.next().map(ground));
    Some(Failure { grounds, ..failure(NO_LOST_ACK, detail, ends.next_back().unwrap_or(end)) })
}

fn unordered(Unexplained { subject, operations, stuck }: &Unexplained, end: Micros) -> Failure {
    let operation = &operations[*stuck];
    let [call, answer] = [clip(&operation.call, CALL_BYTES), clip(&operation.answer, CALL_BYTES)];
    let detail =
        format!("no order of the calls on {subject} explains c{}'s {call}, which gave {answer}", operation.process);
    failure(LINEARIZABILITY, detail, operation.completed_at.unwrap_or(end))
}
