//! The bug of BUGS.md, shown with chitchat alone and its own transport. A release that fixes it fails this test.

use std::net::SocketAddr;
use std::time::Duration;

use chitchat::transport::ChannelTransport;
use chitchat::{ChitchatConfig, ChitchatHandle, ChitchatId, FailureDetectorConfig, spawn_chitchat};
use tokio::time::sleep;

/// So long that the test decides who gossips with whom between two rounds.
const ROUND: Duration = Duration::from_secs(600);

async fn start(port: u16, transport: &ChannelTransport) -> ChitchatHandle {
    let address = SocketAddr::from(([127, 0, 0, 1], port));
    let config = ChitchatConfig {
        chitchat_id: ChitchatId::new(port.to_string(), 0, address),
        cluster_id: "test".to_owned(),
        gossip_interval: ROUND,
        listen_addr: address,
        seed_nodes: Vec::new(),
        failure_detector_config: FailureDetectorConfig::default(),
        marked_for_deletion_grace_period: ROUND / 2,
        catchup_callback: None,
        extra_liveness_predicate: None,
    };
    spawn_chitchat(config, Vec::new(), transport).await.unwrap()
}

fn address(node: &ChitchatHandle) -> SocketAddr {
    node.chitchat_id().gossip_advertise_addr
}

async fn gossip(from: &ChitchatHandle, to: &ChitchatHandle) {
    from.gossip(address(to)).unwrap();
    sleep(Duration::from_secs(1)).await;
}

/// The keys of `owner` that `node` shows, and the version up to which it believes that it has them.
async fn view(node: &ChitchatHandle, owner: &ChitchatHandle) -> (Vec<String>, u64) {
    node.with_chitchat(|chitchat| {
        let state = chitchat.node_state(owner.chitchat_id()).unwrap();
        (state.key_values().map(|(key, _)| key.to_owned()).collect(), state.max_version())
    })
    .await
}

#[tokio::test(start_paused = true)]
async fn a_node_that_was_reset_takes_a_deleted_key_back_from_a_stale_peer_for_good() {
    let transport = ChannelTransport::default();
    let (owner, victim, stale) = (start(1, &transport).await, start(2, &transport).await, start(3, &transport).await);
    owner.with_chitchat(|node| node.self_node_state().set("kept", 1)).await;
    owner.with_chitchat(|node| node.self_node_state().set("deleted", 2)).await;
    gossip(&victim, &owner).await;
    gossip(&stale, &owner).await;

    // The owner is cut off for longer than it keeps a tombstone.
    for peer in [&victim, &stale] {
        transport.remove_link(address(&owner), address(peer)).await;
    }
    owner.with_chitchat(|node| node.self_node_state().delete("deleted")).await;
    sleep(ROUND).await;
    for peer in [&victim, &stale] {
        transport.add_link(address(&owner), address(peer)).await;
    }

    gossip(&victim, &owner).await;
    assert_eq!(view(&victim, &owner).await, (vec!["kept".to_owned()], 1));
    gossip(&victim, &stale).await;
    gossip(&victim, &owner).await;
    sleep(20 * ROUND).await;
    assert_eq!(view(&owner, &owner).await, (vec!["kept".to_owned()], 3));
    assert_eq!(view(&victim, &owner).await, (vec!["deleted".to_owned(), "kept".to_owned()], 3));
}
