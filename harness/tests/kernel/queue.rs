//! A queue on one node, with calls and a model of its own.

use std::fmt;
use std::ops::RangeInclusive;

use harness::kernel::history::{Answer, History, Model, Queue, QueueCall, QueueReply};
use harness::kernel::*;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Broker {
    answers_before_sync: bool,
}

#[derive(Clone, Debug, Hash)]
enum Message {
    Call(u64, QueueCall),
    Reply(u64, QueueReply),
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

struct Server {
    answers_before_sync: bool,
    journal: Journal,
    queue: Queue,
    replies: Vec<(Address, Message)>,
}

/// It cannot tell a repeated request from a new one, so nothing may repeat one.
impl Protocol for Broker {
    type Message = Message;
    type File = ();
    type Node = Server;

    const SIZES: RangeInclusive<u8> = 1..=1;

    fn links(&self) -> Links {
        Links::Connections
    }

    fn boot(&self, io: &mut Io<Self>, files: &[((), &[u8])]) -> Result<Server, String> {
        let ((journal, calls), mut queue) = (Journal::open(io, files), Queue::default());
        calls.iter().for_each(|call| _ = queue.apply(call));
        Ok(Server { answers_before_sync: self.answers_before_sync, journal, queue, replies: Vec::new() })
    }
}

impl Server {
    fn answer(&mut self, io: &mut Io<Broker>) {
        if self.journal.is_durable() || self.answers_before_sync {
            self.replies.drain(..).for_each(|(to, reply)| io.send(to, reply));
        }
    }
}

impl Node<Broker> for Server {
    fn receive(&mut self, io: &mut Io<Broker>, from: Address, message: Message) {
        let Message::Call(id, call) = message else { return };
        self.journal.append(io, &call);
        self.replies.push((from, Message::Reply(id, self.queue.apply(&call))));
        self.answer(io);
    }

    fn synced(&mut self, io: &mut Io<Broker>, _: u64) {
        self.journal.synced();
        self.answer(io);
    }

    fn describe(&self) -> String {
        "broker".to_owned()
    }
}

struct Jobs;

impl Calls for Jobs {
    type Protocol = Broker;
    type Call = QueueCall;
    type Reply = QueueReply;
    type Oracle = ();

    const MODEL: Option<Check<Self>> = Some(History::check::<Queue>);
    const RESENDS: bool = false;

    fn new(_: &Broker, _: &Settings) -> Self {
        Self
    }

    fn call(&mut self, _: ClientId, id: u64, random: &mut Random) -> QueueCall {
        random.pick(&[QueueCall::Enqueue(id), QueueCall::Dequeue])
    }

    fn request(&self, _: ClientId, id: u64, &call: &QueueCall) -> Message {
        Message::Call(id, call)
    }

    fn receive(&mut self, _: ClientId, id: u64, message: Message) -> Reaction<QueueReply> {
        match message {
            Message::Reply(to, reply) if to == id => Reaction::Finish(Answer::Ok(reply)),
            _ => Reaction::Ignore,
        }
    }

    fn final_calls(&mut self) -> Vec<(Option<NodeId>, QueueCall)> {
        vec![(None, QueueCall::Dequeue); 3]
    }
}

fn simulator() -> Simulator {
    Simulator::new::<Clients<Jobs>>()
}

/// The broker loses power, again and again, as it answers.
fn power_cuts(simulator: &Simulator) -> Scenario<'_> {
    let cut = |number: u64| Fault::new(Target::Subject, Kind::Crash, 1_000).aimed("replies").at(number * 100_000);
    (1..=10).map(cut).fold(simulator.scenario().set("duration", 1_200_000).set("patience", 50_000), Scenario::fault)
}

#[test]
fn a_correct_queue_passes_its_seeds() {
    let simulator = simulator();
    for seed in 1..=40 {
        let run = simulator.run(&simulator.plan(seed, Preset::Aimed));
        assert_eq!(run.outcome, Outcome::Pass, "seed {seed}: {:?} {:?}", run.violations, run.detail);
        assert!(run.counts()["ops"] > 0 && run.counts()["ops.retried"] == 0);
    }
}

#[test]
fn the_model_catches_a_queue_that_answers_too_soon_unless_it_is_ignored() {
    let simulator = simulator();
    let broken = |scenario: Scenario| {
        let run = simulator.run(&scenario.build().unwrap());
        assert!(run.counts()["faults.aimed"] >= 5);
        run.violations.iter().map(|violation| violation.property).collect::<Vec<_>>()
    };
    let hasty = power_cuts(&simulator).set("answers_before_sync", true);
    assert_eq!(broken(power_cuts(&simulator)), [""; 0]);
    assert_eq!(broken(hasty.clone()), ["linearizability"]);
    assert_eq!(broken(hasty.ignore("linearizability")), [""; 0]);
}

#[test]
fn a_theme_of_ones_own_is_told_and_a_step_that_cannot_be_drawn_takes_its_story_with_it() {
    let rots = |last: Step| {
        let stories =
            vec![vec![Step::new([Target::All], [family::ROT]).at(Cue::Moment(SYNC)).after(Span::Trips(9)), last]];
        let theme = Theme { technique: Technique::new("decay", ""), weight: 0, odds: 1000, count: 8..=8, stories };
        let simulator = simulator().with_stories(Stories { themes: vec![theme], ..Stories::default() });
        format!("{:?}", simulator.plan(1, Preset::Aimed)).matches("kind: Rot").count()
    };
    let at_a_vote = Step::new([Target::Subject], [family::CRASH]).at(Cue::Stake(Stake::Vote));
    assert_eq!(rots(at_a_vote.clone().one_in(2)), 8);
    assert_eq!(rots(at_a_vote), 0);
}

#[test]
fn a_scenario_that_the_system_cannot_have_is_refused_with_its_cause() {
    let simulator = simulator();
    let crash = Fault::new(Target::All, Kind::Crash, 1);
    for (scenario, cause) in [
        (simulator.scenario().set("nodes", 3), "a size that the system does not support"),
        (simulator.scenario().set("answers_before_sync", 7), "expected a boolean"),
        (simulator.scenario().set("max", 7), "may mean hosts.fsync.max or network.latency.max"),
        (simulator.scenario().set("keys", 7), "there is no such setting"),
        (simulator.scenario().ignore("no-lost-ack"), "there are linearizability, recoverability, progress"),
        (simulator.scenario().fault(crash.clone().aimed("lunch")), "no moment `lunch`"),
        (simulator.scenario().fault(crash.at(7_000_000)), "after the `duration`"),
        (simulator.scenario().fault(Fault::new(harness::kv::LEADER, Kind::Pause, 1)), "no target `leader`"),
    ] {
        let error = scenario.build().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
