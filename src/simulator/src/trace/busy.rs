//! When a peer really computes. A computation is announced whole, but a fault may cut it short.

use std::ops::Range;
use std::time::Duration;

use crate::actor::{Instant, nanos};

/// One peer's unfinished computations, in nanoseconds from the start of the run.
#[derive(Clone, Copy, Default)]
pub(super) struct Busy {
    settled: u64,
    handler_ends: u64,
    background_ends: u64,
}

impl Busy {
    /// The time since the last call that went on a handler, and then on background work alone.
    /// Either may be empty.
    pub fn settle(&mut self, now: Instant) -> [Range<u64>; 2] {
        let since = std::mem::replace(&mut self.settled, now.0);
        let within = |end: u64| end.min(now.0).max(since);
        let handler_ends = within(self.handler_ends);
        [since..handler_ends, handler_ends..within(self.background_ends).max(handler_ends)]
    }

    /// Begins a computation, once the handler that is running has ended. Settle first.
    pub fn begin(&mut self, length: Duration, background: bool) {
        let ends = self.handler_ends.max(self.settled).saturating_add(nanos(length));
        *(if background { &mut self.background_ends } else { &mut self.handler_ends }) = ends;
    }

    /// Ends background work, which is announced again if it resumes. Settle first.
    pub fn pause(&mut self) {
        self.background_ends = 0;
    }

    /// Ends everything. Settle first.
    pub fn stop(&mut self) {
        (self.handler_ends, self.background_ends) = (0, 0);
    }
}
