//! What peers and the centre say to open a path, and to keep it.

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// The transport's own messages, which travel sealed like any other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Control {
    /// Shows that a path works, and keeps its mappings alive.
    Nudge,
    /// To the centre: have this peer punch a hole for me.
    Call {
        peer: Address,
    },
    /// From the centre: punch a hole for this peer.
    Called {
        by: Address,
    },
    /// From the centre: if no hole opens, or at once if none can, use this relay.
    Detour {
        peer: Address,
        relay: Address,
        at_once: bool,
    },
    /// From a relay to the centre: find another for this tunnel.
    Overloaded {
        from: Address,
        to: Address,
    },
    /// From the centre: if the tunnel to this peer has the old relay, use the new one.
    Reroute {
        peer: Address,
        old: Address,
        new: Address,
    },
    /// To a relay. It cannot see what the bytes are, so it is told whether they can give way.
    Relay {
        to: Address,
        is_game: bool,
        bytes: ByteBuf,
    },
    Relayed {
        from: Address,
        is_game: bool,
        bytes: ByteBuf,
    },
}
