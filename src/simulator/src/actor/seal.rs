//! Catches a value that changes after it was handed over, through memory that it shares.

use std::fmt::Debug;
use std::mem::needs_drop;
use std::panic::resume_unwind;

use serde::Serialize;

use super::Digest;

/// A value's hash when it was sent or written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seal(pub u64);

/// What a broken seal unwinds with: the words of the violation.
pub(crate) struct SharedMemory(pub String);

impl Seal {
    /// A type with no destructor holds no `Rc` or `Arc`, so for it all of this compiles to nothing.
    #[inline(always)]
    pub const fn is_needed<T>() -> bool {
        needs_drop::<T>()
    }

    #[inline]
    pub fn of<T: Serialize>(value: &T) -> Self {
        Self(if Self::is_needed::<T>() { Digest::of(value).hash() } else { 0 })
    }

    /// Fails the run unless the value is as it was when it was `handed_over`.
    #[inline(always)]
    pub fn verify<T: Serialize + Debug>(self, value: &T, what: &str, handed_over: &str) {
        if Self::is_needed::<T>() && Self::of(value).0 != self.0 {
            broken(value, what, handed_over)
        }
    }
}

#[cold]
fn broken(value: &dyn Debug, what: &str, handed_over: &str) -> ! {
    resume_unwind(Box::new(SharedMemory(format!(
        "{what} changed after it was {handed_over}, and is now {value:?}; it shares memory, as \
         through an `Rc<RefCell>` or an `Arc<Mutex>`, so hand over a copy"
    ))))
}
