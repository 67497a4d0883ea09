//! The workload, as the kernel calls it.

use super::checkup::{self, Task};
use super::clients::{RESTARTS, StoreClients};
use super::goal::Goal;
use super::operator::{Operator, RECONFIGURATIONS, TRANSFERS};
use crate::kernel::history::Verdict;
use crate::kernel::{
    Address, Checkup, ClientId, LINEARIZABILITY, Membership, Micros, Millis, Moment, NodeId, NodeSet, Order, Property,
    Random, Settings, Shortfall, Technique, Workload,
};
use crate::kv::action::{self, Action, Office, Rush, SUPERSEDED};
use crate::kv::ledger::{EXACTLY_ONCE, NO_LOST_ACK};
use crate::kv::settings::{self, FinalOrders};
use crate::kv::system::{Cluster, System};

const RUSHES: &str = "fault.rush";
const FLOODS: &str = "fault.flood";

/// Drives the service `S`. [`Simulator::of`](crate::Simulator::of) pairs it with stories of faults.
pub struct StoreWorkload<S: System> {
    clients: StoreClients<S>,
    operator: Operator,
    final_orders: FinalOrders,
    /// What the latest task of a checkup waits for.
    goal: Option<Goal>,
}

impl<S: System> Workload for StoreWorkload<S> {
    type Protocol = S;
    type Oracle = S::Oracle;
    type Action = Action;
    type Stage = Task;

    const CHIEF: Option<&str> = Some(action::ROLE);
    const HAS_SPARES: bool = S::RECONFIGURES;
    const COUNTS: &[&str] = &[RESTARTS, RUSHES, FLOODS, RECONFIGURATIONS, TRANSFERS];
    const MOMENTS: &[Moment] = &[SUPERSEDED];
    const TECHNIQUES: &[Technique] = &[settings::PROBES];
    const SIMPLER: &[&[(&str, &str)]] = settings::SIMPLER;

    fn properties() -> Vec<Property> {
        vec![LINEARIZABILITY, NO_LOST_ACK, EXACTLY_ONCE]
    }

    fn draw(run: &mut Settings, random: Option<&mut Random>) {
        settings::draw::<S>(run, random);
    }

    fn check(run: &Settings) -> Result<(), String> {
        settings::read(run).map(drop)
    }

    fn check_action(action: &Action) -> Result<(), String> {
        match action {
            Action::Reconfigure { voters, .. } if voters.is_empty() => Err("there must be a voter".to_owned()),
            Action::Flood { count: 1025.., .. } => Err("a flood has at most 1024 calls".to_owned()),
            Action::Toggle(node) | Action::Transfer(node) | Action::Call { node, .. } if node.0 >= NodeId::LIMIT => {
                Err(format!("there is no node {node}"))
            }
            _ => Ok(()),
        }
    }

    fn new(cluster: &mut Cluster<S>) -> Self {
        let (calls, final_orders) = settings::read(cluster.settings()).expect("the plan is one of this workload");
        Self { clients: StoreClients::new(cluster, calls), operator: Operator::default(), final_orders, goal: None }
    }

    fn resume(&mut self, cluster: &mut Cluster<S>) {
        self.operator.restart_removed(cluster);
        self.clients.resume(cluster);
    }

    fn wake(&mut self, cluster: &mut Cluster<S>, client: ClientId) {
        self.clients.wake(cluster, client);
    }

    fn receive(&mut self, cluster: &mut Cluster<S>, client: ClientId, from: Address, message: S::Message) {
        self.clients.receive(cluster, client, from, message);
    }

    fn follow_up(&mut self, cluster: &mut Cluster<S>) {
        if cluster.acceptor.is_some_and(|node| cluster.observer().chief() != Some(node)) {
            cluster.acceptor = None;
        }
        if let Some(rivalry) = cluster.observer_mut().take_rivalry() {
            self.clients.probe(cluster, rivalry);
        }
    }

    fn narrate(cluster: &Cluster<S>, action: &Action, subject: NodeId, lasts: Micros) -> String {
        match fit(action.clone(), cluster.settings(), subject) {
            Action::Rush(Rush::Reads) => format!("have the clients read without a pause for {}", Millis(lasts)),
            Action::Rush(Rush::Writes) => format!("have the clients write without a pause for {}", Millis(lasts)),
            Action::Flood { calls, count, restarts } => {
                let calls = if calls == Rush::Reads { "reads" } else { "writes" };
                format!(
                    "send {subject} {count} {calls} at once{}",
                    if restarts { ", each as a new client" } else { "" }
                )
            }
            Action::TransferBack => "order a transfer of leadership back to the leader before".to_owned(),
            Action::Reconfigure { voters, learners } => {
                format!("order {}", Membership { learners, ..Membership::of(voters) })
            }
            Action::Toggle(node) => format!("order that {node} is removed if it is a voter, and else made one"),
            Action::Appoint(Office::Leader) => format!("order a transfer of leadership to {subject}"),
            Action::Appoint(Office::Voter) => format!("order that {subject} is made a voter"),
            Action::Appoint(Office::Learner) => format!("order that {subject} is made a learner"),
            Action::Appoint(Office::Outsider) => format!("order that {subject} is removed"),
            Action::Transfer(successor) => format!("order a transfer of leadership to {successor}"),
            Action::Call { client, node, key, call } => format!("have {client} call {key} {call} at {node}"),
        }
    }

    fn act(&mut self, cluster: &mut Cluster<S>, action: Action, subject: NodeId, lasts: Micros) {
        match fit(action, cluster.settings(), subject) {
            Action::Rush(calls) => {
                cluster.count(RUSHES);
                self.clients.rush(cluster, calls, cluster.now() + lasts);
            }
            Action::Reconfigure { voters, learners } => {
                self.operator.begin(cluster, Order::Reconfigure { voters, learners });
            }
            Action::Flood { calls, count, restarts } => {
                cluster.count(FLOODS);
                self.clients.flood(cluster, subject, calls, count, restarts);
            }
            Action::TransferBack => {
                if let Some(former) = cluster.observer().former_chief() {
                    self.operator.begin(cluster, Order::Transfer(former));
                }
            }
            Action::Toggle(node) => self.operator.appoint(cluster, node, |view| {
                if view.voters.contains(node) { Office::Outsider } else { Office::Voter }
            }),
            Action::Appoint(Office::Leader) => self.operator.begin(cluster, Order::Transfer(subject)),
            Action::Appoint(office) => self.operator.appoint(cluster, subject, |_| office),
            Action::Transfer(successor) => self.operator.begin(cluster, Order::Transfer(successor)),
            Action::Call { client, node, key, call } => self.clients.call(cluster, client, node, key, call),
        }
    }

    fn plan_checkup(&self, checkup: &mut Checkup<Task>) {
        checkup::plan(checkup, self.operator.has_reconfigured, self.final_orders);
    }

    /// An order that cannot be carried out must not hold up the service.
    fn before_break(&mut self, cluster: &mut Cluster<S>, minority: NodeSet, random: &mut Random) {
        if S::TRANSFERS
            && !minority.is_empty()
            && random.one_in(3)
            && let Some(successor) = random.among(minority.iter())
        {
            cluster.tell_fault(format_args!("order a transfer of leadership to {successor}"));
            self.operator.begin(cluster, Order::Transfer(successor));
        }
    }

    fn enter(&mut self, cluster: &mut Cluster<S>, task: Task, checkup: &mut Checkup<Task>) {
        cluster.acceptor = None;
        self.goal = checkup::enter(task, checkup, cluster, &mut self.clients, &mut self.operator);
    }

    fn pursue(&mut self, cluster: &mut Cluster<S>) -> Result<(), Shortfall> {
        let Some(goal) = self.goal else { return Ok(()) };
        self.operator.stop_removed(cluster, goal.wanted());
        goal.pursue(cluster, &self.clients)?;
        self.clients.end_load();
        Ok(())
    }

    fn rest(&mut self, cluster: &mut Cluster<S>) -> Result<(), String> {
        self.operator.stop_removed(cluster, NodeSet::default());
        self.clients.answered()
    }

    fn catch_up_time(&self, cluster: &Cluster<S>) -> Option<Micros> {
        cluster.protocol().catch_up_time(cluster.settings(), self.clients.sent)
    }

    fn linearize(&self) -> Verdict {
        self.clients.history.check()
    }
}

/// Fits an action to this cluster, which shrinking may have made smaller than the one it was drawn for.
fn fit(action: Action, run: &Settings, subject: NodeId) -> Action {
    match action {
        Action::Rush(_) | Action::Flood { .. } | Action::TransferBack | Action::Appoint(_) => action,
        Action::Reconfigure { voters, learners } => {
            let voters = run.all_existing(voters);
            Action::Reconfigure { voters, learners: run.all_existing(learners).without(voters) }
        }
        Action::Toggle(node) => Action::Toggle(run.existing(node)),
        Action::Transfer(successor) => Action::Transfer(run.other_than(subject, successor)),
        Action::Call { client, node, key, call } => {
            Action::Call { client: ClientId(client.0 % run.clients()), node: run.existing(node), key, call }
        }
    }
}
