//! Gives every crate in a Sandtable run the simulation's clocks and randomness.
//!
//! In a sealed run, `Instant::now`, `SystemTime::now`, the system's randomness, the order of a
//! `HashMap` and the choices of `tokio::select!` all follow from the seed. Other threads keep the
//! real ones. `docs/sealing.md` is the guide.
//!
//! ```
//! # use sandtable_sim as sandtable;
//! use std::time::{Duration, Instant};
//!
//! # if sandtable_seal::IS_SUPPORTED {
//! sandtable::check(10, |sim: &mut sandtable::Sim<()>| {
//!     sandtable_seal::seal(sim);
//!     sim.spawn_client("sleeper", "2h", async |_| {
//!         let began = Instant::now();
//!         tokio::time::sleep(Duration::from_secs(3600)).await;
//!         assert_eq!(began.elapsed(), Duration::from_secs(3600));
//!         Ok(())
//!     });
//! });
//! # }
//! ```
//!
//! It works by standing in for some functions of the C library, in the whole program. That is why
//! it is a crate of its own, which only a test should depend on.

#[cfg(all(
    target_os = "linux",
    target_env = "gnu",
    target_arch = "x86_64",
    not(target_feature = "crt-static")
))]
mod system;

use std::time::SystemTime;

use sandtable_sim::actor::{Message, ambient};
use sandtable_sim::{Report, Sim};

/// Whether runs can be sealed on this platform: x86-64 Linux with glibc, linked dynamically.
pub const IS_SUPPORTED: bool = cfg!(all(
    target_os = "linux",
    target_env = "gnu",
    target_arch = "x86_64",
    not(target_feature = "crt-static")
));

/// `SystemTime` begins each run at the first second of 2025.
const EPOCH_SECONDS: u64 = 1_735_689_600;

/// Seals the run. Call it first in a set-up for `check`, a `Sweep`, `replay` or [`run`].
///
/// # Panics
/// Unless sealing [is supported](IS_SUPPORTED) and takes hold. The message says what to do instead.
#[track_caller]
pub fn seal<M: Message>(sim: &mut Sim<M>) {
    if !IS_SUPPORTED {
        panic!(
            "sealing is tested only on x86-64 Linux with glibc; run this test there, or leave \
             `seal` out and use `tokio::time::Instant`, `peer.rng()`, `BTreeMap` and `biased;`"
        );
    }
    sim.ask_for_seal();
    if let Some(nanos) = ambient::clock() {
        let shown = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        assert!(
            shown.as_secs() == EPOCH_SECONDS + nanos / 1_000_000_000,
            "the seal has not taken hold, since something else stands in for `clock_gettime`; \
             remove any sanitizer, `LD_PRELOAD` or other simulator from this test"
        );
    }
}

/// One sealed run of a set-up.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # if sandtable_seal::IS_SUPPORTED {
/// let report = sandtable_seal::run(7, |sim: &mut sandtable::Sim<()>| {
///     sim.spawn_async("clock", async |peer| {
///         peer.observe(std::time::SystemTime::now());
///         Ok(())
///     });
/// });
/// report.assert_pass();
/// # }
/// ```
///
/// # Panics
/// If the settings are not valid.
#[track_caller]
pub fn run<M: Message>(seed: u64, setup: impl Fn(&mut Sim<M>) + Sync) -> Report {
    let sealed = |sim: &mut Sim<M>| {
        seal(sim);
        setup(sim);
    };
    match sandtable_sim::check::subject::run_seed(seed, &sealed) {
        Ok(trial) => trial.report,
        Err(error) => panic!("the simulation cannot run: {error}"),
    }
}
