//! All of this crate's `unsafe`: functions that stand in for those of the C library, and a copy of tokio's builder.
//!
//! A function that the program defines comes before the C library's of that name, for std and all other crates alike.
//! Each one here passes the call on, unless it is made on the thread of a run.

#![expect(unsafe_code, reason = "std, tokio and `getrandom` have no hooks for time, randomness and waiting")]

use std::ffi::{c_int, c_long, c_uint, c_void};
use std::mem::{ManuallyDrop, transmute};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::time::Duration;
use std::{io, ptr};

use tokio::runtime::{Builder, LocalOptions, LocalRuntime};

use crate::machine::{self, Forbidden};

/// What the clocks show when a run begins, in seconds. It leaves room to subtract, and is a date in 2023.
const EPOCH: u64 = 1_700_000_000;

/// Defines a function of the C library. `$simulated` is evaluated on the thread of a run, if the guard holds.
macro_rules! stand_in {
    (fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(where $guard:expr)? => $simulated:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            if machine::is_simulated() $(&& $guard)? {
                return $simulated;
            }
            // A lock would call `syscall` again.
            static REAL: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
            type Real = Option<unsafe extern "C" fn($($type),*) -> $result>;
            // SAFETY: the name ends in a zero, and the C library's function of that name takes these arguments.
            unsafe {
                if REAL.load(Relaxed).is_null() {
                    REAL.store(libc::dlsym(libc::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast()), Relaxed);
                }
                let real = transmute::<*mut c_void, Real>(REAL.load(Relaxed));
                real.expect("harness-tokio needs the C library to be linked dynamically")($($argument),*)
            }
        }
    };
}

stand_in!(fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize => {
    // SAFETY: the caller gives room for `length` bytes.
    (0..length).for_each(|offset| unsafe { buffer.add(offset).write(machine::random_byte()) });
    length as isize
});

// Version 0.2 of the crate `getrandom`, and so 0.8 of `rand`, comes this way. The real function is variadic, but Linux
// passes its integers just as it does these, and it too reads all six.
stand_in!(fn syscall(number: c_long, a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> c_long
    where number == libc::SYS_getrandom => {
    // SAFETY: these are the arguments of that system call.
    unsafe { getrandom(a as *mut u8, b, 0) as c_long }
});

stand_in!(fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> c_int => {
    let now = Duration::from_secs(EPOCH) + Duration::from_micros(machine::clock());
    // SAFETY: the caller gives room for the time.
    unsafe { time.write(libc::timespec { tv_sec: now.as_secs() as _, tv_nsec: now.subsec_nanos() as _ }) };
    0
});

// This is where tokio sleeps, so the timeout tells of its next timer. No event ever comes.
stand_in!(fn epoll_wait(poll: c_int, events: *mut c_void, room: c_int, timeout: c_int) -> c_int => {
    machine::wait_for_events(u64::try_from(timeout).ok().map(Duration::from_millis));
    0
});

stand_in!(fn pthread_create(id: *mut c_void, options: *mut c_void, start: *mut c_void, data: *mut c_void) -> c_int => {
    machine::refuse(Forbidden::Thread);
    libc::EPERM
});

stand_in!(fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int => {
    machine::refuse(Forbidden::Socket);
    // SAFETY: this is the thread's own `errno`.
    unsafe { *libc::__errno_location() = libc::EPERM };
    -1
});

/// Builds a runtime, and leaves `builder` as it is. A builder cannot be cloned.
pub fn build_from_copy(builder: &'static Builder) -> io::Result<LocalRuntime> {
    // SAFETY: neither of the two is ever dropped. Building changes only the seed, which is within the copy, and clones
    // what they both point to.
    ManuallyDrop::new(unsafe { ptr::read(builder) }).build_local(LocalOptions::default())
}
