//! Five hosts pass empty datagrams with 1 to 10 ms of latency. Prints how many were delivered.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use madsim::net::Endpoint;
use madsim::runtime::Runtime;

const HOSTS: u8 = 5;
const SEEDS: u64 = 100;
const DURATION: Duration = Duration::from_secs(6);

fn address(host: u8) -> SocketAddr {
    SocketAddr::from(([10, 0, 0, host + 1], 1))
}

fn main() {
    let delivered = Arc::new(AtomicU64::new(0));
    for seed in 0..SEEDS {
        let mut config = madsim::Config::default();
        config.net.send_latency = Duration::from_millis(1)..Duration::from_millis(10);
        let runtime = Runtime::with_seed_and_config(seed, config);
        for host in 0..HOSTS {
            runtime.create_node().ip(address(host).ip()).build().spawn(echo(host, delivered.clone()));
        }
        runtime.block_on(async { madsim::time::sleep(DURATION).await });
    }
    println!("{}", delivered.load(Ordering::Relaxed));
}

/// Greets every peer, then answers each datagram with another.
async fn echo(host: u8, delivered: Arc<AtomicU64>) -> std::io::Result<()> {
    let socket = Endpoint::bind(address(host)).await?;
    madsim::time::sleep(Duration::from_millis(1)).await;
    for peer in (0..HOSTS).filter(|&peer| peer != host) {
        socket.send_to(address(peer), 0, &[]).await?;
    }
    loop {
        let (_, from) = socket.recv_from(0, &mut []).await?;
        delivered.fetch_add(1, Ordering::Relaxed);
        socket.send_to(from, 0, &[]).await?;
    }
}
