//! Between and after the faults: the stages that check progress, bring the system to rest, and read its final state.

use std::collections::VecDeque;

use super::clients::Clients;
use super::operator::{self, Operator};
use crate::kernel::{self, Breakage, Micros, NodeId, NodeSet, Progress, Random, TIMEOUT};
use crate::kv::ledger;
use crate::kv::membership::Membership;
use crate::kv::observer::Cluster;
use crate::kv::settings::FinalOrders;
use crate::kv::system::{Oracle, Order, System};
use crate::kv::witness::Witness;

/// How long rest must last to count: beyond any election timer that is still running, on the slowest clock.
const STEADY: Micros = 3 * TIMEOUT;

#[derive(Clone, Copy, Debug)]
enum Stage {
    Heal,
    Break(Breakage),
    /// Clients must get a write and a read answered.
    Serve,
    /// Every member, leader or not, must respond to a read.
    Visit,
    /// No call, sync or background work is under way, and the replicas have caught up, for this long.
    Rest(Micros),
    Reconfigure,
    Transfer,
    PowerLoss,
    Audit,
    /// The final checks.
    Judge,
}

/// What a stage waits for.
#[derive(Clone, Copy, Debug)]
enum Goal {
    Answers,
    Rest { length: Micros, since: Option<(Micros, u64)> },
    Obedience(Order),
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
            // After an order to change members, a majority can be named only once the nodes agree on who they are.
            stages.extend(has_reconfigured.then_some(Stage::Rest(0)));
            stages.extend([Stage::Break(breakage), Stage::Serve, Stage::Rest(STEADY), Stage::Heal]);
        } else {
            // No new calls: they would hide a system that only moves when it is pushed.
            stages.push_back(Stage::Rest(0));
        }
        if checkup.is_last {
            stages.extend([Stage::Rest(0), Stage::Visit, Stage::Serve]);
            if orders.reconfigure {
                stages.extend([Stage::Rest(0), Stage::Reconfigure]);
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
            if let Err(missing) = goal.pursue(cluster, clients) {
                return Progress::Waiting(missing);
            }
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
            Stage::Serve => {
                cluster.tell_stage("clients must write and read");
                clients.require_service(cluster);
                return Some(Goal::Answers);
            }
            Stage::Visit => {
                cluster.tell_stage("every member must respond to a read");
                clients.require_responses(cluster, members(cluster).members().within(all));
                return Some(Goal::Answers);
            }
            Stage::Rest(length) => return Some(Goal::Rest { length, since: None }),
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
                return Some(Goal::Obedience(Order::Transfer(successor)));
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

impl Goal {
    /// The nodes that it would make members.
    fn wanted(self) -> NodeSet {
        let Self::Obedience(Order::Reconfigure { voters, learners }) = self else { return NodeSet::default() };
        voters.union(learners)
    }

    /// Says what is missing, if anything is.
    fn pursue<S: System>(&mut self, cluster: &mut Cluster<S>, clients: &Clients<S>) -> Result<(), String> {
        let (now, leader) = (cluster.now(), cluster.observer().oracle.leader());
        match self {
            Self::Answers => answered(clients),
            Self::Rest { length, since } => {
                let earlier = since.take();
                let epoch = at_rest(cluster, clients)?;
                let (began, _) = *since.insert(earlier.filter(|&(_, then)| then == epoch).unwrap_or((now, epoch)));
                if now - began >= *length { Ok(()) } else { Err("the cluster never stays at rest".to_owned()) }
            }
            Self::Obedience(order) => {
                let missing = match *order {
                    Order::Transfer(successor) if leader == Some(successor) => return Ok(()),
                    Order::Transfer(successor) => format!("leadership has not passed to {successor}"),
                    Order::Reconfigure { voters, learners } => {
                        if leader.is_some() && members(cluster) == (Membership { learners, ..Membership::of(voters) }) {
                            return Ok(());
                        }
                        format!("the voters have not become {voters}")
                    }
                };
                operator::tell_all(cluster, *order);
                Err(missing)
            }
        }
    }
}

fn members<S: System>(cluster: &Cluster<S>) -> Membership {
    let oracle = &cluster.observer().oracle;
    oracle
        .leader()
        .and_then(|leader| oracle.membership(leader))
        .unwrap_or(Membership::of(cluster.settings().founders()))
}

fn answered<S: System>(clients: &Clients<S>) -> Result<(), String> {
    clients.busy().map_or(Ok(()), |client| Err(format!("{client}'s call is not answered")))
}

/// Only the working nodes that the leader can talk with have to catch up.
fn at_rest<S: System>(cluster: &Cluster<S>, clients: &Clients<S>) -> Result<u64, String> {
    let (oracle, working) = (&cluster.observer().oracle, cluster.settings().all_nodes().without(cluster.broken()));
    let is_linked = |&id: &NodeId| oracle.leader().is_none_or(|leader| cluster.connects(leader, id));
    let connected: NodeSet = working.iter().filter(is_linked).collect();
    let epoch = oracle.rest(connected)?;
    answered(clients)?;
    // A node that was removed may campaign for ever.
    let busy = connected.within(members(cluster).members()).iter().find(|&id| !cluster.is_idle(id));
    busy.map_or(Ok(epoch), |id| Err(format!("{id} never runs out of work")))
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
