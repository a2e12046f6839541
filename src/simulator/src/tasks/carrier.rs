//! Puts sockets' packets into a simulation's type of message, and takes them out again.

use crate::actor::{Address, Message};
use crate::sim::messages::{MessageRef, Messages};
use crate::sim::process::Effect;
use crate::socket::Packet;

pub(crate) trait Carrier {
    fn send(&self, messages: &mut dyn Messages, spent: u64, to: Address, packet: Packet) -> Effect;
    /// The packet in a message, or else that message.
    fn receive(
        &self,
        messages: &mut dyn Messages,
        message: MessageRef,
    ) -> Result<Packet, MessageRef>;
}

pub(crate) struct Variant<M> {
    pub wrap: fn(Packet) -> M,
    pub unwrap: fn(M) -> Result<Packet, M>,
}

impl<M: Message> Carrier for Variant<M> {
    fn send(&self, messages: &mut dyn Messages, spent: u64, to: Address, packet: Packet) -> Effect {
        Effect::send(messages.of_mut(), spent, to, (self.wrap)(packet))
    }

    fn receive(
        &self,
        messages: &mut dyn Messages,
        message: MessageRef,
    ) -> Result<Packet, MessageRef> {
        let slab = messages.of_mut();
        // A packet owns its bytes, so only another message can have changed on its way.
        let seal = slab.seal(message);
        (self.unwrap)(slab.take(message)).map_err(|other| slab.put_sealed(other, seal))
    }
}
