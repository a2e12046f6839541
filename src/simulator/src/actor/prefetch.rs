//! Asks the processor for memory ahead of its use.

/// Starts to load up to 128 bytes of a value into the processor's cache, and does not wait for
/// them. It is for [`Actor::prefetch`](super::Actor::prefetch).
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::{Actor, Address, Ctx, actor::{Recorder, prefetch}};
/// struct Tallies(Vec<u64>);
///
/// impl Actor for Tallies {
///     type Message = usize;
///     type Timer = ();
///
///     fn prefetch(&self, &slot: &usize) {
///         prefetch(&self.0[slot]);
///     }
///
///     fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, slot: usize) {
///         self.0[slot] += 1;
///     }
/// }
///
/// let mut tallies = Tallies(vec![0; 1000]);
/// tallies.prefetch(&7);
/// tallies.on_message(&mut Recorder::new().context(), Address::OUTSIDE, 7);
/// assert_eq!(tallies.0[7], 1);
/// ```
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let (start, size) = (std::ptr::from_ref(value).cast::<u8>(), size_of_val(value));
    hint(start);
    if size > 32 {
        hint(start.wrapping_add(size.min(64) - 1));
    }
    if size > 64 {
        hint(start.wrapping_add(size.min(128) - 1));
    }
}

#[inline(always)]
#[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
#[expect(unsafe_code, reason = "stable Rust has no safe prefetch")]
fn hint(place: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: SSE is enabled, and a prefetch has no effect that a program can observe.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(place.cast()) }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse")))]
fn hint(_place: *const u8) {}
