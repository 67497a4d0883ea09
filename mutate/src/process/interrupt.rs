//! Ctrl-C and SIGTERM.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::{Error, Result};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static EXIT_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));

/// Makes an interruption end the program with its exit code: at once, unless it is [`Deferred`].
pub(crate) fn install() {
    for signal in [SIGINT, SIGTERM] {
        let code = Error::Interrupted.exit_code().into();
        flag::register_conditional_shutdown(signal, code, EXIT_AT_ONCE.clone())
            .and_then(|_| flag::register(signal, INTERRUPTED.clone()))
            .expect("these signals can be handled");
    }
}

/// Fails once the user has interrupted.
pub(crate) fn check() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
}

/// While this lives, an interruption only makes [`check`] fail, so that work can be put away in order.
pub(crate) struct Deferred(());

impl Deferred {
    pub(crate) fn new() -> Self {
        EXIT_AT_ONCE.store(false, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        EXIT_AT_ONCE.store(true, Ordering::SeqCst);
    }
}
