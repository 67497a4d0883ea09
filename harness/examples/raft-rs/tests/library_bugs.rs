//! The bugs of BUGS.md, shown on raft-rs alone: no simulator, and none of this example's host. Each test passes as long
//! as the library has the bug.

use protobuf::Message as _;
use raft::prelude::*;
use raft::storage::MemStorage;
use raft::{ReadState, StateRole};

struct Node {
    raw: RawNode<MemStorage>,
    reads: Vec<ReadState>,
}

impl Node {
    fn new(id: u64, voters: &[u64], learners: &[u64]) -> Self {
        Self::start(id, MemStorage::new_with_conf_state((voters.to_vec(), learners.to_vec())))
    }

    fn start(id: u64, store: MemStorage) -> Self {
        let raw = RawNode::new(&Config::new(id), store, &slog::Logger::root(slog::Discard, slog::o!())).unwrap();
        Self { raw, reads: Vec::new() }
    }

    /// Handles each `Ready` as the library's documentation shows, and returns the messages to send.
    fn drain(&mut self) -> Vec<Message> {
        let mut messages = Vec::new();
        while self.raw.has_ready() {
            let mut ready = self.raw.ready();
            messages.extend(ready.take_messages());
            self.apply(ready.take_committed_entries());
            self.raw.store().wl().append(ready.entries()).unwrap();
            ready.hs().into_iter().for_each(|state| self.raw.store().wl().set_hardstate(state.clone()));
            messages.extend(ready.take_persisted_messages());
            self.reads.extend(ready.take_read_states());
            let mut light = self.raw.advance(ready);
            messages.extend(light.take_messages());
            self.apply(light.take_committed_entries());
            self.raw.advance_apply();
        }
        messages
    }

    fn apply(&mut self, entries: Vec<Entry>) {
        for entry in entries.iter().filter(|entry| entry.entry_type == EntryType::EntryConfChange) {
            self.raw.apply_conf_change(&ConfChange::parse_from_bytes(&entry.data).unwrap()).unwrap();
        }
    }

    fn propose(&mut self, data: &str) {
        self.raw.propose(Vec::new(), data.into()).unwrap();
    }

    fn change(&mut self, change_type: ConfChangeType, node_id: u64) {
        self.raw.propose_conf_change(Vec::new(), ConfChange { change_type, node_id, ..Default::default() }).unwrap();
    }

    fn commit(&self) -> u64 {
        self.raw.raft.raft_log.committed
    }
}

/// Node `id` is at index `id - 1`.
struct Cluster(Vec<Node>);

impl Cluster {
    /// Voters, led by node 1.
    fn new(size: u64) -> Self {
        let ids: Vec<_> = (1..=size).collect();
        let mut cluster = Self(ids.iter().map(|&id| Node::new(id, &ids, &[])).collect());
        cluster.elect(1, &ids);
        cluster
    }

    fn node(&mut self, id: u64) -> &mut Node {
        &mut self.0[id as usize - 1]
    }

    fn elect(&mut self, id: u64, among: &[u64]) {
        self.node(id).raw.campaign().unwrap();
        self.settle(among);
        assert_eq!(self.node(id).raw.raft.state, StateRole::Leader);
    }

    fn deliver(&mut self, messages: &[Message], among: &[u64]) {
        for message in messages.iter().filter(|message| among.contains(&message.to)) {
            _ = self.node(message.to).raw.step(message.clone());
        }
    }

    /// Lets these nodes talk until they are quiet. Their messages to others are lost.
    fn settle(&mut self, among: &[u64]) {
        loop {
            let messages: Vec<_> = among.iter().flat_map(|&id| self.node(id).drain()).collect();
            if messages.is_empty() {
                return;
            }
            self.deliver(&messages, among);
        }
    }
}

#[test]
fn a_repeated_read_index_request_lets_a_deposed_leader_confirm_a_stale_read() {
    let mut cluster = Cluster::new(3);
    cluster.node(2).raw.read_index("old".into());
    let request = cluster.node(2).drain();
    cluster.deliver(&request, &[1]);
    let heartbeats = cluster.node(1).drain();
    cluster.deliver(&heartbeats, &[2, 3]);
    let late_answer = cluster.node(3).drain();
    cluster.settle(&[1, 2]);

    cluster.elect(2, &[2, 3]);
    cluster.node(2).propose("write");
    cluster.settle(&[2, 3]);
    let written = cluster.node(2).commit();

    cluster.node(1).raw.read_index("new".into());
    cluster.deliver(&request, &[1]);
    cluster.deliver(&late_answer, &[1]);
    cluster.node(1).drain();
    let read = cluster.node(1).reads.pop().unwrap();
    assert!(read.request_ctx == b"new" && read.index < written);
}

#[test]
fn a_removed_leader_confirms_reads_by_itself_if_one_voter_is_left() {
    let mut cluster = Cluster::new(2);
    cluster.node(1).change(ConfChangeType::RemoveNode, 1);
    cluster.settle(&[1, 2]);
    cluster.elect(2, &[2]);
    cluster.node(2).propose("write");
    cluster.settle(&[2]);
    let written = cluster.node(2).commit();

    cluster.node(1).raw.read_index("new".into());
    cluster.node(1).drain();
    assert!(cluster.node(1).reads.pop().unwrap().index < written);
}

#[test]
#[should_panic(expected = "called `Option::unwrap()` on a `None` value")]
fn a_removed_leader_panics_when_a_later_entry_commits() {
    let mut cluster = Cluster::new(3);
    cluster.node(1).change(ConfChangeType::RemoveNode, 1);
    let appends = cluster.node(1).drain();
    cluster.deliver(&appends, &[2, 3]);
    cluster.node(1).propose("write");
    cluster.settle(&[1, 2, 3]);
}

#[test]
#[should_panic(expected = "unexpected error getting unapplied entries")]
fn a_follower_panics_if_its_election_timer_fires_while_it_saves_a_snapshot() {
    let mut node = Node::new(2, &[1, 2], &[]);
    let mut message = Message { msg_type: MessageType::MsgSnapshot, from: 1, to: 2, term: 1, ..Default::default() };
    let metadata = message.mut_snapshot().mut_metadata();
    (metadata.index, metadata.term, metadata.mut_conf_state().voters) = (5, 1, vec![1, 2]);
    node.raw.step(message).unwrap();
    let ready = node.raw.ready();
    node.raw.store().wl().apply_snapshot(ready.snapshot().clone()).unwrap();
    node.raw.advance_append_async(ready);
    (0..40).for_each(|_| _ = node.raw.tick());
}

#[test]
fn a_lone_voter_sends_entries_before_its_term_is_saved_and_its_learner_keeps_them() {
    let mut cluster = Cluster(vec![Node::new(1, &[1], &[2]), Node::new(2, &[1], &[2])]);
    let leader = cluster.node(1);
    leader.raw.campaign().unwrap();
    leader.propose("lost");
    // A `Ready`'s `messages` may be sent before anything of it is saved.
    while cluster.node(2).raw.raft.raft_log.last_index() < 2 {
        let mut ready = cluster.node(1).raw.ready();
        let appends = ready.take_messages();
        cluster.node(1).raw.store().wl().append(ready.entries()).unwrap();
        cluster.node(1).raw.advance_append_async(ready);
        cluster.deliver(&appends, &[2]);
        let answers = cluster.node(2).drain();
        cluster.deliver(&answers, &[1]);
    }

    // The power fails before the sync, so the voter starts from nothing.
    *cluster.node(1) = Node::new(1, &[1], &[2]);
    cluster.elect(1, &[1, 2]);
    cluster.node(1).propose("kept");
    cluster.settle(&[1, 2]);
    let [voter, learner] = [1, 2].map(|id| {
        assert_eq!(cluster.node(id).commit(), 2);
        cluster.node(id).raw.raft.raft_log.all_entries()[1].data.to_vec()
    });
    assert_eq!([voter, learner], [b"kept", b"lost"]);
}

#[test]
fn a_learner_in_a_later_term_ignores_its_leader_for_ever() {
    let mut cluster = Cluster(vec![Node::new(1, &[1], &[2]), Node::new(2, &[1], &[2])]);
    cluster.elect(1, &[1, 2]);
    // From a removed node, for which node 2 is still a voter.
    let request = Message { msg_type: MessageType::MsgRequestVote, from: 3, to: 2, term: 9, ..Default::default() };
    cluster.deliver(&[request], &[2]);
    cluster.node(1).propose("write");
    for _ in 0..1000 {
        cluster.0.iter_mut().for_each(|node| _ = node.raw.tick());
        cluster.settle(&[1, 2]);
    }
    assert_eq!([cluster.node(1).commit(), cluster.node(2).commit()], [2, 1]);
}

#[test]
fn a_candidate_that_cannot_win_keeps_the_only_one_that_can_from_standing() {
    let mut cluster = Cluster::new(3);
    cluster.node(1).propose("write");
    cluster.settle(&[1, 2]);
    // Node 1 is gone, and node 3 lacks the write. Its timer fires a little sooner, as on a faster clock.
    let timeout = Config::new(3).election_tick;
    for _ in 0..1000 {
        for (id, ticks) in [(2, timeout + 2), (3, timeout)] {
            cluster.node(id).raw.raft.set_randomized_election_timeout(ticks);
            cluster.node(id).raw.tick();
        }
        cluster.settle(&[2, 3]);
        assert_eq!(cluster.node(2).raw.raft.state, StateRole::Follower);
    }
    assert!(cluster.node(2).raw.raft.term > 40 && cluster.node(3).raw.raft.state == StateRole::Candidate);
}
