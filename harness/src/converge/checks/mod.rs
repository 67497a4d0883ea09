//! One check a file, named after the claim that it tries to falsify. Each returns what is wrong, if anything is.

pub(super) mod convergence;
pub(super) mod failure_detection;
pub(super) mod no_lost_update;
pub(super) mod no_resurrection;
