//! What code that has no context sees of a handler: the time that it blocks for and, on a sealed
//! thread, the clock and the randomness that stand in for the system's.

use std::cell::Cell;

use super::{Instant, scramble};

// None has a destructor, so the system's functions can read them at any moment of a thread's life.
thread_local! {
    static BLOCKED: Cell<u64> = const { Cell::new(0) };
    static FOLLOWER: Cell<fn()> = const { Cell::new(|| {}) };
    /// `None` on a thread that is not sealed.
    static CLOCK: Cell<Option<u64>> = const { Cell::new(None) };
    /// How fast that clock runs.
    static RATE: Cell<f64> = const { Cell::new(1.0) };
    static ENTROPY: Cell<u64> = const { Cell::new(0) };
    static IS_IN_PEER: Cell<bool> = const { Cell::new(false) };
    static BREACH: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// What a peer unwinds with when it breaks a rule that no monitor keeps.
pub(crate) struct Breach {
    pub invariant: &'static str,
    /// What it did, and how to mend that.
    pub words: String,
}

/// Holds the running peer up for so many nanoseconds.
pub fn block(nanos: u64) {
    BLOCKED.set(BLOCKED.get().saturating_add(nanos));
    FOLLOWER.get()();
}

/// Holds the running peer up until its own clock has moved on by so many nanoseconds.
pub fn sleep(nanos: u64) {
    let rate = RATE.get();
    block(if rate == 1.0 || nanos == 0 { nanos } else { (nanos as f64 / rate + 2.0) as u64 });
}

/// For a host that keeps another clock, which must move on when a peer blocks.
#[cfg(feature = "tokio")]
pub(crate) fn follow_blocking_with(follower: fn()) {
    FOLLOWER.set(follower);
}

pub(super) fn blocked() -> u64 {
    BLOCKED.get()
}

pub(super) fn take_blocked() -> u64 {
    BLOCKED.take()
}

/// Seals this thread for the rest of its life.
pub fn seal_thread(seed: u64) {
    CLOCK.set(Some(0));
    ENTROPY.set(scramble(seed));
}

/// The nanoseconds that a sealed thread's clocks show; `None` on any other thread.
pub fn clock() -> Option<u64> {
    let (blocked, rate) = (BLOCKED.get(), RATE.get());
    let measured = if rate == 1.0 { blocked } else { (blocked as f64 * rate) as u64 };
    Some(CLOCK.get()?.saturating_add(measured))
}

pub(crate) fn set_clock(now: Instant) {
    CLOCK.set(CLOCK.get().map(|_| now.0));
}

/// A peer's code begins to run. Each such time has entropy of its own, so that what a library
/// draws only once in a process shifts no later draw.
pub(crate) fn enter_peer(now: Instant, rate: f64, entropy: u64) {
    set_clock(now);
    RATE.set(rate);
    BLOCKED.set(0);
    ENTROPY.set(entropy);
    IS_IN_PEER.set(true);
}

/// Fails the run if the peer has reached outside it.
pub(crate) fn leave_peer() {
    if let Some(breach) = take_breach() {
        std::panic::resume_unwind(Box::new(breach));
    }
}

/// The peer's code has stopped running, perhaps by a panic that its breach has caused.
pub(crate) fn take_breach() -> Option<Breach> {
    IS_IN_PEER.set(false);
    BREACH.take().map(|words| Breach { invariant: "sealed", words: words.into() })
}

/// Whether a peer's code is running on a sealed thread.
pub fn is_in_sealed_peer() -> bool {
    IS_IN_PEER.get() && CLOCK.get().is_some()
}

/// Notes that the running peer, if it is sealed, has done what no seal can hold.
pub fn breach(words: &'static str) {
    if is_in_sealed_peer() {
        BREACH.set(BREACH.get().or(Some(words)));
    }
}

/// The next random byte of a sealed thread.
pub fn random_byte() -> u8 {
    ENTROPY.set(scramble(ENTROPY.get()));
    (ENTROPY.get() >> 56) as u8
}
