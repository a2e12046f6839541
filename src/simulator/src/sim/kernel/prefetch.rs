//! Asks the processor for the peers that the next events will touch. With many peers, waiting for
//! memory is otherwise most of an event's cost.

use super::{Event, Kernel};
use crate::actor::prefetch;

/// So few peers stay in the cache by themselves.
pub(super) const PEERS_IN_CACHE: usize = 1000;
/// A peer's record must have arrived before the address of its actor can be read from it.
const RECORD_AHEAD: usize = 8;
const ACTOR_AHEAD: usize = 4;
/// The actor in turn must have arrived before it can say what else it will read.
const INSIDE_AHEAD: usize = 2;

impl Kernel {
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        let delivery = |ahead| match self.wheel.upcoming(ahead)? {
            Event::Deliver(in_flight) => {
                Some((self.peers.get(in_flight.to.index())?, in_flight.message))
            }
            _ => None,
        };
        let process = |ahead| {
            delivery(ahead).and_then(|(peer, message)| Some((peer.process.as_deref()?, message)))
        };
        if let Some((peer, message)) = delivery(RECORD_AHEAD) {
            prefetch(&peer.process);
            self.outbox.messages.prefetch(message);
        }
        if let Some((process, _)) = process(ACTOR_AHEAD) {
            prefetch(process);
        }
        if let Some((process, message)) = process(INSIDE_AHEAD) {
            process.prefetch(&*self.outbox.messages, message);
        }
    }
}
