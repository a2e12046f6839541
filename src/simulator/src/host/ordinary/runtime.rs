//! The tokio runtime that a simulation's actix actors share, and its paused clock.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time;

use super::wakers::{Wakeups, lock};
use crate::actor::{Instant, PeerId, nanos};
use crate::host::polled::Offset;
use crate::sim::{OutsideClock, OutsideEvent, Surroundings, panics};

/// tokio fires timers on whole milliseconds.
const TICK: u64 = 1_000_000;
/// tokio does not tell whether any timer is set, so a run with none for ten years is over.
const HORIZON: u64 = 10 * 365 * 86_400 * 1_000_000_000;

pub(super) struct SharedRuntime {
    /// Interceptors of messages to each peer, by the types of the actor and the message.
    pub routes: RefCell<BTreeMap<(TypeId, PeerId), Box<dyn Any>>>,
    offsets: RefCell<BTreeMap<TypeId, Rc<dyn Any>>>,
    pub wakeups: Arc<Wakeups>,
    pub runtime: Runtime,
    /// What tokio's clock read at simulated time zero.
    origin: Cell<time::Instant>,
    /// The simulated time that tokio's clock stands at.
    now: Cell<u64>,
}

impl SharedRuntime {
    pub fn new() -> Self {
        assert!(
            Handle::try_current().is_err(),
            "a simulation brings its own tokio runtime, so run it from a plain `#[test]`"
        );
        panics::install_hook();
        // Paused any later, the clock would start a varying way into its first tick.
        let runtime = Builder::new_current_thread().enable_time().start_paused(true).build();
        let runtime = runtime.expect("a runtime without I/O needs nothing from the system");
        let origin = Cell::new(runtime.block_on(async { time::Instant::now() }));
        Self {
            routes: RefCell::default(),
            offsets: RefCell::default(),
            wakeups: Arc::new(Wakeups::new()),
            runtime,
            origin,
            now: Cell::new(0),
        }
    }

    pub fn offset_of<A: 'static>(&self) -> Rc<Offset<A>> {
        let mut offsets = self.offsets.borrow_mut();
        let offset = offsets.entry(TypeId::of::<A>()).or_insert_with(|| Rc::<Offset<A>>::default());
        Rc::clone(offset).downcast().expect("an offset is kept by its type")
    }

    /// Moves the clock within a tick, where no timer can fire.
    fn creep_to(&self, until: u64) {
        let _runtime = self.runtime.enter();
        let step = Duration::from_nanos(until - self.now.replace(until));
        // It moves the clock when first polled, and then only yields.
        let _ = pin!(time::advance(step)).poll(&mut Context::from_waker(Waker::noop()));
    }

    /// Lets tokio go from timer to timer, until a peer is woken or `last_tick` is reached.
    fn run_timers(&self, last_tick: u64) {
        let (now, origin, wakeups) = (self.now.get(), self.origin.get(), &self.wakeups);
        let next_tick = now - now % TICK + TICK;
        self.now.set(self.runtime.block_on(async {
            time::advance(Duration::from_nanos(next_tick - now)).await;
            if next_tick < last_tick {
                let mut sleep = pin!(time::sleep_until(origin + Duration::from_nanos(last_tick)));
                poll_fn(|task| {
                    *lock(&wakeups.sleeper) = Some(task.waker().clone());
                    if wakeups.has_woken() { Poll::Ready(()) } else { sleep.as_mut().poll(task) }
                })
                .await;
            }
            nanos(time::Instant::now() - origin)
        }));
    }

    fn advance(&self, until: Instant) -> Instant {
        let before = self.now.get();
        let target = if until == Instant::NEVER { before.saturating_add(HORIZON) } else { until.0 };
        let last_tick = target - target % TICK;
        if last_tick > before && !self.wakeups.has_woken() {
            self.run_timers(last_tick);
        }
        if self.wakeups.has_woken() {
            return Instant(self.now.get());
        }
        if until == Instant::NEVER {
            // The test may yet go on from here, so the years that were searched do not count.
            let first_tick = before - before % TICK;
            let searched = Duration::from_nanos(self.now.replace(first_tick) - first_tick);
            self.origin.set(self.origin.get() + searched);
            self.creep_to(before);
        } else if target > self.now.get() {
            self.creep_to(target);
        }
        until
    }
}

pub(super) struct TokioClock(pub Rc<SharedRuntime>);

impl OutsideClock for TokioClock {
    fn advance(&mut self, until: Instant, events: &mut Vec<OutsideEvent>) -> Instant {
        let reached = self.0.advance(until);
        events.extend(self.0.wakeups.take_woken().into_iter().map(OutsideEvent::Woken));
        reached
    }

    fn surroundings(&self) -> Option<Surroundings> {
        let runtime = self.0.runtime.handle().clone();
        Some(Box::new(move |run| {
            let _runtime = runtime.enter();
            run();
        }))
    }
}
