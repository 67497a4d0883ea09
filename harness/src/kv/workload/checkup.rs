//! Between and after the faults: the stages that check progress, bring the system to rest, and read its final state.

use std::collections::VecDeque;

use super::clients::{Clients, Load};
use super::goal::{Goal, Reign, members};
use super::operator::Operator;
use crate::kernel::{self, Breakage, Micros, NodeId, NodeSet, Progress, Random, TIMEOUT};
use crate::kv::action::Rush;
use crate::kv::ledger;
use crate::kv::membership::Membership;
use crate::kv::observer::Cluster;
use crate::kv::settings::FinalOrders;
use crate::kv::system::{Oracle, Order, System};
use crate::kv::witness::Witness;

/// How long rest must last to count: beyond any election timer that is still running, on the slowest clock.
const STEADY: Micros = 3 * TIMEOUT;

/// How often a transfer from rest is tried. A late message or a removed node can spoil one, but hardly all.
const HANDOVERS: u8 = 8;

#[derive(Clone, Copy, Debug)]
enum Stage {
    Heal,
    Break(Breakage),
    /// Nodes stop in the middle of a change of members, if the system can do without any.
    Interrupt,
    /// Clients must get a write and a read answered, in some runs under steady reads.
    Serve,
    /// In some runs, the leader must serve a write though more keep coming.
    Load,
    /// Every member, leader or not, must respond to a read.
    Visit,
    /// No call, sync or background work is under way, and the replicas have caught up, for this long.
    Rest(Micros),
    /// In some runs, an order that must be refused.
    Mistake,
    /// An order that changes nothing, and must not stand in the way of the next.
    Reaffirm,
    Reconfigure,
    Transfer,
    /// One order to transfer, as writes arrive. It may be repeated so many times.
    Handover {
        successor: NodeId,
        retries: u8,
    },
    PowerLoss,
    Audit,
    /// The final checks.
    Judge,
}

pub(super) struct Checkup {
    stages: VecDeque<Stage>,
    goal: Option<Goal>,
    random: Random,
}

impl Checkup {
    pub fn new(checkup: kernel::Checkup, has_reconfigured: bool, orders: FinalOrders) -> Self {
        let mut stages = VecDeque::from([Stage::Heal]);
        if let Some(breakage) = checkup.breakage {
            match breakage {
                Breakage::Down if has_reconfigured => stages.push_back(Stage::Interrupt),
                // A majority can be named only once the nodes agree on who they are.
                _ if has_reconfigured => stages.extend([Stage::Rest(0), Stage::Break(breakage)]),
                _ => stages.push_back(Stage::Break(breakage)),
            }
            stages.extend([Stage::Serve, Stage::Rest(STEADY), Stage::Heal]);
        } else {
            // No new calls: they would hide a system that only moves when it is pushed.
            stages.push_back(Stage::Rest(0));
        }
        if checkup.is_last {
            stages.extend([Stage::Rest(0), Stage::Load, Stage::Rest(0), Stage::Mistake, Stage::Visit, Stage::Serve]);
            if orders.reconfigure {
                stages.push_back(Stage::Rest(0));
                stages.extend(orders.reaffirm.then_some(Stage::Reaffirm));
                stages.push_back(Stage::Reconfigure);
            }
            stages.push_back(Stage::Rest(if has_reconfigured || orders.reconfigure { STEADY } else { 0 }));
            stages.extend(orders.transfer.then_some(Stage::Transfer));
            stages.extend(checkup.power_loss.then_some(Stage::PowerLoss));
            stages.extend([Stage::Rest(0), Stage::Audit, Stage::Rest(0), Stage::Judge]);
        }
        Self { stages, goal: None, random: checkup.random }
    }

    pub fn poll<S: System>(
        &mut self,
        cluster: &mut Cluster<S>,
        clients: &mut Clients<S>,
        operator: &mut Operator,
    ) -> Progress {
        if let Some(goal) = &mut self.goal {
            if S::STOPS_REMOVED {
                operator.stop_removed(cluster, goal.wanted());
            }
            if let Err(progress) = goal.pursue(cluster, clients) {
                return progress;
            }
            clients.end_load();
        }
        let Some(stage) = self.stages.pop_front() else { return Progress::Done };
        self.goal = self.enter(stage, cluster, clients, operator);
        Progress::Advanced
    }

    fn enter<S: System>(
        &mut self,
        stage: Stage,
        cluster: &mut Cluster<S>,
        clients: &mut Clients<S>,
        operator: &mut Operator,
    ) -> Option<Goal> {
        let (all, random) = (cluster.settings().all_nodes(), &mut self.random);
        match stage {
            Stage::Heal => cluster.heal(),
            Stage::Break(breakage) => {
                let minority = cluster.minority(members(cluster).voters, random);
                // An order that cannot be carried out must not hold up the service.
                if S::TRANSFERS
                    && !minority.is_empty()
                    && random.one_in(3)
                    && let Some(successor) = random.among(minority.iter())
                {
                    cluster.tell_fault(format_args!("order a transfer of leadership to {successor}"));
                    operator.begin(cluster, Order::Transfer(successor));
                }
                cluster.leave_broken(breakage, minority, random);
            }
            Stage::Interrupt => {
                let spared = dispensable(cluster, random);
                if spared.is_empty() {
                    self.stages.push_front(Stage::Break(Breakage::Down));
                    return Some(Goal::rest(0));
                }
                cluster.leave_broken(Breakage::Down, spared, random);
            }
            Stage::Serve => {
                cluster.tell_stage("clients must write and read");
                if clients.can_load() {
                    // They come sooner than any timer that they might put off.
                    clients.begin_load(
                        cluster,
                        Load {
                            calls: Rush::Reads,
                            interval: random.spread(TIMEOUT / 40, TIMEOUT / 8),
                            ends_when_served: false,
                        },
                    );
                }
                clients.require_service(cluster);
                return Some(Goal::Answers);
            }
            Stage::Load => {
                let leader = cluster.observer().oracle.leader().filter(|_| clients.can_load())?;
                cluster.tell_stage("a write must be served while more keep coming");
                // No write is replicated before the next arrives.
                let interval = (cluster.settings().round_trip() / 24).max(TIMEOUT / 1000);
                clients.begin_load(cluster, Load { calls: Rush::Writes, interval, ends_when_served: true });
                return Some(Goal::Service(Reign { leader, since: cluster.now() }));
            }
            Stage::Visit => {
                cluster.tell_stage("every member must respond to a read");
                clients.require_responses(cluster, members(cluster).members().within(all));
                return Some(Goal::Answers);
            }
            Stage::Rest(length) => return Some(Goal::rest(length)),
            Stage::Mistake if S::VETS_MEMBERS && random.one_in(4) => {
                let Membership { voters: learners, .. } = members(cluster);
                let voters = random.pick(&[NodeSet::default(), learners]);
                cluster
                    .tell_stage(format_args!("the operator errs, and orders voters {voters} and learners {learners}"));
                operator.begin(cluster, Order::Reconfigure { voters, learners });
            }
            Stage::Mistake => {}
            Stage::Reaffirm => {
                let Membership { voters, learners, .. } = members(cluster);
                cluster.tell_stage("the operator orders the members that there are");
                operator.begin(cluster, Order::Reconfigure { voters, learners });
            }
            Stage::Reconfigure => {
                let mut some = || all.iter().filter(|_| random.one_in(2)).collect::<NodeSet>();
                let voters = Some(some()).filter(|voters| !voters.is_empty()).unwrap_or(all);
                let learners = some().without(voters);
                cluster.tell_stage(format_args!("the voters must become {voters}, and the learners {learners}"));
                return Some(Goal::Obedience(Order::Reconfigure { voters, learners }));
            }
            Stage::Transfer => {
                let leader = NodeSet::of(cluster.observer().oracle.leader()?);
                let successor = random.among(members(cluster).voters.without(leader).iter())?;
                cluster.tell_stage(format_args!("leadership must pass to {successor}"));
                if !clients.can_load() {
                    return Some(Goal::Obedience(Order::Transfer(successor)));
                }
                self.stages.push_front(Stage::Handover { successor, retries: HANDOVERS - 1 });
            }
            Stage::Handover { successor, retries } => {
                if cluster.observer().oracle.leader() == Some(successor) {
                    return None;
                }
                if let Some(retries) = retries.checked_sub(1) {
                    self.stages.push_front(Stage::Handover { successor, retries });
                    self.stages.push_front(Stage::Rest(0));
                }
                operator.begin(cluster, Order::Transfer(successor));
                let interval = (cluster.settings().round_trip() / 8).max(TIMEOUT / 1000);
                clients.begin_load(cluster, Load { calls: Rush::Writes, interval, ends_when_served: true });
                return Some(Goal::Handover { successor, since: cluster.now(), is_last: retries == 0 });
            }
            Stage::PowerLoss => cluster.cut_power(),
            Stage::Audit => {
                cluster.tell_stage("every ledger is read");
                clients.require_audit(cluster);
                return Some(Goal::Answers);
            }
            Stage::Judge => {
                ledger::check(&clients.history, &clients.audits, cluster.findings());
                inspect(cluster);
            }
        }
        None
    }
}

/// As many nodes as the system can do without right now, mostly with the leader among them.
fn dispensable<S: System>(cluster: &Cluster<S>, random: &mut Random) -> NodeSet {
    let (oracle, mut untried) = (&cluster.observer().oracle, cluster.settings().all_nodes());
    // The oracle cannot know what a node that is down would recover, so it must stay down.
    let mut chosen: NodeSet = untried.iter().filter(|&id| cluster.node(id).is_none()).collect();
    if !oracle.can_do_without(chosen) {
        return NodeSet::default();
    }
    let mut leader = oracle.leader().filter(|_| !random.one_in(3));
    while let Some(next) = leader.take().or_else(|| random.among(untried.iter())).map(NodeSet::of) {
        untried = untried.without(next);
        if oracle.can_do_without(chosen.union(next)) {
            chosen = chosen.union(next);
        }
    }
    chosen
}

fn inspect<S: System>(cluster: &mut Cluster<S>) {
    let system = cluster.protocol();
    let idle: NodeSet = cluster.settings().all_nodes().iter().filter(|&id| cluster.is_idle(id)).collect();
    cluster.inspect(|observer, id, node, files, findings| {
        let mut witness = Witness::default();
        observer.oracle.finish(id, &node.0, &mut witness);
        if idle.contains(id) {
            system.inspect(&node.0, files, &mut witness);
        }
        findings.append(&mut witness.findings);
    });
}
