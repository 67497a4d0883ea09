//! One check a file, named after the claim that it tries to falsify.

mod ack_durability;
mod applied_index;
mod check_quorum;
mod commit_durability;
mod commit_index;
mod election_quorum;
mod election_restriction;
mod election_safety;
mod election_timer;
mod leader_append_only;
mod leader_completeness;
mod lease_exclusion;
mod lease_promise;
mod log_matching;
mod membership_agreement;
mod obedience;
mod one_change_at_a_time;
mod quorum_overlap;
mod read_quorum;
mod replica_convergence;
mod state_machine_safety;
mod step;
mod timing;
mod vote_durability;

pub use self::check_quorum::CHECK_QUORUM;
pub use self::election_timer::ELECTION_TIMER;
pub use self::lease_exclusion::LEASE_EXCLUSION;
pub use self::lease_promise::LEASE_PROMISE;
pub use self::obedience::OBEDIENCE;
pub use self::read_quorum::READ_QUORUM;
pub(super) use self::step::Step;
pub(super) use self::timing::TimedStep;
use super::node::{Promise, RaftNode};
use super::shadow::Shadow;
use crate::kernel::{Findings, NodeId, Property};

/// What is checked, but for the claims about time and orders, which a system lists itself.
/// The last three need a system that says how to read configurations from its log.
pub(super) const fn properties(reads_configurations: bool) -> &'static [Property] {
    const ALL: &[Property] = &[
        election_safety::PROPERTY,
        leader_append_only::PROPERTY,
        log_matching::PROPERTY,
        leader_completeness::PROPERTY,
        state_machine_safety::PROPERTY,
        election_quorum::PROPERTY,
        election_restriction::PROPERTY,
        vote_durability::PROPERTY,
        ack_durability::PROPERTY,
        commit_durability::PROPERTY,
        commit_index::PROPERTY,
        applied_index::PROPERTY,
        replica_convergence::PROPERTY,
        membership_agreement::PROPERTY,
        one_change_at_a_time::PROPERTY,
        quorum_overlap::PROPERTY,
    ];
    if reads_configurations { ALL } else { ALL.split_at(ALL.len() - 3).0 }
}

/// What the checks remember.
#[derive(Debug, Default)]
pub(super) struct Checks {
    leaders: election_safety::Leaders,
    pub tallies: election_quorum::Tallies,
    pub time: timing::TimeChecks,
    pub orders: obedience::Orders,
    extents: election_restriction::Extents,
    prefixes: log_matching::Prefixes,
    compared: state_machine_safety::Compared,
    votes: vote_durability::Votes,
    acks: ack_durability::Acks,
    states: replica_convergence::States,
}

impl Checks {
    pub fn change<M, N: RaftNode<M>>(&mut self, step: &Step, node: &N, findings: &mut Findings) {
        let Step { shadow, change, committed, .. } = *step;
        if change.booted {
            self.forget_untold_terms(step);
        }
        if change.elected {
            self.leaders.check(shadow.id, shadow.status.term, findings);
            leader_completeness::check(shadow, committed, findings);
            self.tallies.check(shadow, change, findings);
        }
        self.extents.follow(shadow, change);
        leader_append_only::check(shadow, change, findings);
        self.prefixes.check(shadow, change.kept, findings);
        self.compared.check(step, node, findings);
        self.votes.check(shadow, change, node.vote(), findings);
        self.acks.check(shadow, change, findings);
        commit_index::check(shadow, change, findings);
        applied_index::check(shadow, change, findings);
        self.states.check(shadow, change, node, findings);
        commit_durability::check(step, N::CONFIGURATIONS, findings);
        if N::CONFIGURATIONS.is_some() {
            membership_agreement::check(shadow, node.membership(), findings);
        }
        if N::CONFIGURATIONS.is_some() && shadow.status.leads && !change.booted {
            for logged in shadow.reconfigurations(change.kept) {
                one_change_at_a_time::check(shadow, logged, findings);
                quorum_overlap::check(shadow.id, logged, findings);
                self.orders.check(shadow.id, logged.to, findings);
            }
        }
    }

    pub fn time(&mut self, step: &TimedStep, findings: &mut Findings) {
        self.time.check(step, &self.leaders, findings);
    }

    pub fn promise(&mut self, nodes: &[Shadow], node: &Shadow, to: NodeId, promise: Promise, findings: &mut Findings) {
        match promise {
            Promise::Candidacy(term) => self.votes.promise(node.id, term, node.id, findings),
            Promise::Vote(term) => {
                self.tallies.count(node.id, term, to);
                // A vote for the term's winner elects nobody, and some implementations give it to whomever they follow.
                if !self.leaders.has_won(to, term) {
                    self.votes.promise(node.id, term, to, findings);
                    self.extents.check(node.id, term, to, findings);
                }
            }
            Promise::Entries(term, index) => self.acks.promise(node, nodes.get(to.index()), term, index, findings),
        }
    }

    pub fn finish<M>(&mut self, id: NodeId, node: &impl RaftNode<M>, findings: &mut Findings) {
        self.states.compare(id, node.status().applied, node.state(), findings);
    }

    /// A lone voter can lead a term before that is on its disk. If a crash undoes it, and no entry of it has reached
    /// another node, the term never was. A node that asked for votes is held to its term by `vote-durability`.
    fn forget_untold_terms(&mut self, &Step { shadows, shadow, change, .. }: &Step) {
        let has_spread = |term| shadows.iter().any(|node| node.log.after(0).any(|(position, _)| position.term == term));
        for term in self.leaders.terms_of(shadow.id) {
            if shadow.status.term < term && term <= change.before.term && !has_spread(term) {
                self.leaders.forget(term);
                self.prefixes.forget(term);
            }
        }
    }
}
