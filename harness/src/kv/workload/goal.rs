//! What the stages of a checkup wait for.

use super::clients::StoreClients;
use super::operator;
use crate::kernel::{Membership, Micros, Millis, NodeId, NodeSet, Order, Shortfall, TIMEOUT};
use crate::kv::system::{Cluster, System};

/// How long a leader that was at rest may take to serve the first write of a load, or to hand over.
const SERVICE_TIME: Micros = 5 * TIMEOUT;

#[derive(Clone, Copy, Debug)]
pub(super) enum Goal {
    Answers,
    /// A write of the load is served, unless this leader goes.
    Service {
        leader: NodeId,
        since: Micros,
    },
    Obedience(Order),
    /// The successor leads, or its time is up. That is a failure only on the last attempt.
    Handover {
        successor: NodeId,
        since: Micros,
        is_last: bool,
    },
}

impl Goal {
    /// The nodes that it would make members.
    pub fn wanted(self) -> NodeSet {
        let Self::Obedience(Order::Reconfigure { voters, learners }) = self else { return NodeSet::default() };
        voters.union(learners)
    }

    /// Says what is missing, unless the goal is reached.
    pub fn pursue<S: System>(self, cluster: &mut Cluster<S>, clients: &StoreClients<S>) -> Result<(), Shortfall> {
        match self {
            Self::Answers => clients.answered().map_err(Shortfall::Waiting),
            Self::Service { leader, since } => {
                if !clients.has_load() || cluster.observer().chief() != Some(leader) {
                    return Ok(());
                }
                let missing = format!("{leader} serves no write in {} of steady writes", Millis(SERVICE_TIME));
                Err(if cluster.now() < since + SERVICE_TIME {
                    Shortfall::Waiting(missing)
                } else {
                    Shortfall::Failed(missing)
                })
            }
            Self::Handover { successor, since, is_last } => {
                let missing = || format!("no transfer to {successor} succeeds while writes arrive");
                match cluster.observer().chief() {
                    Some(leader) if leader == successor => Ok(()),
                    _ if cluster.now() < since + SERVICE_TIME => Err(Shortfall::Waiting(missing())),
                    _ if is_last => Err(Shortfall::Failed(missing())),
                    _ => Ok(()),
                }
            }
            Self::Obedience(order) => obeyed(cluster, order).map_err(Shortfall::Waiting),
        }
    }
}

/// Gives the order again, unless it has been carried out, or the leader has accepted it.
fn obeyed<S: System>(cluster: &mut Cluster<S>, order: Order) -> Result<(), String> {
    let leader = cluster.observer().chief();
    let missing = match order {
        Order::Transfer(successor) if leader == Some(successor) => return Ok(()),
        Order::Transfer(successor) => format!("leadership has not passed to {successor}"),
        Order::Reconfigure { voters, learners } => {
            if leader.is_some() && cluster.membership() == (Membership { learners, ..Membership::of(voters) }) {
                return Ok(());
            }
            format!("the voters have not become {voters}")
        }
    };
    if cluster.acceptor.is_none() {
        operator::tell_all(cluster, order);
    }
    Err(missing)
}
