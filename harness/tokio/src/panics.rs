//! Noticing a panic in a task, which tokio would catch and keep to itself.

use std::cell::Cell;
use std::panic;
use std::sync::Once;

thread_local! {
    /// While a node's code runs: whether it has panicked.
    static HAS_PANICKED: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Calls `act`, and says whether anything panicked meanwhile. The simulator hears of the first panic only, since the
/// others tend to follow from it.
pub fn watch<T>(act: impl FnOnce() -> T) -> (T, bool) {
    run(false, act)
}

/// Calls `act`, and tells nobody of the panics that tokio catches meanwhile.
pub fn mute(act: impl FnOnce()) {
    run(true, act);
}

fn run<T>(is_muted: bool, act: impl FnOnce() -> T) -> (T, bool) {
    // This is within a run, so the hook that it wraps is the simulator's.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let earlier = HAS_PANICKED.replace(HAS_PANICKED.get().map(|_| true));
            if earlier != Some(true) {
                report(info);
            }
        }));
    });
    HAS_PANICKED.set(Some(is_muted));
    let result = act();
    (result, HAS_PANICKED.take() == Some(true))
}
