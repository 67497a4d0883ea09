//! A protocol whose nodes run whatever a test gives them.

use std::fmt;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use harness::converge::{Contents, Replicated, Update, Writers};
use harness::kernel::{Fault, Io, Links, Property, Protocol, Run, Simulator};
use harness_tokio::{AsyncIo, AsyncNode, CallId, Service};
use serde::{Deserialize, Serialize};

/// How a script tells its test what it saw.
const REPORT: Property = Property { name: "report", claim: "No script has anything to say." };

type Script = Arc<dyn Fn(AsyncIo<Scripted>) -> Pin<Box<dyn Future<Output = Result<(), String>>>> + Send + Sync>;

/// A plan holds only data, so it names its script by a place in this list.
static SCRIPTS: Mutex<Vec<Script>> = Mutex::new(Vec::new());

#[derive(Default, Serialize, Deserialize)]
pub struct Scripted {
    script: usize,
    links: Links,
}

#[derive(Clone, Debug, Hash)]
pub enum Message {
    Note,
    Ask(CallId, u64),
    Reply(CallId, u64),
}

pub struct Started;

impl Protocol for Scripted {
    type Message = Message;
    type File = char;
    type Node = AsyncNode<Self, Started>;

    const PROPERTIES: &[Property] = &[REPORT];

    fn links(&self) -> Links {
        self.links
    }

    fn boot(&self, io: &mut Io<Self>, files: &[(char, &[u8])]) -> Result<Self::Node, String> {
        let script = SCRIPTS.lock().unwrap()[self.script].clone();
        AsyncNode::boot(io, files, async move |io| script(io).await.map(|()| Started))
    }
}

impl Service<Scripted> for Started {
    fn describe(&self) -> String {
        "started".to_owned()
    }

    fn reply_to(message: &Message) -> Option<CallId> {
        if let Message::Reply(id, _) = message { Some(*id) } else { None }
    }
}

/// A node that shows nothing gets no updates, so the scripts are left alone.
impl Replicated for Scripted {
    type Oracle = ();

    fn update(_: &mut Self::Node, _: &mut Io<Self>, _: Update) {}

    fn contents(_: &Self::Node) -> Option<Contents> {
        None
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// The conditions under which a script runs. A message takes 2.5 ms and a sync 4 ms.
pub struct Stage {
    pub nodes: u8,
    pub seed: u64,
    pub links: Links,
    pub faults: Vec<Fault>,
}

impl Stage {
    pub fn of(nodes: u8) -> Self {
        Self { nodes, seed: 1, links: Links::Datagrams, faults: Vec::new() }
    }

    pub fn with(mut self, fault: Fault) -> Self {
        self.faults.push(fault);
        self
    }

    /// Returns the run and its trace.
    pub fn play<F: Future<Output = Result<(), String>> + 'static>(
        self,
        script: impl Fn(AsyncIo<Scripted>) -> F + Send + Sync + 'static,
    ) -> (Run, String) {
        let mut scripts = SCRIPTS.lock().unwrap();
        let place = scripts.len();
        scripts.push(Arc::new(move |io| Box::pin(script(io))));
        drop(scripts);

        let simulator = Simulator::new::<Writers<Scripted>>();
        let scenario = simulator.scenario().seed(self.seed).set("script", place).set("links", self.links);
        let scenario = scenario.set("nodes", self.nodes).set("ending", ()).set("workload.think", 1_000_000);
        let scenario = scenario.set("latency.min", 2_500).set("latency.max", 2_500);
        let plan = self.faults.into_iter().fold(scenario, |scenario, fault| scenario.fault(fault)).build().unwrap();
        (simulator.run(&plan), simulator.trace(&plan))
    }

    /// What the script reports first.
    pub fn report<F: Future<Output = Result<(), String>> + 'static>(
        self,
        script: impl Fn(AsyncIo<Scripted>) -> F + Send + Sync + 'static,
    ) -> String {
        let (run, trace) = self.play(script);
        let report = run.violations.into_iter().find(|violation| violation.property == REPORT.name);
        report.unwrap_or_else(|| panic!("no report: {:?}\n{trace}", run.detail)).detail
    }
}

pub fn report(io: &AsyncIo<Scripted>, seen: impl fmt::Debug) -> Result<(), String> {
    io.violate(REPORT, format_args!("{seen:?}"));
    Ok(())
}
