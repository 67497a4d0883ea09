//! One client's timing: where its requests go, when it retries, and when it gives up.

use std::fmt::Display;

use crate::kernel::address::{Address, ClientId, NodeId};
use crate::kernel::cluster::Cluster;
use crate::kernel::counts::Counter;
use crate::kernel::history::Answer;
use crate::kernel::protocol::Protocol;
use crate::kernel::random::{Concern, Random};
use crate::kernel::time::Micros;
use crate::kernel::trace::EventKind;
use crate::kernel::world::Due;

/// Stale hints can form a circle, so a client follows only this many in a row.
const MOST_HOPS: u8 = 2;

/// What a client does when a node neither answers nor turns it away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    /// It tries another node.
    MoveOn,
    /// In some runs it mostly tries the same node again.
    MayStay,
    /// It tries the same node again.
    Stay,
    /// It sends nothing again, and in the end records the call as unknown.
    Wait,
}

/// What a client that wakes has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// Nothing.
    Sleep,
    /// [Begin](Caller::begin) a call, if it has one to make.
    Begin,
    /// [Send](Caller::send) the request again.
    Resend,
    /// [Finish](Caller::finish) the call as unknown.
    GiveUp,
}

#[derive(Debug)]
struct Attempt {
    gives_up_at: Micros,
    hops: u8,
    silence: Silence,
    /// Whether the node turned the latest request away.
    is_refused: bool,
}

/// The part of a client that is the same in every workload.
#[derive(Debug)]
pub struct Caller {
    /// For this client's choices.
    pub random: Random,
    id: ClientId,
    /// Where requests go.
    node: NodeId,
    attempt: Option<Attempt>,
    /// When to retry, or to begin the next call.
    due: Option<Micros>,
    /// The times that have an event in the queue, the earliest last. An old one may serve for a later retry.
    queued: Vec<Micros>,
}

impl Caller {
    /// One for each client of the run, by its id.
    pub fn all<P: Protocol, O>(cluster: &Cluster<P, O>) -> impl Iterator<Item = Self> {
        (0..cluster.settings().clients()).map(|id| {
            let mut random = Random::new(cluster.plan.seed, Concern::Client(id));
            let node = NodeId(random.below(cluster.settings().nodes.into()) as u8);
            Self { random, id: ClientId(id), node, attempt: None, due: None, queued: Vec::new() }
        })
    }

    /// This client.
    pub fn id(&self) -> ClientId {
        self.id
    }

    /// Whether it has a call in hand.
    pub fn is_busy(&self) -> bool {
        self.attempt.is_some()
    }

    /// Has the client wake after one of its usual pauses, or if it is `hurried`, after none.
    pub fn think<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>, hurried: bool) {
        let pause = self.random.between(1, if hurried { 0 } else { cluster.settings().workload.common.think });
        self.wake_at(cluster, cluster.now() + pause);
    }

    /// Has the client wake after `pause`.
    pub fn sleep<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>, pause: Micros) {
        self.wake_at(cluster, cluster.now() + pause);
    }

    /// Has the client wake at once, unless it is busy.
    pub fn rouse<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>) {
        if !self.is_busy() {
            self.wake_at(cluster, cluster.now() + 1);
        }
    }

    /// Whether the client may make a call of its own choosing. In a quiet period it wakes again when that ends.
    pub fn is_free<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>) -> bool {
        let is_quiet = cluster.now() < cluster.quiet_until;
        if is_quiet && !cluster.in_checkup {
            self.wake_at(cluster, cluster.quiet_until);
        }
        !is_quiet && !cluster.in_checkup
    }

    /// Says what is due. In a checkup a client that may send again never gives up.
    pub fn wake<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>) -> Turn {
        self.queued.pop();
        let now = cluster.now();
        let Some(due) = self.due.take() else { return Turn::Sleep };
        if now < due {
            self.wake_at(cluster, due);
            return Turn::Sleep;
        }
        let Some(attempt) = &mut self.attempt else { return Turn::Begin };
        let (gives_up_at, waits) = (attempt.gives_up_at, attempt.silence == Silence::Wait && !attempt.is_refused);
        if now >= gives_up_at && (waits || !cluster.in_checkup) {
            self.move_on(cluster);
            return Turn::GiveUp;
        }
        if waits {
            self.wake_at(cluster, gives_up_at);
            return Turn::Sleep;
        }
        cluster.world.counters.add(Counter::Retries);
        attempt.hops = 0;
        let stays = match attempt.silence {
            Silence::Stay => true,
            Silence::MayStay => self.random.chance(cluster.world.settings.workload.common.stubbornness),
            Silence::MoveOn | Silence::Wait => false,
        };
        if !stays {
            self.move_on(cluster);
        }
        Turn::Resend
    }

    /// Begins a call, at `node` if one is given. The first request is still to be [sent](Self::send).
    pub fn begin<P: Protocol, O>(
        &mut self,
        cluster: &mut Cluster<P, O>,
        call: impl Display,
        node: Option<NodeId>,
        silence: Silence,
    ) {
        let settings = cluster.settings().workload.common;
        match node {
            Some(node) => self.node = node,
            None if self.random.chance(settings.wander) => self.wander(cluster),
            None => {}
        }
        cluster.world.record(Some(self.id.into()), EventKind::Call, format_args!("calls {call}"));
        self.attempt =
            Some(Attempt { gives_up_at: cluster.now() + settings.patience, hops: 0, silence, is_refused: false });
    }

    /// Sends a request for the call in hand, and waits for the answer.
    pub fn send<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>, request: P::Message) {
        self.attempt.iter_mut().for_each(|attempt| attempt.is_refused = false);
        cluster.send_request(self.id, self.node, request);
        self.wake_at(cluster, cluster.now() + cluster.settings().workload.common.retry_after);
    }

    /// Makes a call at `node`, and waits for no answer.
    pub fn send_once<P: Protocol, O>(
        &self,
        cluster: &mut Cluster<P, O>,
        call: impl Display,
        node: NodeId,
        request: P::Message,
    ) {
        cluster.world.record(Some(self.id.into()), EventKind::Call, format_args!("calls {call}, and does not wait"));
        cluster.send_request(self.id, node, request);
    }

    /// Takes a refusal from `from`. Returns whether to send the request at once, to the node that `hint` names.
    pub fn refused<P: Protocol, O>(
        &mut self,
        cluster: &mut Cluster<P, O>,
        from: Address,
        hint: Option<NodeId>,
    ) -> bool {
        // A duplicate, or the answer of a node that the client has left, must not start a second chain of retries.
        let Some(attempt) = self.attempt.as_mut().filter(|_| from == self.node.into()) else { return false };
        attempt.is_refused = true;
        if let Some(node) = hint.filter(|&node| attempt.hops < MOST_HOPS && cluster.world.has(node.into())) {
            (attempt.hops, self.node) = (attempt.hops + 1, node);
            return true;
        }
        self.stop_insisting();
        let retry_after = cluster.settings().workload.common.retry_after;
        let pause = self.random.between(retry_after / 2 + 1, retry_after);
        self.wake_at(cluster, cluster.now() + pause);
        false
    }

    /// From now on the call in hand moves on after a silence, if it was to stay.
    pub fn stop_insisting(&mut self) {
        for attempt in self.attempt.iter_mut().filter(|attempt| attempt.silence != Silence::Wait) {
            attempt.silence = Silence::MoveOn;
        }
    }

    /// Ends the call in hand. The client sleeps until it is told to [think](Self::think).
    pub fn finish<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>, answer: &Answer<impl Display>) {
        (self.attempt, self.due) = (None, None);
        cluster.world.record(Some(self.id.into()), EventKind::Call, format_args!("returns {answer}"));
        cluster.world.counters.add_if(matches!(answer, Answer::Ok(_)), Counter::Ops);
        cluster.world.counters.add_if(matches!(answer, Answer::Unknown), Counter::UnknownOps);
    }

    /// Turns to another node: half of the time to the one in charge, as a client with service discovery would.
    fn move_on<P: Protocol, O>(&mut self, cluster: &Cluster<P, O>) {
        match cluster.observer().chief() {
            Some(chief) if self.random.one_in(2) => self.node = chief,
            _ => self.wander(cluster),
        }
    }

    fn wander<P: Protocol, O>(&mut self, cluster: &Cluster<P, O>) {
        self.node = cluster.settings().any_node(&mut self.random);
    }

    fn wake_at<P: Protocol, O>(&mut self, cluster: &mut Cluster<P, O>, at: Micros) {
        self.due = Some(at);
        if self.queued.last().is_none_or(|&queued| at < queued) {
            self.queued.push(at);
            cluster.world.queue.push(at, Due::Client(self.id));
        }
    }
}
