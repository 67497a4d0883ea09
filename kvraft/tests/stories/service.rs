use kvraft::kv::{Change, Output};
use kvraft::{
    Answer, Caller, ClientId, Lease, NodeId, Operation, Query, Request, Settings, Snapshots, StartError, Step,
};

use crate::cluster::{Cluster, Folder, nodes, plain, put, start};

fn get(key: &str) -> Operation {
    Operation::Get(key.into())
}

fn value(text: &str) -> Output {
    Output::Value(Some(text.into()))
}

fn append(suffix: &str) -> Operation {
    Operation::Change(Change::Append("x".into(), suffix.into()))
}

/// Whether n0 answers a read without hearing from anybody.
fn reads_alone(cluster: &mut Cluster) -> bool {
    cluster.responses.clear();
    cluster.client.begin(get("x"));
    cluster.request(0);
    cluster.connect(&[0]);
    !cluster.responses.is_empty()
}

#[test]
fn each_operation_does_what_it_says() {
    let mut cluster = Cluster::established(3, plain());
    let cas = |expected: Option<&str>| {
        Operation::Change(Change::Cas { key: "x".into(), expected: expected.map(Into::into), new: "new".into() })
    };
    let steps = [
        (append("+"), Output::Changed),
        (get("x"), value("first+")),
        (cas(Some("first")), Output::Swapped(false)),
        (cas(None), Output::Swapped(false)),
        (Operation::Change(Change::Delete("x".into())), Output::Changed),
        (get("x"), Output::Value(None)),
        (cas(None), Output::Swapped(true)),
        (get("x"), value("new")),
    ];
    for (operation, output) in steps {
        assert_eq!(cluster.call(0, operation), output);
    }
}

#[test]
fn a_change_is_made_once_however_often_it_is_sent() {
    let mut cluster = Cluster::established(3, plain());
    cluster.responses.clear();
    cluster.client.begin(append("+"));
    cluster.request(0);
    cluster.request(0);
    assert_eq!(cluster.servers[0].raft().log().last().index, 4, "a retry of a waiting change is not logged");
    cluster.settle();
    cluster.request(0);
    cluster.settle();
    let answers: Vec<_> = cluster.responses.iter().map(|response| response.answer.clone()).collect();
    assert_eq!(answers, [Answer::Done(Output::Changed), Answer::Done(Output::Changed)]);
    assert_eq!(cluster.call(0, get("x")), value("first+"));
}

#[test]
fn a_change_with_the_number_0_is_made_once_and_a_snapshot_remembers_it() {
    let snapshots = Some(Snapshots { every: 1, trailing_entries: 0, backups: 0 });
    let mut cluster = Cluster::established(1, Settings { snapshots, ..plain() });
    let ask = |cluster: &mut Cluster, client, query| {
        let request = Request { caller: Caller { client: ClientId(client), sequence: 0 }, query };
        cluster.act(0, "is asked", |server, now| server.request(now, request));
        cluster.responses.pop_back().unwrap().answer
    };
    let Answer::Opened(session) = ask(&mut cluster, 1, Query::OpenSession) else { panic!() };
    for _ in 0..2 {
        let change = Query::Change(session, Change::Append("x".into(), "+".into()));
        assert_eq!(ask(&mut cluster, 2, change), Answer::Done(Output::Changed));
        assert_eq!(cluster.call(0, get("x")), value("first+"));
    }
    assert_eq!(start(0, nodes(&[0]), &plain(), &cluster.folders[0]).unwrap().store(), cluster.servers[0].store());
}

#[test]
fn a_deposed_leader_answers_the_reads_that_were_waiting() {
    let mut cluster = Cluster::established(3, plain());
    assert!(!reads_alone(&mut cluster));
    cluster.timer(1);
    cluster.settle();
    assert_eq!(cluster.responses.pop_back().unwrap().answer, Answer::Retry(None));
}

#[test]
fn a_change_in_an_expired_session_is_unknown_and_is_not_sent_again() {
    let mut cluster = Cluster::established(3, Settings { session_timeout: Some(1_000_000), ..plain() });
    cluster.now += 2_000_000;
    cluster.client.begin(append("+"));
    cluster.request(0);
    cluster.settle();
    assert_eq!(cluster.client.receive(cluster.responses.pop_back().unwrap()), Step::Unknown);
    assert_eq!(cluster.client.request(), None);
    assert_eq!(cluster.call(0, append("!")), Output::Changed);
    assert_eq!(cluster.call(0, get("x")), value("first!"));
}

#[test]
fn a_change_over_the_limit_fails() {
    let mut cluster = Cluster::established(1, plain());
    cluster.client.begin(put("x", &"v".repeat(Change::MAX_BYTES)));
    cluster.request(0);
    assert_eq!(cluster.client.receive(cluster.responses.pop_back().unwrap()), Step::Failed);
}

#[test]
fn a_leader_that_is_cut_off_serves_no_read() {
    assert!(!reads_alone(&mut Cluster::established(3, plain())));
}

#[test]
fn a_lease_serves_reads_until_the_slowest_clock_or_a_transfer_ends_it() {
    let settings = Settings { lease: Some(Lease { max_drift_ppm: 200_000 }), ..plain() };
    let mut cluster = Cluster::established(3, settings.clone());
    cluster.now += 99_999;
    assert!(reads_alone(&mut cluster));
    cluster.now += 1;
    assert!(!reads_alone(&mut cluster));

    let mut cluster = Cluster::established(3, settings);
    cluster.act(0, "gets the order", |server, now| server.transfer(now, NodeId(1)).unwrap());
    assert!(!reads_alone(&mut cluster));
}

#[test]
fn a_follower_serves_a_read_once_it_has_caught_up() {
    let mut cluster = Cluster::established(3, Settings { follower_reads: true, ..plain() });
    cluster.call(0, put("x", "second"));
    assert_eq!(cluster.servers[1].store().get("x").unwrap(), "first");
    assert_eq!(cluster.call(1, get("x")), value("second"));
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let started = start(0, nodes(&[0]), &Settings { max_batch: 0, ..plain() }, &Folder::new());
    assert_eq!(started.unwrap_err(), StartError::Settings("max_batch must be above 0"));
    let started = start(64, nodes(&[0]), &plain(), &Folder::new());
    assert_eq!(started.unwrap_err(), StartError::Settings("the node's id must be below 64"));
}
