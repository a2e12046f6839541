//! The seam between the kernel and whatever hosts a peer, and the host for native actors.

use std::any::Any;
use std::fmt::Debug;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::actor::{
    Actor, Address, Birth, Context, Ctx, Sink, TimerEffect, TimerName, Turn, nanos, short_type_name,
};

/// One setting of a timer. It goes stale when the timer is set again or cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    slot: u32,
    pub serial: u32,
}

impl Token {
    /// Stands for whatever an [`OutsideClock`](super::OutsideClock) has woken a peer for.
    pub const OUTSIDE: Self = Self { slot: u32::MAX, serial: 0 };
}

#[repr(u64)]
pub(crate) enum Input<M> {
    Start,
    Message(Address, M),
    Timer(Token),
    Leave,
}

/// What a process asks of the kernel, in nanoseconds. `spent` is the compute charged before it.
#[repr(u64)]
pub(crate) enum Effect<M> {
    /// `to` fills a word, as reading back a half-written one stalls the processor.
    Send {
        spent: u64,
        to: u64,
        message: M,
    },
    Timer {
        spent: u64,
        after: u64,
        token: Token,
    },
    Work {
        spent: u64,
        compute: u64,
        token: Token,
    },
}

/// A peer as the kernel sees it: it takes one input and fills a buffer of effects.
pub(crate) trait Process<M>: Any {
    fn handle(&mut self, input: Input<M>, turn: &mut Turn, effects: &mut Vec<Effect<M>>);
    /// The timer's name, unless the token is stale.
    fn timer(&self, token: Token) -> Option<&dyn Debug>;
    fn name(&self) -> &'static str;
    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any));

    /// See [`Actor::prefetch`].
    fn prefetch(&self, _message: &M) {}

    /// The [`Native`] inside, if there is one.
    fn native(&mut self) -> Option<&mut dyn Any> {
        None
    }

    /// Whether it has an actor that cannot be read just now.
    fn is_hidden(&self) -> bool {
        false
    }

    /// Whether it reads the clock that the kernel keeps for it, which faults can set wrong.
    fn has_own_clock(&self) -> bool {
        true
    }
}

pub(crate) type Factory<M> = Rc<dyn Fn(&Birth) -> Box<dyn Process<M>>>;

/// Builds a peer's process in place of its factory, usually around what that would build.
pub(crate) type Hosting<M> = Box<dyn Fn(&Birth, &Factory<M>) -> Box<dyn Process<M>>>;

pub(crate) struct Native<A: Actor> {
    actor: A,
    /// Boxed on first use, so that a million peers without timers pay a pointer each.
    timers: Option<Box<Timers<A::Timer>>>,
}

impl<A: Actor> Native<A> {
    pub fn new(actor: A) -> Self {
        Self { actor, timers: None }
    }

    #[inline(always)]
    pub fn enter<R>(
        &mut self,
        turn: &mut Turn,
        effects: &mut Vec<Effect<A::Message>>,
        handler: impl FnOnce(&mut A, &mut Ctx<A>) -> R,
    ) -> R {
        let sink = &mut Buffer { effects, timers: &mut self.timers };
        handler(&mut self.actor, &mut Context { turn, sink })
    }
}

impl<A: Actor> Process<A::Message> for Native<A> {
    fn handle(
        &mut self,
        input: Input<A::Message>,
        turn: &mut Turn,
        effects: &mut Vec<Effect<A::Message>>,
    ) {
        match input {
            Input::Message(from, message) => {
                self.enter(turn, effects, |actor, ctx| actor.on_message(ctx, from, message));
            }
            Input::Timer(token) => {
                if let Some(timer) = self.timers.as_mut().and_then(|timers| timers.fire(token)) {
                    self.enter(turn, effects, |actor, ctx| actor.on_timer(ctx, timer));
                }
            }
            Input::Start => self.enter(turn, effects, A::on_start),
            Input::Leave => self.enter(turn, effects, A::on_leave),
        }
    }

    fn timer(&self, token: Token) -> Option<&dyn Debug> {
        Some(self.timers.as_ref()?.name(token)?)
    }

    fn name(&self) -> &'static str {
        short_type_name::<A>()
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.actor);
        self.actor.parts(show);
    }

    fn prefetch(&self, message: &A::Message) {
        self.actor.prefetch(message);
    }

    fn native(&mut self) -> Option<&mut dyn Any> {
        Some(self)
    }
}

struct Buffer<'a, M, T> {
    effects: &'a mut Vec<Effect<M>>,
    timers: &'a mut Option<Box<Timers<T>>>,
}

impl<M, T: TimerName> Sink<M, T> for Buffer<'_, M, T> {
    #[inline]
    fn send(&mut self, spent: u64, to: Address, message: M) {
        self.effects.push(Effect::Send { spent, to: to.0.into(), message });
    }

    fn timer(&mut self, spent: u64, effect: TimerEffect<T>) {
        let timers = self.timers.get_or_insert_with(|| Box::new(Timers::new()));
        self.effects.push(match effect {
            TimerEffect::Set(name, after) => {
                Effect::Timer { spent, after: nanos(after), token: timers.set(name) }
            }
            TimerEffect::Work(name, compute) => {
                Effect::Work { spent, compute: nanos(compute), token: timers.set(name) }
            }
            TimerEffect::Cancel(name) => return timers.cancel(&name),
        });
    }
}

/// The timers that are set, by name and by token.
struct Timers<T> {
    slot_of: FxHashMap<T, u32>,
    slots: Vec<Option<(u32, T)>>,
    vacant: Vec<u32>,
    serial: u32,
}

impl<T: TimerName> Timers<T> {
    fn new() -> Self {
        Self { slot_of: FxHashMap::default(), slots: Vec::new(), vacant: Vec::new(), serial: 0 }
    }

    fn set(&mut self, name: T) -> Token {
        let slot = *self.slot_of.entry(name.clone()).or_insert_with(|| {
            self.vacant.pop().unwrap_or_else(|| {
                self.slots.push(None);
                self.slots.len() as u32 - 1
            })
        });
        self.serial = self.serial.wrapping_add(1);
        self.slots[slot as usize] = Some((self.serial, name));
        Token { slot, serial: self.serial }
    }

    fn cancel(&mut self, name: &T) {
        if let Some(slot) = self.slot_of.remove(name) {
            self.slots[slot as usize] = None;
            self.vacant.push(slot);
        }
    }

    fn name(&self, token: Token) -> Option<&T> {
        let (serial, name) = self.slots.get(token.slot as usize)?.as_ref()?;
        (*serial == token.serial).then_some(name)
    }

    fn fire(&mut self, token: Token) -> Option<T> {
        let name = self.name(token)?.clone();
        self.cancel(&name);
        Some(name)
    }
}
