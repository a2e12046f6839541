//! What a live run must know of the engine.

use sandtable_protocols::overlay::lease::LeaseRecord;
use sandtable_sim::actor::Address;
use sandtable_sim::host::Portable;
use serde_bytes::ByteBuf;

use crate::Packet;
use crate::engine::login::Identity;
use crate::message::Notice;

/// The engine's messages, and all that its players and its centre keep on their disks. Add your
/// game's own observations and errands to it.
///
/// ```
/// let portable = sandtable::apps::mmo::portable().fact::<u32>();
/// # drop(portable);
/// ```
pub fn portable() -> Portable<Packet> {
    let of_centre =
        Portable::new().stored::<Notice>().stored::<[u8; 32]>().stored::<Vec<Address>>();
    of_centre.stored::<Identity>().stored::<LeaseRecord<ByteBuf>>()
}
