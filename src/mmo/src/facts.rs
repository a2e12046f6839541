//! What the engine tells the checkers. A `digest` is a hash of the content.

use sandtable_protocols::overlay::{Endpoint, Key};
use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

use super::{EntityId, Mode, Motion, Offence, Path, Scene, Tier};

macro_rules! facts {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub(crate) struct $name { $(pub $field: $type),* }
    )*};
}

facts! {
    /// The centre has signed a certificate for this address.
    Certified { address: Address }
    /// This player has entered the world.
    Online { me: Endpoint }
    /// This peer has a session with another, or a new path to it.
    Connected { peer: Address, path: Path }
    /// This relay has passed on these bytes.
    Carried { from: Address, to: Address, bytes: Vec<u8> }
    /// This peer has published an entity or set its motion.
    Steered { entity: EntityId, scene: Scene, motion: Motion }
    /// This peer has withdrawn an entity.
    Withdrawn { entity: EntityId }
    /// An entity of this peer has changed its tier of interest management.
    Tiered { entity: EntityId, tier: Tier }
    /// This peer has begun to send a reliable update or a line to another.
    Mailed { from: Endpoint, to: Endpoint, digest: u64 }
    /// This peer has been given a reliable update or a line.
    Opened { from: Endpoint, to: Endpoint, digest: u64 }
    /// This peer has had no answer from another for ten minutes, and sends those items no more.
    Abandoned { from: Endpoint, to: Endpoint }
    /// This peer has joined a group or left it.
    Listening { me: Endpoint, group: Key, on: bool }
    /// This peer has said a line to a group.
    Spoke { from: Endpoint, group: Key, digest: u64 }
    /// This peer left a group ten minutes ago, and no longer keeps what it said there.
    Forgot { from: Endpoint, group: Key }
    /// This peer has been given a line of a group.
    Overheard { from: Endpoint, to: Endpoint, group: Key, digest: u64 }
    /// The server has judged an action.
    Judged { digest: u64, legal: bool }
    /// This peer has been given an action, while it knew the game to be in this mode.
    Witnessed { digest: u64, mode: Mode }
    /// This peer has caught another at an offence, and talks to it no more.
    Accused { suspect: Address, offence: Offence }
    /// The centre has revoked a player's certificate.
    Removed { address: Address, offence: Offence }
    /// The operator has switched the mode.
    Switched { mode: Mode }
}
