//! Between and after the faults: the stages that check progress, bring the system to rest, and read its final state.

use std::collections::VecDeque;

use super::Simulation;
use super::queue::NEVER;
use super::world::Event;
use crate::counts::Counter;
use crate::oracles::{PROGRESS, ledger};
use crate::plan::{Direction, EndingSettings, Kind, TIMEOUT, Trouble};
use crate::random::Concern;
use crate::trace::{EventKind, Millis};
use crate::{Breakage, Membership, Micros, NodeId, NodeSet, Oracle, Order, Random, System};

const POLL_INTERVAL: Micros = TIMEOUT / 2;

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
    goal_set_at: Micros,
    breakage: Option<Breakage>,
    broken: NodeSet,
    random: Random,
}

/// How far a checkup has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Waiting,
    /// The faults may go on.
    Passed,
    /// The run is over, because this was its last checkup or because it failed.
    Over,
}

impl Checkup {
    /// A checkup between faults.
    pub fn new<S: System>(sim: &Simulation<S>, breakage: Option<Breakage>) -> Self {
        let mut stages = VecDeque::from([Stage::Heal]);
        if let Some(breakage) = breakage.filter(|&breakage| sim.system.tolerates(breakage)) {
            // After an order to change members, a majority can be named only once the nodes agree on who they are.
            stages.extend(sim.reconfigured.then_some(Stage::Rest(0)));
            stages.extend([Stage::Break(breakage), Stage::Serve, Stage::Rest(STEADY), Stage::Heal]);
        } else {
            // No new calls: they would hide a system that only moves when it is pushed.
            stages.push_back(Stage::Rest(0));
        }
        let random = Random::new(sim.plan.seed, Concern::Checkup(sim.world.counters.get(Counter::Checkups)));
        Self { stages, goal: None, goal_set_at: 0, breakage: None, broken: NodeSet::default(), random }
    }

    /// The checkup that ends the run.
    pub fn last<S: System>(sim: &Simulation<S>, ending: EndingSettings) -> Self {
        let mut checkup = Self::new(sim, ending.breakage);
        let stages = &mut checkup.stages;
        stages.extend([Stage::Rest(0), Stage::Visit, Stage::Serve]);
        if ending.reconfigure {
            stages.extend([Stage::Rest(0), Stage::Reconfigure]);
        }
        stages.push_back(Stage::Rest(if sim.reconfigured || ending.reconfigure { STEADY } else { 0 }));
        stages.extend(ending.transfer.then_some(Stage::Transfer));
        stages.extend(ending.power_loss.then_some(Stage::PowerLoss));
        stages.extend([Stage::Rest(0), Stage::Audit, Stage::Rest(0), Stage::Judge]);
        checkup
    }

    /// Moves on as far as the goals allow.
    pub fn poll<S: System>(&mut self, sim: &mut Simulation<S>) -> Standing {
        (sim.world.witness.now, sim.world.witness.node) = (sim.world.now, None);
        loop {
            if let Err(missing) = self.pursue(sim) {
                // Catching up may take as many round trips as there are entries, so the limit grows with the run.
                let limit = 150 * TIMEOUT + 8 * sim.plan.settings.duration;
                if sim.world.now < self.goal_set_at + limit {
                    sim.world.queue.push(sim.world.now + POLL_INTERVAL, Event::Poll);
                    return Standing::Waiting;
                }
                let condition = self.breakage.map_or("no fault".to_owned(), |breakage| describe(breakage, self.broken));
                sim.world
                    .witness
                    .violate(PROGRESS, format_args!("after {} with {condition}, {missing}", Millis(limit)));
                return Standing::Over;
            }
            let Some(stage) = self.stages.pop_front() else { return Standing::Passed };
            self.goal = self.enter(sim, stage);
            if let Stage::Judge = stage {
                return Standing::Over;
            }
            self.goal_set_at = sim.world.now;
        }
    }

    fn enter<S: System>(&mut self, sim: &mut Simulation<S>, stage: Stage) -> Option<Goal> {
        let all = sim.world.settings.all_nodes();
        let mut say = |text: &str| sim.world.record(None, EventKind::Stage, text);
        match stage {
            Stage::Heal => {
                say("all faults end");
                (self.breakage, self.broken) = (None, NodeSet::default());
                sim.heal();
                None
            }
            Stage::Break(breakage) => {
                self.break_minority(sim, breakage);
                None
            }
            Stage::Serve => {
                say("clients must write and read");
                sim.clients.require_service(&mut sim.world);
                Some(Goal::Answers)
            }
            Stage::Visit => {
                say("every member must respond to a read");
                let members = members(sim).members().within(all);
                sim.clients.require_responses(&mut sim.world, members);
                Some(Goal::Answers)
            }
            Stage::Rest(length) => Some(Goal::Rest { length, since: None }),
            Stage::Reconfigure => {
                let some = |random: &mut Random| all.iter().filter(|_| random.one_in(2)).collect::<NodeSet>();
                let voters = Some(some(&mut self.random)).filter(|voters| !voters.is_empty()).unwrap_or(all);
                let learners = some(&mut self.random).without(voters);
                say(&format!("the voters must become {voters}, and the learners {learners}"));
                Some(Goal::Obedience(Order::Reconfigure { voters, learners }))
            }
            Stage::Transfer => {
                let leader = NodeSet::of(sim.world.oracle.leader()?);
                let successor = self.random.among(members(sim).voters.without(leader).iter())?;
                sim.world.record(None, EventKind::Stage, format_args!("leadership must pass to {successor}"));
                Some(Goal::Obedience(Order::Transfer(successor)))
            }
            Stage::PowerLoss => {
                sim.count_own_fault(Counter::PowerLoss, format_args!("cut the power of {all}"));
                sim.inflict(Kind::Crash, all, sim.world.now + 1);
                None
            }
            Stage::Judge => {
                ledger::check(&sim.clients.history, &sim.clients.audits, &mut sim.world.witness);
                sim.cluster.finish(&mut sim.world);
                None
            }
            Stage::Audit => {
                say("every ledger is read");
                sim.clients.require_audit(&mut sim.world);
                Some(Goal::Answers)
            }
        }
    }

    /// Breaks as many voters as the rest can do without, the leader first, and about half of the other nodes.
    fn break_minority<S: System>(&mut self, sim: &mut Simulation<S>, breakage: Breakage) {
        let (all, voters) = (sim.world.settings.all_nodes(), members(sim).voters);
        let mut broken: NodeSet = all.without(voters).iter().filter(|_| self.random.one_in(2)).collect();
        let mut leader = sim.world.oracle.leader().filter(|&id| voters.contains(id) && !self.random.one_in(3));
        for _ in 0..voters.len().saturating_sub(1) / 2 {
            let next = leader.take().or_else(|| self.random.among(voters.without(broken).iter()));
            broken = broken.union(next.into_iter().collect());
        }
        if broken.is_empty() {
            return;
        }
        (self.breakage, self.broken) = (Some(breakage), broken);
        sim.count_own_fault(Counter::Lasting, format_args!("leave {}", describe(breakage, broken)));
        // An order that cannot be carried out must not hold up the service.
        if S::TRANSFERS
            && self.random.one_in(3)
            && let Some(successor) = self.random.among(broken.iter())
        {
            sim.count_own_fault(Counter::Transfer, format_args!("order a transfer of leadership to {successor}"));
            sim.inflict(Kind::Transfer(successor), all, NEVER);
        }
        match breakage {
            Breakage::Down => sim.inflict(Kind::Crash, broken, NEVER),
            Breakage::Isolated => sim.inflict(Kind::Links(Trouble::Cut, Direction::Both), broken, NEVER),
            Breakage::StalledDisk => sim.inflict(Kind::StallDisk, broken, NEVER),
            Breakage::PartialLinks => {
                let ways = [Direction::Both, Direction::Inbound, Direction::Outbound];
                for node in broken.iter() {
                    let (direction, spared) = (self.random.pick(&ways), self.random.pick(&[0, 300, 600]));
                    for peer in all.iter().filter(|_| !self.random.chance(spared)) {
                        sim.inflict(Kind::CutLink(peer, direction), NodeSet::of(node), NEVER);
                    }
                }
            }
        }
    }

    /// Says what is missing for the goal, if anything is.
    fn pursue<S: System>(&mut self, sim: &mut Simulation<S>) -> Result<(), String> {
        let now = sim.world.now;
        match &mut self.goal {
            None => Ok(()),
            Some(Goal::Answers) => answered(sim),
            Some(Goal::Rest { length, since }) => {
                let earlier = since.take();
                let epoch = at_rest(sim, self.broken)?;
                let (began, _) = *since.insert(earlier.filter(|&(_, then)| then == epoch).unwrap_or((now, epoch)));
                if now - began >= *length { Ok(()) } else { Err("the cluster never stays at rest".to_owned()) }
            }
            Some(Goal::Obedience(order)) => {
                let missing = match *order {
                    Order::Transfer(successor) if sim.world.oracle.leader() == Some(successor) => return Ok(()),
                    Order::Transfer(successor) => format!("leadership has not passed to {successor}"),
                    Order::Reconfigure { voters, learners } => {
                        let wanted = Membership { voters, outgoing: NodeSet::default(), learners };
                        if sim.world.oracle.leader().is_some() && members(sim) == wanted {
                            return Ok(());
                        }
                        format!("the voters have not become {voters}")
                    }
                };
                let all = sim.world.settings.all_nodes();
                sim.cluster.order(&mut sim.world, all, *order);
                (sim.world.witness.now, sim.world.witness.node) = (now, None);
                Err(missing)
            }
        }
    }
}

fn members<S: System>(sim: &Simulation<S>) -> Membership {
    let founding = Membership { voters: sim.world.settings.founders(), ..Membership::default() };
    sim.world.oracle.leader().and_then(|leader| sim.world.oracle.membership(leader)).unwrap_or(founding)
}

fn answered<S: System>(sim: &Simulation<S>) -> Result<(), String> {
    sim.clients.busy().map_or(Ok(()), |client| Err(format!("{client}'s call is not answered")))
}

/// Only the working nodes that the leader can talk with have to catch up.
fn at_rest<S: System>(sim: &Simulation<S>, broken: NodeSet) -> Result<u64, String> {
    let world = &sim.world;
    let working = world.settings.all_nodes().without(broken);
    let is_linked =
        |&id: &NodeId| world.oracle.leader().is_none_or(|leader| world.network.connects(world.now, leader, id));
    let epoch = world.oracle.rest(working.iter().filter(is_linked).collect())?;
    answered(sim)?;
    let is_busy = |&id: &NodeId| !sim.cluster.is_up(id) || !world.hosts[id.index()].process.is_idle();
    // A node that was removed may campaign for ever.
    let member = working.within(members(sim).members()).iter().filter(is_linked).find(is_busy);
    member.map_or(Ok(epoch), |id| Err(format!("{id} never runs out of work")))
}

fn describe(breakage: Breakage, broken: NodeSet) -> String {
    match breakage {
        Breakage::Down => format!("{broken} down"),
        Breakage::Isolated => format!("{broken} isolated"),
        Breakage::StalledDisk => format!("the disk of {broken} stalled"),
        Breakage::PartialLinks => format!("some links of {broken} cut"),
    }
}

impl<S: System> Simulation<'_, S> {
    fn count_own_fault(&mut self, counter: Counter, deed: impl std::fmt::Display) {
        self.world.counters.add(Counter::Faults);
        self.world.counters.add(counter);
        self.world.record(None, EventKind::Fault, deed);
    }
}
