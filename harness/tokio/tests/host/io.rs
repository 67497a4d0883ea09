//! Calls, files and crashes.

use std::time::Duration;

use harness::kernel::{Fault, Kind, Links, NodeId, Target};
use harness_tokio::{AsyncIo, AsyncJournal, Notice};
use tokio::time::{Instant, sleep};

use crate::script::{Message, Scripted, Stage, report};

const SERVER: NodeId = NodeId(1);
const SECOND: Duration = Duration::from_secs(1);

/// Answers each call with its number, after so many milliseconds.
async fn serve(io: AsyncIo<Scripted>) -> Result<(), String> {
    loop {
        let (from, Message::Ask(id, number)) = io.receive().await else { return Err("a reply got through".into()) };
        let io = io.clone();
        tokio::spawn(async move {
            sleep(Duration::from_millis(number)).await;
            io.send(from, Message::Reply(id, number));
        });
    }
}

async fn ask(io: &AsyncIo<Scripted>, number: u64) -> Result<u64, std::io::ErrorKind> {
    match io.call(SERVER, SECOND, |id| Message::Ask(id, number)).await {
        Ok(Message::Reply(_, number)) => Ok(number),
        Ok(other) => panic!("{other} is no reply"),
        Err(error) => Err(error.kind()),
    }
}

#[test]
fn each_call_gets_its_own_reply_or_times_out() {
    let seen = Stage::of(2).report(async |io| {
        if io.id() == SERVER {
            return serve(io).await;
        }
        report(&io, tokio::join!(ask(&io, 50), ask(&io, 2000), ask(&io, 10)))
    });
    assert_eq!(seen, "(Ok(50), Err(TimedOut), Ok(10))");
}

#[test]
fn a_reply_to_an_earlier_process_is_not_taken_for_a_new_one() {
    let kill = Fault::new(Target::Node(NodeId(0)), Kind::Kill, 1_000).at(10_000);
    let seen = Stage::of(2).with(kill).report(async |io| {
        if io.id() == SERVER {
            return serve(io).await;
        }
        let number = if io.read('f').is_some() { 500 } else { 100 };
        io.set_length('f', 0);
        report(&io, ask(&io, number).await)
    });
    assert_eq!(seen, "Ok(500)");
}

#[test]
fn a_call_fails_when_its_connection_breaks() {
    let kill = Fault::new(Target::Node(SERVER), Kind::Kill, 1_000).at(400_000);
    let seen = Stage { links: Links::Connections, ..Stage::of(2) }.with(kill).report(async |io| {
        if io.id() == SERVER {
            return serve(io).await;
        }
        assert_eq!(io.notice().await, Notice::Connected(SERVER));
        report(&io, (ask(&io, 900).await, io.notice().await))
    });
    assert_eq!(seen, "(Err(ConnectionReset), Disconnected(NodeId(1)))");
}

#[test]
fn files_read_back_at_once_and_the_same_after_a_power_cut_once_synced() {
    let cut = Fault::new(Target::All, Kind::Crash, 1_000).at(100_000);
    let seen = Stage::of(1).with(cut).report(async |io| {
        if !io.files().is_empty() {
            return report(&io, (io.files(), io.read('b')));
        }
        io.write('a', 1, vec![7, 8, 9]);
        io.set_length('a', 3);
        io.rename('a', 'b');
        io.write('c', 0, vec![1]);
        io.remove('c');
        assert_eq!((io.files(), io.read('b')), (vec!['b'], Some(vec![0, 7, 8])));
        let start = Instant::now();
        tokio::join!(io.sync('b'), io.sync_folder());
        assert_eq!(start.elapsed(), Duration::from_millis(4));
        Ok(())
    });
    assert_eq!(seen, "(['b'], Some([0, 7, 8]))");
}

#[test]
fn a_power_cut_spares_the_synced_records_of_a_journal_and_may_take_the_rest() {
    let survivors = |kind, seed| {
        let stop = Fault::new(Target::All, kind, 1_000).at(100_000);
        Stage { seed, ..Stage::of(1) }.with(stop).report(async |io| {
            let (records, journal) = AsyncJournal::open::<u8>(&io, 'j');
            if !records.is_empty() {
                return report(&io, records);
            }
            let mut journal = journal.await;
            journal.append(&1);
            journal.sync().await;
            journal.append(&2);
            Ok(())
        })
    };
    assert_eq!(survivors(Kind::Kill, 1), "[1, 2]");
    let seen = [1, 2, 3].map(|seed| survivors(Kind::Crash, seed));
    assert!(seen.iter().all(|records| records.starts_with("[1")) && seen.contains(&"[1]".to_owned()), "{seen:?}");
}

#[test]
fn background_work_waits_for_the_end_of_a_stall() {
    let stall = Fault::new(Target::All, Kind::StallWork, 300_000).at(1_000);
    let seen = Stage::of(1).with(stall).report(async |io| {
        let start = Instant::now();
        sleep(Duration::from_millis(10)).await;
        io.defer().await;
        report(&io, start.elapsed().as_millis())
    });
    assert_eq!(seen, "301");
}

#[test]
fn nothing_that_a_destructor_does_in_a_crash_counts() {
    struct Farewell(AsyncIo<Scripted>);

    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.write('f', 0, vec![1]);
            panic!("farewell");
        }
    }

    let kill = Fault::new(Target::All, Kind::Kill, 1_000).at(10_000);
    let seen = Stage::of(1).with(kill).report(async |io| {
        let _farewell = Farewell(io.clone());
        sleep(SECOND).await;
        report(&io, io.files())?;
        std::future::pending().await
    });
    assert_eq!(seen, "[]");
}
