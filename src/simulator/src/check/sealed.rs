//! Runs a case on a thread of its own, on which std's clocks and randomness are the simulation's.
//!
//! The thread must be fresh, since std and `rand` seed themselves once on each.

use std::panic::resume_unwind;
use std::thread;

use tracing::{Dispatch, dispatcher};

use super::pool::STACK_BYTES;
use crate::actor::ambient;
use crate::sim::panics;

/// A closure that holds taps, which share their `Rc`s with the waiting thread.
struct Visit<'a>(&'a mut dyn FnMut());

// SAFETY: the thread that makes one does nothing until the other has ended, and the harness's taps
// hold nothing that belongs to a thread.
#[expect(unsafe_code, reason = "a tap need not be `Send`")]
unsafe impl Send for Visit<'_> {}

impl Visit<'_> {
    fn pay(self) {
        (self.0)();
    }
}

pub(super) fn on_sealed_thread<R>(seed: u64, run: impl FnOnce() -> R) -> R {
    let (mut run, mut result) = (Some(run), None);
    let (is_hushed, log) = (panics::is_hushed(), dispatcher::get_default(Dispatch::clone));
    let visit = Visit(&mut || result = run.take().map(|run| run()));
    let sealed = move || {
        ambient::seal_thread(seed);
        dispatcher::with_default(&log, || {
            if is_hushed { panics::hushed(|| visit.pay()) } else { visit.pay() }
        });
    };
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, sealed);
        thread
            .expect("the system can start a thread")
            .join()
            .unwrap_or_else(|it| resume_unwind(it));
    });
    result.expect("the thread has run it")
}
