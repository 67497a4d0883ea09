//! What drives a system through a run: its clients, its operator and its checkups.

use serde::de::DeserializeOwned;

use super::address::{Address, ClientId, NodeId, NodeSet};
use super::checkup::{Checkup, Shortfall};
use super::cluster::Cluster;
use super::history::Verdict;
use super::moment::Moment;
use super::oracle::Oracle;
use super::plan::{Settings, Technique};
use super::property::{Findings, Property};
use super::protocol::Protocol;
use super::random::Random;
use super::time::Micros;

/// The cluster that the workload `W` drives.
pub type Driven<'a, W> = Cluster<'a, <W as Workload>::Protocol, <W as Workload>::Oracle>;

/// Drives one run. To define only calls and a model, implement [`Calls`](super::Calls) and take
/// [`Clients`](super::Clients). Implement this trait for an operator, settings or checkups of your own, as the
/// [`kv`](crate::kv) kit does.
pub trait Workload: Sized + 'static {
    /// The system.
    type Protocol: Protocol;
    /// What checks the nodes. The workload sees only the [observer](Oracle::observer) that comes with it.
    type Oracle: Oracle<Self::Protocol>;
    /// What a plan can have it do, besides the simulator's own faults.
    type Action: DeserializeOwned;
    /// Its own stages of a checkup.
    type Stage;

    /// The role of the node in charge, as plans and [`Node::describe`](super::Node::describe) name it.
    const CHIEF: Option<&str> = None;
    /// Whether some runs should have spare nodes, which its operator adds.
    const HAS_SPARES: bool = false;
    /// The names of its [tallies](Cluster::count).
    const COUNTS: &[&str] = &[];
    /// The moments that it asks any observer to announce.
    const MOMENTS: &[Moment] = &[];
    /// The parts of it that `--without` can leave out.
    const TECHNIQUES: &[Technique] = &[];
    /// Groups of settings, by their whole paths, that shrinking tries.
    const SIMPLER: &[&[(&str, &str)]] = &[];

    /// What it checks itself.
    fn properties() -> Vec<Property>;

    /// [Adds](Settings::extend) its own settings: drawn, or without a stream the defaults.
    fn draw(_settings: &mut Settings, _random: Option<&mut Random>) {}

    /// Says what is wrong with its own settings, which a person may have written.
    fn check(settings: &Settings) -> Result<(), String>;

    /// Says what is wrong with an action, likewise.
    fn check_action(_action: &Self::Action) -> Result<(), String> {
        Ok(())
    }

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

    /// Carries out an action of the plan. `subject` is its target, or of several the [one that had the
    /// moment](super::Target::Subject).
    fn act(&mut self, cluster: &mut Driven<Self>, action: Self::Action, subject: NodeId, lasts: Micros);

    /// A checkup begins, and its first stage heals the cluster. Adds the stages that follow.
    fn plan_checkup(&self, checkup: &mut Checkup<Self::Stage>);

    /// A checkup is about to leave `minority` broken.
    fn before_break(&mut self, _cluster: &mut Driven<Self>, _minority: NodeSet, _random: &mut Random) {}

    /// Begins a stage of its own.
    fn enter(&mut self, cluster: &mut Driven<Self>, stage: Self::Stage, checkup: &mut Checkup<Self::Stage>);

    /// Says what that stage still lacks, if anything. It is asked again until it lacks nothing.
    fn pursue(&mut self, cluster: &mut Driven<Self>) -> Result<(), Shortfall>;

    /// The same for its part in [`Stage::Rest`](super::Stage::Rest). No client may still wait for an answer.
    fn rest(&mut self, cluster: &mut Driven<Self>) -> Result<(), String>;

    /// How long one node in charge of a whole cluster may now take to bring the members up to date, if that is known.
    fn catch_up_time(&self, _cluster: &Driven<Self>) -> Option<Micros> {
        None
    }

    /// Checks what the clients saw, however the run ended.
    fn judge(&self, _findings: &mut Findings) {}

    /// Checks the clients' history against the model. Called if `linearizability` is among the properties.
    fn linearize(&self) -> Verdict {
        Verdict::Linearizable
    }
}
