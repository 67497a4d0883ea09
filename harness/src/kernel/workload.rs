//! What drives a system through a run: its clients, its operator and its checkups.

use serde::de::DeserializeOwned;

use super::address::{Address, ClientId, NodeId};
use super::cluster::Cluster;
use super::history::Verdict;
use super::moment::Moment;
use super::oracle::Observer;
use super::plan::{Breakage, Settings, Technique};
use super::property::{Findings, Property};
use super::protocol::Protocol;
use super::random::Random;
use super::time::Micros;

/// The cluster that the workload `W` drives.
pub type Driven<'a, W> = Cluster<'a, <W as Workload>::Protocol, <W as Workload>::Observer>;

/// Drives one run. To define only calls and a model, implement [`Calls`](super::Calls) and take
/// [`Clients`](super::Clients). Implement this trait for an operator, settings or checkups of your own, as the
/// [`kv`](crate::kv) kit does.
pub trait Workload: Sized + 'static {
    /// The system.
    type Protocol: Protocol;
    /// What it sees of the nodes.
    type Observer: Observer<Self::Protocol>;
    /// What a plan can have it do, besides the simulator's own faults.
    type Action: DeserializeOwned;

    /// The role of the node in charge, as plans and [`Node::describe`](super::Node::describe) name it.
    const CHIEF: Option<&str> = None;
    /// Whether some runs should have spare nodes, which its operator adds.
    const HAS_SPARES: bool = false;
    /// The names of its [tallies](Cluster::count).
    const COUNTS: &[&str] = &[];
    /// The parts of it that `--without` can leave out.
    const TECHNIQUES: &[Technique] = &[];
    /// Groups of settings, by their whole paths, that shrinking tries.
    const SIMPLER: &[&[(&str, &str)]] = &[];

    /// What it and its observer check, besides `recoverability` and `progress`.
    fn properties() -> Vec<Property>;

    /// The moments that its observer announces.
    fn moments() -> Vec<Moment> {
        Vec::new()
    }

    /// [Adds](Settings::extend) its own settings: drawn, or without a stream the defaults.
    fn draw(_settings: &mut Settings, _random: Option<&mut Random>) {}

    /// Says what is wrong with its own settings, which a person may have written.
    fn check(settings: &Settings) -> Result<(), String>;

    /// Says what is wrong with an action, likewise.
    fn check_action(_action: &Self::Action) -> Result<(), String> {
        Ok(())
    }

    /// An observer for one run.
    fn observer(protocol: &Self::Protocol, settings: &Settings) -> Self::Observer;

    /// A workload for one run.
    fn new(cluster: &mut Driven<Self>) -> Self;

    /// Clients may make their own calls: the run begins, or a checkup is over.
    fn resume(&mut self, cluster: &mut Driven<Self>);

    /// A client's pause or wait may be over. Pass this on to [`Caller::wake`](super::Caller::wake).
    fn wake(&mut self, cluster: &mut Driven<Self>, client: ClientId);

    /// A message has reached a client.
    fn receive(
        &mut self,
        cluster: &mut Driven<Self>,
        client: ClientId,
        from: Address,
        message: <Self::Protocol as Protocol>::Message,
    );

    /// Acts on what the observer has seen. Called after every event.
    fn follow_up(&mut self, _cluster: &mut Driven<Self>) {}

    /// An action as a line of the run's story, such as "order a backup".
    fn narrate(cluster: &Driven<Self>, action: &Self::Action, subject: NodeId, lasts: Micros) -> String;

    /// Carries out an action of the plan. See [`Target::Subject`](super::Target::Subject) for its subject.
    fn act(&mut self, cluster: &mut Driven<Self>, action: Self::Action, subject: NodeId, lasts: Micros);

    /// A checkup begins. Its first stage should [heal](Cluster::heal) the cluster.
    fn begin_checkup(&mut self, cluster: &mut Driven<Self>, checkup: Checkup);

    /// Moves the checkup on by a stage, if the one in hand has reached its goal.
    fn poll(&mut self, cluster: &mut Driven<Self>) -> Progress;

    /// Checks what the clients saw, however the run ended.
    fn judge(&self, _findings: &mut Findings) {}

    /// Checks the clients' history against the model. Called if `linearizability` is among the properties.
    fn linearize(&self) -> Verdict {
        Verdict::Linearizable
    }
}

/// A break from the faults, in which the system must make progress.
#[derive(Debug)]
#[non_exhaustive]
pub struct Checkup {
    /// Whether it ends the run.
    pub is_last: bool,
    /// Progress is first required with a minority left broken in this way, which the system claims to tolerate.
    pub breakage: Option<Breakage>,
    /// Whether all nodes should lose power before the final calls.
    pub power_loss: bool,
    /// For its choices.
    pub random: Random,
}

/// How far a checkup has got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// This is missing. If it stays so for too long, `progress` is broken.
    Waiting(String),
    /// A limit of the workload's own has passed, which breaks `progress`.
    Failed(String),
    /// The next stage has begun.
    Advanced,
    /// No stage is left.
    Done,
}
