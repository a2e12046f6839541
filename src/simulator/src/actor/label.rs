//! The type of a message that travels as opaque bytes.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::digest::{WEIGHTLESS, is_digesting, join_path, variants_of};

/// Lets traces and triggers see the type of a message that is encrypted or otherwise encoded.
///
/// Put it in a field named `body` beside the bytes. It weighs nothing, and does not cross a socket.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::{Digest, Label};
///
/// #[derive(serde::Serialize)]
/// enum Plain { Chat(String) }
///
/// let label = Label::of(&Plain::Chat("a secret".into()));
/// assert_eq!(format!("{label:?}"), "Chat");
/// assert_eq!(Digest::of(&label).bytes(), 0);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Label(Vec<&'static str>);

impl Label {
    /// The path of a message's enum variants, and nothing of its content.
    pub fn of(message: &impl Serialize) -> Self {
        Self(variants_of(message))
    }

    /// The outermost variant.
    #[doc(hidden)]
    pub fn first(&self) -> Option<&'static str> {
        self.0.first().copied()
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&join_path(&self.0))
    }
}

struct Nested<'a>(&'a [&'static str]);

impl Serialize for Nested<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.split_first().filter(|_| is_digesting::<S>()) {
            Some((name, rest)) => {
                serializer.serialize_newtype_variant(WEIGHTLESS, 0, name, &Nested(rest))
            }
            None => serializer.serialize_unit(),
        }
    }
}

impl Serialize for Label {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Nested(&self.0).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| Self::default())
    }
}
