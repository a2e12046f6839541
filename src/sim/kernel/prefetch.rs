//! Asks the processor for the peers that the next events will touch. With many peers, waiting for
//! memory is otherwise most of an event's cost.

use super::{Event, Kernel};
use crate::actor::Message;

/// So few peers stay in the cache by themselves.
pub(super) const PEERS_IN_CACHE: usize = 1000;
/// A peer's record must have arrived before the address of its actor can be read from it.
const RECORD_AHEAD: usize = 8;
const ACTOR_AHEAD: usize = 4;

impl<M: Message> Kernel<M> {
    #[inline(always)]
    pub(super) fn prefetch(&self) {
        let receiver = |ahead| match self.wheel.upcoming(ahead)? {
            Event::Deliver(letter) => self.peers.get(letter.to.index()),
            _ => None,
        };
        if let Some(peer) = receiver(RECORD_AHEAD) {
            hint(peer);
        }
        if let Some(process) = receiver(ACTOR_AHEAD).and_then(|peer| peer.process.as_deref()) {
            hint(process);
        }
    }
}

#[inline(always)]
#[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
#[expect(unsafe_code, reason = "stable Rust has no safe prefetch")]
fn hint<T: ?Sized>(value: &T) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: SSE is enabled, and a prefetch has no effect that a program can observe.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse")))]
fn hint<T: ?Sized>(_value: &T) {}
