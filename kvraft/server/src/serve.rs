//! `kvraft serve`.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;

use kvraft::{NodeId, NodeSet, Server, Settings, Snapshots};

use crate::address::{self, Address};
use crate::error::{Error, Result, cannot};
use crate::folder::Folder;
use crate::listener;
use crate::node::{Input, Node};
use crate::peers::Peers;

/// When so many inputs wait, connections are no longer read.
const INBOX: usize = 128;

#[derive(clap::Args)]
pub struct Serve {
    /// The node's folder
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Where to listen, for clients and for the other nodes. Whoever can connect can read and change all data
    #[arg(long, value_name = "ADDRESS", default_value = address::DEFAULT)]
    listen: Address,
    /// The node's place in --peers, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    id: u8,
    /// The address of every node, this one included, in the same order on all [default: only this one]
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',')]
    peers: Vec<Address>,
    /// How many of the first peers were the voters when the cluster began [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    founders: Option<u8>,
    /// Take a snapshot after this many entries
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    snapshot_every: u64,
}

impl Serve {
    pub fn run(self) -> Result<Infallible> {
        let peers = if self.peers.is_empty() { vec![self.listen.clone()] } else { self.peers };
        let count = u8::try_from(peers.len()).ok().filter(|&count| count <= NodeSet::CAPACITY);
        let count = count.ok_or(Error::Refused("--peers has more than 64 nodes".to_owned()))?;
        let (id, founders) = (NodeId(self.id), self.founders.unwrap_or(count));
        if id.0 >= count || founders > count {
            return Err(Error::Refused(format!("--id and --founders must stay within the {count} of --peers")));
        }
        let listener = TcpListener::bind(self.listen.as_str()).map_err(cannot(format!("listen on {}", self.listen)))?;
        let folder = Folder::open(&self.data, &format!("{id} with --founders {founders}"))?;

        let every = self.snapshot_every;
        let snapshots = Some(Snapshots { every, trailing_entries: every / 10, backups: 1 });
        let (settings, seed) = (Settings { snapshots, ..Settings::default() }, RandomState::new().hash_one(id));
        let files = folder.read()?;
        let contents: Vec<_> = files.iter().map(|(file, bytes)| (*file, bytes.as_slice())).collect();
        let server = Server::start(id, (0..founders).map(NodeId).collect(), settings, &contents, 0, seed);
        let server =
            server.map_err(|cause| Error::Refused(format!("cannot start from {}: {cause}", self.data.display())))?;
        drop(files);

        eprintln!("{id} listens on {}", listener.local_addr().map_err(cannot("listen"))?);
        let (sender, inbox) = sync_channel(INBOX);
        listener::spawn(listener, sender.clone());
        let disk = folder.spawn(move |ticket| _ = sender.send(Input::Synced(ticket)));
        Node::new(id, server, Peers::new(id, peers), disk).run(&inbox)
    }
}
