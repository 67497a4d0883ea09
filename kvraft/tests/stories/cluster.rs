//! A cluster that a test moves by hand, and that writes down what happens, one event a line.

use std::collections::{BTreeMap, VecDeque};

use kvraft::kv::{Change, Output};
use kvraft::raft::Message;
use kvraft::storage::{DiskRequest, File};
use kvraft::{Client, ClientId, NodeId, NodeSet, Operation, Response, Server, Settings, Step};

pub type Folder = BTreeMap<File, Vec<u8>>;

/// The plain protocol of the paper, one entry an append.
pub fn plain() -> Settings {
    Settings { pre_vote: false, check_quorum: false, max_batch: 1, snapshots: None, ..Settings::default() }
}

pub fn nodes(ids: &[u8]) -> NodeSet {
    ids.iter().copied().map(NodeId).collect()
}

pub fn put(key: &str, value: &str) -> Operation {
    Operation::Change(Change::Put(key.into(), value.into()))
}

pub fn start(id: u8, founders: NodeSet, settings: &Settings, folder: &Folder) -> Result<Server, kvraft::StartError> {
    let files: Vec<_> = folder.iter().map(|(&file, bytes)| (file, &bytes[..])).collect();
    Server::start(NodeId(id), founders, settings.clone(), &files, 0, id.into())
}

pub struct Cluster {
    pub servers: Vec<Server>,
    pub folders: Vec<Folder>,
    /// The folder of the latest sync, before its node heard of that.
    pub at_last_sync: Folder,
    pub client: Client,
    pub responses: VecDeque<Response>,
    pub story: String,
    pub now: u64,
    pub in_flight: VecDeque<(u8, u8, Message)>,
    described: Vec<String>,
}

impl Cluster {
    pub fn new(size: u8, settings: Settings) -> Self {
        Self::with_founders(size, (0..size).map(NodeId).collect(), settings)
    }

    pub fn with_founders(size: u8, founders: NodeSet, settings: Settings) -> Self {
        let servers: Vec<_> = (0..size).map(|id| start(id, founders, &settings, &Folder::new()).unwrap()).collect();
        let mut cluster = Self {
            described: servers.iter().map(|server| server.raft().to_string()).collect(),
            folders: vec![Folder::new(); size.into()],
            at_last_sync: Folder::new(),
            servers,
            client: Client::new(ClientId(0)),
            responses: VecDeque::new(),
            story: String::new(),
            now: 0,
            in_flight: VecDeque::new(),
        };
        (0..size).for_each(|id| cluster.act(id, "starts", |_, _| {}));
        cluster.story.clear();
        cluster
    }

    /// A cluster that n0 leads, where the client has a session. The story begins after that.
    pub fn established(size: u8, settings: Settings) -> Self {
        let mut cluster = Self::new(size, settings);
        cluster.timer(0);
        cluster.settle();
        cluster.call(0, put("x", "first"));
        cluster.timer(0);
        cluster.settle();
        cluster.story.clear();
        cluster
    }

    pub fn say(&mut self, line: &str) {
        self.story += &format!("\n# {line}\n");
    }

    pub fn timer(&mut self, id: u8) {
        self.now = self.now.max(self.servers[usize::from(id)].deadline());
        self.act(id, "timer", Server::tick);
    }

    /// Sends the client's request to the node, and no more.
    pub fn request(&mut self, id: u8) {
        let request = self.client.request().unwrap();
        self.record(id, format!("c0 -> n{id} {request}"), |server, now| server.request(now, request));
    }

    /// Runs an operation to its end, with all nodes connected.
    pub fn call(&mut self, id: u8, operation: Operation) -> Output {
        self.client.begin(operation);
        loop {
            self.request(id);
            self.settle();
            match self.client.receive(self.responses.pop_back().expect("an answer")) {
                Step::Done(output) => return output,
                step => assert_eq!(step, Step::Continue),
            }
        }
    }

    pub fn settle(&mut self) {
        self.connect(&(0..self.servers.len() as u8).collect::<Vec<_>>());
    }

    /// Delivers the messages among `ids` until there are none, and loses all others.
    pub fn connect(&mut self, ids: &[u8]) {
        self.connect_until(ids, |_| false);
    }

    /// The same, but all messages are lost once `done` holds.
    pub fn connect_until(&mut self, ids: &[u8], done: impl Fn(&Self) -> bool) {
        while let Some((from, to, message)) = self.in_flight.pop_front() {
            if ids.contains(&from) && ids.contains(&to) && !done(self) {
                let line = format!("n{from} -> n{to} {message}");
                self.record(to, line, |server, now| server.receive(now, NodeId(from), message));
            } else {
                self.story += &format!("n{from} -x n{to} {message}\n");
            }
        }
    }

    pub fn leads(&self, id: usize) -> bool {
        self.servers[id].raft().leading().is_some()
    }

    pub fn act(&mut self, id: u8, what: &str, input: impl FnOnce(&mut Server, u64)) {
        self.record(id, format!("n{id} {what}"), input);
    }

    /// Syncs finish and entries are applied at once.
    fn record(&mut self, id: u8, line: String, input: impl FnOnce(&mut Server, u64)) {
        let index = usize::from(id);
        let (server, mut replies) = (&mut self.servers[index], Vec::new());
        input(server, self.now);
        loop {
            server.apply().unwrap();
            let outbox = server.outbox();
            self.in_flight.extend(outbox.messages.drain(..).map(|(to, message)| (id, to.0, message)));
            replies.append(outbox.responses);
            let requests = std::mem::take(outbox.disk);
            if requests.is_empty() {
                break;
            }
            for request in requests {
                if let DiskRequest::Sync(..) = request {
                    self.at_last_sync.clone_from(&self.folders[index]);
                }
                perform(server, self.now, &mut self.folders[index], request);
            }
        }
        self.story += &line;
        let state = server.raft().to_string();
        if state != self.described[index] {
            self.story += &format!(" => {state}");
            self.described[index] = state;
        }
        self.story.push('\n');
        self.story.extend(replies.iter().map(|reply| format!("n{id} -> c0 {reply}\n")));
        self.responses.extend(replies);
    }
}

pub fn perform(server: &mut Server, now: u64, folder: &mut Folder, request: DiskRequest) {
    match request {
        DiskRequest::Write(file, offset, bytes) => {
            let content = folder.entry(file).or_default();
            content.resize(content.len().max(offset + bytes.len()), 0);
            content[offset..][..bytes.len()].copy_from_slice(&bytes);
        }
        DiskRequest::SetLength(file, length) => folder.entry(file).or_default().resize(length, 0),
        DiskRequest::Rename(from, to) => {
            let content = folder.remove(&from).unwrap();
            folder.insert(to, content);
        }
        DiskRequest::Remove(file) => _ = folder.remove(&file),
        DiskRequest::Sync(_, ticket) | DiskRequest::SyncFolder(ticket) => server.synced(now, ticket),
    }
}
