//! The seam between the kernel and whatever hosts a peer.

use std::any::Any;
use std::fmt::Debug;
use std::rc::Rc;

use super::messages::{MessageRef, Messages, Slab};
use crate::actor::{Address, Birth, Digest, Message, Seal, Turn, hash_by_std};

/// One setting of a timer. It goes stale when the timer is set again or cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    pub(super) slot: u32,
    pub serial: u32,
}

impl Token {
    /// Stands for whatever an [`OutsideClock`](super::OutsideClock) has woken a peer for.
    pub const OUTSIDE: Self = Self { slot: u32::MAX, serial: 0 };
}

pub(crate) enum Input {
    Start,
    /// The process must take the message out of its outbox's `messages`.
    Message(Address, MessageRef),
    Timer(Token),
    Leave,
}

/// What a process asks of the kernel, in nanoseconds. `spent` is the compute charged before it.
///
/// An address is widened to a word, since reading a word that was half written stalls the processor.
#[repr(u64)]
pub(crate) enum Effect {
    Send { spent: u64, to: u64, message: MessageRef, digest: Digest },
    Timer { spent: u64, after: u64, token: Token },
    Work { spent: u64, compute: u64, token: Token },
}

impl Effect {
    #[inline(always)]
    pub fn send<M: Message>(slab: &mut Slab<M>, spent: u64, to: Address, message: M) -> Self {
        let digest = Digest::of(&message);
        Self::Send {
            spent,
            to: to.0.into(),
            digest,
            message: slab.put_sealed(message, Seal(digest.hash())),
        }
    }
}

/// A turn's effects, and the store of messages that inputs and effects refer to.
pub(crate) struct Outbox {
    pub effects: Vec<Effect>,
    pub messages: Box<dyn Messages>,
}

impl Outbox {
    pub fn new(messages: Box<dyn Messages>) -> Self {
        Self { effects: Vec::new(), messages }
    }
}

/// A peer as the kernel sees it: it takes one input and fills an outbox.
pub(crate) trait Process: Any {
    fn handle(&mut self, input: Input, turn: &mut Turn, outbox: &mut Outbox);
    /// The timer's name, unless the token is stale.
    fn timer(&self, token: Token) -> Option<&dyn Debug>;
    /// A hash of the timer's name, for comparing states.
    fn hash_of_timer(&self, token: Token) -> u64 {
        hash_by_std(&format!("{:?}", self.timer(token)))
    }

    fn name(&self) -> &'static str;
    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any));

    /// See [`Actor::prefetch`].
    fn prefetch(&self, _messages: &dyn Messages, _message: MessageRef) {}

    /// The [`Native`](super::native::Native) inside, if there is one.
    fn native(&mut self) -> Option<&mut dyn Any> {
        None
    }

    /// Whether it needs more turns after it was told to leave. Its outside clock says when it is done.
    fn has_more_to_finish(&self) -> bool {
        false
    }

    /// Whether it has an actor that cannot be read just now.
    fn is_hidden(&self) -> bool {
        false
    }
}

/// Something other than an input, run as one of a process's handlers.
pub(crate) type Handler<'a> = dyn FnMut(&mut dyn Process, &mut Turn, &mut Outbox) + 'a;

pub(crate) type Factory = Rc<dyn Fn(&Birth) -> Box<dyn Process>>;

/// Builds a peer's process in place of its factory, usually around what that would build.
pub(crate) type Hosting = Box<dyn Fn(&Birth, &Factory) -> Box<dyn Process>>;
