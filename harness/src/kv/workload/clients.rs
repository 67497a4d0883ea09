//! The clients. Each makes one call at a time, but for floods and loads.

use smol_str::SmolStr;

use super::duty::Duty;
use super::keys::Keys;
use super::late::{self, Requests};
use crate::kernel::{Address, Caller, ClientId, Kind, Micros, NodeId, NodeSet, Rivalry, Silence, TIMEOUT, Turn};
use crate::kv::action::Rush;
use crate::kv::history::{Call, History, Outcome, Value};
use crate::kv::settings::{CallSettings, LARGEST_UNDER_FAULTS};
use crate::kv::system::{Client as _, Cluster, Reaction, System};

pub(super) const RESTARTS: &str = "client-restarts";

/// The client that floods, and that keeps up a load.
const LOADER: ClientId = ClientId(0);

/// A load ends when the answers are so far behind. A correct system may be slower than the calls, and its backlog would
/// only grow.
const OVERLOAD: Micros = 10 * TIMEOUT;

/// Calls at the leader that come at a steady rate, answered or not.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load {
    pub calls: Rush,
    pub interval: Micros,
    /// Whether the first of them to be served ends it.
    pub ends_when_served: bool,
}

struct Client<C> {
    caller: Caller,
    driver: C,
    /// The index of the call in hand.
    operation: Option<(usize, Option<Duty>)>,
    /// The last is next.
    duties: Vec<Duty>,
}

pub(super) struct StoreClients<S: System> {
    clients: Vec<Client<S::Client>>,
    settings: CallSettings,
    keys: Keys,
    pub history: History,
    /// The final reads, by their index in the history.
    pub audits: Vec<usize>,
    requests: Requests,
    /// How many requests were sent, retries included. A large one counts as many.
    pub sent: u64,
    load: Option<Load>,
    /// When the load began, or its latest call that has been answered.
    served_to: Micros,
    rush: Rush,
    rush_until: Micros,
}

impl<S: System> StoreClients<S> {
    pub fn new(cluster: &Cluster<S>, settings: CallSettings) -> Self {
        let client = |caller: Caller| {
            let driver = cluster.protocol().client(caller.id());
            Client { caller, driver, operation: None, duties: Vec::new() }
        };
        Self {
            clients: Caller::all(cluster).map(client).collect(),
            settings,
            keys: Keys::new(settings, S::VALUE_BYTES.contains(&0)),
            history: History::default(),
            audits: Vec::new(),
            requests: Requests::default(),
            sent: 0,
            load: None,
            served_to: 0,
            rush: Rush::Writes,
            rush_until: 0,
        }
    }

    /// Names a client that still waits for an answer, if one does.
    pub fn answered(&self) -> Result<(), String> {
        let is_busy = |client: &&Client<_>| client.caller.is_busy() || !client.duties.is_empty();
        let waiting = self.clients.iter().find(is_busy);
        waiting.map_or(Ok(()), |client| Err(format!("{}'s call is not answered", client.caller.id())))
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

    /// Has the first client make `count` calls at `node` at once.
    pub fn flood(&mut self, cluster: &mut Cluster<S>, node: NodeId, calls: Rush, count: u16, restarts: bool) {
        self.finish(cluster, LOADER, Outcome::Unknown);
        for _ in 0..count {
            if restarts {
                self.clients[LOADER.index()].driver.restart();
            }
            self.send_once(cluster, LOADER, node, calls);
        }
    }

    /// Whether a client can be spared for a load, and the answers to its calls can be told.
    pub fn can_load(&self) -> bool {
        self.settings.load && self.clients.len() > 1 && !self.requests.is_empty()
    }

    pub fn begin_load(&mut self, cluster: &mut Cluster<S>, load: Load) {
        self.finish(cluster, LOADER, Outcome::Unknown);
        self.load = Some(load);
        self.served_to = cluster.now();
        let client = &mut self.clients[LOADER.index()];
        client.duties.clear();
        client.caller.rouse(cluster);
    }

    pub fn has_load(&self) -> bool {
        self.load.is_some()
    }

    pub fn end_load(&mut self) {
        self.load = None;
    }

    /// Has up to two clients write and then read.
    pub fn require_service(&mut self, cluster: &mut Cluster<S>) {
        for id in (u8::from(self.has_load())..self.clients.len().min(2) as u8).map(ClientId) {
            self.assign(cluster, id, Duty::Read);
            self.assign(cluster, id, Duty::Write);
        }
    }

    pub fn require_responses(&mut self, cluster: &mut Cluster<S>, nodes: NodeSet) {
        self.share(cluster, nodes.iter().map(Duty::Visit));
    }

    /// In a run with very large values, has a client write the largest, add to it, and read it.
    pub fn require_largest(&mut self, cluster: &mut Cluster<S>) {
        let (key, size) = (SmolStr::new("v"), self.settings.largest_value);
        if size > LARGEST_UNDER_FAULTS {
            cluster.tell_stage("the largest value must be written, and grow");
            let value = Value::Text(".".repeat(size as usize - key.len()).into());
            for call in [Call::Read, Call::Append("++".into()), Call::Write(value)] {
                self.assign(cluster, LOADER, Duty::Given(key.clone(), call));
            }
        }
    }

    /// Has every ledger read.
    pub fn require_audit(&mut self, cluster: &mut Cluster<S>) {
        self.share(cluster, self.keys.ledgers.clone().into_iter().map(Duty::Audit));
    }

    /// Has the prober look for a stale read.
    pub fn probe(&mut self, cluster: &mut Cluster<S>, rivalry: Rivalry) {
        if let Some(id) = self.prober().filter(|_| !cluster.in_checkup()) {
            self.interrupt(cluster, id, Duty::ProbeWrite(rivalry));
            if self.settings.early_read && !self.requests.is_empty() {
                self.send_once(cluster, id, rivalry.deposed, Rush::Reads);
            }
        }
    }

    pub fn call(&mut self, cluster: &mut Cluster<S>, id: ClientId, node: NodeId, key: SmolStr, call: Call) {
        self.interrupt(cluster, id, Duty::Planned(key, call, node));
    }

    pub fn wake(&mut self, cluster: &mut Cluster<S>, id: ClientId) {
        let client = &mut self.clients[id.index()];
        match client.caller.wake(cluster) {
            Turn::Sleep => {}
            Turn::Begin => match self.load {
                Some(_) if id == LOADER && cluster.now() > self.served_to + OVERLOAD => self.load = None,
                Some(load) if id == LOADER => {
                    client.caller.sleep(cluster, load.interval);
                    if let Some(leader) = cluster.observer().chief() {
                        self.send_once(cluster, id, leader, load.calls);
                    }
                }
                _ => self.begin(cluster, id),
            },
            Turn::Resend => self.send(cluster, id),
            Turn::GiveUp => self.finish(cluster, id, Outcome::Unknown),
        }
    }

    pub fn receive(&mut self, cluster: &mut Cluster<S>, id: ClientId, from: Address, message: S::Message) {
        let client = &mut self.clients[id.index()];
        let answered = S::request_id(&message).and_then(|request| self.requests.operation(id, request));
        let in_hand = client.operation.as_ref().map(|&(operation, _)| operation);
        if let Some(operation) = answered.filter(|&operation| Some(operation) != in_hand)
            && let Some(outcome) = S::outcome(&message)
        {
            let invoked_at = self.history.operations()[operation].invoked_at;
            if id == LOADER && invoked_at > self.served_to {
                self.served_to = invoked_at;
                self.load.take_if(|load| load.ends_when_served);
            }
            late::record(&mut self.history, operation, outcome, cluster.now(), cluster.findings());
        }
        let Some((_, duty)) = &client.operation else { return };
        match client.driver.receive(message) {
            Reaction::Finish(outcome) => self.finish(cluster, id, outcome),
            Reaction::Continue => self.send(cluster, id),
            Reaction::Retry(hint) if client.caller.refused(cluster, from, hint) => {
                if duty.is_some() {
                    client.caller.stop_insisting();
                }
                self.send(cluster, id);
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
            Some(Duty::Planned(key, call, _) | Duty::Given(key, call)) => (key.clone(), call.clone()),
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
        self.send(cluster, id);
    }

    fn send(&mut self, cluster: &mut Cluster<S>, id: ClientId) {
        let client = &mut self.clients[id.index()];
        let Some((operation, _)) = client.operation else { return };
        let request = client.driver.request();
        self.requests.note(id, S::request_id(&request), operation);
        self.sent += weight(&self.history.operations()[operation].call);
        client.caller.send(cluster, request);
    }

    fn send_once(&mut self, cluster: &mut Cluster<S>, id: ClientId, node: NodeId, calls: Rush) {
        let Client { caller, driver, .. } = &mut self.clients[id.index()];
        let index = self.history.operations().len();
        let (key, call) = self.keys.unawaited_call(index, calls == Rush::Reads, &mut caller.random);
        driver.begin(&key, &call);
        let request = driver.request();
        let request_id = S::request_id(&request);
        caller.send_once(cluster, format_args!("{key} {call}"), node, request);
        self.sent += weight(&call);
        self.requests.note(id, request_id, self.history.invoke(id.0.into(), key, call, cluster.now()));
    }

    fn finish(&mut self, cluster: &mut Cluster<S>, id: ClientId, outcome: Outcome) {
        let client = &mut self.clients[id.index()];
        let Some((operation, duty)) = client.operation.take() else { return };
        client.caller.finish(cluster, &outcome.clone().into());
        let took_effect = !matches!(outcome, Outcome::Unknown | Outcome::Failed);
        let begun = &self.history.operations()[operation];
        if took_effect && matches!(duty, Some(Duty::Audit(_))) {
            self.audits.push(operation);
        }
        client.duties.extend(duty.and_then(|duty| duty.sequel(&begun.object, took_effect)));
        self.keys.learn(&begun.object, &begun.call, &outcome);
        // An answer may still come.
        if outcome != Outcome::Unknown {
            self.history.complete(operation, outcome, cluster.now());
        }
        client.caller.think(cluster, !client.duties.is_empty() || cluster.now() < self.rush_until);
    }
}

/// How many small requests it is worth.
fn weight(call: &Call) -> u64 {
    match call {
        Call::Write(Value::Text(text)) | Call::Cas { new: Value::Text(text), .. } => 1 + text.len() as u64 / 16,
        _ => 1,
    }
}
