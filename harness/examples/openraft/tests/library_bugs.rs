//! The bug of BUGS.md, shown with openraft alone. A release that fixes it fails these tests.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io;
use std::ops::RangeBounds;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::Stream;
use openraft::errors::{RPCError, ReplicationClosed, StreamingError};
use openraft::impls::leader_id_std::LeaderId;
use openraft::network::RPCOption;
use openraft::raft::{AppendEntriesRequest, AppendResult, SnapshotResponse, VoteRequest, VoteResponse};
use openraft::storage::{EntryResponder, IOFlushed, RaftLogStorage, RaftStateMachine};
use openraft::type_config::alias::{EntryOf, LogIdOf, SnapshotMetaOf, SnapshotOf, StoredMembershipOf, VoteOf};
use openraft::vote::RaftLeaderId;
use openraft::{
    Config, EmptyNode, EntryPayload, LogIdOptionExt, LogState, Raft, RaftLogReader, RaftNetworkFactory, RaftNetworkV2,
    RaftSnapshotBuilder, SnapshotMeta,
};
use tokio::sync::Notify;

openraft::declare_raft_types!(Types: D = u8, R = (), NodeId = u8, Node = EmptyNode, LeaderId = LeaderId<u64, u8>);

type Entry = EntryOf<Types>;
type LogId = LogIdOf<Types>;
type Vote = VoteOf<Types>;
type Snapshot = SnapshotOf<Types, ()>;

#[test]
fn a_follower_that_crashes_while_it_installs_a_snapshot_has_lost_entries_that_it_acknowledged() {
    let (disk, machine) = (Disk::default(), SlowMachine::default());
    let (old_leader, new_leader) = (Vote::new_committed(1, 1), Vote::new_committed(2, 2));
    // The two leaders share the entries 0 and 1, and have different ones at 2.
    let shared = Some(id(1, 1));
    let heartbeat =
        || AppendEntriesRequest { vote: new_leader, prev_log_id: shared, entries: Vec::new(), leader_commit: None };

    live(&disk, &machine, async |follower| {
        let entries = (0..3).map(|index| Entry { log_id: id(1, index), payload: EntryPayload::Blank }).collect();
        let append = AppendEntriesRequest { vote: old_leader, prev_log_id: None, entries, leader_commit: None };
        assert_eq!(follower.append_entries(append).await.unwrap().ok(), Some(Some(id(1, 2))));
        assert_eq!(follower.append_entries(heartbeat()).await.unwrap().ok(), Some(shared));

        let meta = SnapshotMeta { last_log_id: Some(id(2, 2)), last_membership: Default::default() };
        tokio::spawn(async move { follower.install_full_snapshot(new_leader, Snapshot { meta, snapshot: () }).await });
        machine.is_installing.notified().await;
    });

    assert_eq!(disk.entries.lock().unwrap().len(), 0);
    live(&disk, &machine, async |follower| assert!(follower.append_entries(heartbeat()).await.unwrap().is_err()));
}

#[test]
fn such_a_follower_then_votes_for_a_candidate_that_lacks_those_entries() {
    for gets_snapshot in [false, true] {
        let (disk, machine) = (Disk::default(), SlowMachine::default());
        live(&disk, &machine, async |follower| {
            // Its acknowledgement may commit entry 1, and it is not told so.
            let entries = (0..3).map(|index| Entry { log_id: id(1, index), payload: EntryPayload::Blank }).collect();
            let vote = Vote::new_committed(1, 1);
            let append = AppendEntriesRequest { vote, prev_log_id: None, entries, leader_commit: None };
            assert!(follower.append_entries(append).await.unwrap().is_ok());
            if gets_snapshot {
                let meta = SnapshotMeta { last_log_id: Some(id(2, 2)), last_membership: Default::default() };
                let (vote, snapshot) = (Vote::new_committed(2, 2), Snapshot { meta, snapshot: () });
                tokio::spawn(async move { follower.install_full_snapshot(vote, snapshot).await });
                machine.is_installing.notified().await;
            }
        });
        live(&disk, &machine, async |follower| {
            // Until then it stays loyal to its leader.
            tokio::time::sleep(Duration::from_millis(2 * Config::default().election_timeout_max)).await;
            let response = follower.vote(VoteRequest::new(Vote::new(3, 3), Some(id(1, 0)))).await.unwrap();
            assert_eq!(response.vote_granted, gets_snapshot);
        });
    }
}

/// Starts a node, and crashes it when `act` is over.
fn live(disk: &Disk, machine: &SlowMachine, act: impl AsyncFnOnce(Raft<Types, SlowMachine>)) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let config = Arc::new(Config::default().validate().unwrap());
    runtime
        .block_on(async { act(Raft::new(0, config, NoNetwork, disk.clone(), machine.clone()).await.unwrap()).await });
}

fn id(term: u64, index: u64) -> LogId {
    LogId::new(LeaderId::new(term, 0).to_committed(), index)
}

/// A log on which each write is durable at once.
#[derive(Clone, Default)]
struct Disk {
    vote: Arc<Mutex<Option<Vote>>>,
    entries: Arc<Mutex<BTreeMap<u64, Entry>>>,
}

impl RaftLogReader<Types> for Disk {
    async fn try_get_log_entries<R: RangeBounds<u64> + Clone + Debug + Send>(
        &mut self,
        range: R,
    ) -> io::Result<Vec<Entry>> {
        Ok(self.entries.lock().unwrap().range(range).map(|(_, entry)| entry.clone()).collect())
    }

    async fn read_vote(&mut self) -> io::Result<Option<Vote>> {
        Ok(*self.vote.lock().unwrap())
    }
}

impl RaftLogStorage<Types> for Disk {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        let last_log_id = self.entries.lock().unwrap().values().next_back().map(|entry| entry.log_id);
        Ok(LogState { last_purged_log_id: None, last_log_id })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &Vote) -> io::Result<()> {
        *self.vote.lock().unwrap() = Some(*vote);
        Ok(())
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = Entry, IntoIter: Send> + Send,
    {
        self.entries.lock().unwrap().extend(entries.into_iter().map(|entry| (entry.log_id.index, entry)));
        callback.io_completed(Ok(()));
        Ok(())
    }

    async fn truncate_after(&mut self, last: Option<LogId>) -> io::Result<()> {
        self.entries.lock().unwrap().split_off(&last.next_index());
        Ok(())
    }

    async fn purge(&mut self, _: LogId) -> io::Result<()> {
        unreachable!("no snapshot is ever saved")
    }
}

/// An empty state machine, which never finishes installing a snapshot.
#[derive(Clone, Default)]
struct SlowMachine {
    is_installing: Arc<Notify>,
}

impl RaftStateMachine<Types> for SlowMachine {
    type SnapshotData = ();
    type SnapshotBuilder = Self;

    async fn applied_state(&mut self) -> io::Result<(Option<LogId>, StoredMembershipOf<Types>)> {
        Ok(Default::default())
    }

    async fn apply<S>(&mut self, _: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        unreachable!("nothing is committed")
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(&mut self, _: &SnapshotMetaOf<Types>, (): ()) -> io::Result<()> {
        self.is_installing.notify_one();
        std::future::pending().await
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<Snapshot>> {
        Ok(None)
    }
}

impl RaftSnapshotBuilder<Types> for SlowMachine {
    type SnapshotData = ();

    async fn build_snapshot(&mut self) -> io::Result<Snapshot> {
        unreachable!("nothing is applied")
    }
}

/// The node is no voter, so it never calls a peer.
struct NoNetwork;

impl RaftNetworkFactory<Types> for NoNetwork {
    type Network = Self;

    async fn new_client(&mut self, _: u8, _: &EmptyNode) -> Self {
        Self
    }
}

type Reply<T> = Result<T, RPCError<Types>>;

impl RaftNetworkV2<Types> for NoNetwork {
    type SnapshotData = ();

    async fn append_entries(&mut self, _: AppendEntriesRequest<Types>, _: RPCOption) -> Reply<AppendResult<Types>> {
        unreachable!()
    }

    async fn vote(&mut self, _: VoteRequest<Types>, _: RPCOption) -> Reply<VoteResponse<Types>> {
        unreachable!()
    }

    async fn full_snapshot(
        &mut self,
        _: Vote,
        _: Snapshot,
        _: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        unreachable!()
    }
}
