//! One life's tokio runtime, whose paused clock follows the peer's own.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::runtime::{Handle, Runtime, RuntimeMetrics};
use tokio::time;

use super::peephole::Peephole;
use super::seeding;
use crate::actor::{Instant, ambient, nanos};

/// tokio fires timers on whole milliseconds.
const TICK: u64 = 1_000_000;
const DAY: u64 = 86_400_000 * TICK;

pub(super) struct Executor {
    /// `None` only while it is being dropped.
    runtime: Option<Runtime>,
    peephole: Peephole,
    metrics: RuntimeMetrics,
    /// What tokio's clock read when it was made, and how many nanoseconds it has moved since.
    #[cfg_attr(not(feature = "actix"), expect(dead_code))]
    start: time::Instant,
    elapsed: Cell<u64>,
    /// How far that count is ahead of the peer's clock, in whole ticks.
    lead: Cell<i128>,
}

impl Executor {
    /// With an `origin`, its `Instant`s count from there, to within a tick.
    pub fn new(reading: Instant, origin: Option<time::Instant>, key: u64) -> Self {
        let first_tick = reading.0 - reading.0 % TICK;
        ambient::set_clock(Instant(first_tick));
        let runtime = seeding::runtime(key);
        ambient::set_clock(reading);
        let start = {
            let _runtime = runtime.enter();
            time::Instant::now()
        };
        let ahead = origin.map(|origin| nanos(origin - start));
        let lead = ahead.map_or(-i128::from(first_tick), |it| i128::from(it - it % TICK)).into();
        Self {
            peephole: Peephole::new(&runtime),
            metrics: runtime.metrics(),
            runtime: Some(runtime),
            start,
            elapsed: 0.into(),
            lead,
        }
    }

    /// One for checks, with the origin that others can share. That must still be ahead of the real
    /// clock when they are made, since a paused clock cannot be set back.
    #[cfg(feature = "actix")]
    pub fn for_checks() -> (Self, time::Instant) {
        let executor = Self::new(Instant::ZERO, None, 0);
        executor.lead.set(i128::from(30 * DAY));
        let origin = executor.start + Duration::from_nanos(30 * DAY);
        executor.fire_timers(Instant::ZERO);
        (executor, origin)
    }

    fn runtime(&self) -> &Runtime {
        self.runtime.as_ref().expect("it is taken only by the destructor")
    }

    pub fn handle(&self) -> &Handle {
        self.runtime().handle()
    }

    /// Call it inside this runtime. Says whether a new tick has begun.
    pub fn set_clock(&self, reading: Instant) -> bool {
        let (before, target) = (self.elapsed.get(), i128::from(reading.0) + self.lead.get());
        let target = u64::try_from(target.max(0)).unwrap_or(u64::MAX);
        if target > before {
            self.elapsed.set(target);
            // It moves the clock when first polled, and then only yields.
            let advance = pin!(time::advance(Duration::from_nanos(target - before)));
            let _ = advance.poll(&mut Context::from_waker(Waker::noop()));
        } else if before - target > DAY {
            // The years that were searched for a last timer do not count.
            self.lead.update(|lead| lead + i128::from((before - target) / TICK * TICK));
        }
        target / TICK > before / TICK
    }

    /// The reading before which no timer is due.
    pub fn next_alarm(&self) -> Instant {
        let reading = |tick| i128::from(tick) * i128::from(TICK) - self.lead.get();
        self.peephole
            .next_tick()
            .map_or(Instant::NEVER, |tick| Instant(reading(tick).clamp(0, u64::MAX.into()) as u64))
    }

    pub fn has_runnable_tasks(&self) -> bool {
        self.peephole.has_runnable_tasks()
    }

    /// Whether something that was not running on this runtime has woken one of its tasks.
    pub fn was_woken_from_outside(&self) -> bool {
        self.metrics.global_queue_depth() > 0
    }

    /// Calls `round` until it gives a result. Between two calls, tasks run and due timers fire.
    pub fn run<R>(&self, mut round: impl FnMut() -> Option<R>) -> R {
        self.runtime().block_on(poll_fn(|task| {
            round().map_or_else(
                || {
                    // A runtime that has something to do does not skip to its next timer.
                    task.waker().wake_by_ref();
                    Poll::Pending
                },
                Poll::Ready,
            )
        }))
    }

    /// Wakes the tasks whose timers are due by a reading, but runs none. None may be runnable.
    pub fn fire_timers(&self, reading: Instant) {
        let mut reading = Some(reading);
        self.run(|| reading.take().map(|it| self.set_clock(it)).is_none().then_some(()));
    }
}

impl Drop for Executor {
    /// Ends every task, and waits for no thread that one has started.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
