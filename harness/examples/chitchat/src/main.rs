//! chitchat, the gossip library of Quickwit, in the simulator. docs/async.md walks through this example.

mod settings;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::process::ExitCode;

use async_trait::async_trait;
use chitchat::transport::{Socket, Transport};
use chitchat::{ChitchatHandle, ChitchatMessage, Deserializable, Serializable, spawn_chitchat};
use harness::converge::{Contents, Replicated, Update, Writers};
use harness::kernel::{self, Address, Breakage, Io, NodeId, Protocol, Random, Settings};
use harness_tokio::{AsyncIo, AsyncNode, Service};

use self::settings::{Gossip, address};

fn main() -> ExitCode {
    kernel::main::<Writers<Gossip>>()
}

impl Protocol for Gossip {
    type Message = Datagram;
    type File = ();
    type Node = AsyncNode<Self, Member>;

    fn draw(run: &Settings, random: &mut Random) -> Self {
        Self::drawn(run, random)
    }

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Self::Node, String> {
        let gossip = *self;
        AsyncNode::boot(io, files, async move |io| {
            let handle = spawn_chitchat(gossip.config(&io), Vec::new(), &Network(io)).await?;
            anyhow::Ok(Member(handle, gossip))
        })
    }

    fn tolerates(&self, _: Breakage) -> bool {
        self.has_spare_seeds()
    }
}

#[derive(Clone, Hash)]
struct Datagram(Vec<u8>);

impl std::fmt::Display for Datagram {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = ["syn", "syn-ack", "ack"].get(usize::from(self.0[3])).unwrap_or(&"other");
        write!(f, "{kind} of {} bytes", self.0.len())
    }
}

struct Network(AsyncIo<Gossip>);

#[async_trait]
impl Transport for Network {
    async fn open(&self, _: SocketAddr) -> anyhow::Result<Box<dyn Socket>> {
        Ok(Box::new(Self(self.0.clone())))
    }
}

#[async_trait]
impl Socket for Network {
    async fn send(&mut self, to: SocketAddr, message: ChitchatMessage) -> anyhow::Result<()> {
        self.0.send(NodeId(to.port().try_into()?), Datagram(message.serialize_to_vec()));
        Ok(())
    }

    async fn recv(&mut self) -> anyhow::Result<(SocketAddr, ChitchatMessage)> {
        let (Address::Node(from), datagram) = self.0.receive().await else { anyhow::bail!("only nodes gossip") };
        Ok((address(from), ChitchatMessage::deserialize(&mut &datagram.0[..])?))
    }
}

struct Member(ChitchatHandle, Gossip);

impl Member {
    fn with<T>(&self, act: impl FnOnce(&mut chitchat::Chitchat) -> T) -> T {
        act(&mut self.0.chitchat().try_lock().expect("an idle task holds no lock"))
    }
}

impl Service<Gossip> for Member {
    fn describe(&self) -> String {
        self.with(|node| format!("member live={} dead={}", node.live_nodes().count(), node.dead_nodes().count()))
    }
}

impl Replicated for Gossip {
    type Oracle = ();
    const OWNS_KEYS: bool = true;
    const DETECTS_FAILURES: bool = true;
    const DURABLE: bool = false;

    fn update(node: &mut Self::Node, io: &mut Io<Self>, update: Update) {
        node.prompt(io, |member| {
            member.with(|node| match update {
                Update::Put(key, value) => node.self_node_state().set(key, value),
                Update::Delete(key) => member.1.delete(node.self_node_state(), key),
            });
        });
    }

    /// The keys of the latest generation of each node, if it takes that to be alive.
    fn contents(node: &Self::Node) -> Option<Contents> {
        Some(node.service()?.with(|node| {
            let latest: BTreeMap<_, _> = node.node_states().keys().map(|id| (&id.node_id, id)).collect();
            let live = node.live_nodes().filter(|&id| latest.get(&id.node_id) == Some(&id));
            let pairs = live.filter_map(|id| node.node_state(id)).flat_map(|state| state.key_values());
            pairs.filter_map(|(key, value)| Some((key.parse().ok()?, value.parse().ok()?))).collect()
        }))
    }

    /// A node that was forgotten is learned again from any peer, however far behind that is.
    fn is_monotonic(&self) -> bool {
        self.forget_after.is_none()
    }
}
