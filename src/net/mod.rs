//! What happens to a message: latency, loss, duplication, bandwidth, NATs and cuts.

mod latency;
mod mappings;
mod matrix;
mod nat;
mod network;
mod spell;
mod wire;

pub use latency::Latency;
pub(crate) use mappings::{Carrier, Packet};
pub use matrix::Matrix;
pub use nat::Nat;
pub use network::{Link, Network};
pub(crate) use network::{check_share, no_such_peer};
pub(crate) use spell::{Crossing, PeerSet, Spell, SpellEffect};
pub use wire::DropCause;
pub(crate) use wire::{Fate, Wire};
