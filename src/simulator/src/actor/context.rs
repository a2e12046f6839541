//! The context through which an actor sends messages and sets timers.

use std::ops::{Deref, DerefMut, Range};
use std::time::Duration;

use super::{Address, Turn, nanos};

pub(crate) enum TimerEffect<T> {
    Set(T, Duration),
    Work(T, Duration),
    Cancel(T),
}

/// Takes an actor's effects, each with the nanoseconds of compute charged before it.
pub(crate) trait Sink<M, T> {
    /// Says whether the message goes to the network, and not to a layer below.
    fn send(&mut self, spent: u64, to: Address, message: M) -> bool;
    fn timer(&mut self, spent: u64, effect: TimerEffect<T>);
}

/// What a handler acts through: messages of type `M`, timers named by `T`, and all of [`Turn`].
///
/// An actor names it as [`Ctx<Self>`](super::Ctx).
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use std::time::Duration;
/// # let mut recorder = sandtable::actor::Recorder::<&str, &str>::new();
/// # let (mut ctx, server) = (recorder.context(), sandtable::PeerId(1).address());
/// ctx.send(server, "hello");
/// ctx.set_timer("resend", Duration::from_secs(1));
/// ctx.work("compressed", Duration::from_secs(5));
/// ctx.cancel_timer("resend");
///
/// assert_eq!(recorder.take_sent(), [(server, "hello")]);
/// assert_eq!(recorder.fire_next_timer(), Some("compressed"));
/// ```
pub struct Context<'a, M, T> {
    pub(crate) turn: &'a mut Turn,
    pub(crate) sink: &'a mut dyn Sink<M, T>,
}

impl<M, T> Context<'_, M, T> {
    /// Sends a message, which the network may delay, lose or repeat.
    #[inline]
    pub fn send(&mut self, to: Address, message: M) {
        self.turn.catch_up();
        self.turn.sends += u32::from(self.sink.send(self.turn.spent, to, message));
    }

    /// Sets a timer. Setting it again replaces it.
    pub fn set_timer(&mut self, timer: T, after: Duration) {
        self.turn.catch_up();
        self.sink.timer(self.turn.spent, TimerEffect::Set(timer, after));
    }

    /// Sets a timer for a random time in a range, so that peers do not act in step. An
    /// [exhaustive search](crate::check::Search) covers the whole range, which it cannot do for a
    /// time that the actor has drawn itself.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use std::time::Duration;
    /// # let mut recorder = sandtable::actor::Recorder::<(), &str>::new();
    /// # let mut ctx = recorder.context();
    /// ctx.set_timer_between("election", Duration::from_millis(150)..Duration::from_millis(300));
    /// assert_eq!(recorder.fire_next_timer(), Some("election"));
    /// ```
    pub fn set_timer_between(&mut self, timer: T, after: Range<Duration>) {
        let after = match &mut self.turn.rng.dice {
            Some(dice) => Duration::from_nanos(dice.timeout(nanos(after.start), nanos(after.end))),
            None => self.turn.rng.duration(after),
        };
        self.set_timer(timer, after);
    }

    /// Cancels a timer or background work. It will not fire.
    pub fn cancel_timer(&mut self, timer: T) {
        self.sink.timer(self.turn.spent, TimerEffect::Cancel(timer));
    }

    /// Queues background compute, and fires `done` as a timer when it ends.
    ///
    /// A peer works on one job at a time, in order, and answers messages meanwhile.
    pub fn work(&mut self, done: T, compute: Duration) {
        self.turn.catch_up();
        self.sink.timer(self.turn.spent, TimerEffect::Work(done, compute));
    }

    /// Runs an inner layer, whose messages and timers are wrapped in this layer's.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::actor::Recorder;
    /// #[derive(Debug, PartialEq)]
    /// enum Outer { Inner(u8) }
    ///
    /// let mut recorder = Recorder::<Outer, ()>::new();
    /// let mut ctx = recorder.context();
    /// ctx.scope(Outer::Inner, |timer| timer, |ctx| ctx.send(ctx.me(), 7));
    /// assert_eq!(recorder.take_sent()[0].1, Outer::Inner(7));
    /// ```
    #[inline]
    pub fn scope<N, U, R>(
        &mut self,
        message: impl Fn(N) -> M,
        timer: impl Fn(U) -> T,
        layer: impl FnOnce(&mut Context<N, U>) -> R,
    ) -> R {
        let mut sink = Wrapping { outer: self.sink, message, timer };
        layer(&mut Context { turn: self.turn, sink: &mut sink })
    }

    /// Runs an inner layer whose timers are wrapped in this layer's, and whose sends go to `take`.
    #[inline]
    #[doc(hidden)]
    pub fn divert<N, U, R>(
        &mut self,
        take: impl FnMut(Address, N),
        timer: impl Fn(U) -> T,
        layer: impl FnOnce(&mut Context<N, U>) -> R,
    ) -> R {
        self.scope(std::convert::identity, timer, |ctx| {
            layer(&mut Context { turn: ctx.turn, sink: &mut Diverting { outer: ctx.sink, take } })
        })
    }

    /// Hands a message to whoever [diverted](Self::divert) this context.
    #[doc(hidden)]
    #[inline]
    pub fn pass_down(&mut self, message: M) {
        self.send(self.turn.me, message);
    }

    /// The same context for a shorter time, for a layer that keeps one in a struct.
    #[inline]
    pub fn reborrow(&mut self) -> Context<'_, M, T> {
        Context { turn: self.turn, sink: self.sink }
    }
}

impl<M, T> Deref for Context<'_, M, T> {
    type Target = Turn;

    #[inline]
    fn deref(&self) -> &Turn {
        self.turn
    }
}

impl<M, T> DerefMut for Context<'_, M, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Turn {
        self.turn
    }
}

struct Wrapping<'a, M, T, F, G> {
    outer: &'a mut dyn Sink<M, T>,
    message: F,
    timer: G,
}

impl<M, T, N, U, F: Fn(N) -> M, G: Fn(U) -> T> Sink<N, U> for Wrapping<'_, M, T, F, G> {
    fn send(&mut self, spent: u64, to: Address, message: N) -> bool {
        self.outer.send(spent, to, (self.message)(message))
    }

    fn timer(&mut self, spent: u64, effect: TimerEffect<U>) {
        let wrapped = match effect {
            TimerEffect::Set(name, after) => TimerEffect::Set((self.timer)(name), after),
            TimerEffect::Work(name, compute) => TimerEffect::Work((self.timer)(name), compute),
            TimerEffect::Cancel(name) => TimerEffect::Cancel((self.timer)(name)),
        };
        self.outer.timer(spent, wrapped);
    }
}

struct Diverting<'a, M, T, F> {
    outer: &'a mut dyn Sink<M, T>,
    take: F,
}

impl<M, T, N, F: FnMut(Address, N)> Sink<N, T> for Diverting<'_, M, T, F> {
    fn send(&mut self, _spent: u64, to: Address, message: N) -> bool {
        (self.take)(to, message);
        false
    }

    fn timer(&mut self, spent: u64, effect: TimerEffect<T>) {
        self.outer.timer(spent, effect);
    }
}
