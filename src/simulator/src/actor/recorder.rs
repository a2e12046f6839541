//! A context for testing one layer with no simulator.

use std::any::Any;
use std::time::Duration;

use super::{Address, Context, Instant, PeerId, Rng, Safeguard, Sink, TimerEffect, Turn};

/// A stand-in for the simulator that records what an actor or a layer asks of it.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use std::time::Duration;
/// use sandtable::actor::{Recorder, Safeguard};
/// use sandtable::{Context, PeerId};
///
/// const RETRY: Safeguard = Safeguard::new("retry", "asks again if no answer comes");
///
/// fn ask(ctx: &mut Context<&'static str, ()>) {
///     ctx.send(PeerId(0).address(), "ping");
///     let me = ctx.me();
///     ctx.observe(me);
///     if ctx.keeps(RETRY) {
///         ctx.set_timer((), Duration::from_secs(2));
///     }
/// }
///
/// let mut recorder = Recorder::for_peer(PeerId(5));
/// recorder.advance(Duration::from_secs(1));
/// ask(&mut recorder.context());
/// assert_eq!(recorder.take_sent(), [(PeerId(0).address(), "ping")]);
/// assert_eq!(recorder.observed().next(), Some(&PeerId(5).address()));
/// assert_eq!(recorder.fire_next_timer(), Some(()));
/// assert_eq!(recorder.context().now().as_secs_f64(), 3.0);
///
/// recorder.disable(RETRY);
/// ask(&mut recorder.context());
/// assert!(recorder.timers().is_empty());
/// ```
pub struct Recorder<M, T> {
    turn: Turn,
    log: Log<M, T>,
}

struct Log<M, T> {
    now: Instant,
    sent: Vec<(Address, M)>,
    timers: Vec<(Instant, T)>,
}

impl<M, T: PartialEq> Recorder<M, T> {
    /// A recorder for peer 0 at time 0.
    pub fn new() -> Self {
        Self::for_peer(PeerId(0))
    }

    /// A recorder for the given peer at time 0.
    pub fn for_peer(peer: PeerId) -> Self {
        let turn = Turn::new(peer.address(), Rng::keyed(0, "recorder", [u64::from(peer.0)]));
        Self { turn, log: Log { now: Instant::ZERO, sent: Vec::new(), timers: Vec::new() } }
    }

    /// Turns a safeguard off.
    pub fn disable(&mut self, safeguard: Safeguard) {
        self.turn.disabled.push(safeguard.name());
    }

    /// A context to pass to the handler under test.
    pub fn context(&mut self) -> Context<'_, M, T> {
        self.turn.catch_up();
        self.advance(Duration::from_nanos(self.turn.spent));
        self.turn.spent = 0;
        self.turn.disk().apply_pending(&mut |_| {});
        Context { turn: &mut self.turn, sink: &mut self.log }
    }

    /// Moves the clock on without firing anything.
    pub fn advance(&mut self, by: Duration) {
        self.log.now = self.log.now + by;
        self.turn.clock = self.log.now;
    }

    /// The messages sent since the last call.
    pub fn take_sent(&mut self) -> Vec<(Address, M)> {
        std::mem::take(&mut self.log.sent)
    }

    /// The timers and jobs that are set, with when each is due.
    pub fn timers(&self) -> &[(Instant, T)] {
        &self.log.timers
    }

    /// Moves the clock to the earliest timer and returns it, for the test to pass to the handler.
    pub fn fire_next_timer(&mut self) -> Option<T> {
        let earliest = (0..self.log.timers.len()).min_by_key(|&index| self.log.timers[index].0)?;
        let (due, timer) = self.log.timers.remove(earliest);
        self.advance(due - self.log.now);
        Some(timer)
    }

    /// Every observation of type `F` so far.
    pub fn observed<F: Any>(&self) -> impl Iterator<Item = &F> {
        self.turn.facts.iter().filter_map(|(_, fact)| fact.get())
    }
}

impl<M, T: PartialEq> Default for Recorder<M, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<M, T: PartialEq> Sink<M, T> for Log<M, T> {
    fn send(&mut self, _spent: u64, to: Address, message: M) -> bool {
        self.sent.push((to, message));
        true
    }

    fn timer(&mut self, spent: u64, effect: TimerEffect<T>) {
        let (name, after) = match effect {
            TimerEffect::Set(name, after) | TimerEffect::Work(name, after) => (name, Some(after)),
            TimerEffect::Cancel(name) => (name, None),
        };
        self.timers.retain(|(_, set)| *set != name);
        let start = self.now + Duration::from_nanos(spent);
        self.timers.extend(after.map(|after| (start + after, name)));
    }
}
