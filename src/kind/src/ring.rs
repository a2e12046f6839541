//! What the kinds that run on a ring share.

use std::time::Duration;

use sandtable_sim::actor::Message;
use sandtable_sim::host::Portable;
use serde::de::DeserializeOwned;

/// Long enough for a peer to be found dead and forgotten, and for rings to drift apart.
pub const LONGEST_FAULT: Duration = Duration::from_secs(90);
/// About how long a small ring takes to form and to start work.
pub const OPENING: Duration = Duration::from_secs(20);

/// The messages of a kind on the ring, and what the overlay's checkers hear.
pub fn portable_overlay<M: Message + DeserializeOwned>() -> Portable<M> {
    use sandtable_protocols::overlay::facts::*;
    let ring = Portable::new().fact::<Joined>().fact::<Founded>().fact::<Arrived>();
    let trees = ring
        .fact::<Suspected>()
        .fact::<Parent>()
        .fact::<Child>()
        .fact::<Member>()
        .fact::<Attached>();
    trees.fact::<Multicast>().fact::<Heard>()
}
