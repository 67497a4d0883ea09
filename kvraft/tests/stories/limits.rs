use kvraft::kv::Change;
use kvraft::raft::{Body, Message};
use kvraft::{Answer, Limits, NodeId, Operation, Settings, Snapshots};

use crate::cluster::{Cluster, plain, put};

fn limit(cluster: &mut Cluster, change: impl FnOnce(&mut Limits)) {
    let mut limits = Limits::default();
    change(&mut limits);
    let leader = cluster.servers.remove(0).with_limits(limits).unwrap();
    cluster.servers.insert(0, leader);
}

/// Has n0 take the calls, and gives how many it turns away.
fn refusals(cluster: &mut Cluster, operation: &Operation, count: usize) -> usize {
    cluster.responses.clear();
    for _ in 0..count {
        cluster.client.begin(operation.clone());
        cluster.request(0);
    }
    cluster.responses.iter().filter(|response| response.answer == Answer::Retry(None)).count()
}

#[test]
fn an_append_of_large_changes_stays_small() {
    let mut cluster = Cluster::established(3, Settings { max_batch: 64, ..plain() });
    refusals(&mut cluster, &put("x", &"v".repeat(Change::MAX_BYTES / 3)), 5);
    cluster.connect(&[0, 1]);
    cluster.story.clear();
    cluster.timer(0);
    cluster.settle();
    for batch in ["prev=3@1 [4@1 5@1] ", "prev=5@1 [6@1 7@1] ", "prev=7@1 [8@1] "] {
        assert!(cluster.story.contains(&format!("n0 -> n2 t1 append {batch}")), "{}", cluster.story);
    }
}

#[test]
fn each_queue_is_bounded_in_bytes() {
    let mut cluster = Cluster::established(3, plain());
    limit(&mut cluster, |limits| {
        (limits.in_flight_bytes, limits.uncommitted_bytes, limits.waiting_read_bytes) = (15, 35, 3)
    });
    assert_eq!(refusals(&mut cluster, &put("x", "123456789"), 6), 2);
    assert_eq!(cluster.in_flight.iter().filter(|&&(_, to, _)| to == 1).count(), 2);
    assert_eq!(refusals(&mut cluster, &Operation::Get("x".into()), 5), 2);
}

#[test]
fn a_limit_of_zero_is_refused() {
    let mut limits = Limits::default();
    limits.waiting_reads = 0;
    let refusal = Cluster::new(1, plain()).servers.remove(0).with_limits(limits).unwrap_err();
    assert_eq!(refusal.to_string(), "bad settings: every limit must be above 0");
}

#[test]
fn rounds_of_reads_do_not_send_a_chunk_again() {
    let snapshots = Some(Snapshots { every: 2, trailing_entries: 0, backups: 0 });
    let mut cluster = Cluster::established(3, Settings { snapshots, max_in_flight: 1, ..plain() });
    let mut chunks = 0;
    for operation in
        [put("x", "a"), put("x", "b"), put("x", "c")].into_iter().chain(vec![Operation::Get("x".into()); 9])
    {
        cluster.client.begin(operation);
        cluster.request(0);
        let has_bytes =
            |(.., message): &&(u8, u8, Message)| matches!(&message.body, Body::Chunk(chunk) if !chunk.bytes.is_empty());
        chunks += cluster.in_flight.iter().filter(has_bytes).count();
        cluster.connect(&[0, 1]);
    }
    assert_eq!(chunks, 1);
}

#[test]
fn a_transfer_to_a_dead_node_ends_under_steady_reads() {
    let mut cluster = Cluster::established(3, plain());
    cluster.act(0, "gets the order", |server, now| server.transfer(now, NodeId(2)).unwrap());
    for _ in 0..20 {
        cluster.now += 10_000;
        if cluster.servers[0].deadline() <= cluster.now {
            cluster.timer(0);
        }
        refusals(&mut cluster, &Operation::Get("x".into()), 1);
        cluster.connect(&[0, 1]);
    }
    assert_eq!(refusals(&mut cluster, &put("x", "again"), 1), 0);
}
