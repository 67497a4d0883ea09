//! A trace as one self-contained page.

use super::Trace;

impl Trace {
    pub fn to_html(&self) -> String {
        let _ = (&self.title, self.nodes, self.clients, &self.crash, &self.history, self.unplaceable, self.end);
        self.spans.iter().map(|span| format!("{:?}", (span.node, span.kind, span.from, span.to))).collect()
    }
}
