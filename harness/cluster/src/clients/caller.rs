//! Makes calls at one node through an adapter, and replaces that when it dies, is late or keeps failing.

use std::time::Duration;

use harness::{ClientId, NodeId};
use serde_json::Value as Json;

use super::adapter::{Adapter, Reply};
use super::answer::{self, Answer};
use crate::board::Stage;
use crate::config::Template;
use crate::error::{Error, Result};
use crate::rig::Rig;
use crate::sync::lock;
use crate::text::clip;

/// After so many failures in a row an adapter is replaced, since it may hold a connection to a node that lost power.
const FAILURES_OF_AN_ADAPTER: u32 = 10;

pub struct Caller<'a> {
    rig: &'a Rig,
    template: &'a Template,
    lane: ClientId,
    node: NodeId,
    /// In this stage it waits for no answer any more.
    last_stage: Stage,
    adapter: Option<Adapter>,
    late_in_a_row: u32,
    failed_in_a_row: u32,
}

impl<'a> Caller<'a> {
    pub fn new(rig: &'a Rig, template: &'a Template, lane: ClientId, node: NodeId, last_stage: Stage) -> Self {
        Self { rig, template, lane, node, last_stage, adapter: None, late_in_a_row: 0, failed_in_a_row: 0 }
    }

    /// Sends `request`, and leaves an answer that is `ok` to `read_ok`.
    pub fn ask<T>(
        &mut self,
        request: &Json,
        read_ok: impl Fn(&Json) -> std::result::Result<T, String>,
    ) -> Result<Answer<T>> {
        let Self { rig, template, lane, node, last_stage, .. } = *self;
        let mut adapter = self.adapter.take().map_or_else(|| Adapter::start(rig, template, lane, node), Ok)?;
        let reply = adapter.call(request, self.limit(), || rig.stage() >= last_stage)?;
        self.late_in_a_row = if matches!(reply, Reply::Late) { self.late_in_a_row + 1 } else { 0 };
        let answer = match &reply {
            Reply::Line(line) => answer::read(line, request, read_ok).map_err(|cause| {
                let [request, line] = [clip(request, 300), clip(line, 300)];
                Error(format!("the answer of `client` is wrong: {cause}\n> {request}\n< {line}"))
            })?,
            Reply::Late => Answer::Info(Some("no answer in time".to_owned())),
            Reply::Died => Answer::Info(Some("the client exited".to_owned())),
        };
        self.failed_in_a_row = if matches!(answer, Answer::Ok(_)) { 0 } else { self.failed_in_a_row + 1 };
        if matches!(reply, Reply::Line(_)) && self.failed_in_a_row < FAILURES_OF_AN_ADAPTER {
            self.adapter = Some(adapter);
        } else {
            self.failed_in_a_row = 0;
            adapter.stop(&rig.journal)?;
        }
        Ok(answer)
    }

    /// What to tell of a call that did not succeed, should the node turn out to be stuck.
    pub fn trouble(&self, what: &str, remark: Option<&str>) -> String {
        let log = self.rig.journal.tail(self.lane.into(), 2);
        format!("{} got {what} from {}: {}{log}", self.lane, self.node, remark.unwrap_or_default())
    }

    /// A new adapter needs time to start. Where an answer is owed, one that is late may only be on a slow machine.
    fn limit(&self) -> Duration {
        let board = lock(&self.rig.board);
        let most_doublings = if board.stage == Stage::Faults && !board.in_checkup.contains(self.node) { 1 } else { 6 };
        self.rig.config.timeout.0 * (1 << self.late_in_a_row.min(most_doublings))
    }
}
