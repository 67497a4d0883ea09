//! The workload that makes a user's calls.

use std::collections::VecDeque;

use serde::Deserialize;

use super::caller::{Caller, Silence, Turn};
use super::calls::{Calls, Reaction};
use crate::kernel::address::{Address, ClientId, NodeId};
use crate::kernel::history::{Answer, History, Verdict};
use crate::kernel::oracle::{Oracle, Passive};
use crate::kernel::plan::{Breakage, Settings};
use crate::kernel::property::{Findings, LINEARIZABILITY, Property};
use crate::kernel::protocol::Protocol;
use crate::kernel::random::Random;
use crate::kernel::time::Micros;
use crate::kernel::workload::{Checkup, Driven, Progress, Workload};

/// A call that a checkup asks for. It is made again until it succeeds.
#[derive(Clone)]
enum Duty<Call> {
    Any,
    Final(Option<NodeId>, Call),
}

struct Client<Call> {
    caller: Caller,
    /// The index of the call in hand.
    operation: usize,
    /// The first is in hand, or next.
    duties: VecDeque<Duty<Call>>,
    is_on_duty: bool,
}

enum Stage {
    Heal,
    Break(Breakage, Random),
    /// Clients must get a call answered.
    Serve,
    /// No call, sync or background work is under way, and the calls find nothing missing.
    Rest,
    PowerLoss,
    FinalCalls,
    Finish,
}

/// Clients that make the calls `C`, each waiting for one answer before its next call.
pub struct Clients<C: Calls> {
    calls: C,
    clients: Vec<Client<C::Call>>,
    history: History<C::Call, C::Reply>,
    stages: VecDeque<Stage>,
    awaits_rest: bool,
}

/// These clients have no actions.
#[derive(Deserialize)]
pub enum NoAction {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NoSettings {}

impl<C: Calls> Workload for Clients<C> {
    type Protocol = C::Protocol;
    type Observer = Passive<C::Oracle>;
    type Action = NoAction;

    fn properties() -> Vec<Property> {
        [C::Oracle::PROPERTIES, C::MODEL.map(|_| LINEARIZABILITY).as_slice(), C::PROPERTIES].concat()
    }

    fn check(settings: &Settings) -> Result<(), String> {
        settings.extensions::<NoSettings, NoSettings>().map(drop)
    }

    fn observer(_: &C::Protocol, settings: &Settings) -> Self::Observer {
        Passive(C::Oracle::new(settings))
    }

    fn new(cluster: &mut Driven<Self>) -> Self {
        let client = |caller| Client { caller, operation: 0, duties: VecDeque::new(), is_on_duty: false };
        Self {
            calls: C::new(cluster.protocol(), cluster.settings()),
            clients: Caller::all(cluster).map(client).collect(),
            history: History::default(),
            stages: VecDeque::new(),
            awaits_rest: false,
        }
    }

    fn resume(&mut self, cluster: &mut Driven<Self>) {
        self.clients.iter_mut().for_each(|client| client.caller.think(cluster, false));
    }

    fn wake(&mut self, cluster: &mut Driven<Self>, id: ClientId) {
        match self.clients[id.index()].caller.wake(cluster) {
            Turn::Sleep => {}
            Turn::Begin => self.begin(cluster, id),
            Turn::Resend => self.send(cluster, id),
            Turn::GiveUp => self.finish(cluster, id, Answer::Unknown),
        }
    }

    fn receive(
        &mut self,
        cluster: &mut Driven<Self>,
        id: ClientId,
        from: Address,
        message: <C::Protocol as Protocol>::Message,
    ) {
        let Client { caller, operation, .. } = &mut self.clients[id.index()];
        if !caller.is_busy() {
            return;
        }
        match self.calls.receive(id, *operation as u64, message) {
            Reaction::Finish(answer) => self.finish(cluster, id, answer),
            Reaction::Continue => self.send(cluster, id),
            Reaction::Retry(hint) if caller.refused(cluster, from, hint) => self.send(cluster, id),
            Reaction::Retry(_) | Reaction::Ignore => {}
        }
    }

    fn narrate(_: &Driven<Self>, action: &NoAction, _: NodeId, _: Micros) -> String {
        match *action {}
    }

    fn act(&mut self, _: &mut Driven<Self>, action: NoAction, _: NodeId, _: Micros) {
        match action {}
    }

    fn begin_checkup(&mut self, _: &mut Driven<Self>, Checkup { is_last, breakage, power_loss, random }: Checkup) {
        self.stages = VecDeque::from([Stage::Heal]);
        if let Some(breakage) = breakage {
            self.stages.extend([Stage::Break(breakage, random), Stage::Serve, Stage::Heal]);
        }
        self.stages.push_back(Stage::Rest);
        if is_last {
            self.stages.extend([Stage::Serve, Stage::Rest]);
            self.stages.extend(power_loss.then_some(Stage::PowerLoss));
            self.stages.extend([Stage::Rest, Stage::FinalCalls, Stage::Rest, Stage::Finish]);
        }
        self.awaits_rest = false;
    }

    fn poll(&mut self, cluster: &mut Driven<Self>) -> Progress {
        if let Err(missing) = self.pursue(cluster) {
            return Progress::Waiting(missing);
        }
        let Some(stage) = self.stages.pop_front() else { return Progress::Done };
        self.awaits_rest = matches!(stage, Stage::Rest);
        match stage {
            Stage::Heal => cluster.heal(),
            Stage::Break(breakage, mut random) => {
                let minority = cluster.minority(cluster.settings().founders(), &mut random);
                cluster.leave_broken(breakage, minority, &mut random);
            }
            Stage::Serve => {
                cluster.tell_stage("clients must be answered");
                (0..self.clients.len().min(2)).for_each(|client| self.assign(cluster, client, Duty::Any));
            }
            Stage::Rest => {}
            Stage::PowerLoss => cluster.cut_power(),
            Stage::FinalCalls => {
                for (node, call) in self.calls.final_calls() {
                    self.assign(cluster, 0, Duty::Final(node, call));
                }
            }
            Stage::Finish => {
                cluster.inspect(|Passive(oracle), id, node, _, findings| oracle.finish(id, node, findings))
            }
        }
        Progress::Advanced
    }

    fn judge(&self, findings: &mut Findings) {
        self.calls.judge(&self.history, findings);
    }

    fn linearize(&self) -> Verdict {
        C::MODEL.map_or(Verdict::Linearizable, |check| check(&self.history))
    }
}

impl<C: Calls> Clients<C> {
    fn assign(&mut self, cluster: &mut Driven<Self>, client: usize, duty: Duty<C::Call>) {
        self.clients[client].duties.push_back(duty);
        self.clients[client].caller.rouse(cluster);
    }

    fn begin(&mut self, cluster: &mut Driven<Self>, id: ClientId) {
        let (client, number) = (&mut self.clients[id.index()], self.history.operations().len() as u64);
        let (node, call) = match client.duties.front() {
            Some(Duty::Final(node, call)) => (*node, call.clone()),
            None if !client.caller.is_free(cluster) => return,
            Some(Duty::Any) | None => (None, self.calls.call(id, number, &mut client.caller.random)),
        };
        let silence = match node {
            _ if !C::RESENDS => Silence::Wait,
            Some(_) => Silence::Stay,
            None => client.caller.random.pick(&[Silence::MoveOn, Silence::MayStay]),
        };
        client.is_on_duty = !client.duties.is_empty();
        client.caller.begin(cluster, &call, node, silence);
        client.operation = self.history.invoke(id.0.into(), call, cluster.now());
        self.send(cluster, id);
    }

    fn send(&mut self, cluster: &mut Driven<Self>, id: ClientId) {
        let Client { caller, operation, .. } = &mut self.clients[id.index()];
        let request = self.calls.request(id, *operation as u64, &self.history.operations()[*operation].call);
        caller.send(cluster, request);
    }

    fn finish(&mut self, cluster: &mut Driven<Self>, id: ClientId, answer: Answer<C::Reply>) {
        let client = &mut self.clients[id.index()];
        client.caller.finish(cluster, &answer);
        if client.is_on_duty && matches!(answer, Answer::Ok(_)) {
            client.duties.pop_front();
        }
        self.history.complete(client.operation, answer, cluster.now());
        client.caller.think(cluster, false);
    }

    /// Says what is missing for the stage in hand, if anything is.
    fn pursue(&self, cluster: &Driven<Self>) -> Result<(), String> {
        let is_busy = |client: &&Client<_>| !client.duties.is_empty() || (self.awaits_rest && client.caller.is_busy());
        if let Some(client) = self.clients.iter().find(is_busy) {
            return Err(format!("{}'s call is not answered", client.caller.id()));
        }
        if !self.awaits_rest {
            return Ok(());
        }
        let all = cluster.settings().all_nodes();
        if let Some(id) = all.iter().find(|&id| !cluster.is_idle(id)) {
            return Err(format!("{id} never runs out of work"));
        }
        self.calls.rest(&all.iter().filter_map(|id| Some((id, cluster.node(id)?))).collect::<Vec<_>>())
    }
}
