//! The records of a `gossip` run.

use std::cell::Cell;
use std::rc::Rc;

use sandtable_protocols::overlay::gossip::Received;
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::input::GraphFile;
use serde::Serialize;
use serde_json::Value;

use crate::Records;

#[derive(Serialize)]
#[serde(tag = "record", rename = "receipt")]
struct Receipt {
    message: Value,
    origin: Value,
    peer: Value,
    from: Value,
    hops: u32,
}

pub(super) struct Receipts {
    pub file: Option<GraphFile>,
    /// The second phase only serves the checkers.
    pub is_on: Rc<Cell<bool>>,
    /// The message's number, which the checker leaves here if the fact at hand is a first copy. A
    /// live peer that runs alone has no checker.
    pub first_copy: Option<Rc<Cell<Option<u64>>>>,
}

impl Receipts {
    pub fn record(&self, records: &mut Records, peer: PeerId, fact: &Fact) {
        let Some(&Received { id, from, hops, .. }) = fact.get().filter(|_| self.is_on.get()) else {
            return;
        };
        let message = match self.first_copy.as_ref().map(|number| number.take()) {
            Some(None) => return,
            Some(Some(number)) => number.into(),
            None => format!("{}.{}.{}", PeerId::at(id.origin).0, id.life, id.serial).into(),
        };
        let [origin, peer, from] =
            [PeerId::at(id.origin), peer, PeerId::at(from)].map(|peer| self.name(peer));
        records.write(Receipt { message, origin, peer, from, hops });
    }

    /// A name that reads back the same as a number is written as one.
    fn name(&self, peer: PeerId) -> Value {
        let Some(file) = &self.file else { return peer.0.into() };
        let Some(name) = file.names().get(peer.index()) else { return peer.to_string().into() };
        let number = name.parse::<i64>().ok().filter(|number| number.to_string() == *name);
        number.map_or_else(|| name.as_str().into(), Value::from)
    }
}
