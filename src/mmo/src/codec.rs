//! Turns values into bytes, and back.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

/// # Panics
/// If the value's `Serialize` fails, or does not know the lengths of its lists.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> ByteBuf {
    let bytes = postcard::to_extend(value, Vec::with_capacity(128));
    bytes.unwrap_or_else(|cause| panic!("a value could not be encoded: {cause}")).into()
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
