//! How a live run turns messages, observations, errands and stored values into bytes and back.

use std::any::{Any, type_name};
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::{Frame, Refusal};
use crate::actor::{Fact, Message, Stored, Turn};
use crate::sim::messages::{MessageRef, Messages};
use crate::sim::process::Outbox;

type ReadFact = fn(&[u8]) -> Option<Fact>;
type ReadStored = fn(&[u8]) -> Option<Stored>;
/// Takes the errand's bytes and the native process.
type RunErrand = fn(&[u8], &mut dyn Any, &mut Turn, &mut Outbox) -> Option<()>;
/// Takes the frame's message out of the store. The number is the run's id.
pub(super) type Encode = fn(Frame<MessageRef>, u64, &mut dyn Messages) -> Result<Vec<u8>, Refusal>;
type Decode = fn(&[u8], u64, &mut dyn Messages) -> Result<Frame<MessageRef>, Refusal>;

/// A [`Portable`](super::Portable) with its types erased.
#[derive(Clone)]
#[cfg_attr(not(feature = "actix"), allow(dead_code))]
pub(super) struct Codec {
    pub encode: Encode,
    pub decode: Decode,
    pub facts: BTreeMap<&'static str, ReadFact>,
    pub errands: BTreeMap<&'static str, RunErrand>,
    pub stored: BTreeMap<&'static str, ReadStored>,
}

impl Codec {
    pub fn of<M: Message + DeserializeOwned>() -> Self {
        Self {
            encode: |frame, run, messages| {
                frame.map(|it| messages.of_mut::<M>().take(it)).encode(run)
            },
            decode: |bytes, run, messages| {
                Ok(Frame::decode(bytes, run)?.map(|it| messages.of_mut::<M>().put(it)))
            },
            facts: BTreeMap::new(),
            errands: BTreeMap::new(),
            stored: BTreeMap::from(plain_values()),
        }
    }

    pub fn add_fact(&mut self, name: &'static str, read: ReadFact) {
        self.facts.insert(name, read);
    }

    pub fn add_stored<V: Message + DeserializeOwned>(&mut self) {
        self.stored.extend([stored::<V>()]);
    }

    pub fn add_errand(&mut self, name: &'static str, run: RunErrand) {
        self.errands.insert(name, run);
    }
}

fn stored<V: Message + DeserializeOwned>() -> (&'static str, ReadStored) {
    (type_name::<V>(), |bytes| postcard::from_bytes::<V>(bytes).ok().map(Stored::new))
}

fn plain_values() -> [(&'static str, ReadStored); 9] {
    [
        stored::<()>(),
        stored::<bool>(),
        stored::<i32>(),
        stored::<i64>(),
        stored::<u32>(),
        stored::<u64>(),
        stored::<usize>(),
        stored::<String>(),
        stored::<Vec<u8>>(),
    ]
}
