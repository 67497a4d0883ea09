//! Each oracle is shown a few steps of made-up nodes: some that break its claim, and some that only look as if.

mod scene;

use self::scene::{Fake, Scene, follower, leader};
use super::activity::Activity;
use super::*;
use crate::kernel::{ClientId, Findings, Membership, NodeId, NodeSet, Order};

#[test]
fn two_leaders_need_two_terms() {
    Scene::new(&[]).elects(0, leader(2, &[])).elects(1, leader(3, &[])).breaks(&[]);
    Scene::new(&[])
        .elects(0, leader(2, &[]))
        .is(0, follower(3, &[]))
        .elects(1, leader(2, &[]))
        .breaks(&["election-safety"]);
}

#[test]
fn only_a_deposed_leader_may_drop_entries() {
    Scene::new(&[1]).elects(0, leader(2, &[1, 2])).is(0, follower(3, &[1, 3])).breaks(&[]);
    Scene::new(&[1]).elects(0, leader(2, &[1, 2])).elects(0, leader(2, &[1])).breaks(&["leader-append-only"]);
}

#[test]
fn one_position_has_one_payload_and_one_prefix() {
    Scene::new(&[]).is(0, follower(2, &[1])).is(1, Fake { payload: 7, ..follower(2, &[1]) }).breaks(&["log-matching"]);
    Scene::new(&[]).is(0, follower(3, &[1, 3])).is(1, follower(3, &[2, 3])).breaks(&["log-matching"]);
}

#[test]
fn a_leader_owes_only_what_earlier_terms_committed() {
    let committed = || {
        Scene::new(&[])
            .is(1, follower(3, &[3]))
            .elects(0, leader(3, &[3]))
            .syncs(&[0, 1])
            .is(0, Fake { commit: 1, ..leader(3, &[3]) })
    };
    committed().elects(2, leader(2, &[])).breaks(&[]);
    committed().elects(2, leader(4, &[])).breaks(&["leader-completeness"]);
}

#[test]
fn commits_and_snapshots_must_agree_with_the_first_commit() {
    let committed = || {
        Scene::new(&[])
            .is(1, follower(2, &[2]))
            .elects(0, leader(2, &[2]))
            .syncs(&[0, 1])
            .is(0, Fake { commit: 1, ..leader(2, &[2]) })
    };
    committed().is(2, Fake { base: 1, commit: 1, ..follower(2, &[2]) }).breaks(&[]);
    committed().is(2, Fake { commit: 1, ..follower(2, &[1]) }).breaks(&["state-machine-safety"]);
    committed().is(2, Fake { base: 1, commit: 1, ..follower(2, &[1]) }).breaks(&["state-machine-safety"]);
}

#[test]
fn figure_8_is_seen_at_the_commit_before_any_harm() {
    let copied = || Scene::new(&[]).is(2, follower(2, &[2])).is(1, follower(3, &[1])).elects(0, leader(3, &[1, 3]));
    copied()
        .elects(0, leader(3, &[1, 3]))
        .syncs(&[0, 1])
        .is(0, Fake { commit: 1, ..leader(3, &[1, 3]) })
        .breaks(&["commit-durability"]);
    copied()
        .is(1, follower(3, &[1, 3]))
        .elects(0, leader(3, &[1, 3]))
        .syncs(&[0, 1])
        .is(0, Fake { commit: 2, ..leader(3, &[1, 3]) })
        .breaks(&[]);
}

#[test]
fn a_vote_binds_once_it_is_sent() {
    let voted = || Scene::new(&[]).promises(0, follower(2, &[]), 1, Promise::Vote(2));
    Scene::new(&[]).is(0, follower(2, &[])).boots(0, follower(1, &[])).breaks(&[]);
    voted().promises(0, follower(2, &[]), 1, Promise::Vote(2)).breaks(&[]);
    voted().promises(0, follower(2, &[]), 2, Promise::Vote(2)).breaks(&["vote-durability"]);
    voted().elects(2, leader(2, &[])).promises(0, follower(2, &[]), 2, Promise::Vote(2)).breaks(&[]);
    voted().boots(0, follower(1, &[])).breaks(&["vote-durability"]);
    voted().boots(0, Fake { forgot_vote: true, ..follower(2, &[]) }).breaks(&["vote-durability"]);
}

#[test]
fn a_vote_is_judged_by_the_logs_as_they_may_have_been_when_it_was_granted() {
    let standing = || Scene::new(&[1]).is(0, follower(1, &[1, 1])).is(1, follower(2, &[1]));
    standing().promises(2, follower(2, &[1]), 1, Promise::Vote(2)).breaks(&[]);
    standing().promises(0, follower(2, &[1, 1]), 1, Promise::Vote(2)).breaks(&["election-restriction"]);
    // The voter's log grew while its vote waited for the disk.
    standing().is(2, follower(2, &[1])).promises(2, follower(2, &[1, 1]), 1, Promise::Vote(2)).breaks(&[]);
    // The candidate lost an entry after it had asked.
    let crashed = Scene::new(&[1, 1]).is(1, follower(2, &[1, 1])).boots(1, follower(2, &[1]));
    crashed.promises(0, follower(2, &[1, 1]), 1, Promise::Vote(2)).breaks(&[]);
}

#[test]
fn a_cluster_can_do_without_nodes_only_if_the_old_voters_and_the_new_ones_can() {
    let set = |ids: &[u8]| ids.iter().copied().map(NodeId).collect::<NodeSet>();
    let changing = |follower_log: &[Term]| {
        let mut scene = Scene::new(&[]).is(2, follower(2, follower_log)).elects(0, leader(3, &[1, 3]));
        scene.0.mirror.shadows[0].membership = Membership::of(set(&[1]));
        scene.0
    };
    let has_quorum_without = |oracle: RaftOracle, ids| rest::has_quorum_without(&oracle.mirror, set(ids));
    assert!(has_quorum_without(changing(&[1]), &[0]));
    assert!(!has_quorum_without(changing(&[1]), &[1]));
    assert!(!has_quorum_without(changing(&[1]), &[0, 2]));
    assert!(
        !has_quorum_without(changing(&[1, 2]), &[0]),
        "a log that the leader has yet to repair may block every election"
    );
}

#[test]
fn an_acknowledgement_binds_until_a_later_leader_releases_it() {
    let appended = || Scene::new(&[1]).is(0, follower(1, &[1, 1]));
    let ack = |scene: Scene| scene.promises(0, follower(1, &[1, 1]), 1, Promise::Entries(1, 2));
    ack(appended()).breaks(&["ack-durability"]);
    let acked = || ack(appended().syncs(&[0]));
    acked().boots(0, follower(1, &[1])).breaks(&["ack-durability"]);
    acked().is(0, follower(1, &[1])).breaks(&["ack-durability"]);
    acked().boots(0, follower(0, &[1, 1])).breaks(&["ack-durability"]);
    acked().is(0, follower(2, &[1, 2])).breaks(&[]);
    // The crash undoes a term and a truncation that were not durable yet.
    acked().is(0, follower(2, &[1, 2])).boots(0, follower(1, &[1, 1])).breaks(&[]);
}

#[test]
fn a_sync_covers_only_the_entries_that_it_began_with() {
    let syncing = || Scene::new(&[]).is(0, follower(1, &[1, 1])).begins_sync(0);
    let acks = |node: Fake, index| {
        let promise = Promise::Entries(node.term, index);
        syncing().is(0, node.clone()).finishes_sync(0).promises(0, node, 1, promise)
    };
    acks(follower(1, &[1, 1, 1]), 2).breaks(&[]);
    acks(follower(1, &[1, 1, 1]), 3).breaks(&["ack-durability"]);
    acks(follower(2, &[1, 2]), 1).breaks(&[]);
    acks(follower(2, &[1, 2]), 2).breaks(&["ack-durability"]);
}

#[test]
fn indexes_go_back_only_in_a_restart() {
    let at = |commit, applied| Fake { commit, applied, ..follower(1, &[1, 1]) };
    Scene::new(&[1, 1]).syncs(&[0, 1]).is(0, at(2, 2)).boots(0, at(0, 0)).breaks(&[]);
    Scene::new(&[1, 1]).syncs(&[0, 1]).is(0, at(2, 2)).is(0, at(2, 1)).breaks(&["applied-index-monotonic"]);
    Scene::new(&[1, 1]).syncs(&[0, 1]).is(0, at(2, 1)).is(0, at(1, 1)).breaks(&["commit-index-monotonic"]);
}

#[test]
fn equal_indexes_have_equal_states() {
    let with = |state| Fake { commit: 4, applied: 4, state, ..follower(1, &[1; 4]) };
    Scene::new(&[1; 4]).syncs(&[0, 1]).is(0, with(1)).is(1, with(1)).breaks(&[]);
    Scene::new(&[1; 4]).syncs(&[0, 1]).is(0, with(1)).is(1, with(2)).breaks(&["replica-convergence"]);
}

#[test]
fn a_leader_needs_the_votes_of_its_own_term() {
    let voted = |term| Scene::new(&[]).promises(1, follower(term, &[]), 0, Promise::Vote(term));
    voted(3).is(0, leader(3, &[])).breaks(&[]);
    voted(2).is(0, leader(3, &[])).breaks(&["election-quorum"]);
}

#[test]
fn a_commit_needs_a_sync_on_a_quorum() {
    let copied = || Scene::new(&[]).elects(0, leader(2, &[2])).is(1, follower(2, &[2]));
    let committed = || Fake { commit: 1, ..leader(2, &[2]) };
    copied().syncs(&[0, 1]).is(0, committed()).breaks(&[]);
    copied().syncs(&[1, 2]).is(0, committed()).breaks(&["commit-durability"]);
}

#[test]
fn a_sync_covers_no_entry_that_was_not_written() {
    let mut scene = Scene::new(&[]).is(0, follower(1, &[1]));
    scene.0.mirror.shadows[0].disk.begins_sync = true;
    let scene = scene.is(0, follower(1, &[1])).finishes_sync(0);
    scene.promises(0, follower(1, &[1]), 1, Promise::Entries(1, 1)).breaks(&["ack-durability"]);
}

#[test]
fn a_node_may_commit_and_compact_in_one_step_but_not_install_what_nobody_committed() {
    let copied = || Scene::new(&[]).elects(0, leader(2, &[2])).is(1, follower(2, &[2])).syncs(&[0, 1]);
    copied().is(0, Fake { base: 1, commit: 1, applied: 1, ..leader(2, &[2]) }).breaks(&[]);
    copied().is(0, Fake { base: 1, ..leader(2, &[2]) }).breaks(&["state-machine-safety"]);
    let installed = copied().is(2, Fake { base: 1, commit: 1, ..follower(2, &[2]) });
    assert!(installed.broken().contains(&"state-machine-safety"));
}

#[test]
fn a_cluster_may_be_founded_on_a_snapshot() {
    let founder = || Fake { base: 2, commit: 2, applied: 2, ..follower(1, &[1, 1]) };
    let scene = Scene(RaftOracle::with_nodes(NodeSet::first(3), NodeSet::first(3)), Findings::default());
    (0..3).fold(scene, |scene, id| scene.boots(id, founder())).breaks(&[]);
}

/// A node whose first entry makes node 0 the only voter, and which has committed and applied this much.
fn shrinking(node: Fake, applied: Index) -> Fake {
    let lone = NodeSet::first(1);
    Fake { changes: vec![(1, lone)], voters: (applied > 0).then_some(lone), commit: applied, applied, ..node }
}

/// Node 0 has become the only voter, and node 2 knows nothing of that.
fn lone_voter() -> Scene {
    let scene = Scene::new(&[]).elects(0, shrinking(leader(2, &[2]), 0)).is(1, shrinking(follower(2, &[2]), 0));
    scene.syncs(&[0, 1]).is(0, shrinking(leader(2, &[2]), 1))
}

#[test]
fn the_quorum_is_that_of_the_log_whatever_the_node_says() {
    let logged = || Scene::new(&[]).elects(0, shrinking(leader(2, &[2]), 0)).syncs(&[0]);
    logged().is(0, Fake { commit: 1, ..shrinking(leader(2, &[2]), 0) }).breaks(&["commit-durability"]);
    logged().is(0, Fake { voters: Some(NodeSet::first(1)), ..leader(2, &[2, 2]) }).breaks(&["membership-agreement"]);
}

#[test]
fn a_second_change_waits_until_the_first_is_committed() {
    let twice = |applied| {
        let changes = vec![(1, NodeSet::first(1)), (2, NodeSet::first(2))];
        Fake { changes, ..shrinking(leader(2, &[2, 2]), applied) }
    };
    Scene::new(&[]).elects(0, shrinking(leader(2, &[2]), 0)).is(0, twice(0)).breaks(&["one-change-at-a-time"]);
    lone_voter().is(0, twice(1)).breaks(&[]);
}

#[test]
fn a_node_that_knows_of_its_removal_is_no_rival() {
    let commits_alone = |scene: Scene| {
        let scene = scene.is(0, shrinking(leader(2, &[2, 2]), 1)).syncs(&[0]);
        scene.is(0, shrinking(leader(2, &[2, 2]), 2))
    };
    commits_alone(lone_voter()).breaks(&["commit-durability"]);
    commits_alone(lone_voter().is(1, Fake { commit: 1, ..shrinking(follower(2, &[2]), 0) })).breaks(&[]);
}

#[test]
fn a_lone_voter_is_bound_to_a_term_only_once_another_node_has_an_entry_of_it() {
    let alone = || lone_voter().is(0, shrinking(leader(3, &[2, 3]), 1));
    let forgets = |mut scene: Scene| {
        scene.0.mirror.shadows[0].status.leads = false;
        let scene = scene.boots(0, shrinking(follower(2, &[2]), 1));
        scene.is(0, Fake { payload: 7, ..shrinking(leader(3, &[2, 3]), 1) })
    };
    forgets(alone()).breaks(&[]);
    let unsaved = lone_voter().is(0, shrinking(leader(4, &[2, 4]), 1)).boots(0, shrinking(follower(2, &[2]), 1));
    unsaved.does(0, shrinking(leader(3, &[2, 3]), 1), read_at(0)).breaks(&[]);
    forgets(alone().is(1, shrinking(follower(3, &[2, 3]), 1))).breaks(&["log-matching"]);
}

fn at(clock: u64) -> Activity {
    Activity { clock, now: clock, ..Activity::default() }
}

/// A read arrives, and is served at once.
fn read_at(time: u64) -> Activity {
    let read = (ClientId(0).into(), time);
    Activity { request: Some(read), reads: vec![read], ..at(time) }
}

fn hears(peer: u8, sent_at: u64, time: u64) -> Activity {
    Activity { peer: Some(NodeId(peer)), sent_at, ..at(time) }
}

/// Node 0 has heard the leader of term 1 at the time 0.
fn led(loyalty: Option<Loyalty>) -> Scene {
    Scene::new(&[]).does(0, Fake { loyalty, ..follower(1, &[]) }, Activity { leader_term: Some(1), ..at(0) })
}

#[test]
fn a_node_that_has_heard_its_leader_waits_a_timeout_unless_it_restarts() {
    let stands = |scene: Scene, clock| scene.sends(Promise::Candidacy(2)).does(0, follower(2, &[]), at(clock));
    stands(led(None), 99).breaks(&["election-timer"]);
    stands(led(None), 100).breaks(&[]);
    stands(led(None).boots(0, follower(1, &[])), 99).breaks(&[]);
}

#[test]
fn only_the_loyalty_of_a_lease_outlasts_a_restart_or_a_term() {
    for (loyalty, outlasts) in [(Some(Loyalty::Term), &[][..]), (Some(Loyalty::Lease), &["lease-promise"])] {
        let node = |term| Fake { loyalty, ..follower(term, &[]) };
        let vote = |scene: Scene, clock| {
            scene.sends(Promise::Vote(3)).does(0, node(3), Activity { asked_in: Some(3), ..hears(1, 0, clock) })
        };
        vote(led(loyalty), 99).breaks(&["lease-promise"]);
        vote(led(loyalty), 100).breaks(&[]);
        vote(led(loyalty).boots(0, node(1)), 99).breaks(outlasts);
        vote(led(loyalty).is(0, node(2)), 99).breaks(outlasts);
    }
}

#[test]
fn only_the_election_that_a_leader_ordered_may_come_early() {
    let node = |term| Fake { loyalty: Some(Loyalty::Lease), ..follower(term, &[]) };
    let told = || led(Some(Loyalty::Lease)).does(1, node(1), Activity { told_in: Some(1), ..at(0) });
    told().sends(Promise::Vote(2)).does(0, node(2), at(1)).breaks(&[]);
    told().sends(Promise::Vote(3)).does(0, node(3), at(1)).breaks(&["lease-promise"]);
}

#[test]
fn only_the_latest_leader_may_serve_a_read_by_itself() {
    let node = |term| Fake { loyalty: Some(Loyalty::Lease), ..leader(term, &[]) };
    let backed = |scene: Scene, id, term| scene.elects(id, node(term)).does(id, node(term), hears(2, 0, 0));
    let rivals = || backed(backed(Scene::new(&[]), 0, 2), 1, 3);
    rivals().does(1, node(3), read_at(1)).breaks(&[]);
    rivals().does(0, node(2), read_at(1)).breaks(&["lease-exclusion"]);
}

#[test]
fn a_read_needs_word_that_a_quorum_sent_after_it_arrived() {
    let served = |sent_at| {
        let Activity { request, reads, .. } = read_at(10);
        let scene = Scene::new(&[]).elects(0, leader(2, &[])).does(0, leader(2, &[]), Activity { request, ..at(10) });
        scene.does(0, leader(2, &[]), Activity { reads, ..hears(1, sent_at, 20) })
    };
    served(10).breaks(&[]);
    served(9).breaks(&["read-quorum"]);
}

#[test]
fn a_read_is_served_from_a_state_with_all_that_was_answered_before_it() {
    let node = |applied| Fake { commit: applied, applied, loyalty: Some(Loyalty::Lease), ..leader(2, &[2]) };
    let scene =
        || Scene::new(&[]).elects(0, node(0)).is(1, follower(2, &[2])).syncs(&[0, 1]).does(0, node(0), hears(1, 0, 0));
    let answered = |serves| scene().does(0, node(1), Activity { serves, ..at(1) });
    let lagging = || Fake { loyalty: Some(Loyalty::Lease), ..follower(2, &[2]) };
    let reads = |scene: Scene| {
        scene.does(1, lagging(), Activity { reads: Vec::new(), ..read_at(2) }).does(0, node(1), at(2)).does(
            1,
            lagging(),
            Activity { request: None, ..read_at(2) },
        )
    };
    reads(answered(false)).breaks(&[]);
    reads(answered(true)).breaks(&["read-quorum"]);
}

#[test]
fn a_lease_ends_a_timeout_after_its_promise_or_with_a_handover() {
    let node = || Fake { loyalty: Some(Loyalty::Lease), ..leader(2, &[]) };
    let leased = || Scene::new(&[]).elects(0, node()).does(0, node(), hears(1, 10, 50));
    leased().does(0, node(), read_at(110)).breaks(&[]);
    leased().does(0, node(), read_at(111)).breaks(&["read-quorum"]);
    let handed_over = leased().does(0, node(), Activity { hands_over: true, ..at(60) });
    handed_over.does(0, node(), read_at(61)).breaks(&["read-quorum"]);
}

#[test]
fn a_restart_brings_back_only_a_vote_that_was_cast() {
    let voting = |term, candidate| Fake { vote: Some(NodeId(candidate)), ..follower(term, &[]) };
    let twice = || Scene::new(&[]).is(0, voting(2, 1)).is(0, voting(3, 2));
    twice().boots(0, voting(2, 1)).breaks(&[]);
    twice().boots(0, voting(3, 1)).breaks(&["vote-durability"]);
}

#[test]
fn an_acknowledgement_is_of_the_leaders_own_entries() {
    let acks = |log: &[Term]| {
        let scene = Scene::new(&[]).elects(1, leader(3, &[3])).is(0, follower(3, log)).syncs(&[0]);
        scene.promises(0, follower(3, log), 1, Promise::Entries(3, 1))
    };
    acks(&[3]).breaks(&[]);
    acks(&[2]).breaks(&["ack-durability"]);
}

#[test]
fn a_change_of_members_keeps_quorums_overlapping_and_ends_as_it_was_ordered() {
    let logs = |ordered, logged| {
        let accepted = Some(Order::Reconfigure { voters: NodeSet::first(ordered), learners: NodeSet::default() });
        let node = Fake { changes: vec![(1, NodeSet::first(logged))], ..leader(2, &[2]) };
        Scene::new(&[]).elects(0, leader(2, &[])).does(0, node, Activity { accepted, ..at(0) })
    };
    assert!(logs(4, 4).broken().is_empty());
    logs(4, 2).breaks(&["obedience"]);
    assert_eq!(logs(5, 5).broken(), ["quorum-overlap"]);
}

#[test]
fn only_a_leader_accepts_a_transfer_and_only_to_a_voter() {
    let accepts = |id, node, successor| {
        let accepted = Some(Order::Transfer(NodeId(successor)));
        Scene::new(&[]).elects(0, leader(2, &[])).does(id, node, Activity { accepted, ..at(0) })
    };
    accepts(0, leader(2, &[]), 2).breaks(&[]);
    accepts(0, leader(2, &[]), 3).breaks(&["obedience"]);
    accepts(1, follower(2, &[]), 2).breaks(&["obedience"]);
}

#[test]
fn a_leader_may_go_on_for_two_timeouts_after_it_last_heard_a_quorum() {
    let tick = |scene: Scene, _| scene.does(0, leader(2, &[]), Activity { is_woken: true, ..at(0) });
    let waited = || (0..6).fold(Scene::new(&[]).elects(0, leader(2, &[])), tick);
    waited().breaks(&[]);
    tick(waited(), 0).breaks(&["check-quorum"]);
    tick(waited().does(0, leader(2, &[]), Activity { peer: Some(NodeId(1)), ..at(0) }), 0).breaks(&[]);
}
