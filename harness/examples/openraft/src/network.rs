//! openraft's calls to its peers, on both sides.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use harness::NodeId;
use harness::plain::Packet;
use harness_tokio::AsyncIo;
use openraft::errors::{RPCError, ReplicationClosed, StreamingError, Unreachable};
use openraft::network::RPCOption;
use openraft::raft::{
    AppendEntriesRequest, AppendResult, SnapshotResponse, TransferLeaderRequest, TransferLeaderResponse, VoteRequest,
    VoteResponse,
};
use openraft::{EmptyNode, RaftNetworkFactory, RaftNetworkV2};

use crate::OpenRaft;
use crate::machine::{Machine, Snapshot, State};
use crate::types::{Types, Vote};
use crate::wire::{Answer, Question, Wire};

pub type Raft = openraft::Raft<Types, Machine>;

pub struct Network(pub AsyncIo<OpenRaft>);

pub struct Peer {
    io: AsyncIo<OpenRaft>,
    id: NodeId,
}

impl RaftNetworkFactory<Types> for Network {
    type Network = Peer;

    async fn new_client(&mut self, id: u8, _: &EmptyNode) -> Peer {
        Peer { io: self.0.clone(), id: NodeId(id) }
    }
}

impl Peer {
    async fn ask(&self, question: Question) -> Result<Answer, Unreachable<Types>> {
        let timeout = Duration::from_micros(self.io.settings().timeout());
        match self.io.call(self.id, timeout, |id| Packet::Peer(Wire::Ask(id, question))).await {
            Ok(Packet::Peer(Wire::Answer(_, answer))) => Ok(answer),
            Ok(_) => Err(mismatch()),
            Err(error) => Err(Unreachable::new(&error)),
        }
    }
}

fn mismatch() -> Unreachable<Types> {
    Unreachable::new(&io::Error::other("the answer does not fit the question"))
}

type Reply<T> = Result<T, RPCError<Types>>;

impl RaftNetworkV2<Types> for Peer {
    type SnapshotData = Arc<State>;

    async fn append_entries(&mut self, ask: AppendEntriesRequest<Types>, _: RPCOption) -> Reply<AppendResult<Types>> {
        let Answer::Append { result, .. } = self.ask(Question::Append(ask)).await? else {
            return Err(mismatch().into());
        };
        Ok(result)
    }

    async fn vote(&mut self, ask: VoteRequest<Types>, _: RPCOption) -> Reply<VoteResponse<Types>> {
        let Answer::Vote(response) = self.ask(Question::Vote(ask)).await? else { return Err(mismatch().into()) };
        Ok(response)
    }

    async fn pre_vote(&mut self, ask: VoteRequest<Types>, _: RPCOption) -> Reply<VoteResponse<Types>> {
        let Answer::PreVote(response) = self.ask(Question::PreVote(ask)).await? else { return Err(mismatch().into()) };
        Ok(response)
    }

    async fn full_snapshot(
        &mut self,
        vote: Vote,
        snapshot: Snapshot,
        _: impl Future<Output = ReplicationClosed> + Send + 'static,
        _: RPCOption,
    ) -> Result<SnapshotResponse<Types>, StreamingError<Types>> {
        let question = Question::Snapshot(vote, snapshot.snapshot);
        let Answer::Snapshot { response, .. } = self.ask(question).await? else { return Err(mismatch().into()) };
        Ok(response)
    }

    async fn transfer_leader(
        &mut self,
        ask: TransferLeaderRequest<Types>,
        _: RPCOption,
    ) -> Reply<TransferLeaderResponse<Types>> {
        let Answer::Transfer(response) = self.ask(Question::Transfer(ask)).await? else {
            return Err(mismatch().into());
        };
        Ok(response)
    }
}

/// There is no answer if openraft has stopped.
pub async fn answer(raft: &Raft, question: Question) -> Option<Answer> {
    Some(match question {
        Question::Append(ask) => {
            Answer::Append { term: ask.vote.leader_id.term, result: raft.append_entries(ask).await.ok()? }
        }
        Question::Vote(ask) => Answer::Vote(raft.vote(ask).await.ok()?),
        Question::PreVote(ask) => Answer::PreVote(raft.pre_vote(ask).await.ok()?),
        Question::Snapshot(vote, state) => {
            let last = state.applied;
            let response = raft.install_full_snapshot(vote, state.snapshot()).await.ok()?;
            Answer::Snapshot { installed: last.filter(|_| response.vote == vote), response }
        }
        Question::Transfer(ask) => Answer::Transfer(raft.handle_transfer_leader(ask).await.ok()?),
    })
}
