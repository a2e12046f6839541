//! What happens to a message: latency, loss, duplication, bandwidth and cuts.

mod latency;
mod matrix;
mod network;
mod spell;
mod wire;

pub use latency::Latency;
pub use matrix::Matrix;
pub use network::{Link, Network};
pub(crate) use network::{check_share, no_such_peer};
pub(crate) use spell::{Crossing, PeerSet, Spell, SpellEffect};
pub use wire::DropCause;
pub(crate) use wire::{Fate, Wire};
