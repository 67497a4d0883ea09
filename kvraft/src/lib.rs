//! A Raft key-value store with no I/O in its core.
