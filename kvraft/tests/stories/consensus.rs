use insta::assert_snapshot;
use kvraft::raft::Refusal;
use kvraft::{NodeId, Position, Settings, Snapshots};

use crate::cluster::{Cluster, nodes, plain, put};

#[test]
fn an_election() {
    let mut cluster = Cluster::new(3, plain());
    cluster.say("n0 hears no leader, wins, and commits its no-op (§5.2).");
    cluster.timer(0);
    cluster.settle();
    assert!(cluster.leads(0));
    assert_snapshot!(cluster.story);
}

#[test]
fn a_conflict_repaired() {
    let mut cluster = Cluster::established(3, Settings { max_batch: 8, ..plain() });
    cluster.say("n0 is cut off, and logs three writes that nobody else sees.");
    for value in ["a", "b", "c"] {
        cluster.client.begin(put("x", value));
        cluster.request(0);
    }
    cluster.connect(&[0]);
    cluster.say("n1 is elected without them.");
    cluster.timer(1);
    cluster.connect(&[1, 2]);
    cluster.say("n0 is back. It takes n1's entry in place of its own three, and tells the client to retry (§5.3).");
    cluster.timer(1);
    cluster.connect(&[0, 1]);
    assert_eq!(cluster.servers[0].raft().log().last(), Position { term: 2, index: 4 });
    assert_eq!(cluster.servers[0].store().get("x").unwrap(), "first");
    assert_snapshot!(cluster.story);
}

#[test]
fn figure_8() {
    let mut cluster = Cluster::established(3, plain());
    let term_of_entry_4 = |cluster: &Cluster, id: usize| cluster.servers[id].raft().log().term_at(4);
    cluster.say("n0 logs entry 4 in term 1, alone.");
    cluster.client.begin(put("x", "doomed"));
    cluster.request(0);
    cluster.connect(&[0]);
    cluster.say("n2 wins term 2, and logs another entry 4, alone.");
    cluster.timer(2);
    cluster.connect_until(&[1, 2], |cluster| cluster.leads(2));
    cluster.say("n0 learns of term 2, wins term 3, and copies its old entry 4 to n1.");
    cluster.timer(0);
    cluster.connect(&[0, 1]);
    cluster.timer(0);
    cluster.connect_until(&[0, 1], |cluster| cluster.story.ends_with("n1 -> n0 t3 appended 4\n"));
    cluster.say(
        "A majority holds 4@1, yet n0 has not committed it (§5.4.2). Rightly so: n2 can still win, and replace it.",
    );
    assert_eq!([0, 1].map(|id| term_of_entry_4(&cluster, id)), [Some(1), Some(1)]);
    assert_eq!(cluster.servers[0].raft().commit(), 3);
    cluster.timer(2);
    cluster.connect(&[1, 2]);
    cluster.timer(2);
    cluster.connect(&[1, 2]);
    assert_eq!(term_of_entry_4(&cluster, 1), Some(2));
    assert_snapshot!(cluster.story);
}

#[test]
fn a_snapshot_installed() {
    let snapshots = Some(Snapshots { every: 2, trailing_entries: 0, backups: 0 });
    let mut cluster = Cluster::established(3, Settings { snapshots, chunk_size: 16, ..plain() });
    cluster.say("n2 misses a write, after which the others compact their logs.");
    cluster.client.begin(put("x", "second"));
    cluster.request(0);
    cluster.connect(&[0, 1]);
    cluster.say("n2 is back, and catches up from the snapshot, chunk by chunk (§7).");
    cluster.timer(0);
    cluster.connect(&[0, 2]);
    assert_eq!(cluster.servers[2].store(), cluster.servers[0].store());
    assert_snapshot!(cluster.story);
}

#[test]
fn a_leader_removes_itself() {
    let mut cluster = Cluster::with_founders(2, nodes(&[0]), plain());
    cluster.timer(0);
    cluster.say("n0 replaces itself with n1: first both decide, then n1 alone, and only then does n0 go (§6).");
    cluster.act(0, "gets the order", |server, now| {
        assert_eq!(server.reconfigure(now, nodes(&[]), nodes(&[1])), Err(Refusal::BadMembership));
        assert_eq!(server.reconfigure(now, nodes(&[1]), nodes(&[])), Ok(()));
        assert_eq!(server.reconfigure(now, nodes(&[0, 1]), nodes(&[])), Err(Refusal::Busy));
    });
    cluster.settle();
    cluster.timer(1);
    assert_eq!([cluster.leads(0), cluster.leads(1)], [false, true]);
    assert_snapshot!(cluster.story);
}

#[test]
fn a_leader_is_shielded_until_it_hands_over() {
    let mut cluster = Cluster::established(2, Settings { pre_vote: true, check_quorum: true, ..plain() });
    cluster.say("n1 misses its heartbeats. Its pre-vote is ignored, and no term changes (thesis 9.6).");
    cluster.timer(1);
    cluster.settle();
    cluster.timer(0);
    cluster.settle();
    assert_eq!(cluster.servers[1].raft().term(), 1);
    cluster.say("n0 hands over, and n1 skips the pre-vote (thesis 3.10).");
    cluster.act(0, "gets the order", |server, now| server.transfer(now, NodeId(1)).unwrap());
    cluster.settle();
    assert!(cluster.leads(1));
    assert_snapshot!(cluster.story);
}
