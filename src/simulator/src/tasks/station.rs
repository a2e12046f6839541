//! The running peer's context, where tasks can reach it without being handed one.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::mem::swap;
use std::rc::{Rc, Weak};
use std::sync::Arc;
use std::task::{self, Poll, Waker, ready};

use rustc_hash::FxHashMap;
use tokio::task::coop::poll_proceed;

use super::host::{Host, Pulse};
use crate::actor::{Address, Birth, Context, Message, PeerId, Rng, Sink, TimerEffect, Turn};
use crate::sim::messages::Slab;
use crate::sim::native::Timers;
use crate::sim::process::{Effect, Outbox};
use crate::socket::{Event, Packet, SocketCtx, SocketTimer, Sockets};

thread_local! {
    static CURRENT: RefCell<Option<Box<Station>>> = const { RefCell::new(None) };
    static HAS_STARTED_A_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// What a task can wait for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wait {
    Socket(Event),
    Message,
    Leave,
}

pub(crate) struct Station {
    pub birth: Birth,
    /// During a turn these two are the kernel's. Between turns they are stand-ins.
    pub turn: Turn,
    pub outbox: Outbox,
    /// What the kind of peer keeps here.
    pub program: Box<dyn Any>,
    pub(super) host: Rc<Host>,
    pub(super) pulse: Weak<Pulse>,
    pub(super) sockets: Sockets,
    pub(super) timers: Timers<SocketTimer>,
    /// What checks can read.
    pub(super) shared: Vec<Arc<dyn Any>>,
    waiting: FxHashMap<Wait, Vec<Waker>>,
    /// They are woken only inside the runtime, where tokio knows that the call is its own.
    woken: Vec<Waker>,
}

/// The life that a socket or a [`Peer`](super::Peer) belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Owner(PeerId, u32);

impl Owner {
    pub fn of(birth: &Birth) -> Self {
        Self(birth.peer(), birth.incarnation())
    }

    #[track_caller]
    pub fn with<R>(self, act: impl FnOnce(&mut Station) -> R) -> R {
        let done = with(|station| (Self::of(&station.birth) == self).then(|| act(station)));
        done.unwrap_or_else(|| {
            panic!("it used a socket or a `Peer` of life {} of {}", self.1, self.0)
        })
    }

    /// For destructors, which may run anywhere.
    pub fn if_running(self, act: impl FnOnce(&mut Station)) {
        try_with(|station| (Self::of(&station.birth) == self).then(|| act(station)));
    }

    /// Tries a call on the sockets, and waits for an event if it would block.
    pub fn poll<R>(
        self,
        task: &task::Context,
        event: Event,
        call: impl FnOnce(&mut Sockets, &mut SocketCtx) -> io::Result<R>,
    ) -> Poll<io::Result<R>> {
        // As on tokio's sockets, a task that never has to wait lets others run now and then.
        let budget = ready!(poll_proceed(&mut task::Context::from_waker(task.waker())));
        self.with(|station| match station.on_sockets(call) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                station.wait(task, Wait::Socket(event))
            }
            done => {
                budget.made_progress();
                Poll::Ready(done)
            }
        })
    }
}

#[track_caller]
pub(crate) fn with<R>(act: impl FnOnce(&mut Station) -> R) -> R {
    try_with(act).expect("only a simulated peer's own code can do that, and no peer is running")
}

pub(crate) fn try_with<R>(act: impl FnOnce(&mut Station) -> R) -> Option<R> {
    CURRENT.try_with(|current| Some(act(current.try_borrow_mut().ok()?.as_mut()?))).ok()?
}

/// Keeps tokio's clock up with the peer's, which compute and blocking calls move on.
pub(super) fn follow_clock() {
    try_with(|station| Some(station.pulse.upgrade()?.executor.set_clock(station.turn.reading())));
}

pub(super) fn note_thread() {
    HAS_STARTED_A_THREAD.set(true);
}

pub(super) fn has_started_a_thread() -> bool {
    HAS_STARTED_A_THREAD.take()
}

impl Station {
    pub(super) fn new(birth: &Birth, host: &Rc<Host>, program: Box<dyn Any>) -> Self {
        Self {
            birth: *birth,
            turn: Turn::new(birth.address(), Rng::from_key(0)),
            outbox: Outbox::new(Slab::<()>::boxed()),
            program,
            host: Rc::clone(host),
            pulse: Weak::new(),
            sockets: Sockets::new(birth).settling_receipts_later(),
            timers: Timers::new(),
            shared: Vec::new(),
            waiting: FxHashMap::default(),
            woken: Vec::new(),
        }
    }

    pub fn send<M: Message>(&mut self, to: Address, message: M) {
        self.turn.catch_up();
        self.turn.sends += 1;
        let Outbox { effects, messages } = &mut self.outbox;
        effects.push(Effect::send(messages.of_mut(), self.turn.spent, to, message));
    }

    /// Acts on the sockets, and wakes whoever waits for what that makes possible.
    pub(super) fn on_sockets<R>(
        &mut self,
        act: impl FnOnce(&mut Sockets, &mut SocketCtx) -> R,
    ) -> R {
        let sink =
            &mut Post { host: &self.host, outbox: &mut self.outbox, timers: &mut self.timers };
        let result = act(&mut self.sockets, &mut Context { turn: &mut self.turn, sink });
        while let Some(event) = self.sockets.next_event() {
            self.wake(Wait::Socket(event));
        }
        result
    }

    pub(super) fn wait<R>(&mut self, task: &task::Context, wait: Wait) -> Poll<R> {
        let wakers = self.waiting.entry(wait).or_default();
        if !wakers.iter().any(|waker| waker.will_wake(task.waker())) {
            wakers.push(task.waker().clone());
        }
        Poll::Pending
    }

    pub(super) fn wake(&mut self, wait: Wait) {
        self.waiting.get_mut(&wait).into_iter().for_each(|wakers| self.woken.append(wakers));
    }

    pub(super) fn was_ever_awaited(&self, wait: Wait) -> bool {
        self.waiting.contains_key(&wait)
    }

    pub(super) fn has_woken(&self) -> bool {
        !self.woken.is_empty()
    }

    pub(super) fn wake_tasks(&mut self) {
        self.woken.drain(..).for_each(Waker::wake);
    }

    pub(super) fn forget(&mut self, event: Event) {
        self.waiting.remove(&Wait::Socket(event));
    }
}

struct Post<'a> {
    host: &'a Host,
    outbox: &'a mut Outbox,
    timers: &'a mut Timers<SocketTimer>,
}

impl Sink<Packet, SocketTimer> for Post<'_> {
    fn send(&mut self, spent: u64, to: Address, packet: Packet) -> bool {
        let carrier = self.host.carrier.get().expect(
            "sockets need a `Sim<Packet>`, or `sim.carry_packets` for another type of message",
        );
        self.outbox.effects.push(carrier.send(&mut *self.outbox.messages, spent, to, packet));
        true
    }

    fn timer(&mut self, spent: u64, effect: TimerEffect<SocketTimer>) {
        self.timers.change(spent, effect, &mut self.outbox.effects);
    }
}

/// Makes a station the current one, and gives everything back afterwards, after a panic too.
pub(super) struct Shift<'a> {
    home: &'a mut Option<Box<Station>>,
    /// `None` for a peer that is dying, whose effects go nowhere.
    lent: Option<(&'a mut Turn, &'a mut Outbox)>,
}

impl<'a> Shift<'a> {
    pub fn begin(
        home: &'a mut Option<Box<Station>>,
        lent: Option<(&'a mut Turn, &'a mut Outbox)>,
    ) -> Self {
        let mut shift = Self { home, lent };
        shift.exchange();
        CURRENT.with_borrow_mut(|current| swap(current, shift.home));
        shift
    }

    fn exchange(&mut self) {
        if let (Some(station), Some((turn, outbox))) = (&mut self.home, &mut self.lent) {
            swap(&mut station.turn, turn);
            swap(&mut station.outbox, outbox);
        }
    }
}

impl Drop for Shift<'_> {
    fn drop(&mut self) {
        CURRENT.with_borrow_mut(|current| swap(current, self.home));
        self.exchange();
    }
}
