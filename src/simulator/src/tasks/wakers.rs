//! What wakers, which must be `Send`, tell the host.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Wake;

use crate::actor::PeerId;

const NOBODY: u32 = u32::MAX;

/// What all peers' wakers share.
pub(super) struct Wakeups {
    running: AtomicU32,
    /// A peer that the running one woke directly, with no network between them.
    intruded_on: AtomicU32,
    /// The peers that have something to do, and have not been told of to the kernel.
    woken: Mutex<Vec<PeerId>>,
    has_woken: AtomicBool,
}

/// A panic fails the run anyway, so poison tells nothing new.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Wakeups {
    pub fn new() -> Self {
        Self {
            running: NOBODY.into(),
            intruded_on: NOBODY.into(),
            woken: Mutex::default(),
            has_woken: false.into(),
        }
    }

    /// Marks a peer as the one whose code runs, until the guard is dropped.
    pub fn admit(&self, peer: PeerId) -> Admission<'_> {
        self.running.store(peer.0, Relaxed);
        self.intruded_on.store(NOBODY, Relaxed);
        Admission(self)
    }

    pub fn intruded_on(&self) -> Option<PeerId> {
        Some(PeerId(self.intruded_on.load(Relaxed))).filter(|peer| peer.0 != NOBODY)
    }

    pub fn has_woken(&self) -> bool {
        self.has_woken.load(Relaxed)
    }

    pub fn take_woken(&self) -> Vec<PeerId> {
        let mut woken = std::mem::take(&mut *lock(&self.woken));
        self.has_woken.store(false, Relaxed);
        woken.sort_unstable();
        woken.dedup();
        woken
    }

    pub fn note_woken(&self, peer: PeerId) {
        lock(&self.woken).push(peer);
        self.has_woken.store(true, Relaxed);
    }
}

pub(super) struct Admission<'a>(&'a Wakeups);

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        self.0.running.store(NOBODY, Relaxed);
    }
}

/// One peer's waker.
pub(super) struct PeerWaker {
    peer: PeerId,
    woken: AtomicBool,
    wakeups: Arc<Wakeups>,
}

impl PeerWaker {
    pub fn new(peer: PeerId, wakeups: &Arc<Wakeups>) -> Arc<Self> {
        Arc::new(Self { peer, woken: false.into(), wakeups: Arc::clone(wakeups) })
    }

    pub fn is_woken(&self) -> bool {
        self.woken.load(Relaxed)
    }

    /// Says whether it had been woken.
    pub fn reset(&self) -> bool {
        let was_woken = self.is_woken();
        self.woken.store(false, Relaxed);
        was_woken
    }
}

impl Wake for PeerWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let was_woken = self.is_woken();
        self.woken.store(true, Relaxed);
        match self.wakeups.running.load(Relaxed) {
            NOBODY if !was_woken => self.wakeups.note_woken(self.peer),
            running if running == NOBODY || running == self.peer.0 => {}
            _ => self.wakeups.intruded_on.store(self.peer.0, Relaxed),
        }
    }
}
