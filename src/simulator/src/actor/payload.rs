//! Large payloads that are cheap to send.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Digest;

/// An immutable payload that is cloned, sized and fingerprinted in constant time.
///
/// On the simulated wire it still weighs what its content weighs.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::Shared;
///
/// let map = Shared::new(vec![0_u8; 20_000]);
/// let copies = vec![map.clone(); 8];
/// assert_eq!((copies[7].len(), map.digest().bytes()), (20_000, 20_004));
/// ```
pub struct Shared<T>(Arc<(Digest, T)>);

impl<T: Serialize> Shared<T> {
    /// Wraps a value, and digests it once.
    pub fn new(value: T) -> Self {
        Self(Arc::new((Digest::of(&value), value)))
    }
}

impl<T> Shared<T> {
    /// The content's hash and size.
    pub fn digest(&self) -> Digest {
        self.0.0
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.1
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: Serialize> Serialize for Shared<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.digest().serialize_instead_of(&**self, serializer)
    }
}

impl<'de, T: Serialize + Deserialize<'de>> Deserialize<'de> for Shared<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer).map(Self::new)
    }
}

/// Weighs this many bytes on the simulated wire, and takes no memory.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::{Digest, Padding};
///
/// assert_eq!(Digest::of(&(7_u32, Padding(1_000_000))).bytes(), 1_000_004);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Padding(pub u64);

impl Serialize for Padding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Digest::weighing(self.0).serialize_instead_of(&self.0, serializer)
    }
}
