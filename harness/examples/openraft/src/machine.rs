//! openraft's state machine. It lives in memory, and starts from the latest snapshot.

use std::io;
use std::sync::Arc;

use futures_util::{Stream, TryStreamExt};
use harness::history::Outcome;
use harness::plain::{Packet, Table};
use harness_tokio::AsyncIo;
use openraft::storage::{EntryResponder, RaftStateMachine};
use openraft::type_config::alias::{SnapshotMetaOf, SnapshotOf};
use openraft::{EntryPayload, RaftSnapshotBuilder, SnapshotMeta};
use serde::{Deserialize, Serialize};

use crate::OpenRaft;
use crate::types::{Entry, File, LogId, Shared, StoredMembers, Types};

pub type Snapshot = SnapshotOf<Types, Arc<State>>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct State {
    pub applied: Option<LogId>,
    pub members: StoredMembers,
    pub table: Table,
}

impl State {
    pub fn snapshot(self: Arc<Self>) -> Snapshot {
        let meta = SnapshotMeta { last_log_id: self.applied, last_membership: self.members.clone() };
        Snapshot { meta, snapshot: self }
    }

    fn apply(&mut self, entry: Entry) -> Option<Outcome> {
        self.applied = Some(entry.log_id);
        match entry.payload {
            EntryPayload::Blank => None,
            EntryPayload::Normal(request) => self.table.apply(&request).as_ref().and_then(Packet::<()>::outcome),
            EntryPayload::Membership(members) => {
                self.members = StoredMembers::new(self.applied, members);
                None
            }
        }
    }
}

#[derive(Clone)]
pub struct Machine {
    io: AsyncIo<OpenRaft>,
    pub state: Shared<State>,
    /// The snapshot on the disk. The lock is held while another takes its place.
    saved: Arc<tokio::sync::Mutex<Option<Arc<State>>>>,
}

impl Machine {
    pub fn open(io: AsyncIo<OpenRaft>) -> serde_json::Result<Self> {
        let saved: Option<State> = io.read(File::Snapshot).map(|bytes| serde_json::from_slice(&bytes)).transpose()?;
        let state = Shared::new(saved.clone().unwrap_or_default());
        Ok(Self { io, state, saved: Arc::new(saved.map(Arc::new).into()) })
    }

    /// Puts `state` on the disk, unless a later one is there.
    async fn save(&self, state: Arc<State>) -> io::Result<()> {
        let mut saved = self.saved.lock().await;
        if saved.as_ref().is_none_or(|saved| saved.applied < state.applied) {
            self.io.remove(File::NewSnapshot);
            self.io.write(File::NewSnapshot, 0, serde_json::to_vec(&*state)?);
            self.io.sync(File::NewSnapshot).await;
            self.io.rename(File::NewSnapshot, File::Snapshot);
            self.io.sync_folder().await;
            *saved = Some(state);
        }
        Ok(())
    }
}

impl RaftStateMachine<Types> for Machine {
    type SnapshotData = Arc<State>;
    type SnapshotBuilder = Self;

    async fn applied_state(&mut self) -> io::Result<(Option<LogId>, StoredMembers)> {
        let state = self.state.lock();
        Ok((state.applied, state.members.clone()))
    }

    async fn apply<S>(&mut self, mut entries: S) -> io::Result<()>
    where
        S: Stream<Item = io::Result<EntryResponder<Types>>> + Unpin + Send,
    {
        self.io.defer().await;
        while let Some((entry, responder)) = entries.try_next().await? {
            let outcome = self.state.lock().apply(entry);
            if let Some(responder) = responder {
                responder.send(outcome);
            }
        }
        Ok(())
    }

    async fn get_snapshot_builder(&mut self) -> Self {
        self.clone()
    }

    async fn install_snapshot(&mut self, _: &SnapshotMetaOf<Types>, state: Arc<State>) -> io::Result<()> {
        *self.state.lock() = State::clone(&state);
        self.save(state).await
    }

    async fn get_current_snapshot(&mut self) -> io::Result<Option<Snapshot>> {
        Ok(self.saved.lock().await.clone().map(State::snapshot))
    }
}

impl RaftSnapshotBuilder<Types> for Machine {
    type SnapshotData = Arc<State>;

    async fn build_snapshot(&mut self) -> io::Result<Snapshot> {
        let state = Arc::new(self.state.lock().clone());
        self.save(state.clone()).await?;
        Ok(state.snapshot())
    }
}
