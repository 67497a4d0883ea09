//! What a checkup asks of the clients and the operator.

use super::clients::{Load, StoreClients};
use super::goal::Goal;
use super::operator::Operator;
use crate::kernel::Stage::{Break, Finish, Heal, Own, PowerLoss, Rest};
use crate::kernel::{Breakage, Checkup, Membership, Micros, NodeId, NodeSet, Order, Random, TIMEOUT};
use crate::kv::action::Rush;
use crate::kv::ledger;
use crate::kv::settings::FinalOrders;
use crate::kv::system::{Cluster, System};

/// How long rest must last to count: beyond any election timer that is still running, on the slowest clock.
const STEADY: Micros = 3 * TIMEOUT;

/// How often a transfer from rest is tried. A late message or a removed node can spoil one, but hardly all.
const HANDOVERS: u8 = 8;

/// The stages that a key-value service adds to the kernel's.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// Nodes stop in the middle of a change of members, if the system can do without any.
    Interrupt,
    /// Clients must get a write and a read answered, in some runs under steady reads.
    Serve,
    /// In some runs, the leader must serve a write though more keep coming.
    Load,
    /// Every member, leader or not, must respond to a read.
    Visit,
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
    /// In some runs, a value as large as the system takes.
    Strain,
    /// Every ledger is read.
    Audit,
    /// What was read is checked.
    Judge,
}

pub(super) fn plan(checkup: &mut Checkup<Task>, has_reconfigured: bool, orders: FinalOrders) {
    let stages = &mut checkup.stages;
    if let Some(breakage) = checkup.breakage {
        match breakage {
            Breakage::Down if has_reconfigured => stages.push_back(Own(Task::Interrupt)),
            // A majority can be named only once the nodes agree on who they are.
            _ if has_reconfigured => stages.extend([Rest(0), Break(breakage)]),
            _ => stages.push_back(Break(breakage)),
        }
        stages.extend([Own(Task::Serve), Rest(STEADY), Heal]);
    } else {
        // No new calls: they would hide a system that only moves when it is pushed.
        stages.push_back(Rest(0));
    }
    if checkup.is_last {
        stages.extend([Rest(0), Own(Task::Load), Rest(0)]);
        stages.extend([Task::Mistake, Task::Visit, Task::Serve].map(Own));
        if orders.reconfigure {
            stages.push_back(Rest(0));
            stages.extend(orders.reaffirm.then_some(Own(Task::Reaffirm)));
            stages.push_back(Own(Task::Reconfigure));
        }
        stages.push_back(Rest(if has_reconfigured || orders.reconfigure { STEADY } else { 0 }));
        stages.extend(orders.transfer.then_some(Own(Task::Transfer)));
        stages.push_back(Own(Task::Strain));
        stages.extend(checkup.power_loss.then_some(PowerLoss));
        stages.extend([Rest(0), Own(Task::Audit), Rest(0), Own(Task::Judge), Finish]);
    }
}

/// Begins `task`, and returns what it waits for.
pub(super) fn enter<S: System>(
    task: Task,
    checkup: &mut Checkup<Task>,
    cluster: &mut Cluster<S>,
    clients: &mut StoreClients<S>,
    operator: &mut Operator,
) -> Option<Goal> {
    let Checkup { random, stages, .. } = checkup;
    let all = cluster.settings().all_nodes();
    match task {
        Task::Interrupt => {
            let spared = dispensable(cluster, random);
            if spared.is_empty() {
                stages.push_front(Break(Breakage::Down));
                stages.push_front(Rest(0));
            } else {
                cluster.leave_broken(Breakage::Down, spared, random);
            }
        }
        Task::Serve => {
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
        Task::Load => {
            let leader = cluster.observer().chief().filter(|_| clients.can_load())?;
            cluster.tell_stage("a write must be served while more keep coming");
            // No write is replicated before the next arrives.
            let interval = (cluster.settings().round_trip() / 24).max(TIMEOUT / 1000);
            clients.begin_load(cluster, Load { calls: Rush::Writes, interval, ends_when_served: true });
            return Some(Goal::Service { leader, since: cluster.now() });
        }
        Task::Visit => {
            cluster.tell_stage("every member must respond to a read");
            clients.require_responses(cluster, cluster.membership().members().within(all));
            return Some(Goal::Answers);
        }
        Task::Mistake if S::VETS_MEMBERS && random.one_in(4) => {
            let Membership { voters: learners, .. } = cluster.membership();
            let voters = random.pick(&[NodeSet::default(), learners]);
            cluster.tell_stage(format_args!("the operator errs, and orders voters {voters} and learners {learners}"));
            operator.begin(cluster, Order::Reconfigure { voters, learners });
        }
        Task::Mistake => {}
        Task::Reaffirm => {
            let Membership { voters, learners, .. } = cluster.membership();
            cluster.tell_stage("the operator orders the members that there are");
            operator.begin(cluster, Order::Reconfigure { voters, learners });
        }
        Task::Reconfigure => {
            let mut some = || all.iter().filter(|_| random.one_in(2)).collect::<NodeSet>();
            let voters = Some(some()).filter(|voters| !voters.is_empty()).unwrap_or(all);
            let learners = some().without(voters);
            cluster.tell_stage(format_args!("the voters must become {voters}, and the learners {learners}"));
            return Some(Goal::Obedience(Order::Reconfigure { voters, learners }));
        }
        Task::Transfer => {
            let leader = NodeSet::of(cluster.observer().chief()?);
            let successor = random.among(cluster.membership().voters.without(leader).iter())?;
            cluster.tell_stage(format_args!("leadership must pass to {successor}"));
            if !clients.can_load() {
                return Some(Goal::Obedience(Order::Transfer(successor)));
            }
            stages.push_front(Own(Task::Handover { successor, retries: HANDOVERS - 1 }));
        }
        Task::Handover { successor, retries } => {
            if cluster.observer().chief() == Some(successor) {
                return None;
            }
            if let Some(retries) = retries.checked_sub(1) {
                stages.push_front(Own(Task::Handover { successor, retries }));
                stages.push_front(Rest(0));
            }
            operator.begin(cluster, Order::Transfer(successor));
            let interval = (cluster.settings().round_trip() / 8).max(TIMEOUT / 1000);
            clients.begin_load(cluster, Load { calls: Rush::Writes, interval, ends_when_served: true });
            return Some(Goal::Handover { successor, since: cluster.now(), is_last: retries == 0 });
        }
        Task::Strain => {
            clients.require_largest(cluster);
            return Some(Goal::Answers);
        }
        Task::Audit => {
            cluster.tell_stage("every ledger is read");
            clients.require_audit(cluster);
            return Some(Goal::Answers);
        }
        Task::Judge => ledger::check(&clients.history, &clients.audits, cluster.findings()),
    }
    None
}

/// As many nodes as the system can do without right now, mostly with the leader among them.
fn dispensable<S: System>(cluster: &Cluster<S>, random: &mut Random) -> NodeSet {
    let (observer, mut untried) = (cluster.observer(), cluster.settings().all_nodes());
    // The observer cannot know what a node that is down would recover, so it must stay down.
    let mut chosen: NodeSet = untried.iter().filter(|&id| cluster.node(id).is_none()).collect();
    if !observer.can_do_without(chosen) {
        return NodeSet::default();
    }
    let mut leader = observer.chief().filter(|_| !random.one_in(3));
    while let Some(next) = leader.take().or_else(|| random.among(untried.iter())).map(NodeSet::of) {
        untried = untried.without(next);
        if observer.can_do_without(chosen.union(next)) {
            chosen = chosen.union(next);
        }
    }
    chosen
}
