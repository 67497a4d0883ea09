//! A story that is under way: the faults that are left of it, and what the next one waits for.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use harness::kernel::Target;
use harness::{NodeId, NodeSet};

use super::strike::{Strike, next_among};
use crate::moments::Moment;
use crate::plan::{Fault, Story};

/// A fault that has waited so long for a frequent moment strikes without it.
const LONGEST_AIM: Duration = Duration::from_millis(200);

pub struct Chain {
    faults: VecDeque<Fault>,
    anchor: NodeId,
    /// The node that had the latest moment, or else the one that the first fault took for its subject.
    subject: Option<NodeId>,
    pub awaits: Option<Moment>,
    /// When the next fault strikes, or is given up. A story that begins with a rare moment waits to the end.
    pub due: Option<Instant>,
    /// The moment that has come for the next fault.
    cause: Option<Moment>,
}

impl Chain {
    pub fn new(story: &Story) -> Self {
        let faults = story.faults.iter().cloned().collect();
        let mut chain = Self { faults, anchor: story.anchor, subject: None, awaits: None, due: None, cause: None };
        chain.arm(None);
        chain
    }

    pub fn is_over(&self) -> bool {
        self.faults.is_empty()
    }

    /// Has the next fault begin to wait. It waits for a rare moment only up to `limit`.
    fn arm(&mut self, limit: Option<Duration>) {
        self.awaits = self.faults.front().and_then(|fault| fault.aim.clone());
        let wait = match &self.awaits {
            Some(moment) if moment.is_frequent() => Some(LONGEST_AIM),
            Some(_) => limit,
            None => self.faults.front().map(|fault| fault.lag),
        };
        self.due = wait.map(|wait| Instant::now() + wait);
    }

    /// The moment that it awaits has come, on `node`.
    pub fn sight(&mut self, node: NodeId) {
        self.subject = Some(node);
        self.cause = self.awaits.take();
        self.due = self.faults.front().map(|fault| Instant::now() + fault.lag);
    }

    /// The fault that is due, if there is one, with the moment that it hit. A rare moment that follows it may take
    /// `slack` longer than the fault lasts.
    pub fn take_due(&mut self, all: NodeSet, leader: Option<NodeId>, slack: Duration) -> Option<(Strike, Option<Hit>)> {
        self.due.filter(|&due| due <= Instant::now())?;
        if self.awaits.as_ref().is_some_and(|moment| !moment.is_frequent()) {
            self.faults.clear();
        }
        let fault = self.faults.pop_front()?;
        let subject = *self.subject.get_or_insert(leader.unwrap_or(self.anchor));
        let hit = self.cause.take().map(|moment| Hit { node: subject, moment });
        self.arm(Some(fault.lasts.saturating_add(slack)));
        let victims = victims(&fault.target, subject, leader, all);
        Some((Strike::new(fault, victims, all), hit))
    }
}

/// A moment at which a fault strikes.
pub struct Hit {
    pub node: NodeId,
    pub moment: Moment,
}

fn victims(target: &Target, subject: NodeId, leader: Option<NodeId>, all: NodeSet) -> NodeSet {
    let others = all.without(NodeSet::of(subject));
    match *target {
        Target::All => all,
        Target::Others => others,
        Target::Node(node) => NodeSet::of(node),
        Target::Bystander(node) => next_among(others.without(leader.into_iter().collect()), node),
        Target::Role(_) => NodeSet::of(leader.unwrap_or(subject)),
        _ => NodeSet::of(subject),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Kind;

    fn chain(faults: &[Fault]) -> Chain {
        let faults = faults.to_vec();
        Chain::new(&Story { awaits_recovery: true, delay: Duration::ZERO, anchor: NodeId(0), faults })
    }

    fn kill(target: Target) -> Fault {
        Fault::new(target, Kind::Kill, Duration::ZERO)
    }

    fn next(chain: &mut Chain, leader: Option<u8>) -> Option<String> {
        let (strike, _) = chain.take_due(NodeSet::first(3), leader.map(NodeId), Duration::ZERO)?;
        Some(strike.victims.to_string())
    }

    #[test]
    fn a_story_keeps_its_subject_while_the_leader_changes() {
        let targets = [Target::Subject, Target::Subject, Target::Role("leader".into()), Target::Bystander(NodeId(1))];
        let mut chain = chain(&targets.map(kill));
        let victims = [1, 2, 2, 2].map(|leader| next(&mut chain, Some(leader)).unwrap());
        assert_eq!(victims, ["n1", "n1", "n2", "n0"]);
    }

    #[test]
    fn a_first_fault_waits_for_a_rare_moment_and_a_later_one_is_given_up() {
        let aimed = kill(Target::Subject).aimed(Moment::Election);
        let mut chain = chain(&[aimed.clone(), aimed]);
        assert!(next(&mut chain, None).is_none() && !chain.is_over());
        chain.sight(NodeId(2));
        assert_eq!(next(&mut chain, None).as_deref(), Some("n2"));
        assert!(next(&mut chain, None).is_none() && chain.is_over());
    }
}
