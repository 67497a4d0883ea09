//! A trace as one self-contained page.
//!
//! The page carries the trace as JSON and draws only the part in view, so a long run opens as fast as a short one.

use serde_json::{Value, json};

use super::events::{Event, EventKind, Span, SpanKind, Trace};
use crate::kernel::address::{Address, ClientId, NodeSet};
use crate::kernel::history::{Answer, Operation, Unexplained};

const SCRIPT: &str = concat!(
    include_str!("page/model.js"),
    include_str!("page/sequence.js"),
    include_str!("page/panels.js"),
    include_str!("page/main.js"),
);

impl Trace {
    pub fn to_html(&self) -> String {
        // With no `<` in it, the data cannot end its element. The script only ever shows it as text.
        let data = self.to_json().to_string().replace('<', r"\u003c");
        format!(include_str!("page/page.html"), style = include_str!("page/page.css"), data = data, script = SCRIPT)
    }

    fn to_json(&self) -> Value {
        let nodes = NodeSet::first(self.nodes).iter().map(Address::from);
        let lanes = nodes.chain((0..self.clients).map(|client| ClientId(client).into()));
        let violations = self
            .violations
            .iter()
            .map(|found| json!({ "at": found.at, "property": found.property, "detail": found.detail }));
        json!({
            "title": self.title,
            "end": self.end,
            "nodes": self.nodes,
            "chief": self.chief,
            "lanes": lanes.map(|lane| lane.to_string()).collect::<Value>(),
            "events": self.events.iter().map(|event| self.event(event)).collect::<Value>(),
            "spans": self.spans.iter().map(span).collect::<Value>(),
            "violations": violations.collect::<Value>(),
            "crash": self.crash,
            "history": self.unexplained.as_ref().map(|calls| self.intervals(calls)),
        })
    }

    fn lane(&self, address: Address) -> usize {
        match address {
            Address::Node(node) => node.index(),
            Address::Client(client) => usize::from(self.nodes) + client.index(),
        }
    }

    /// An array, since a long run has tens of thousands.
    fn event(&self, event: &Event) -> Value {
        let (kind, sent) = match event.kind {
            EventKind::Delivered { from, sent_at } => ("message", Some((self.lane(from), sent_at))),
            EventKind::Lost { from, sent_at } => ("lost", Some((self.lane(from), sent_at))),
            EventKind::Step => ("step", None),
            EventKind::Call => ("call", None),
            EventKind::Fault => ("fault", None),
            EventKind::Stage => ("stage", None),
        };
        json!([event.at, kind, event.lane.map(|lane| self.lane(lane)), event.text, event.state, sent])
    }

    fn intervals(&self, Unexplained { subject, operations, stuck }: &Unexplained) -> Value {
        let interval = |(index, operation): (usize, &Operation<String, String>)| {
            let kind = match operation.answer {
                _ if index == *stuck => "unplaceable",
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
        json!({ "subject": subject, "operations": operations.iter().enumerate().map(interval).collect::<Value>() })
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

    #[test]
    fn text_in_a_trace_cannot_end_the_script_that_holds_it() {
        let title = "</script><!--<script>";
        let page = Trace { title: title.to_owned(), ..Trace::default() }.to_html();
        let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
        let (data, _) = rest.split_once('<').unwrap();
        assert_eq!(serde_json::from_str::<Value>(data).unwrap()["title"], title);
    }
}
