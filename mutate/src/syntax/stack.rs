//! Room for the recursion of parsers and matchers.

use std::sync::LazyLock;

/// Runs `job`, and any parallel work in it, on stacks that hold the deepest code that a lexer lets through.
pub(crate) fn with_deep_stack<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<Option<rayon::ThreadPool>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build().ok());
    match &*POOL {
        Some(pool) => pool.install(job),
        None => job(),
    }
}
