//! What a peer sees.

mod rng;

pub use rng::Rng;
