//! Closed-loop clients, and the calls that checkups, probes and plans ask of them.

use smol_str::SmolStr;

use super::keys::Keys;
use crate::kernel::{Address, Caller, ClientId, Kind, Micros, NodeId, NodeSet, Silence, Turn};
use crate::kv::action::Rush;
use crate::kv::history::{Call, History, OpId, Outcome};
use crate::kv::observer::{Cluster, Rivalry};
use crate::kv::settings::CallSettings;
use crate::kv::system::{self, Client as _, Reaction, System};

pub(super) const RESTARTS: &str = "client-restarts";

/// A call that a client does not choose for itself.
#[derive(Clone, Debug)]
enum Duty {
    /// These four are for checkups, and are repeated until they succeed.
    Write,
    Read,
    /// A read that stays with this node until it is answered or turned away.
    Visit(NodeId),
    Audit(SmolStr),
    ProbeWrite(Rivalry),
    ProbeRead(SmolStr, NodeId),
    Planned(SmolStr, Call, NodeId),
}

impl Duty {
    /// Where the call must begin, if that matters.
    fn node(&self) -> Option<NodeId> {
        match *self {
            Self::ProbeWrite(rivalry) => Some(rivalry.current),
            Self::ProbeRead(_, node) | Self::Visit(node) | Self::Planned(.., node) => Some(node),
            Self::Write | Self::Read | Self::Audit(_) => None,
        }
    }

    /// What the client owes once this call, on `key`, has ended.
    fn sequel(self, key: &SmolStr, took_effect: bool) -> Option<Self> {
        match self {
            Self::ProbeWrite(Rivalry { deposed, .. }) if took_effect => Some(Self::ProbeRead(key.clone(), deposed)),
            Self::ProbeRead(..) | Self::Planned(..) => None,
            duty => (!took_effect).then_some(duty),
        }
    }
}

struct Client<C> {
    caller: Caller,
    driver: C,
    /// The call in hand.
    operation: Option<(OpId, Option<Duty>)>,
    /// The last is next.
    duties: Vec<Duty>,
}

pub(super) struct Clients<S: System> {
    clients: Vec<Client<S::Client>>,
    settings: CallSettings,
    keys: Keys,
    pub history: History,
    /// The final reads, by their index in the history.
    pub audits: Vec<usize>,
    rush: Rush,
    rush_until: Micros,
}

impl<S: System> Clients<S> {
    pub fn new(cluster: &Cluster<S>, settings: CallSettings) -> Self {
        let client = |caller: Caller| {
            let driver = cluster.protocol().client(caller.id());
            Client { caller, driver, operation: None, duties: Vec::new() }
        };
        Self {
            clients: Caller::all(cluster).map(client).collect(),
            settings,
            keys: Keys::new(settings.keys),
            history: History::default(),
            audits: Vec::new(),
            rush: Rush::Writes,
            rush_until: 0,
        }
    }

    /// A client that still waits for an answer.
    pub fn busy(&self) -> Option<ClientId> {
        let is_busy = |client: &&Client<_>| client.caller.is_busy() || !client.duties.is_empty();
        self.clients.iter().find(is_busy).map(|client| client.caller.id())
    }

    /// Lets the clients make their own calls.
    pub fn resume(&mut self, cluster: &mut Cluster<S>) {
        self.clients.iter_mut().for_each(|client| client.caller.think(cluster, false));
    }

    /// Has every client make only such calls, from now on and with no pause.
    pub fn rush(&mut self, cluster: &mut Cluster<S>, calls: Rush, until: Micros) {
        (self.rush, self.rush_until) = (calls, until);
        cluster.inflict(&Kind::Quiet, NodeSet::default(), 0);
        self.clients.iter_mut().for_each(|client| client.caller.rouse(cluster));
    }

    /// Has up to two clients write and then read.
    pub fn require_service(&mut self, cluster: &mut Cluster<S>) {
        for id in (0..self.clients.len().min(2) as u8).map(ClientId) {
            self.assign(cluster, id, Duty::Read);
            self.assign(cluster, id, Duty::Write);
        }
    }

    pub fn require_responses(&mut self, cluster: &mut Cluster<S>, nodes: NodeSet) {
        self.share(cluster, nodes.iter().map(Duty::Visit));
    }

    /// Has every ledger read.
    pub fn require_audit(&mut self, cluster: &mut Cluster<S>) {
        self.share(cluster, self.keys.ledgers.clone().into_iter().map(Duty::Audit));
    }

    /// Has the prober look for a stale read.
    pub fn probe(&mut self, cluster: &mut Cluster<S>, rivalry: Rivalry) {
        if let Some(id) = self.prober().filter(|_| !cluster.in_checkup()) {
            self.interrupt(cluster, id, Duty::ProbeWrite(rivalry));
        }
    }

    pub fn call(&mut self, cluster: &mut Cluster<S>, id: ClientId, node: NodeId, key: SmolStr, call: Call) {
        self.interrupt(cluster, id, Duty::Planned(key, call, node));
    }

    pub fn wake(&mut self, cluster: &mut Cluster<S>, id: ClientId) {
        let client = &mut self.clients[id.index()];
        match client.caller.wake(cluster) {
            Turn::Sleep => {}
            Turn::Begin => self.begin(cluster, id),
            Turn::Resend => client.send(cluster),
            Turn::GiveUp => self.finish(cluster, id, Outcome::Unknown),
        }
    }

    pub fn receive(&mut self, cluster: &mut Cluster<S>, id: ClientId, from: Address, message: S::Message) {
        let client = &mut self.clients[id.index()];
        let Some((_, duty)) = &client.operation else { return };
        match client.driver.receive(message) {
            Reaction::Finish(outcome) => self.finish(cluster, id, outcome),
            Reaction::Continue => client.send(cluster),
            Reaction::Retry(hint) if client.caller.refused(cluster, from, hint) => {
                if duty.is_some() {
                    client.caller.stop_insisting();
                }
                client.send(cluster);
            }
            Reaction::Retry(_) | Reaction::Ignore => {}
        }
    }

    fn prober(&self) -> Option<ClientId> {
        self.settings.prober.then(|| ClientId(self.clients.len() as u8 - 1))
    }

    fn share(&mut self, cluster: &mut Cluster<S>, duties: impl Iterator<Item = Duty>) {
        for (id, duty) in (0..self.clients.len() as u8).cycle().zip(duties) {
            self.assign(cluster, ClientId(id), duty);
        }
    }

    /// Has the client drop all that it is doing, for this.
    fn interrupt(&mut self, cluster: &mut Cluster<S>, id: ClientId, duty: Duty) {
        self.finish(cluster, id, Outcome::Unknown);
        self.clients[id.index()].duties.clear();
        self.assign(cluster, id, duty);
    }

    fn assign(&mut self, cluster: &mut Cluster<S>, id: ClientId, duty: Duty) {
        let client = &mut self.clients[id.index()];
        client.duties.push(duty);
        client.caller.rouse(cluster);
    }

    fn begin(&mut self, cluster: &mut Cluster<S>, id: ClientId) {
        let (settings, is_prober) = (self.settings, self.prober() == Some(id));
        let client = &mut self.clients[id.index()];
        let duty = client.duties.pop();
        if duty.is_none() && (is_prober || !client.caller.is_free(cluster)) {
            return;
        }
        let (index, random) = (self.history.operations().len(), &mut client.caller.random);
        let (key, call) = match &duty {
            Some(Duty::Audit(key) | Duty::ProbeRead(key, _)) => (key.clone(), Call::Read),
            Some(Duty::Planned(key, call, _)) => (key.clone(), call.clone()),
            Some(duty) => self.keys.call(index, matches!(duty, Duty::Read | Duty::Visit(_)), random),
            None if cluster.now() < self.rush_until => self.keys.call(index, self.rush == Rush::Reads, random),
            None => {
                let reads = (1..=settings.readers).contains(&id.0) || random.chance(settings.reads);
                self.keys.call(index, reads, random)
            }
        };
        let silence = match (&duty, &call) {
            (Some(Duty::Visit(_) | Duty::Planned(..)), _) => Silence::Stay,
            (_, Call::Read) => Silence::MayStay,
            _ => Silence::MoveOn,
        };
        client.caller.begin(cluster, format_args!("{key} {call}"), duty.as_ref().and_then(Duty::node), silence);
        if duty.is_none() && settings.turnover > 0 && client.caller.random.chance(settings.turnover) {
            cluster.count(RESTARTS);
            client.driver.restart();
        }
        client.driver.begin(&key, &call);
        client.operation = Some((self.history.invoke(id.0.into(), key, call, cluster.now()), duty));
        client.send(cluster);
    }

    fn finish(&mut self, cluster: &mut Cluster<S>, id: ClientId, outcome: Outcome) {
        let client = &mut self.clients[id.index()];
        let Some((operation, duty)) = client.operation.take() else { return };
        client.caller.finish(cluster, &outcome.answer());
        let took_effect = !matches!(outcome, Outcome::Unknown | Outcome::Failed);
        let begun = &self.history.operations()[operation.index()];
        if took_effect && matches!(duty, Some(Duty::Audit(_))) {
            self.audits.push(operation.index());
        }
        client.duties.extend(duty.and_then(|duty| duty.sequel(&begun.key, took_effect)));
        self.keys.learn(&begun.key, &begun.call, &outcome);
        self.history.complete(operation, outcome, cluster.now());
        client.caller.think(cluster, !client.duties.is_empty() || cluster.now() < self.rush_until);
    }
}

impl<C> Client<C> {
    fn send<S: System>(&mut self, cluster: &mut Cluster<S>)
    where
        C: system::Client<S::Message>,
    {
        self.caller.send(cluster, self.driver.request());
    }
}
