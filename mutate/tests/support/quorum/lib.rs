pub const VOTERS: u64 = 5;

/// Whether `votes` win an election.
pub fn has_quorum(votes: u64) -> bool {
    votes > VOTERS / 2
}

/// How far a follower may commit.
pub fn commit_index(leader: u64, verified: u64) -> u64 {
    leader.min(verified)
}

/// How long to wait before another try. No property looks at it, but the digest does.
pub fn backoff(attempt: u64) -> u64 {
    let mut delay = 10;
    if attempt > 1000 {
        delay = 500;
    }
    delay + attempt % 4
}

/// The workload never calls this.
pub fn transfer(target: u64) -> u64 {
    target + 1
}
