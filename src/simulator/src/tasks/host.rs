//! What all of a simulation's peers on tokio share.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::time;

use super::alarms::Alarms;
use super::carrier::Carrier;
use super::executor::Executor;
use super::net::Names;
use super::peephole::Peephole;
use super::wakers::{PeerWaker, Wakeups};
use crate::actor::{Instant, PeerId};
use crate::sim::{Engine, panics};

pub(crate) struct Host {
    pub(super) wakeups: Arc<Wakeups>,
    pub(super) names: RefCell<Names>,
    pub(crate) carrier: OnceCell<Box<dyn Carrier>>,
    /// The runtime whose clock checks read, and the `Instant` at which the run began on it.
    pub(super) checks: OnceCell<(Executor, time::Instant)>,
    pulses: RefCell<Vec<Weak<Pulse>>>,
    /// The peers whose alarms must be set again.
    changed: RefCell<Vec<PeerId>>,
    /// The peers that are leaving, and have nothing more to finish.
    pub(super) finished: RefCell<Vec<PeerId>>,
    #[cfg_attr(not(feature = "actix"), expect(dead_code))]
    belongings: RefCell<Vec<Rc<dyn Any>>>,
}

/// What the host needs of one life between its turns.
pub(super) struct Pulse {
    pub executor: Executor,
    pub waker: Arc<PeerWaker>,
    /// Both are readings of the peer's own clock.
    pub alarm: Cell<Instant>,
    pub last_turn: Cell<Instant>,
    /// Whether the kernel has been told that it was woken past the network.
    pub has_strayed: Cell<bool>,
}

impl Pulse {
    pub fn is_woken(&self) -> bool {
        self.waker.is_woken() || self.executor.has_runnable_tasks()
    }

    pub fn wants_turn(&self) -> bool {
        self.is_woken() || self.executor.was_woken_from_outside()
    }

    /// Says whether the alarm has woken it. One that wants a turn will see to its timers then.
    pub fn ring(&self, reading: Instant) -> bool {
        if self.is_woken() {
            self.alarm.set(Instant::NEVER);
            return false;
        }
        if !self.wants_turn() {
            self.executor.fire_timers(reading);
        }
        let is_woken = self.wants_turn();
        self.alarm.set(if is_woken { Instant::NEVER } else { self.executor.next_alarm() });
        is_woken
    }
}

impl Host {
    #[track_caller]
    pub(crate) fn of(engine: &mut Engine) -> Rc<Self> {
        let alarms = engine.outside_clock(Alarms::new);
        Rc::clone(&alarms.expect("a live run takes only Sandtable's own actors").host)
    }

    pub(super) fn new() -> Self {
        assert!(
            Handle::try_current().is_err(),
            "a simulation brings its own tokio runtime, so run it from a plain `#[test]`"
        );
        panics::install_hook();
        Peephole::calibrate();
        Self {
            wakeups: Arc::new(Wakeups::new()),
            names: RefCell::default(),
            carrier: OnceCell::new(),
            checks: OnceCell::new(),
            pulses: RefCell::default(),
            changed: RefCell::default(),
            finished: RefCell::default(),
            belongings: RefCell::default(),
        }
    }

    /// The simulation's one value of a type.
    #[cfg(feature = "actix")]
    pub(crate) fn one_of<T: Any + Default>(&self) -> Rc<T> {
        let mut all = self.belongings.borrow_mut();
        all.iter().find_map(|it| Rc::clone(it).downcast().ok()).unwrap_or_else(|| {
            let new = Rc::<T>::default();
            all.push(new.clone());
            new
        })
    }

    /// An origin for peers whose `Instant`s checks may read. A sealed run's all agree without one.
    #[cfg(feature = "actix")]
    pub(crate) fn common_origin(&self) -> Option<time::Instant> {
        let is_sealed = crate::actor::ambient::clock().is_some();
        (!is_sealed).then(|| self.checks.get_or_init(Executor::for_checks).1)
    }

    pub(super) fn set_clock_of_checks(&self, now: Instant) {
        if let Some((executor, _)) = self.checks.get().filter(|_| now != Instant::NEVER) {
            let _runtime = executor.handle().enter();
            executor.set_clock(now);
        }
    }

    pub(super) fn enrol(&self, peer: PeerId, pulse: &Rc<Pulse>) {
        let mut pulses = self.pulses.borrow_mut();
        let len = pulses.len().max(peer.index() + 1);
        pulses.resize_with(len, Weak::new);
        pulses[peer.index()] = Rc::downgrade(pulse);
        self.note_changed(peer);
    }

    pub(super) fn pulse(&self, peer: PeerId) -> Option<Rc<Pulse>> {
        self.pulses.borrow().get(peer.index())?.upgrade()
    }

    pub(super) fn note_changed(&self, peer: PeerId) {
        self.changed.borrow_mut().push(peer);
    }

    pub(super) fn take_changed(&self) -> Option<PeerId> {
        self.changed.borrow_mut().pop()
    }

    /// Gives a turn to each peer that has been woken past the network, and would never notice.
    pub(super) fn note_strays(&self) {
        for (peer, pulse) in (0..).map(PeerId).zip(&*self.pulses.borrow()) {
            if pulse.upgrade().is_some_and(|it| {
                it.executor.was_woken_from_outside() && !it.has_strayed.replace(true)
            }) {
                self.wakeups.note_woken(peer);
            }
        }
    }
}
