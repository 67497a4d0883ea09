use kvraft::kv::Change;
use kvraft::storage::{Corruption, File};
use kvraft::{NodeId, Operation, Position, Server, Settings, Snapshots, StartError};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::cluster::{Cluster, Folder, nodes, perform, plain, put, start};

fn restart(folder: &Folder) -> Result<Server, StartError> {
    start(0, nodes(&[0]), &plain(), folder)
}

/// What a crash in the middle of the writes from `before` to `after` can leave: some of their bytes are something else.
fn tear(before: &[u8], after: &[u8], at: Index, junk: &[u8], cut_short: bool) -> Vec<u8> {
    let changed: Vec<_> = (0..after.len()).filter(|&at| before.get(at).unwrap_or(&0) != &after[at]).collect();
    let damaged = &changed[at.index(changed.len())..];
    let mut torn = after.to_vec();
    damaged.iter().zip(junk).for_each(|(&at, junk)| torn[at] ^= junk | 1);
    if cut_short {
        torn.truncate(damaged[0].max(before.len()));
    }
    torn
}

/// All that a node has recovered.
fn state(server: &Server) -> impl PartialEq + std::fmt::Debug + use<> {
    (server.raft().term(), server.raft().vote(), server.raft().log().clone(), server.store().clone())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_torn_log_write_loses_only_itself(
        values in prop::collection::vec(".{0,20}", 1..8),
        at: Index,
        junk in prop::collection::vec(any::<u8>(), 1..40),
        cut_short: bool,
    ) {
        let mut cluster = Cluster::established(1, plain());
        values.iter().for_each(|value| _ = cluster.call(0, put("x", value)));
        let (before, log) = (cluster.folders[0].clone(), cluster.servers[0].raft().log().clone());
        cluster.call(0, put("x", "torn"));
        let mut folder = cluster.at_last_sync.clone();
        prop_assert_eq!(restart(&folder)?.raft().log().last().index, log.last().index + 1);
        folder.insert(File::Log, tear(&before[&File::Log], &folder[&File::Log], at, &junk, cut_short));
        prop_assert_eq!(restart(&folder)?.raft().log().clone(), log);
    }

    #[test]
    fn a_torn_ballot_leaves_itself_or_the_one_before(
        terms in 1..6u64,
        at: Index,
        junk in prop::collection::vec(any::<u8>(), 1..40),
        cut_short: bool,
    ) {
        let mut cluster = Cluster::new(3, plain());
        (0..terms).for_each(|_| cluster.timer(0));
        let before = cluster.folders[0].clone();
        cluster.timer(0);
        let mut folder = cluster.folders[0].clone();
        prop_assert_eq!(restart(&folder)?.raft().term(), terms + 1);
        folder.insert(File::Ballot, tear(&before[&File::Ballot], &folder[&File::Ballot], at, &junk, cut_short));
        let server = restart(&folder)?;
        prop_assert!((terms..=terms + 1).contains(&server.raft().term()));
        prop_assert_eq!(server.raft().vote(), Some(NodeId(0)));
    }
}

#[test]
fn no_flipped_bit_changes_what_a_node_recovers() {
    let folder = compacted_folder();
    let whole = state(&restart(&folder).unwrap());
    for (&file, bytes) in &folder {
        for bit in 0..8 * bytes.len() {
            let mut damaged = folder.clone();
            damaged.get_mut(&file).unwrap()[bit / 8] ^= 1 << (bit % 8);
            match restart(&damaged) {
                Ok(server) => assert_eq!(state(&server), whole, "bit {bit} of {file}"),
                Err(error) => assert!(error.to_string().starts_with(&format!("`{file}` has an unreadable record"))),
            }
        }
    }
}

#[test]
fn a_start_writes_again_the_copy_of_the_ballot_that_is_missing() {
    let mut folder = format_1();
    let mut server = restart(&folder).unwrap();
    for request in std::mem::take(server.outbox().disk) {
        perform(&mut server, 0, &mut folder, request);
    }
    folder.get_mut(&File::Ballot).unwrap()[..1024].fill(0);
    assert_eq!(state(&restart(&folder).unwrap()), state(&server));
}

#[test]
fn a_ballot_that_is_older_than_the_log_is_refused() {
    let mut folder = compacted_folder();
    folder.remove(&File::Ballot);
    assert_eq!(restart(&folder).unwrap_err().to_string(), "`ballot` has an unreadable record at byte 0");
}

fn compacted_folder() -> Folder {
    let snapshots = Some(Snapshots { every: 3, trailing_entries: 0, backups: 1 });
    let mut cluster = Cluster::established(1, Settings { snapshots, ..plain() });
    cluster.call(0, put("y", "gone"));
    cluster.call(0, Operation::Change(Change::Delete("y".into())));
    cluster.call(0, Operation::Change(Change::Cas { key: "z".into(), expected: None, new: "ü".into() }));
    cluster.call(0, Operation::Change(Change::Append("x".into(), "!".into())));
    cluster.act(0, "gets the order", |server, now| server.reconfigure(now, nodes(&[0]), nodes(&[1])).unwrap());
    cluster.folders.remove(0)
}

#[test]
fn a_missing_or_damaged_snapshot_is_refused_by_name() {
    let mut folder = compacted_folder();
    folder.get_mut(&File::Snapshot(6)).unwrap()[12] ^= 1;
    assert_eq!(restart(&folder).unwrap_err().to_string(), "`snapshot.6` has an unreadable record at byte 0");
    folder.remove(&File::Snapshot(6));
    assert_eq!(restart(&folder).unwrap_err(), StartError::Corruption(Corruption::Gap { after: 3, next: 7 }));
}

/// These files were written in format 1. They must open in every release, so they are never regenerated.
fn format_1() -> Folder {
    let stored = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1")).unwrap().map(Result::unwrap);
    let read = |entry: std::fs::DirEntry| {
        (entry.file_name().to_str().unwrap().parse().unwrap(), std::fs::read(entry.path()).unwrap())
    };
    stored.map(read).collect()
}

#[test]
fn files_in_format_1_open_whole() {
    let server = restart(&format_1()).unwrap();
    let (raft, store) = (server.raft(), server.store());
    assert_eq!((raft.term(), raft.vote()), (1, Some(NodeId(0))));
    assert_eq!(
        (raft.log().base(), raft.log().last()),
        (Position { term: 1, index: 6 }, Position { term: 1, index: 8 })
    );
    assert_eq!(raft.log().membership().learners, nodes(&[1]));
    assert_eq!(["x", "y", "z"].map(|key| store.get(key)), [Some("first".into()), None, Some("ü".into())]);
    assert_eq!(raft.log().after(6), restart(&compacted_folder()).unwrap().raft().log().after(6));
}
