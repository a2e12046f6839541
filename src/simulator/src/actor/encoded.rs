//! Messages that have a wire format of their own in place of `Serialize`.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::Digest;

/// Makes a [`Message`](super::Message) of a type that has no `Serialize`, through its encoder.
///
/// The encoded bytes give its size and its fingerprint. The receiver gets the value itself.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::{Digest, Encoded};
///
/// #[derive(Clone, Debug)]
/// struct Ping(u16);
///
/// let message = Encoded::new(Ping(7), |ping| ping.0.to_be_bytes());
/// assert_eq!(Digest::of(&message).bytes(), 2);
/// assert_eq!(message.into_inner().0, 7);
/// ```
#[derive(Clone)]
pub struct Encoded<T> {
    value: T,
    bytes: Arc<[u8]>,
}

impl<T> Encoded<T> {
    /// Wraps a value, and encodes it once.
    pub fn new<B: AsRef<[u8]>>(value: T, encode: impl FnOnce(&T) -> B) -> Self {
        Self { bytes: encode(&value).as_ref().into(), value }
    }

    /// The value that was wrapped.
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl<T> Deref for Encoded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Encoded<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T> Serialize for Encoded<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Digest::of_bytes(&self.bytes).serialize_instead_of(&self.bytes, serializer)
    }
}
