//! Virtual time.

use std::fmt;

/// Virtual time, or a length of it, in microseconds.
pub type Micros = u64;

/// How long a node waits before it suspects a peer. Only ratios between times matter, so it is the same in all runs.
pub const TIMEOUT: Micros = 150_000;

/// The end of virtual time, about twelve days. A fault that lasts until then ends when the cluster is healed.
pub const NEVER: Micros = (1 << 40) - 1;

/// Shows a time in milliseconds.
pub struct Millis(pub Micros);

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{} ms", self.0 / 1000, self.0 % 1000 / 100))
    }
}
