//! Stands in for the C library's clocks, randomness and waits. On a thread that is not sealed, each
//! function passes its call on.

#![expect(unsafe_code, reason = "these are the C library's own functions")]

use std::ffi::{c_int, c_long, c_uint, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use libc::{clockid_t, pthread_attr_t, pthread_t, timespec, timeval};
use sandtable_sim::actor::ambient;

use crate::EPOCH_SECONDS;

const SECOND: u64 = 1_000_000_000;
/// Programs take an `Instant` some time back, which must not fall before the machine's start.
const UPTIME_SECONDS: u64 = 1_000_000;

/// Calls the C library's function of this name.
macro_rules! pass_on {
    ($name:ident($($argument:ident),*)) => {{
        static REAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
        // SAFETY: the C library has the function, with the signature of its stand-in, and the
        // caller's arguments are passed as they came.
        unsafe {
            if REAL.load(Relaxed).is_null() {
                let name = concat!(stringify!($name), "\0").as_ptr().cast();
                REAL.store(libc::dlsym(libc::RTLD_NEXT, name), Relaxed);
            }
            let real: unsafe extern "C" fn($(pass_on!(@any $argument)),*) -> _ = std::mem::transmute_copy(&REAL.load(Relaxed));
            real($($argument),*)
        }
    }};
    (@any $argument:ident) => { _ };
}

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = before_main;

extern "C" fn before_main() {
    let _ = std::thread::spawn(|| {
        ambient::seal_thread(0);
        sandtable_sim::host::prepare_for_sealing();
    })
    .join();
}

/// What a clock shows on a sealed thread, in nanoseconds.
fn reading(clock: clockid_t) -> Option<u64> {
    let start = match clock {
        libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE | libc::CLOCK_TAI => EPOCH_SECONDS,
        _ => UPTIME_SECONDS,
    };
    Some(ambient::clock()?.saturating_add(start * SECOND))
}

/// Lets a wait pass as compute. It is for so long or, with a clock, until that shows so much.
fn wait(time: timespec, until_on: Option<clockid_t>) {
    let nanos = (time.tv_sec as u64).saturating_mul(SECOND).saturating_add(time.tv_nsec as u64);
    ambient::sleep(nanos.saturating_sub(until_on.and_then(reading).unwrap_or(0)));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: clockid_t, time: *mut timespec) -> c_int {
    let Some(nanos) = reading(clock) else { return pass_on!(clock_gettime(clock, time)) };
    // SAFETY: the caller gives a place for the time.
    unsafe {
        time.write(timespec { tv_sec: (nanos / SECOND) as _, tv_nsec: (nanos % SECOND) as _ })
    };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gettimeofday(time: *mut timeval, zone: *mut c_void) -> c_int {
    let nanos = reading(libc::CLOCK_REALTIME).filter(|_| !time.is_null());
    let Some(nanos) = nanos else { return pass_on!(gettimeofday(time, zone)) };
    // SAFETY: as above.
    unsafe {
        time.write(timeval { tv_sec: (nanos / SECOND) as _, tv_usec: (nanos % SECOND / 1000) as _ })
    };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn getrandom(buffer: *mut u8, len: usize, flags: c_uint) -> isize {
    if ambient::clock().is_none() {
        return pass_on!(getrandom(buffer, len, flags));
    }
    // SAFETY: the caller gives a place for so many bytes.
    (0..len).for_each(|index| unsafe { buffer.add(index).write(ambient::random_byte()) });
    len as isize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nanosleep(time: *const timespec, left: *mut timespec) -> c_int {
    if !ambient::is_in_sealed_peer() {
        return pass_on!(nanosleep(time, left));
    }
    // SAFETY: the caller gives a time.
    wait(unsafe { *time }, None);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clock_nanosleep(
    clock: clockid_t,
    flags: c_int,
    time: *const timespec,
    left: *mut timespec,
) -> c_int {
    if !ambient::is_in_sealed_peer() {
        return pass_on!(clock_nanosleep(clock, flags, time, left));
    }
    // SAFETY: as above.
    wait(unsafe { *time }, (flags & libc::TIMER_ABSTIME != 0).then_some(clock));
    0
}

/// C's is variadic. On x86-64 its arguments come in the same places as these.
#[unsafe(no_mangle)]
unsafe extern "C" fn syscall(
    number: c_long,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> c_long {
    let (operation, is_timed) = (b as c_int & libc::FUTEX_CMD_MASK, d != 0);
    match number {
        // SAFETY: these are that call's arguments.
        libc::SYS_getrandom if ambient::clock().is_some() => unsafe {
            getrandom(a as _, b, c as _) as _
        },
        // No other thread belongs to the peer, so a wait with a timeout lasts until it.
        libc::SYS_futex
            if matches!(operation, libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET)
                && is_timed
                && ambient::is_in_sealed_peer()
                // SAFETY: the first argument is the word. If it has changed, the system returns at once.
                && unsafe { (a as *const u32).read_volatile() } == c as u32 =>
        {
            let is_wall = b as c_int & libc::FUTEX_CLOCK_REALTIME != 0;
            let clock = if is_wall { libc::CLOCK_REALTIME } else { libc::CLOCK_MONOTONIC };
            // SAFETY: the fourth argument of a wait is its timeout, and `errno` is this thread's.
            unsafe {
                wait(
                    *(d as *const timespec),
                    (operation == libc::FUTEX_WAIT_BITSET).then_some(clock),
                );
                *libc::__errno_location() = libc::ETIMEDOUT;
            }
            -1
        }
        _ => pass_on!(syscall(number, a, b, c, d, e, f)),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    run: *const c_void,
    argument: *mut c_void,
) -> c_int {
    ambient::breach(
        "started a thread, which keeps the real clock and runs in no fixed order; do that work in \
         a task or a handler",
    );
    pass_on!(pthread_create(thread, attributes, run, argument))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int {
    if !ambient::is_in_sealed_peer() {
        return pass_on!(socket(domain, kind, protocol));
    }
    ambient::breach("asked for a real socket; give it one from `sandtable::tasks::net`");
    // SAFETY: `errno` is this thread's.
    unsafe { *libc::__errno_location() = libc::EACCES };
    -1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fsync(file: c_int) -> c_int {
    ambient::breach(REAL_FILE);
    pass_on!(fsync(file))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fdatasync(file: c_int) -> c_int {
    ambient::breach(REAL_FILE);
    pass_on!(fdatasync(file))
}

const REAL_FILE: &str = "synced a real file, which no crash would harm; give it the peer's `Files`";
