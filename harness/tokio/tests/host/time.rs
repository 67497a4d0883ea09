//! Timers and clocks.

use std::time::{Duration, SystemTime};

use harness::kernel::{Fault, Kind, NodeId, Target};
use tokio::time::{Instant, sleep, timeout};

use crate::script::{Message, Stage, report};

#[test]
fn a_node_is_woken_for_its_timers_and_at_no_other_time() {
    let (_, trace) = Stage::of(1).play(async |_| {
        sleep(Duration::from_millis(20)).await;
        sleep(Duration::from_millis(30)).await;
        Ok(())
    });
    let wakes = trace.lines().filter_map(|line| Some(line.split_once(" ms ").filter(|_| line.contains("timer"))?.0));
    assert_eq!(wakes.map(str::trim).collect::<Vec<_>>(), ["20.0", "50.0"], "{trace}");
}

#[test]
fn a_message_that_comes_before_a_timer_sees_its_own_time_and_leaves_the_timer_as_it_was() {
    let seen = Stage::of(1).report(async |io| {
        let (start, timer) = (Instant::now(), tokio::spawn(sleep(Duration::from_secs(3))));
        io.send(io.id(), Message::Note);
        timeout(Duration::from_secs(1), io.receive()).await.unwrap();
        let arrival = start.elapsed();
        timer.await.unwrap();
        report(&io, (arrival, start.elapsed()))
    });
    assert_eq!(seen, "(2.5ms, 3s)");
}

#[test]
fn the_clocks_of_std_show_the_time_of_the_node() {
    let seen = Stage::of(1).report(async |io| {
        let (instant, date) = (std::time::Instant::now(), SystemTime::now());
        sleep(Duration::from_secs(2)).await;
        report(&io, (instant.elapsed(), date.elapsed().unwrap()))
    });
    assert_eq!(seen, "(2s, 2s)");
}

#[test]
fn a_pause_holds_up_timers_while_the_clock_runs_on() {
    let pause = Fault::new(Target::Node(NodeId(0)), Kind::Pause, 500_000).at(1_000);
    let seen = Stage::of(1).with(pause).report(async |io| {
        let start = Instant::now();
        sleep(Duration::from_millis(10)).await;
        report(&io, start.elapsed().as_millis())
    });
    assert_eq!(seen, "501");
}

#[test]
fn a_chain_of_tasks_runs_to_its_end_in_no_time() {
    let seen = Stage::of(1).report(async |io| {
        let start = Instant::now();
        for _ in 0..100 {
            tokio::spawn(tokio::task::yield_now()).await.unwrap();
        }
        report(&io, start.elapsed())
    });
    assert_eq!(seen, "0ns");
}
