//! The workload: applications that update their replicas, and checkups that wait for the replicas to agree.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::checks::{convergence, failure_detection, no_lost_update, no_resurrection};
use super::ledger::Ledger;
use super::record::UpdateId;
use super::system::{Contents, Key, Replicated, Update};
use crate::kernel::history::Answer;
use crate::kernel::{
    Address, Caller, Checkup, ClientId, Driven, Kind, Micros, Millis, NodeId, NodeSet, Property, Random, Settings,
    Shortfall, Silence, Stage, TIMEOUT, Turn, Workload,
};

/// How long the replicas may take to agree, once the faults are over.
const PATIENCE: Micros = 100 * TIMEOUT;

/// How long they must then stay so, since a message that is on its way could undo it.
const CALM: Micros = 4 * TIMEOUT;

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct UpdateSettings {
    /// How many keys there are, for each node if nodes own them.
    keys: u8,
    /// Of a thousand updates of a key that is there, how many delete it.
    deletions: u16,
    /// For how long the last checkup first splits the cluster in two. It may outlast what the sides remember of each other.
    #[serde(default)]
    rift: Micros,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct NoSettings {}

/// These clients have no actions.
#[derive(Deserialize)]
pub enum NoAction {}

/// The stages that these clients add to a checkup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// The cluster is split in two for a long time.
    Rift,
    /// The working replicas must agree.
    Agreement,
}

/// What the workload knows of one node.
#[derive(Clone, Copy, Default)]
struct Site {
    is_up: bool,
    /// The update that it has yet to acknowledge, and who waits for that.
    pending: Option<(UpdateId, ClientId)>,
}

/// Clients that update the replicas of `S`. Each update is handed straight to a node, so none is lost or repeated.
pub struct Writers<S> {
    settings: UpdateSettings,
    callers: Vec<Caller>,
    sites: Vec<Site>,
    ledger: Ledger,
    /// The stage in hand, and when it runs out of time.
    task: Task,
    deadline: Micros,
    /// Since when it has found nothing wrong.
    calm_since: Option<Micros>,
    system: PhantomData<S>,
}

impl<S: Replicated> Workload for Writers<S> {
    type Protocol = S;
    type Oracle = S::Oracle;
    type Action = NoAction;
    type Stage = Task;

    const SIMPLER: &[&[(&str, &str)]] =
        &[&[("workload.keys", "1")], &[("workload.deletions", "0")], &[("workload.rift", "0")]];

    fn properties() -> Vec<Property> {
        let claimed = S::DETECTS_FAILURES.then_some(failure_detection::PROPERTY);
        [convergence::PROPERTY, no_lost_update::PROPERTY, no_resurrection::PROPERTY]
            .into_iter()
            .chain(claimed)
            .collect()
    }

    fn draw(settings: &mut Settings, random: Option<&mut Random>) {
        let updates = random.map_or(UpdateSettings { keys: 4, deletions: 300, rift: 0 }, |random| UpdateSettings {
            keys: random.pick(&[1, 2, 4, 16, 64]),
            deletions: random.pick(&[100, 500, 900]),
            rift: if random.one_in(6) { random.between(20, 80) * TIMEOUT } else { 0 },
        });
        settings.extend(updates, NoSettings {});
    }

    fn check(settings: &Settings) -> Result<(), String> {
        let (updates, _) = settings.extensions::<UpdateSettings, NoSettings>()?;
        if updates.rift > PATIENCE {
            return Err(format!("`rift` must be at most {PATIENCE}"));
        }
        if updates.keys == 0 { Err("`keys` must be at least 1".to_owned()) } else { Ok(()) }
    }

    fn new(cluster: &mut Driven<Self>) -> Self {
        let (settings, _) = cluster.settings().extensions::<_, NoSettings>().expect("the settings have been checked");
        Self {
            settings,
            callers: Caller::all(cluster).collect(),
            sites: vec![Site::default(); cluster.settings().all_nodes().len()],
            ledger: Ledger::default(),
            task: Task::Agreement,
            deadline: 0,
            calm_since: None,
            system: PhantomData,
        }
    }

    fn resume(&mut self, cluster: &mut Driven<Self>) {
        self.callers.iter_mut().filter(|caller| !caller.is_busy()).for_each(|caller| caller.think(cluster, false));
    }

    fn wake(&mut self, cluster: &mut Driven<Self>, client: ClientId) {
        let caller = &mut self.callers[client.index()];
        if caller.wake(cluster) == Turn::Begin && caller.is_free(cluster) {
            self.begin(cluster, client);
        }
    }

    fn receive(&mut self, _: &mut Driven<Self>, _: ClientId, _: Address, _: S::Message) {}

    fn follow_up(&mut self, cluster: &mut Driven<Self>) {
        for id in cluster.settings().all_nodes().iter() {
            let (site, node) = (&mut self.sites[id.index()], cluster.node(id));
            if site.is_up && node.is_none() {
                self.ledger.crash(id, S::DURABLE);
            }
            site.is_up = node.is_some();
            let Some((update, client)) = site.pending.take_if(|_| node.is_none_or(S::has_acknowledged)) else {
                continue;
            };
            if site.is_up {
                self.ledger.acknowledge(update);
                self.finish(cluster, client, Answer::Ok("done"));
            } else {
                self.finish(cluster, client, Answer::Unknown);
            }
        }
    }

    fn narrate(_: &Driven<Self>, action: &NoAction, _: NodeId, _: Micros) -> String {
        match *action {}
    }

    fn act(&mut self, _: &mut Driven<Self>, action: NoAction, _: NodeId, _: Micros) {
        match action {}
    }

    fn plan_checkup(&self, checkup: &mut Checkup<Task>) {
        let stages = &mut checkup.stages;
        if checkup.is_last && self.settings.rift > 0 {
            stages.extend([Stage::Own(Task::Rift), Stage::Heal]);
        }
        if let Some(breakage) = checkup.breakage {
            stages.extend([Stage::Break(breakage), Stage::Own(Task::Agreement), Stage::Heal]);
        }
        stages.extend([Stage::Rest(0), Stage::Own(Task::Agreement)]);
        if checkup.power_loss {
            stages.extend([Stage::PowerLoss, Stage::Rest(0), Stage::Own(Task::Agreement)]);
        }
        stages.extend(checkup.is_last.then_some(Stage::Finish));
    }

    fn enter(&mut self, cluster: &mut Driven<Self>, task: Task, checkup: &mut Checkup<Task>) {
        self.task = task;
        self.calm_since = None;
        if task == Task::Agreement {
            self.deadline = cluster.now() + PATIENCE;
            return cluster.tell_stage("the replicas must agree");
        }
        let side: NodeSet = cluster.settings().all_nodes().iter().filter(|_| checkup.random.one_in(2)).collect();
        self.deadline = cluster.now() + self.settings.rift;
        cluster.tell_fault(format_args!("cut {side} off for {}", Millis(self.settings.rift)));
        cluster.inflict(&Kind::Partition(side), side, self.deadline);
    }

    fn pursue(&mut self, cluster: &mut Driven<Self>) -> Result<(), Shortfall> {
        if self.task == Task::Rift {
            return if cluster.now() < self.deadline {
                Err(Shortfall::Waiting("the rift lasts".to_owned()))
            } else {
                Ok(())
            };
        }
        let (now, working) = (cluster.now(), cluster.settings().all_nodes().without(cluster.broken()));
        let mut replicas = Vec::new();
        for id in working.iter() {
            let contents = self.read(cluster, id).ok_or_else(|| Shortfall::Waiting(format!("{id} does not start")))?;
            replicas.push((id, contents));
        }
        let mut flaws = self.flaws(&replicas, cluster.broken());
        if S::DETECTS_FAILURES {
            let down = cluster.broken().iter().filter(|&id| cluster.node(id).is_none()).collect();
            let found = replicas.iter().find_map(|(id, contents)| failure_detection::check(*id, contents, down));
            flaws.extend(found.map(|detail| (failure_detection::PROPERTY, detail)));
        }
        if flaws.is_empty() {
            let is_over = now >= *self.calm_since.get_or_insert(now) + CALM;
            return if is_over { Ok(()) } else { Err(Shortfall::Waiting("the replicas have just agreed".to_owned())) };
        }
        self.calm_since = None;
        if now < self.deadline {
            return Err(Shortfall::Waiting(flaws[0].1.clone()));
        }
        flaws.into_iter().for_each(|(property, detail)| cluster.findings().violate(property, detail));
        Ok(())
    }

    fn rest(&mut self, _: &mut Driven<Self>) -> Result<(), String> {
        let waiting = self.callers.iter().find(|caller| caller.is_busy());
        waiting.map_or(Ok(()), |caller| Err(format!("{}'s update is not acknowledged", caller.id())))
    }
}

impl<S: Replicated> Writers<S> {
    /// Has the client read some replica, and update it unless that is busy.
    fn begin(&mut self, cluster: &mut Driven<Self>, client: ClientId) {
        let id = NodeId(self.callers[client.index()].random.below(self.sites.len() as u64) as u8);
        let contents = self.read(cluster, id).filter(|_| self.sites[id.index()].pending.is_none());
        let caller = &mut self.callers[client.index()];
        let Some(contents) = contents else { return caller.think(cluster, false) };

        let number = caller.random.below(self.settings.keys.into()) as Key;
        let key = if S::OWNS_KEYS { number * Key::from(NodeId::LIMIT) + Key::from(id.0) } else { number };
        let deletes = contents.contains_key(&key) && caller.random.chance(self.settings.deletions);
        let update = if deletes { Update::Delete(key) } else { Update::Put(key, self.ledger.next_id()) };
        caller.begin(cluster, format_args!("{update} at {id}"), Some(id), Silence::Wait);
        cluster.prompt(id, "takes the update", |node, io| {
            self.sites[id.index()].pending = Some((self.ledger.next_id(), client));
            self.ledger.begin(id, update);
            S::update(node, io, update);
        });
        // A node that is paused takes no step.
        if self.sites[id.index()].pending.is_none() {
            self.finish(cluster, client, Answer::Failed);
        }
    }

    fn finish(&mut self, cluster: &mut Driven<Self>, client: ClientId, answer: Answer<&str>) {
        let caller = &mut self.callers[client.index()];
        caller.finish(cluster, &answer);
        caller.think(cluster, false);
    }

    /// What the node shows, if it is up.
    fn read(&mut self, cluster: &mut Driven<Self>, id: NodeId) -> Option<Contents> {
        let contents = S::contents(cluster.node(id)?)?;
        self.ledger.see(id, &contents);
        if cluster.protocol().is_monotonic() {
            if let Some(detail) = no_lost_update::check_running(&self.ledger, id, &contents) {
                cluster.findings().violate(no_lost_update::PROPERTY, detail);
            }
            if let Some(detail) = no_resurrection::check_running(&self.ledger, id, &contents) {
                cluster.findings().violate(no_resurrection::PROPERTY, detail);
            }
        }
        Some(contents)
    }

    /// What would be wrong if the replicas stayed as they are. A broken node may hold the only copy of an update.
    fn flaws(&self, replicas: &[(NodeId, Contents)], broken: NodeSet) -> Vec<(Property, String)> {
        let mut flaws = vec![(convergence::PROPERTY, convergence::check(replicas))];
        if broken.is_empty() {
            for (id, contents) in replicas.chunk_by(|one, next| one.1 == next.1).map(|alike| &alike[0]) {
                flaws.push((no_lost_update::PROPERTY, no_lost_update::check_at_rest(&self.ledger, *id, contents)));
                flaws.push((no_resurrection::PROPERTY, no_resurrection::check_at_rest(&self.ledger, *id, contents)));
            }
        }
        flaws.into_iter().filter_map(|(property, detail)| Some((property, detail?))).collect()
    }
}
