//! Carrying out the planned faults.

use serde::Deserialize;

use super::run::Strike;
use super::simulation::Simulation;
use crate::kernel::address::{ClientId, NodeId, NodeSet};
use crate::kernel::counts::Counter;
use crate::kernel::plan::{Direction, Fault, Kind, Start, Target, Trouble};
use crate::kernel::time::{Micros, Millis};
use crate::kernel::workload::Workload;
use crate::kernel::world::Due;

impl<W: Workload> Simulation<'_, W> {
    /// Queues the first fault from this place on that has a time of its own.
    pub(super) fn queue_fault(&mut self, from: usize) {
        for (index, fault) in self.cluster.plan.faults.iter().enumerate().skip(from) {
            if let Start::At(at) = fault.start {
                return self.cluster.world.queue.push(at.max(self.cluster.now()), Due::Arm(index));
            }
        }
    }

    pub(super) fn arm(&mut self, index: usize, subject: Option<NodeId>) {
        let fault = &self.cluster.plan.faults[index];
        let Some(moment) = &fault.aim else { return self.queue_strike(index, subject) };
        let nodes = self.nodes(if fault.own { &fault.target } else { &Target::All }, self.subject(fault, subject));
        self.cluster.world.moments.wait_for(moment, nodes, index);
    }

    pub(super) fn queue_strike(&mut self, fault: usize, subject: Option<NodeId>) {
        let at = self.cluster.now() + self.cluster.plan.faults[fault].lag;
        self.cluster.world.queue.push(at, Due::Strike { fault, subject });
    }

    pub(super) fn strike(&mut self, index: usize, given: Option<NodeId>) {
        let (plan, now) = (self.cluster.plan, self.cluster.now());
        let fault = &plan.faults[index];
        let subject = self.subject(fault, given);
        let victims = self.nodes(if fault.own { &Target::Subject } else { &fault.target }, subject);
        let can_strike = |&id: &NodeId| fault.kind != Kind::Rot || self.cluster.is_idle(id);
        let victims: NodeSet = victims.iter().filter(can_strike).collect();
        self.struck.push(Strike { fault: index, at: now });
        if !victims.is_empty() {
            self.carry_out(fault, subject, victims);
        }
        if plan.faults.get(index + 1).is_some_and(|next| next.start == Start::Chained) {
            self.arm(index + 1, Some(subject));
        }
    }

    fn subject(&self, fault: &Fault, given: Option<NodeId>) -> NodeId {
        let any = NodeId((fault.lasts % self.cluster.settings().all_nodes().len() as u64) as u8);
        given.or(self.cluster.observer().chief()).unwrap_or(any)
    }

    fn nodes(&self, target: &Target, subject: NodeId) -> NodeSet {
        let (settings, observer) = (self.cluster.settings(), self.cluster.observer());
        let (all, chief) = (settings.all_nodes(), observer.chief());
        let bystanders = all.without([subject].into_iter().chain(chief).collect());
        match *target {
            Target::Bystanders => bystanders,
            Target::Bystander(node) => {
                bystanders.iter().find(|&id| id >= node).or(bystanders.iter().next()).into_iter().collect()
            }
            Target::Peer => self.cluster.world.hosts[subject.index()].last_heard.into_iter().collect(),
            Target::Former => observer.former_chief().into_iter().collect(),
            Target::Subject => NodeSet::of(subject),
            Target::Others => all.without(NodeSet::of(subject)),
            Target::Role(_) => NodeSet::of(chief.unwrap_or(subject)),
            Target::Node(node) => NodeSet::of(settings.existing(node)),
            Target::All => all,
        }
    }

    fn carry_out(&mut self, fault: &Fault, subject: NodeId, victims: NodeSet) {
        let (settings, now) = (self.cluster.settings(), self.cluster.now());
        let (all, counters) = (settings.all_nodes(), &mut self.cluster.world.counters);
        counter(&fault.kind, victims == all).into_iter().for_each(|counter| counters.add(counter));
        counters.add_if(fault.aim.is_some(), Counter::AimedFaults);
        counters.add_if(fault.start == Start::Chained, Counter::ChainedFaults);

        let kind = match &fault.kind {
            Kind::Partition(companions) => Kind::Partition(settings.all_existing(*companions)),
            Kind::CutLink(peer, direction) => Kind::CutLink(settings.other_than(subject, *peer), *direction),
            &Kind::Client(client, trouble, way) => Kind::Client(ClientId(client.0 % settings.clients()), trouble, way),
            kind => kind.clone(),
        };
        if let Kind::Action(action) = &kind {
            let action = W::Action::deserialize(action).expect("the plan is one of this workload");
            let node = victims.iter().next().filter(|_| !victims.contains(subject)).unwrap_or(subject);
            self.tell(fault, subject, |sim| W::narrate(&sim.cluster, &action, node, fault.lasts));
            self.workload.act(&mut self.cluster, action, node, fault.lasts);
        } else {
            self.tell(fault, subject, |_| narrate(&kind, fault.lasts, victims, all));
            self.cluster.inflict(&kind, victims, now + fault.lasts);
        }
        if let Kind::Checkup(breakage) = kind {
            self.begin_checkup(breakage, None);
        }
    }

    /// Counts the fault, and if the run is traced, adds `deed` to its story.
    fn tell(&mut self, fault: &Fault, subject: NodeId, deed: impl FnOnce(&Self) -> String) {
        if self.cluster.world.trace.is_none() {
            return self.cluster.tell_fault("");
        }
        let deed = deed(self);
        let sentence = match fault.aim.as_ref().map(|aim| self.cluster.world.moments.phrase(aim)) {
            Some(phrase) if fault.lag < 100 => format!("as {subject} {phrase}, {deed}"),
            Some(phrase) => format!("{} after {subject} {phrase}, {deed}", Millis(fault.lag)),
            None => deed,
        };
        self.cluster.tell_fault(sentence);
    }
}

/// A workload counts its actions itself.
fn counter(kind: &Kind, hits_all: bool) -> Option<Counter> {
    Some(match kind {
        Kind::Crash if hits_all => Counter::PowerLoss,
        Kind::Crash => Counter::Crash,
        Kind::Kill => Counter::Kill,
        Kind::Rot => Counter::Rot,
        Kind::Pause => Counter::Pause,
        Kind::StallDisk | Kind::StallSyncs => Counter::StallDisk,
        Kind::StallWork => Counter::StallWork,
        Kind::Links(Trouble::Cut, Direction::Both) => Counter::Isolate,
        Kind::Links(Trouble::Cut, _) => Counter::OneWayCut,
        Kind::Links(Trouble::Slow(_), _) => Counter::Slow,
        Kind::Links(Trouble::Hold, _) => Counter::Hold,
        Kind::Partition(_) => Counter::Partition,
        Kind::CutLink(..) => Counter::CutLink,
        Kind::Client(..) => Counter::StrandedClient,
        Kind::Exile => Counter::Exile,
        Kind::Quiet => Counter::Quiet,
        Kind::Checkup(_) => Counter::Checkups,
        Kind::Mend | Kind::Action(_) => return None,
    })
}

/// A fault as a line of the story.
fn narrate(kind: &Kind, lasts: Micros, victims: NodeSet, all: NodeSet) -> String {
    let way = |direction| match direction {
        Direction::Both => "to and from",
        Direction::Inbound => "to",
        Direction::Outbound => "from",
    };
    let disturb = |trouble, direction| match trouble {
        Trouble::Cut => format!("lose messages {} {victims}", way(direction)),
        Trouble::Slow(delay) => format!("delay messages {} {victims} by {}", way(direction), Millis(delay)),
        Trouble::Hold => format!("hold back messages {} {victims}", way(direction)),
    };
    let lasts = Millis(lasts);
    match *kind {
        Kind::Crash => format!("cut the power of {victims} for {lasts}"),
        Kind::Kill => format!("kill the process of {victims} for {lasts}"),
        Kind::Rot => format!("shut {victims} down for {lasts}, and flip a bit on its disk"),
        Kind::Pause => format!("pause {victims} for {lasts}"),
        Kind::StallWork => format!("stall the background work of {victims} for {lasts}"),
        Kind::StallDisk => format!("stall the disk of {victims} for {lasts}"),
        Kind::StallSyncs => format!("stall the syncs that {victims} has begun for {lasts}"),
        Kind::Links(Trouble::Cut, Direction::Both) => format!("isolate {victims} for {lasts}"),
        Kind::Links(trouble, direction) => format!("{} for {lasts}", disturb(trouble, direction)),
        Kind::Client(client, trouble, direction) => {
            format!("for {client}, {} for {lasts}", disturb(trouble, direction))
        }
        Kind::Partition(companions) => {
            let side = victims.union(companions);
            format!("cut {side} off from {} for {lasts}", all.without(side))
        }
        Kind::CutLink(peer, Direction::Both) => format!("cut the link between {victims} and {peer} for {lasts}"),
        Kind::CutLink(peer, Direction::Inbound) => format!("cut the link from {peer} to {victims} for {lasts}"),
        Kind::CutLink(peer, Direction::Outbound) => format!("cut the link from {victims} to {peer} for {lasts}"),
        Kind::Exile => format!("exile {victims} for {lasts}, or until the next exile"),
        Kind::Quiet => format!("keep the clients quiet for {lasts}"),
        Kind::Mend => format!("end the faults of {victims}"),
        Kind::Checkup(_) => "begin a checkup".to_owned(),
        Kind::Action(ref action) => action.to_string(),
    }
}
