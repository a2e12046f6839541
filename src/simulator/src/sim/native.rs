//! The host for Sandtable's own actors: it calls their handlers, and keeps their timers' names.

use std::any::Any;
use std::fmt::Debug;

use rustc_hash::FxHashMap;

use super::messages::{MessageRef, Messages, Slab};
use super::process::{Effect, Input, Outbox, Process, Token};
use crate::actor::{
    Actor, Address, Context, Ctx, Message, Sink, TimerEffect, TimerName, Turn, hash_by_std, nanos,
    short_type_name,
};

pub(crate) struct Native<A: Actor> {
    actor: A,
    /// Boxed on first use, so that a million peers without timers pay a pointer each.
    timers: Option<Box<Timers<A::Timer>>>,
}

impl<A: Actor> Native<A> {
    pub fn new(actor: A) -> Self {
        Self { actor, timers: None }
    }

    pub fn actor(&self) -> &A {
        &self.actor
    }

    #[inline(always)]
    pub fn enter<R>(
        &mut self,
        turn: &mut Turn,
        outbox: &mut Outbox,
        handler: impl FnOnce(&mut A, &mut Ctx<A>) -> R,
    ) -> R {
        let (effects, slab) = (&mut outbox.effects, outbox.messages.of_mut());
        let sink = &mut Buffer { effects, slab, timers: &mut self.timers };
        handler(&mut self.actor, &mut Context { turn, sink })
    }
}

impl<A: Actor> Process for Native<A> {
    fn handle(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox) {
        match input {
            Input::Message(from, message) => {
                let (effects, slab) = (&mut outbox.effects, outbox.messages.of_mut());
                let message = slab.receive(message);
                let sink = &mut Buffer { effects, slab, timers: &mut self.timers };
                self.actor.on_message(&mut Context { turn, sink }, from, message);
            }
            Input::Timer(token) => {
                if let Some(timer) = self.timers.as_mut().and_then(|timers| timers.fire(token)) {
                    self.enter(turn, outbox, |actor, ctx| actor.on_timer(ctx, timer));
                }
            }
            Input::Start => self.enter(turn, outbox, A::on_start),
            Input::Leave => self.enter(turn, outbox, A::on_leave),
        }
    }

    fn timer(&self, token: Token) -> Option<&dyn Debug> {
        Some(self.timers.as_ref()?.name(token)?)
    }

    fn hash_of_timer(&self, token: Token) -> u64 {
        hash_by_std(&self.timers.as_ref().and_then(|timers| timers.name(token)))
    }

    fn name(&self) -> &'static str {
        short_type_name::<A>()
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        show(&self.actor);
        self.actor.parts(show);
    }

    fn prefetch(&self, messages: &dyn Messages, message: MessageRef) {
        self.actor.prefetch(messages.of().get(message));
    }

    fn native(&mut self) -> Option<&mut dyn Any> {
        Some(self)
    }
}

struct Buffer<'a, M, T> {
    effects: &'a mut Vec<Effect>,
    slab: &'a mut Slab<M>,
    timers: &'a mut Option<Box<Timers<T>>>,
}

impl<M: Message, T: TimerName> Sink<M, T> for Buffer<'_, M, T> {
    #[inline]
    fn send(&mut self, spent: u64, to: Address, message: M) -> bool {
        self.effects.push(Effect::send(self.slab, spent, to, message));
        true
    }

    fn timer(&mut self, spent: u64, effect: TimerEffect<T>) {
        let timers = self.timers.get_or_insert_with(|| Box::new(Timers::new()));
        timers.change(spent, effect, self.effects);
    }
}

/// The timers that are set, by name and by token.
pub(crate) struct Timers<T> {
    slot_of: FxHashMap<T, u32>,
    slots: Vec<Option<(u32, T)>>,
    vacant: Vec<u32>,
    serial: u32,
}

impl<T: TimerName> Timers<T> {
    pub fn new() -> Self {
        Self { slot_of: FxHashMap::default(), slots: Vec::new(), vacant: Vec::new(), serial: 0 }
    }

    #[inline]
    pub fn change(&mut self, spent: u64, effect: TimerEffect<T>, effects: &mut Vec<Effect>) {
        effects.push(match effect {
            TimerEffect::Set(name, after) => {
                Effect::Timer { spent, after: nanos(after), token: self.set(name) }
            }
            TimerEffect::Work(name, compute) => {
                Effect::Work { spent, compute: nanos(compute), token: self.set(name) }
            }
            TimerEffect::Cancel(name) => return self.cancel(&name),
        });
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

    pub fn name(&self, token: Token) -> Option<&T> {
        let (serial, name) = self.slots.get(token.slot as usize)?.as_ref()?;
        (*serial == token.serial).then_some(name)
    }

    pub fn fire(&mut self, token: Token) -> Option<T> {
        let name = self.name(token)?.clone();
        self.cancel(&name);
        Some(name)
    }
}
