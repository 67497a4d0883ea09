//! What ends a run.

use std::time::Duration;

use harness::kernel::{Outcome, Run};
use tokio::time::sleep;

use crate::script::Stage;

#[track_caller]
fn assert_crashed((run, _): (Run, String), words: &[&str]) {
    let detail = run.detail.unwrap_or_default();
    assert_eq!(run.outcome, Outcome::Crash, "{detail}");
    assert!(words.iter().all(|word| detail.contains(word)), "{detail}");
}

#[test]
fn the_first_panic_of_any_task_is_a_crash_and_names_its_place() {
    let result = Stage::of(1).play(async |_| {
        sleep(Duration::from_millis(5)).await;
        let task = tokio::spawn(async { panic!("the cause") });
        task.await.map_err(|_| panic!("the effect"))
    });
    assert_crashed(result, &["limits.rs", "the cause"]);
}

#[test]
fn a_thread_is_named_with_the_way_out() {
    let words = ["n0 starts a real thread", "tokio::spawn"];
    assert_crashed(Stage::of(1).play(async |_| std::thread::spawn(|| Ok(())).join().unwrap()), &words);
    assert_crashed(Stage::of(1).play(async |_| tokio::task::spawn_blocking(|| Ok(())).await.unwrap()), &words);
}

#[test]
fn a_socket_is_named_with_the_way_out_even_if_the_error_is_ignored() {
    let result = Stage::of(1).play(async |_| {
        let _ = tokio::net::UdpSocket::bind("127.0.0.1:0").await;
        Ok(())
    });
    assert_crashed(result, &["n0 opens a real socket", "AsyncIo::send"]);
}

#[test]
fn other_threads_keep_their_sockets_and_their_randomness() {
    assert_eq!(Stage::of(1).play(async |_| Ok(())).0.outcome, Outcome::Pass);
    assert!(std::net::UdpSocket::bind("127.0.0.1:0").is_ok());
    let draw = || std::thread::spawn(rand::random::<u128>).join().unwrap();
    assert_ne!(draw(), draw());
}

#[test]
fn a_task_that_never_waits_breaks_progress() {
    let (run, _) = Stage::of(1).play(async |_| {
        loop {
            tokio::task::yield_now().await;
        }
    });
    assert!(run.violations[0].detail.contains("n0 spins"), "{:?}", run.violations);
}

#[test]
fn a_start_that_fails_at_once_or_later_breaks_recoverability() {
    for waits in [false, true] {
        let (run, _) = Stage::of(1).play(move |io| async move {
            if waits {
                io.sync_folder().await;
            }
            Err("no good".to_owned())
        });
        let violation = &run.violations[0];
        assert_eq!((violation.property, &*violation.detail), ("recoverability", "n0 refuses to start: no good"));
    }
}
