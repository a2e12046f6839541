//! What the kinds that run on an overlay share.

use std::time::Duration;

use sandtable_protocols::overlay::scribe::ScribePayload;
use sandtable_protocols::overlay::{Frame, ScribeMessage, pastry};

use crate::Vocabulary;

/// Long enough for a peer to be found dead and forgotten, and for rings to drift apart.
pub const LONGEST_FAULT: Duration = Duration::from_secs(90);
/// About how long a small ring takes to form and to start work.
pub const OPENING: Duration = Duration::from_secs(20);
/// For how many seconds work may pile up on an uplink that chaos draws.
pub const BACKLOG: f64 = 10.0;

/// What any DHT, and Scribe on it, tell the checkers.
pub fn overlay_observations() -> Vocabulary {
    use sandtable_protocols::overlay::facts::*;
    Vocabulary::default()
        .observation::<Promised>()
        .observation::<LeafSetSize>()
        .observation::<Adjacent>()
        .observation::<Relayed>()
        .observation::<Joined>()
        .observation::<Founded>()
        .observation::<Arrived>()
        .observation::<Doubted>()
        .observation::<Suspected>()
        .observation::<Overloaded>()
        .observation::<Parent>()
        .observation::<Child>()
        .observation::<Member>()
        .observation::<Attached>()
        .observation::<Multicast>()
        .observation::<Heard>()
}

pub fn pastry_messages() -> Vocabulary {
    Vocabulary::default().message::<Frame<()>>().message::<pastry::Body<()>>()
}

pub fn scribe_messages() -> Vocabulary {
    Vocabulary::default().message::<ScribePayload<()>>().message::<ScribeMessage<()>>()
}

pub fn gossip_types() -> Vocabulary {
    use sandtable_protocols::overlay::gossip::*;
    Vocabulary::default()
        .message::<GossipMessage<()>>()
        .observation::<Created>()
        .observation::<Received>()
        .observation::<Stimulated>()
        .observation::<Greeted>()
}
