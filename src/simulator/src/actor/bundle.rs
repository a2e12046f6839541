//! Several messages in one, and messages in several pieces.

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::digest::{PART, WEIGHT, is_digesting};

thread_local! {
    /// Which message of a bundle a trigger is being asked about. Zero whenever an actor runs.
    static CURRENT: Cell<usize> = const { Cell::new(0) };
}

/// Asks a question of a message as if its bundle held only the message at this place.
pub(crate) fn about_part<R>(place: usize, ask: impl FnOnce() -> R) -> R {
    struct Reset;

    impl Drop for Reset {
        fn drop(&mut self) {
            CURRENT.set(0);
        }
    }

    let _reset = Reset;
    CURRENT.set(place);
    ask()
}

/// Messages that travel together. In a field named `body`, each keeps its type for traces and
/// triggers.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::{Bundle, Label};
///
/// #[derive(serde::Serialize)]
/// enum Note { Hello, Bye }
///
/// #[derive(serde::Serialize)]
/// enum Packet { Data { body: Bundle<Note> } }
///
/// let packet = Packet::Data { body: vec![Note::Hello, Note::Bye].into() };
/// assert_eq!(format!("{:?}", Label::of(&packet)), "Data::Hello + Data::Bye");
/// ```
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Bundle<T>(Vec<T>);

impl<T> Bundle<T> {
    /// The message that a [trigger](crate::Trigger::message) is being asked about, as it is about
    /// each in turn. At any other time, the first.
    pub fn current(&self) -> Option<&T> {
        self.0.get(CURRENT.get())
    }
}

impl<T> From<Vec<T>> for Bundle<T> {
    fn from(messages: Vec<T>) -> Self {
        Self(messages)
    }
}

impl<T> Deref for Bundle<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> IntoIterator for Bundle<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<T: fmt::Debug> fmt::Debug for Bundle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [alone] = &self.0[..] { alone.fmt(f) } else { self.0.fmt(f) }
    }
}

impl<T: Serialize> Serialize for Bundle<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !is_digesting::<S>() {
            return self.0.serialize(serializer);
        }
        let mut parts = serializer.serialize_struct("Bundle", self.0.len() + 1)?;
        parts.serialize_field("count", &(self.0.len() as u8))?;
        self.0.iter().try_for_each(|part| parts.serialize_field(PART, part))?;
        parts.end()
    }
}

/// Bytes that the simulated network adds to a message's size, or takes off that of the fields before.
///
/// A typed value cannot be cut up, so a transport sends a large one as pieces that weigh their share
/// of it, and then the value, which weighs that much less. It does not cross a socket.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::actor::{Digest, Padding, Weight};
///
/// assert_eq!(Digest::of(&Weight(900)).bytes(), 900);
/// assert_eq!(Digest::of(&(Padding(1000), Weight(-900))).bytes(), 100);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Weight(pub i64);

impl Serialize for Weight {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match is_digesting::<S>() {
            true => serializer.serialize_newtype_struct(WEIGHT, &i128::from(self.0)),
            false => serializer.serialize_unit(),
        }
    }
}

impl<'de> Deserialize<'de> for Weight {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| Self(0))
    }
}
