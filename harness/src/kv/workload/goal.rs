//! What the stages of a checkup wait for.

use super::clients::Clients;
use super::operator;
use crate::kernel::{Micros, Millis, NodeId, NodeSet, Progress, TIMEOUT};
use crate::kv::membership::Membership;
use crate::kv::observer::Cluster;
use crate::kv::system::{Oracle, Order, System};

/// How long a leader that was at rest may take to serve the first write of a load, or to hand over.
const SERVICE_TIME: Micros = 5 * TIMEOUT;

#[derive(Clone, Copy, Debug)]
pub(super) enum Goal {
    Answers,
    /// A write of the load is served, unless this leader goes.
    Service(Reign),
    Rest(Rest),
    Obedience(Order),
    /// The successor leads, or its time is up. That is a failure only on the last attempt.
    Handover {
        successor: NodeId,
        since: Micros,
        is_last: bool,
    },
}

/// Since when a node has been seen to lead.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reign {
    pub leader: NodeId,
    pub since: Micros,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rest {
    /// How long it must last.
    length: Micros,
    /// When it began, and the oracle's number for it.
    since: Option<(Micros, u64)>,
    /// The leader that has yet to bring the members up to date.
    lagging_under: Option<Reign>,
}

impl Goal {
    pub fn rest(length: Micros) -> Self {
        Self::Rest(Rest { length, ..Rest::default() })
    }

    /// The nodes that it would make members.
    pub fn wanted(self) -> NodeSet {
        let Self::Obedience(Order::Reconfigure { voters, learners }) = self else { return NodeSet::default() };
        voters.union(learners)
    }

    /// Says how the checkup stands, unless the goal is reached.
    pub fn pursue<S: System>(&mut self, cluster: &mut Cluster<S>, clients: &Clients<S>) -> Result<(), Progress> {
        match self {
            Self::Answers => answered(clients).map_err(Progress::Waiting),
            Self::Service(Reign { leader, since }) => {
                if !clients.has_load() || cluster.observer().oracle.leader() != Some(*leader) {
                    return Ok(());
                }
                let missing = format!("{leader} serves no write in {} of steady writes", Millis(SERVICE_TIME));
                Err(if cluster.now() < *since + SERVICE_TIME {
                    Progress::Waiting(missing)
                } else {
                    Progress::Failed(missing)
                })
            }
            &mut Self::Handover { successor, since, is_last } => {
                let missing = || format!("no transfer to {successor} succeeds while writes arrive");
                match cluster.observer().oracle.leader() {
                    Some(leader) if leader == successor => Ok(()),
                    _ if cluster.now() < since + SERVICE_TIME => Err(Progress::Waiting(missing())),
                    _ if is_last => Err(Progress::Failed(missing())),
                    _ => Ok(()),
                }
            }
            Self::Rest(rest) => rest.pursue(cluster, clients),
            Self::Obedience(order) => obeyed(cluster, *order).map_err(Progress::Waiting),
        }
    }
}

impl Rest {
    /// Only the working nodes that the leader can talk with have to catch up.
    fn pursue<S: System>(&mut self, cluster: &Cluster<S>, clients: &Clients<S>) -> Result<(), Progress> {
        let (now, observer, earlier) = (cluster.now(), cluster.observer(), self.since.take());
        let (leader, working) = (observer.oracle.leader(), cluster.settings().all_nodes().without(cluster.broken()));
        let connected: NodeSet =
            working.iter().filter(|&id| leader.is_none_or(|leader| cluster.connects(leader, id))).collect();
        let epoch = observer.oracle.rest(connected).map_err(|missing| self.lags(cluster, clients, missing))?;
        self.lagging_under = None;

        // A node that was removed may campaign for ever.
        let members = connected.within(members(cluster).members());
        answered(clients).and_then(|()| observer.unanswered.check(members)).map_err(Progress::Waiting)?;
        if let Some(id) = members.iter().find(|&id| !cluster.is_idle(id)) {
            return Err(Progress::Waiting(format!("{id} never runs out of work")));
        }
        let (began, _) = *self.since.insert(earlier.filter(|&(_, then)| then == epoch).unwrap_or((now, epoch)));
        if now - began >= self.length {
            Ok(())
        } else {
            Err(Progress::Waiting("the cluster never stays at rest".into()))
        }
    }

    /// Elections take as long as luck will have it, but one leader of a whole cluster has only the system's own time.
    fn lags<S: System>(&mut self, cluster: &Cluster<S>, clients: &Clients<S>, missing: String) -> Progress {
        let (now, earlier) = (cluster.now(), self.lagging_under);
        let leader = cluster.observer().oracle.leader().filter(|_| cluster.broken().is_empty());
        let reign = |leader| earlier.filter(|reign| reign.leader == leader).unwrap_or(Reign { leader, since: now });
        self.lagging_under = leader.map(reign);
        match self.lagging_under.zip(cluster.protocol().catch_up_time(cluster.settings(), clients.sent)) {
            Some((Reign { leader, since }, limit)) if now > since + limit => {
                Progress::Failed(format!("after {} under {leader}, {missing}", Millis(limit)))
            }
            _ => Progress::Waiting(missing),
        }
    }
}

/// The members, as the leader sees them.
pub(super) fn members<S: System>(cluster: &Cluster<S>) -> Membership {
    let oracle = &cluster.observer().oracle;
    oracle
        .leader()
        .and_then(|leader| oracle.membership(leader))
        .unwrap_or(Membership::of(cluster.settings().founders()))
}

fn answered<S: System>(clients: &Clients<S>) -> Result<(), String> {
    clients.busy().map_or(Ok(()), |client| Err(format!("{client}'s call is not answered")))
}

/// Gives the order again, unless it has been carried out.
fn obeyed<S: System>(cluster: &mut Cluster<S>, order: Order) -> Result<(), String> {
    let leader = cluster.observer().oracle.leader();
    let missing = match order {
        Order::Transfer(successor) if leader == Some(successor) => return Ok(()),
        Order::Transfer(successor) => format!("leadership has not passed to {successor}"),
        Order::Reconfigure { voters, learners } => {
            if leader.is_some() && members(cluster) == (Membership { learners, ..Membership::of(voters) }) {
                return Ok(());
            }
            format!("the voters have not become {voters}")
        }
    };
    operator::tell_all(cluster, order);
    Err(missing)
}
