//! Makes runtimes whose own randomness, which picks among the branches of `select!`, repeats.
//!
//! tokio seeds each builder from a counter that the whole process shares. A sealed program makes
//! one builder before `main`, when that counter is still known, and builds from copies of it.

use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use tokio::runtime::{Builder, Runtime};

use super::station;
use crate::actor::ambient;

static FIRST: OnceLock<Builder> = OnceLock::new();

fn builder() -> Builder {
    let mut builder = Builder::new_current_thread();
    // tokio asks for a name just before it starts a thread, which is the only sign that it does.
    builder.enable_time().start_paused(true).thread_name_fn(|| {
        station::note_thread();
        "escaped".to_owned()
    });
    builder
}

pub(crate) fn keep_first_builder() {
    FIRST.get_or_init(builder);
}

pub(super) fn runtime(key: u64) -> Runtime {
    let built = match FIRST.get().filter(|_| ambient::clock().is_some()) {
        Some(first) => copy_of(first).build(),
        #[cfg(tokio_unstable)]
        None => builder().rng_seed(tokio::runtime::RngSeed::from_bytes(&key.to_le_bytes())).build(),
        #[cfg(not(tokio_unstable))]
        None => builder().build(),
    };
    let runtime = built.expect("a runtime without I/O needs nothing from the system");
    if ambient::clock().is_some() {
        // Every copy has the same seeds in store, and takes the next each time that it is entered.
        (0..key % 256).for_each(|_| runtime.handle().block_on(async {}));
    }
    runtime
}

#[expect(unsafe_code, reason = "a builder is not `Clone`")]
fn copy_of(first: &'static Builder) -> ManuallyDrop<Builder> {
    // SAFETY: neither is ever dropped, and nothing changes the first. `build` may be called any
    // number of times, so it only clones what they share.
    ManuallyDrop::new(unsafe { std::ptr::read(first) })
}
