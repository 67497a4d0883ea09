//! The checks of what a node claims about time.

use rustc_hash::FxHashSet;

use super::check_quorum::Silence;
use super::election_safety::Leaders;
use super::election_timer::Timer;
use super::lease_exclusion;
use super::lease_promise::Pledge;
use super::read_quorum::Reads;
use crate::kernel::{Findings, NodeId};
use crate::raft::activity::Activity;
use crate::raft::mirror::Mirror;
use crate::raft::node::{Loyalty, Promise, Term, Timing};
use crate::raft::shadow::{Change, Shadow};

#[derive(Debug, Default)]
pub(in crate::raft) struct TimeChecks {
    pub max_drift_ppm: u32,
    nodes: [(Pledge, Timer, Silence); NodeId::LIMIT as usize],
    /// The candidates and terms of the elections that a leader was seen to order. Only these may come early.
    transfers: FxHashSet<(NodeId, Term)>,
    reads: Reads,
}

/// A step of a node that makes such claims.
pub(in crate::raft) struct TimedStep<'a> {
    pub mirror: &'a Mirror,
    pub shadow: &'a Shadow,
    pub change: Option<&'a Change>,
    pub activity: &'a Activity,
    pub timing: Timing,
}

impl TimeChecks {
    pub(super) fn check(&mut self, step: &TimedStep, leaders: &Leaders, findings: &mut Findings) {
        let &TimedStep { mirror, shadow, change, activity, timing } = step;
        self.check_elections(step, findings);
        self.reads.follow(shadow, change, activity);
        for &read in &activity.reads {
            let promised = if timing.loyalty == Some(Loyalty::Lease) { timing.election_timeout } else { 0 };
            let lease = promised * 1_000_000 / (1_000_000 + u64::from(self.max_drift_ppm));
            self.reads.check(shadow.id, read, &mirror.shadows, lease, findings);
            if activity.request == Some(read) {
                lease_exclusion::check(shadow, leaders, findings);
            }
        }
    }

    fn check_elections(&mut self, step: &TimedStep, findings: &mut Findings) {
        let &TimedStep { mirror, shadow, change, activity, ref timing } = step;
        let (id, term, clock) = (shadow.id, shadow.status.term, activity.clock);
        if let Some(term) = activity.told_in {
            self.transfers.insert((id, term + 1));
        }
        let (pledge, timer, silence) = &mut self.nodes[id.index()];
        let earlier_term = change.map_or(term, |change| change.before.term);
        let is_canvassed = || activity.peer.zip(activity.asked_in).is_some_and(|poll| !self.transfers.contains(&poll));
        if change.is_some_and(|change| change.booted) {
            pledge.outlast(timing);
            *timer = Timer(None);
            *silence = Silence::default();
        } else if term > earlier_term && !is_canvassed() {
            pledge.outlast(timing);
        }
        if let Some(leader_term) = activity.leader_term.filter(|&leader_term| leader_term >= earlier_term) {
            pledge.hear_leader(leader_term, clock, timing);
            *timer = Timer(Some((leader_term, clock)));
        }
        if timing.check_quorum.is_none() {
            *silence = Silence::default();
        } else if let Some(peer) = activity.peer {
            silence.hear(peer);
        }
        if shadow.status.leads {
            *timer = Timer(Some((term, clock)));
            if activity.is_woken {
                silence.tick(id, term, shadow.membership, timing, findings);
            }
        }
        for &(to, promise) in &mirror.promises {
            match promise {
                Promise::Candidacy(term) if !self.transfers.contains(&(id, term)) => {
                    pledge.check(id, term, clock, findings);
                    timer.check(id, term, clock, timing, findings);
                }
                Promise::Vote(term) if !self.transfers.contains(&(to, term)) => pledge.check(id, term, clock, findings),
                _ => {}
            }
        }
    }
}
