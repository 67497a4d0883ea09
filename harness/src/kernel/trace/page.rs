//! A trace as one self-contained page.
//!
//! The page carries the events as JSON and draws only those in view, so a long run opens as fast as a short one.

use std::env;

use askama::Template;
use serde_json::{Value, json};

use super::events::{EventKind, Failure, Ground, Span, SpanKind, Trace};
use super::window::Window;
use crate::kernel::address::{Address, ClientId, NodeSet};
use crate::kernel::history::{Answer, Unexplained};
use crate::kernel::time::Millis;

/// The most bytes of one event's text.
const LONGEST_TEXT: usize = 1000;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    /// `mutate` says in two variables what it replays.
    mutant: Option<String>,
    command: String,
    /// What is shown, if that is not the whole run.
    part: Option<String>,
    data: Value,
}

impl Trace {
    pub fn to_html(&self) -> String {
        let window = Window::of(self);
        let (shown, all) = (window.events.len(), self.events.len());
        let part = format!("{shown} of its {all} events, from {} to {}", Millis(window.start), Millis(window.end));
        let words: Vec<_> = env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        let own_command = || shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        Page {
            title: &self.title,
            mutant: env::var("MUTATE_MUTANT").ok(),
            command: env::var("MUTATE_REPLAY").unwrap_or_else(|_| own_command()),
            part: (shown < all).then_some(part),
            data: self.to_json(&window),
        }
        .to_string()
    }

    fn to_json(&self, window: &Window) -> Value {
        let nodes = NodeSet::first(self.nodes).iter().map(Address::from);
        let lanes = nodes.chain((0..self.clients).map(|client| ClientId(client).into()));
        let spans = self.spans.iter().filter(|span| span.from <= window.end && span.to >= window.start);
        json!({
            "start": window.start,
            "end": window.end,
            "nodes": self.nodes,
            "chief": self.chief,
            "lanes": lanes.map(|lane| lane.to_string()).collect::<Value>(),
            "events": window.events.iter().map(|&place| self.event(place)).collect::<Value>(),
            "faults": self.fault_numbers(window),
            "spans": spans.map(span).collect::<Value>(),
            "violations": self.failures.iter().map(|failure| self.failure(failure)).collect::<Value>(),
            "crash": self.crash.as_ref().map(|detail| json!({ "at": self.end, "detail": detail })),
            "history": self.unexplained.as_ref().map(|calls| self.intervals(calls)),
        })
    }

    /// The numbers that the faults in `window` have in the story of the whole run.
    fn fault_numbers(&self, window: &Window) -> Vec<usize> {
        let places = (0..self.events.len()).filter(|&place| self.events[place].kind == EventKind::Fault);
        places.zip(1..).filter(|(place, _)| window.events.contains(place)).map(|(_, number)| number).collect()
    }

    fn lane(&self, address: Address) -> usize {
        match address {
            Address::Node(node) => node.index(),
            Address::Client(client) => usize::from(self.nodes) + client.index(),
        }
    }

    /// An array, since a long run has tens of thousands. Events are known by their numbers, from 1.
    fn event(&self, place: usize) -> Value {
        let event = &self.events[place];
        let (kind, sent) = match event.kind {
            EventKind::Delivered { from, sent_at } => ("message", Some((self.lane(from), sent_at))),
            EventKind::Lost { from, sent_at } => ("lost", Some((self.lane(from), sent_at))),
            EventKind::Step => ("step", None),
            EventKind::Call => ("call", None),
            EventKind::Fault => ("fault", None),
            EventKind::Stage => ("stage", None),
            EventKind::Log => ("log", None),
        };
        let end = (0..=LONGEST_TEXT.min(event.text.len())).rfind(|&end| event.text.is_char_boundary(end)).unwrap_or(0);
        let text = &event.text[..end];
        json!([event.at, kind, event.lane.map(|lane| self.lane(lane)), text, event.state, sent, place + 1])
    }

    fn failure(&self, Failure { property, claim, detail, at, grounds }: &Failure) -> Value {
        let ground = |ground: &Ground| Some(json!({ "id": self.place_of(ground)? + 1, "deed": ground.deed }));
        let grounds: Value = grounds.iter().filter_map(ground).collect();
        json!({ "at": at, "property": property, "claim": claim, "detail": detail, "grounds": grounds })
    }

    fn intervals(&self, calls: &Unexplained) -> Value {
        let interval = |place: usize| {
            let operation = &calls.operations[place];
            let kind = match operation.answer {
                _ if place == calls.stuck => "unplaceable",
                Answer::Unknown => "unknown",
                Answer::Failed => "failed",
                Answer::Ok(_) => "answered",
            };
            json!({
                "client": operation.process,
                "kind": kind,
                "call": operation.call,
                "outcome": operation.answer.to_string(),
                "from": operation.invoked_at,
                "to": operation.completed_at.unwrap_or(self.end),
            })
        };
        json!({ "subject": calls.subject, "operations": Window::operations(calls).map(interval).collect::<Value>() })
    }
}

fn span(span: &Span) -> Value {
    let (kind, meaning) = match span.kind {
        SpanKind::Down => ("down", "down".to_owned()),
        SpanKind::Paused => ("paused", "paused".to_owned()),
        SpanKind::DiskStalled => ("stalled", "disk stalled".to_owned()),
        SpanKind::WorkStalled => ("stalled", "background work stalled".to_owned()),
        SpanKind::Sync => ("sync", "fsync".to_owned()),
        SpanKind::Cut(peers) => ("cut", format!("cut from {peers}")),
        SpanKind::Delayed(peers) => ("delayed", format!("slow with {peers}")),
    };
    json!([span.from, span.to, kind, span.node.index(), meaning])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::address::NodeId;
    use crate::kernel::trace::Event;

    fn data(trace: &Trace) -> Value {
        let page = trace.to_html();
        let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
        serde_json::from_str(rest.split_once('<').unwrap().0).unwrap()
    }

    #[test]
    fn text_in_a_trace_cannot_end_the_script_that_holds_it() {
        let text = "</script><!--<script>";
        let trace = Trace { title: text.to_owned(), crash: Some(text.to_owned()), ..Trace::default() };
        assert_eq!(data(&trace)["crash"]["detail"], text);
        assert!(!trace.to_html().contains(text));
    }

    #[test]
    fn a_long_run_is_cut_to_the_events_around_its_failure_and_those_that_it_rests_on() {
        let lane = Address::from(NodeId(0));
        let event = |at| Event {
            at,
            lane: Some(lane),
            kind: if at % 20_000 == 0 { EventKind::Fault } else { EventKind::Step },
            text: String::new(),
            state: None,
            effects: vec![],
        };
        let grounds = vec![Ground { lane, at: 7, deed: String::new() }];
        let failure =
            Failure { property: String::new(), claim: String::new(), detail: String::new(), at: 60_000, grounds };
        let events = (0..100_000).map(event).collect();
        let data = data(&Trace { nodes: 1, events, failures: vec![failure], end: 100_000, ..Trace::default() });
        let times: Vec<_> = data["events"].as_array().unwrap().iter().map(|event| event[0].as_u64().unwrap()).collect();
        assert_eq!((times.len(), times[0], times[1], times[times.len() - 1]), (30_001, 7, 33_001, 63_000));
        assert_eq!(data["faults"], json!([3, 4]));
    }
}
