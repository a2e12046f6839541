//! Keeps messages while they are under way, so that only actors need to know their type.

use std::any::Any;
use std::fmt::Debug;

use crate::actor::{Digest, Message, Seal, prefetch, type_path};

/// A message in a [`Messages`]. Whoever holds it must take it out or discard it.
#[derive(Clone, Copy)]
pub(crate) struct MessageRef(usize);

/// A message of any type.
pub(crate) trait Content: Any + Debug {
    fn type_path(&self) -> String;
    fn parts(&self) -> Vec<(String, u64)>;
    fn digest(&self) -> Digest;
    fn form(&self) -> u64;
}

impl<M: Message> Content for M {
    fn type_path(&self) -> String {
        type_path(self)
    }

    fn parts(&self) -> Vec<(String, u64)> {
        crate::actor::parts_of(self)
    }

    fn digest(&self) -> Digest {
        Digest::of(self)
    }

    fn form(&self) -> u64 {
        crate::actor::form_of(self)
    }
}

/// A [`Slab`] of any type of message.
pub(crate) trait Messages: Any {
    fn content(&self, message: MessageRef) -> &dyn Content;
    fn copy(&mut self, message: MessageRef) -> MessageRef;
    fn discard(&mut self, message: MessageRef);
    fn prefetch(&self, message: MessageRef);
    /// An empty one for the same type.
    fn empty(&self) -> Box<dyn Messages>;
}

const ONE_TYPE: &str = "all peers of a simulation have one type of message";
const TAKEN_ONCE: &str = "a message is taken out only once";

impl dyn Messages {
    #[inline(always)]
    pub fn of<M: Message>(&self) -> &Slab<M> {
        (self as &dyn Any).downcast_ref().expect(ONE_TYPE)
    }

    #[inline(always)]
    pub fn of_mut<M: Message>(&mut self) -> &mut Slab<M> {
        (self as &mut dyn Any).downcast_mut().expect(ONE_TYPE)
    }
}

pub(crate) struct Slab<M> {
    slots: Vec<Option<M>>,
    /// The slot that was freed last is used first, while it is still in the cache.
    vacant: Vec<usize>,
    /// One for each slot, if the type needs them.
    seals: Vec<Seal>,
}

impl<M: Message> Slab<M> {
    pub fn boxed() -> Box<dyn Messages> {
        Box::new(Self { slots: Vec::new(), vacant: Vec::new(), seals: Vec::new() })
    }

    pub fn put(&mut self, message: M) -> MessageRef {
        let seal = Seal::of(&message);
        self.put_sealed(message, seal)
    }

    #[inline(always)]
    pub fn put_sealed(&mut self, message: M, seal: Seal) -> MessageRef {
        let Some(slot) = self.vacant.pop() else {
            self.slots.push(Some(message));
            self.seals.extend(Seal::is_needed::<M>().then_some(seal));
            return MessageRef(self.slots.len() - 1);
        };
        self.slots[slot] = Some(message);
        if Seal::is_needed::<M>() {
            self.seals[slot] = seal;
        }
        MessageRef(slot)
    }

    #[inline(always)]
    pub fn get(&self, MessageRef(slot): MessageRef) -> &M {
        self.slots[slot].as_ref().expect(TAKEN_ONCE)
    }

    #[inline(always)]
    pub fn take(&mut self, MessageRef(slot): MessageRef) -> M {
        self.vacant.push(slot);
        self.slots[slot].take().expect(TAKEN_ONCE)
    }

    /// Takes a message out for its receiver, and fails the run if it is not what was sent.
    #[inline(always)]
    pub fn receive(&mut self, message: MessageRef) -> M {
        self.seal(message).verify(self.get(message), "a message", "sent");
        self.take(message)
    }

    #[inline(always)]
    pub fn seal(&self, MessageRef(slot): MessageRef) -> Seal {
        if Seal::is_needed::<M>() { self.seals[slot] } else { Seal::default() }
    }
}

impl<M: Message> Messages for Slab<M> {
    fn content(&self, message: MessageRef) -> &dyn Content {
        self.get(message)
    }

    fn copy(&mut self, message: MessageRef) -> MessageRef {
        self.put_sealed(self.get(message).clone(), self.seal(message))
    }

    fn discard(&mut self, message: MessageRef) {
        self.take(message);
    }

    fn prefetch(&self, MessageRef(slot): MessageRef) {
        prefetch(&self.slots[slot]);
    }

    fn empty(&self) -> Box<dyn Messages> {
        Self::boxed()
    }
}
